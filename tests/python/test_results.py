"""Shapes, tables and plots of a result, and what users give in place of plain arrays."""

import pickle

import numpy as np
import pytest
from conftest import OSCILLATOR

import covey

OMEGA = np.linspace(1, 3, 5)
START = np.array([[1.0], [2.0], [4.0]])
REST = {"v": 0, "zeta": 0, "t_end": 1}


@pytest.fixture(params=["broadcast", "grid"])
def swept(request):
    is_grid = request.param == "grid"
    values = (
        {"x": covey.levels(1, 2, 4), "omega": covey.grid(1, 3, 5)}
        if is_grid
        else {"x": START, "omega": OMEGA}
    )
    return covey.solve(OSCILLATOR, values, **REST, dt=0.01, times=[0.25, 0.5])


def test_arrays_broadcast_and_results_keep_the_shape():
    plan = covey.Plan(OSCILLATOR, dt=0.01)
    result = plan.run(x=START, omega=OMEGA, **REST)
    assert result.x.shape == result.status.shape == (3, 5)
    np.testing.assert_allclose(result.x, START * np.cos(OMEGA), atol=1e-6)
    first = result.statistics["x"]["mean"]
    assert first == pytest.approx(result.x.mean())
    assert plan.run(x=2 * START, omega=OMEGA, **REST, out=result).x is result.x
    assert result.statistics["x"]["mean"] == pytest.approx(2 * first)
    gradient = plan.gradient(x=START, omega=OMEGA, **REST, weights={"x": 1})
    np.testing.assert_allclose(gradient["omega"], -START * np.sin(OMEGA), atol=1e-6)
    with pytest.raises(ValueError, match="no gaps"):
        plan.run(x=START, omega=OMEGA, **REST, out={"x": np.empty((5, 3)).T})
    with pytest.raises(ValueError, match=r"its shape is \(15,\)"):
        plan.run(x=START, omega=OMEGA, **REST, out={"x": np.empty(15)})


def test_a_bound_plan_warns_and_forgets_old_statistics():
    x = np.ones((2, 2))
    bound = covey.Plan(OSCILLATOR, dt=0.01).bind(x=x, omega=1, **REST)
    assert bound.run().statistics["x"]["count"] == 4
    x[1, 0] = np.nan
    with pytest.warns(covey.CoveyWarning, match="1 of 4 samples"):
        assert bound.run().statistics["x"]["count"] == 3


def test_repr_is_a_table(swept):
    lines = repr(pickle.loads(pickle.dumps(swept))).splitlines()
    assert lines[0].endswith("samples: 15 finished>")
    assert lines[2].split()[:2] == ["x", f"{swept.x.mean():.6g}"]
    assert lines[-1] == "  saved at 2 times, from 0.25 to 0.5"


def test_to_pandas(swept):
    pytest.importorskip("pandas")
    table = swept.to_pandas()
    assert len(table) == 15
    assert (table.status == "finished").all()
    np.testing.assert_allclose(table["x@0.5"], table["x(t0)"] * np.cos(0.5 * table.omega), atol=1e-6)


def test_to_xarray(swept):
    pytest.importorskip("xarray")
    data = swept.to_xarray()
    assert dict(data["x@t"].sizes) == {"time": 2, "x(t0)": 3, "omega": 5}
    assert abs(data["x@t"] - data["x(t0)"] * np.cos(data.omega * data.time)).max() < 1e-6
    assert covey.solve(OSCILLATOR, x=1, omega=OMEGA, **REST, dt=0.01).to_xarray().x.dims == ("sample",)


def test_plots_show_the_data(swept):
    pytest.importorskip("matplotlib").use("agg")
    (histogram,) = swept.plot("x", kind="histogram").axes
    assert histogram.patches[0].get_data().values.sum() == 15
    (bands,) = swept.plot("v", kind="bands").axes
    medians = np.median(swept.saved["v"].reshape(2, 15), axis=1)
    np.testing.assert_array_equal(bands.lines[0].get_ydata(), medians)
    image = swept.plot("x", kind="map").axes[0]
    assert (image.get_xlabel(), image.get_ylabel()) == ("x(t0)", "omega")
    np.testing.assert_allclose(image.collections[0].get_array().reshape(5, 3), swept.x.reshape(3, 5).T)
    assert len(swept.plot().axes) == 8
    with pytest.raises(ValueError, match="needs a state or helper with saved times"):
        covey.solve(OSCILLATOR, x=1, omega=OMEGA, **REST, dt=0.01).plot(kind="bands")


def test_a_data_frame_gives_its_columns():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"omega": OMEGA, "x": 1}, index=range(10, 15))
    for values in (table, {"omega": table.omega, "x": table.x}):
        np.testing.assert_allclose(
            covey.solve(OSCILLATOR, values, **REST, dt=0.01).x, np.cos(OMEGA), atol=1e-6
        )


@pytest.mark.parametrize("name", ["out", "plot", "statistics"])
def test_a_state_may_have_the_name_of_an_argument_or_a_member(name):
    result = covey.solve(OSCILLATOR.replace("x", name), **{name: 1}, omega=OMEGA, **REST, dt=0.01)
    np.testing.assert_allclose(getattr(result, name), np.cos(OMEGA), atol=1e-6)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"times": np.ones((2, 2))}, "one list of times"),
        ({"times": 3}, "one list of times"),
        ({"atol": [1e-9, 1e-9]}, "atol must be one number, not list"),
        ({"t_eval": [1]}, "covey has times for that"),
        ({"x": [[1, 2], [3]]}, "rows must be of one length"),
        ({"stops": 3}, "a stop is from covey.crossing"),
        ({"correlations": 0.5}, "dictionary of pairs"),
    ],
)
def test_odd_arguments_get_coveys_own_message(change, words):
    with pytest.raises((TypeError, ValueError), match=words):
        covey.solve(OSCILLATOR, **{"x": 1, "omega": 1} | REST | change)


@pytest.mark.parametrize("text", ["heaviside(x)", "clip(x, 0, 1)", "beta(x)", "lognormal(x, 1)", "gamma * x"])
def test_a_far_name_gets_no_hint(text):
    with pytest.raises(ValueError, match="unknown") as caught:
        covey.solve(f"x' = {text}", x=1, t_end=1)
    assert "did you mean '" not in str(caught.value)
    assert "nearest" not in str(caught.value)


def test_durations_are_no_times():
    with pytest.raises(TypeError, match="not dates or durations"):
        covey.solve("x' = -x", x=1, t_end=1, times=np.array([1, 2], "timedelta64[h]"))


def test_a_saved_time_may_be_written_in_any_way():
    result = covey.solve("x' = -k * x", x=1, k=1, t_end=1, times=np.linspace(0, 1, 11), sensitivities=["k"])
    assert result["x@0.3"] == result.saved["x"][3] == result.statistics["x@0.3"]["mean"]
    assert result["x@1.0"] == result.x and result["dx@0.3/dk"] == pytest.approx(-0.3 * np.exp(-0.3), 1e-4)
    with pytest.raises(KeyError, match="0.31 is not among the run's `times`"):
        result["x@0.31"]


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda: covey.crossing("x", 0.5), "an expression as text"),
        (lambda: covey.solve(lambda t, y: -y, y=1, t_end=1), "covey.trace"),
        (lambda: covey.solve("x' = -x", x=1, t_end=1, method="RK45"), "'dopri5'"),
        (lambda: covey.solve("x' = -x", x=1, t_end=1, output="a.h5"), "covey.run"),
    ],
)
def test_a_habit_from_scipy_is_answered(slip, words):
    with pytest.raises((TypeError, ValueError), match=words):
        slip()
