"""The cells of a simulation, advanced call after call."""

import pickle

import numpy as np
import pytest

import covey

DECAY = "a' = -k * a; b' = k * a"
TIGHT = {"rtol": 1e-9, "atol": 1e-12}


def fresh(*cells):
    return np.broadcast_to([1.0, 0.0], (*cells, 2)).copy()


@pytest.mark.parametrize("settings", [{}, TIGHT, {"dt": 0.01}, {"method": "taylor", "rtol": 1e-9}])
def test_calls_add_up(settings):
    plan, u, k = covey.Plan(DECAY, **settings), fresh(4, 5), np.linspace(0.1, 3, 5)
    for step in range(10):
        report = plan.advance(u, 0.1 * step, 0.1, k=k)
    assert (report.cells, report.failed, report.doubtful) == (20, 0, 0)
    np.testing.assert_allclose(u[..., 0], np.broadcast_to(np.exp(-k), (4, 5)), rtol=1e-6)
    assert plan.statuses().shape == (4, 5)
    assert np.isnan(plan.global_errors()).all() == bool(settings)


def test_any_view_gives_the_same_bits_and_spares_what_lies_around_it():
    k = np.random.default_rng(1).uniform(1, 100, (6, 7))
    plain = fresh(6, 7)
    covey.Plan(DECAY, **TIGHT).advance(plain, 0, 1, k=k)
    block = np.full((3, 16, 8), -7.0)
    view = block[:0:-1, 1:15:2, 1:7].transpose(2, 1, 0)
    view[...] = [1, 0]
    covey.Plan(DECAY, **TIGHT).advance(view, 0, 1, k=k)
    np.testing.assert_array_equal(view, plain)
    assert (block == -7).sum() == block.size - plain.size


def test_the_equations_own_starts_do_not_replace_the_cells():
    u = np.array([[3.0]])
    covey.Plan("x' = -x; x(t0) = 1", **TIGHT).advance(u, 0, 1)
    assert u[0, 0] == pytest.approx(3 / np.e)


def test_a_mask_and_a_failure():
    plan, u = covey.Plan("x' = x^2", **TIGHT), np.array([[0.5], [2], [0.25]])
    with pytest.warns(covey.CoveyWarning, match="1 of 2 cells failed.*cell 1 from 0, with step_underflow"):
        report = plan.advance(u, 0, 1, mask=np.array([True, True, False]))
    assert (report.retried, report.failed) == (1, 1)
    assert u[:, 0] == pytest.approx([1, 2, 0.25])
    assert list(plan.statuses() == covey.Status.FINISHED) == [True, False, True]


def test_a_parameter_may_be_called_mask_or_u():
    u = np.zeros((1, 1))
    covey.Plan("x' = mask + u", **TIGHT).advance(u, 0, 1, mask=2, u=3)
    assert u[0, 0] == pytest.approx(5)


@pytest.mark.parametrize("settings", [{}, {"rtol": 1e-5}, {"rtol": 1e-4, "precision": "float32"}])
def test_a_restart_goes_on_to_the_same_bits(settings):
    plan = covey.Plan("x' = v; v' = mu * ((1 - x^2) * v - x)", **settings)
    u, mu = (2 * fresh(30)).astype(plan.precision), np.geomspace(1, 1e4, 30)
    for step in range(5):
        plan.advance(u, 0.1 * step, 0.1, mu=mu)
    other, copy = pickle.loads(pickle.dumps(plan)), u.copy()
    other.set_step_sizes([float(repr(size)) for size in plan.step_sizes().tolist()])
    for step in range(5, 10):
        assert (
            plan.advance(u, 0.1 * step, 0.1, mu=mu).steps == other.advance(copy, 0.1 * step, 0.1, mu=mu).steps
        )
    np.testing.assert_array_equal(copy, u)


@pytest.mark.parametrize("guess", [-1, np.nan, np.inf, 1e-300, 1e300, 1e-3])
def test_any_guess_of_a_step_size_is_harmless(guess):
    plan, u = covey.Plan(DECAY, **TIGHT), fresh(1)
    plan.set_step_sizes([guess])
    plan.advance(u, 0, 1, k=2)
    assert u[0, 0] == pytest.approx(np.exp(-2), rel=1e-7)


