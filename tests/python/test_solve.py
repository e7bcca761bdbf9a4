import pickle
import tracemalloc

import numpy as np
import pytest
from conftest import OSCILLATOR

import covey

OMEGA = np.linspace(1, 10, 101)
VALUES = {"x": 1, "v": 0, "omega": OMEGA, "zeta": 0, "t_end": 1}


@pytest.fixture
def plan():
    return covey.Plan(OSCILLATOR, dt=0.001)


@pytest.mark.parametrize(
    "settings",
    [{"dt": 1e-3}, {"rtol": 1e-9}, {"method": "rkf78", "rtol": 1e-9}, {"method": "rodas4", "rtol": 1e-9}],
)
def test_each_method_meets_the_closed_form(settings):
    result = covey.solve(OSCILLATOR, **VALUES, **settings)
    np.testing.assert_allclose(result.x, np.cos(OMEGA), atol=1e-6)
    assert (result.t == 1).all()
    assert (result.status == covey.Status.FINISHED).all()
    assert result.report.sample_steps == result.steps.sum()
    assert ("rejected" in result) == ("dt" not in settings)


def test_float32():
    result = covey.solve(OSCILLATOR, VALUES, dt=0.01, precision="float32")
    assert (result.x.dtype, result.t.dtype) == (np.float32, np.float64)
    np.testing.assert_allclose(result.x, np.cos(OMEGA), atol=1e-4)


@pytest.mark.parametrize("policy", ["range", "team"])
@pytest.mark.parametrize("variant", ["per-step", "graph", "compacted", "reordered", "persistent", "binned"])
def test_variants_give_the_same_bits_and_never_write_an_input(plan, variant, policy):
    steps = np.arange(101, dtype=np.int32) * 7 % 300
    values = {"x": OMEGA, "v": OMEGA, "omega": OMEGA, "zeta": OMEGA, "steps": steps}
    expected = plan.run(values)
    result = covey.solve(OSCILLATOR, values, dt=0.001, variant=variant, policy=policy)
    assert (result.report.variant, result.report.policy) == (variant, policy)
    np.testing.assert_array_equal(result.x, expected.x)
    np.testing.assert_array_equal(OMEGA, np.linspace(1, 10, 101))


def test_stops_and_saved_times():
    stops = [covey.crossing("empty", "y", "falling"), covey.when("full", "y >= most")]
    plan = covey.Plan("y' = -1", stops=stops, times=[3, 1, 2])
    result = plan.run(y=[1.25, 5, 9, np.nan], most=9, t_end=4)
    for again in (False, True):
        assert [result.stop_names[k] for k in result.stop] == ["empty", "none", "full", "none"]
        assert result.status_counts == {"finished": 1, "stopped": 2, "non_finite": 1}
        np.testing.assert_allclose(result.t, [1.25, 4, 0, 0])
        np.testing.assert_allclose(result.saved["y"].T[:3], [[0.25, np.nan, np.nan], [4, 3, 2], [np.nan] * 3])
        assert np.isnan(result.saved["y"][:, 3]).all()
        assert result["y@2"][1] == pytest.approx(3)
        if not again:
            for name in result:
                result[name][:] = 77
            result = plan.run(y=[1.25, 5, 9, np.nan], most=9, t_end=4, out=result)
    assert pickle.loads(pickle.dumps(result)).times == (1, 2, 3)


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_other_forms_of_input_are_converted(plan):
    whole = np.arange(1, 6)
    expected = plan.run(VALUES | {"omega": whole.astype(float)}).x
    locked = whole.astype(float)
    locked.flags.writeable = False
    unaligned = np.frombuffer(b"." + locked.tobytes(), offset=1)
    forms = [whole, list(whole), range(1, 6), whole.astype("float32"), whole.astype(">f8"), locked, unaligned]
    forms += [np.repeat(locked, 2)[::2], locked[::-1].copy()[::-1], OnlyDLPack(locked.copy())]
    for omega in forms:
        np.testing.assert_array_equal(plan.run(VALUES | {"omega": omega}).x, expected)
    assert plan.run(VALUES | {"omega": np.float32(1)}).x.tolist() == [expected[0]]
    assert plan.run(VALUES | {"omega": []}).x.shape == (0,)
    assert plan.run(x=1, v=0, omega=1, zeta=0, steps=[0, 2.5]).steps.tolist() == [0, 3]