def test_switches_crossings_and_stops_work_across_calls():
    bounce = covey.event("bounce", crossing="h", direction="falling", do="v = -v")
    plan = covey.Plan("h' = v; v' = -2; s' = h > 0.75 ? 1 : 0", events=[bounce], **TIGHT)
    u = np.array([[1.0, 0, 0]])
    for step in range(10):
        plan.advance(u, 0.2 * step, 0.2)
    assert u[0] == pytest.approx([1, 0, 1], abs=1e-7)
    plan, u = covey.Plan("x' = 1", stops=[covey.when("full", "x > 2")], **TIGHT), np.array([[0.0], [1.5]])
    assert plan.advance(u, 0, 1).failed == 0
    assert u[:, 0] == pytest.approx([1, 2])
    assert plan.statuses()[1] == covey.Status.STOPPED


@pytest.mark.parametrize(
    ("u", "values", "words"),
    [
        (np.ones((2, 5)), {"k": 1}, r"u has the extents \(2, 5\)"),
        (np.ones((5, 2), "float32"), {"k": 1}, "the precision is float64"),
        (np.ones((5, 2), int), {"k": 1}, "u must be of float64 or float32"),
        (np.broadcast_to(1.0, (5, 2)), {"k": 1}, "read-only"),
        ([[1.0, 0.0]], {"k": 1}, "cannot write into 'u'"),
        (np.ones((5, 2)), {}, "'k' has no value"),
        (np.ones((5, 2)), {"k": 1, "a": 1}, "'a' is no parameter"),
        (np.ones((5, 2)), {"k": np.ones(4)}, "'k' has 4 entries"),
        (np.ones((5, 2)), {"k": 1, "mask": np.ones(5)}, "the mask must be"),
    ],
)
def test_bad_arrays_are_refused(u, values, words):
    with pytest.raises(ValueError, match=words):
        covey.Plan(DECAY).advance(u, 0, 1, **values)


def test_tensors_are_advanced_in_place():
    torch = pytest.importorskip("torch")
    u, k = torch.tensor(fresh(3)), torch.tensor([1.0, 2, 3])
    covey.Plan(DECAY, **TIGHT).advance(u, 0, 1, k=k)
    np.testing.assert_allclose(u[:, 0], np.exp([-1, -2, -3]), rtol=1e-7)


def test_a_mechanism_advances_its_cells():
    pytest.importorskip("cantera")
    gas = covey.from_cantera("h2o2.yaml")
    start = {"T": [1100, 1300], "P": 101325, "X": "H2:2, O2:1, N2:3.76", "rtol": 1e-7, "atol": 1e-14}
    first, last = (gas.solve(t_end=end, **start) for end in (0, 1e-4))
    plan, u = gas.plan(rtol=1e-7, atol=1e-14), np.column_stack([first.T, first.Y])
    assert plan.states[:2] == ("T", "Y[H2]")
    for step in range(100):
        plan.advance(u, 1e-6 * step, 1e-6, P=101325)
    np.testing.assert_allclose(u[:, 0], last.T, rtol=1e-4)
    assert plan.step_sizes().min() > 0


@pytest.mark.parametrize("crossing", ["mod(t, 0.1)", "sin(pi * t / 0.1)"])
@pytest.mark.parametrize("dt", [0.1, 0.01])
def test_a_root_where_two_calls_meet_fires_once(crossing, dt):
    plan = covey.Plan("n' = 0", rtol=1e-8, events=[covey.event("tick", crossing=crossing, do="n = n + 1")])
    u = np.zeros((1, 1))
    for step in range(round(10 / dt)):
        plan.advance(u, step * dt, dt)
    assert u[0, 0] == 100


def test_a_pickled_plan_keeps_its_step_sizes():
    plan, u = covey.Plan(DECAY, rtol=1e-5), fresh(3)
    plan.advance(u, 0, 1, k=3)
    copy, other = pickle.loads(pickle.dumps(plan)), u.copy()
    plan.advance(u, 1, 1, k=3)
    copy.advance(other, 1, 1, k=3)
    assert np.array_equal(u, other)


def test_step_sizes_for_other_cells_are_refused():
    plan = covey.Plan(DECAY, **TIGHT)
    plan.set_step_sizes(np.ones(4))
    with pytest.raises(ValueError, match="u has 5 cells, and step sizes were set for 4"):
        plan.advance(fresh(5), 0, 1, k=1)