def test_a_plan_writes_into_given_arrays_and_copies_none(plan):
    values = VALUES | {"x": np.ones(100_000), "omega": np.ones(100_000), "t_end": 0.01}
    first = plan.run(values)
    expected = first.x.copy()
    first.x[:] = 0
    tracemalloc.start()
    second = plan.run(values, out=first)
    assert tracemalloc.get_traced_memory()[1] < 50_000
    tracemalloc.stop()
    assert second.x is first.x
    np.testing.assert_array_equal(first.x, expected)
    assert (values["x"] == 1).all()
    values["v"] = np.zeros(100_000)
    assert plan.run(values, in_place=True).x is values["x"]
    np.testing.assert_array_equal(values["x"], expected)


def test_a_value_may_have_the_name_of_an_argument():
    result = covey.solve(OSCILLATOR.replace("zeta", "dt"), {"dt": 0}, x=1, v=0, omega=1, t_end=1, dt=0.01)
    assert result.x[0] == pytest.approx(np.cos(1))


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"x": [1, 2]}, ValueError, "'omega' has 101 entries, and 'x' has 2"),
        ({"x": np.ones((101, 2))}, ValueError, r"'x' has shape \(101, 2\)"),
        ({"x": "1"}, TypeError, "'x' must hold real numbers"),
        ({"x": 1j}, TypeError, "'x' must hold real numbers"),
        ({"x": np.ma.masked_less(OMEGA, 2)}, ValueError, "masked"),
        ({"steps": -1}, ValueError, "'steps' must be from 0"),
        ({"steps": 1}, ValueError, "give one of them"),
        ({"rtoll": 1}, ValueError, "unknown value 'rtoll'"),
        ({"method": "rk4", "rtol": 1e-3}, ValueError, "no effect on rk4"),
        ({"variant": "fuse"}, ValueError, "did you mean 'fused'"),
        ({"in_place": True}, ValueError, "cannot write into 'x'"),
        ({"in_place": True, "x": OMEGA, "v": OMEGA.copy()}, ValueError, "share memory"),
        ({"out": {"x": np.ones(101, "float32")}}, ValueError, "output 'x' must be of float64"),
        ({"out": {"x": np.ones(5)}}, ValueError, "output 'x' has 5 entries for 101"),
        ({"out": {"x": np.ones(202)[::2]}}, ValueError, "no gaps"),
        ({"out": {"x": np.frombuffer(bytes(808))}}, ValueError, "read-only"),
        ({"out": {"omega": np.ones(101)}}, ValueError, "cannot write into 'omega'"),
        ({"stops": [covey.when("s", "x >")]}, ValueError, "stop 's', line 1, column 4"),
    ],
)
def test_bad_arguments_are_named(change, error, words):
    with pytest.raises(error, match=words):
        covey.solve(OSCILLATOR, **VALUES | {"dt": 0.01} | change)


def test_a_name_without_a_value_is_found_in_the_text():
    with pytest.raises(ValueError, match="line 2, column 25: unknown name 'zeta'"):
        covey.solve(OSCILLATOR, x=1, v=0, omega=1, t_end=1)


def test_an_end_in_float32_keeps_its_saved_time():
    ends = {"t0": float(np.float32(0.1)), "t_end": float(np.float32(0.7))}
    result = covey.solve("x' = 1", x=0, times=[0.1, 0.7, 0.70001], **ends)
    np.testing.assert_allclose(result.saved["x"].ravel(), [0, 0.6, np.nan], atol=1e-7)


def test_values_tell_the_unknowns_of_algebraic_equations():
    equations = "x' = -x; 0 = sin(w * t) - z"
    np.testing.assert_allclose(covey.solve(equations, x=1, w=[2, 3], t_end=1).z, np.sin([2, 3]))
    assert covey.Plan(equations, parameters=["w"]).states == ("x", "z")
    with pytest.raises(ValueError, match="first guess"):
        covey.Plan(equations)
