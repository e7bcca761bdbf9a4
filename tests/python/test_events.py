"""Events, tables and outputs from Python."""

import math
from pathlib import Path

import numpy as np
import pytest
from conftest import skip_without
from pytest import approx

import covey

DOSING = Path(__file__).resolve().parents[2] / "inputs/dosing.toml"
BOUNCE = covey.event("bounce", crossing="h", direction="falling", do="v = -e * v", keep=2)


def test_doses_at_each_samples_own_times():
    dose = covey.event("dose", at={"first": "lag", "every": 1, "count": 3}, do="x = x + 1")
    lag = np.array([0, 0.5, 1.5])
    result = covey.solve(
        "x' = -x; C = x / 2", x=0, lag=lag, t_end=3, events=[dose], outputs=["C", "max(C)"], times=[1, 2]
    )
    assert list(result["count(dose)"]) == [3, 3, 2]
    assert result.x == approx(
        [sum(math.exp(a + n - 3) for n in range(3) if a + n <= 3) for a in lag], rel=1e-5
    )
    assert np.array_equal(result.saved["C"], result.saved["x"] / 2)
    assert result.statistics["max(C)"]["max"] == result["max(C)"].max()
    assert result.statistics["C"]["count"] == 3


def test_a_schedule_from_arrays():
    dose = covey.event(
        "dose", at=np.array([2.0, 1.0]), columns={"amount": np.array([2, 1])}, do="x = 10 * x + amount"
    )
    assert covey.solve("x' = 0", x=0, t_end=3, events=dose).x == [12]


@pytest.mark.parametrize(
    ("table", "area"),
    [((np.array([0, 2]), [1, 3]), 4), (([0, 2], [1, 3], "previous"), 2), ({"x": [0, 2], "y": [1, 3]}, 4)],
)
def test_tables(table, area):
    assert covey.solve("x' = rate(t)", x=0, t_end=2, tables={"rate": table}).x == approx([area])


def test_reductions_start_where_they_are_told_to():
    assert covey.solve("x' = 1", x=0, t_end=2, outputs="min(x)", outputs_from=0.5)["min(x)"] == approx([0.5])


def test_chattering_is_a_status_and_a_warning():
    with pytest.warns(covey.CoveyWarning, match="chattering"):
        result = covey.solve("h' = v; v' = -9.81", h=1, v=0, e=0.8, t_end=10, events=[BOUNCE])
    assert result.status_counts == {"chattering": 1}
    assert result.t == approx([4.0637], abs=1e-4)
    assert "1 chattering" in repr(result)


def test_rk4_warns_of_a_short_pulse():
    plan = covey.Plan("x' = t > 1 and t < 1 + w ? 1 : 0", dt=0.1)
    for run in (plan.run, lambda **values: plan.bind(**values).run()):
        with pytest.warns(covey.CoveyWarning, match="rk4 may miss"):
            run(x=0, w=np.array([0.5, 0.01]), t_end=2)


def test_a_name_of_the_equations_wins_over_an_argument():
    result = covey.solve("x' = events + outputs * tables", x=0, events=1, outputs=2, tables=3, t_end=1)
    assert result.x == approx([7])


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"events": [covey.crossing("a", "x")]}, TypeError, "covey.event"),
        ({"events": [covey.event("a", at=[1], do="x = ")]}, ValueError, "event 'a'"),
        ({"tables": {"f": [1, 2, 3, 4]}}, TypeError, r"\(x, y\)"),
        ({"tables": {"f": ([1, 0], [0, 0])}}, ValueError, "row 2"),
        ({"outputs": ["max(z)"]}, ValueError, "unknown name 'z'"),
    ],
)
def test_mistakes(arguments, error, words):
    with pytest.raises(error, match=words):
        covey.solve("x' = 1", x=0, t_end=1, **arguments)


@pytest.mark.parametrize("name", ["results.csv", "results.h5"])
def test_a_file_of_them_is_loaded(tmp_path, name):
    if name.endswith(".h5"):
        pytest.importorskip("h5py")
        skip_without("HDF5")
    deck = {
        "model": {"equations": "h' = v; v' = -9.81; E = 2 * h"},
        "event": [BOUNCE.keys],
        "values": {"h": 1, "v": 0, "e": {"grid": [0.7, 0.9, 5]}, "t_end": 1},
        "solver": {"method": "dopri5"},
        "output": {"values": ["E", "max(E)"], "times": [0.5, 0.7]},
    }
    result = covey.run(deck, output=tmp_path / name)
    loaded = covey.load(tmp_path / name)
    assert (loaded.times, list(loaded.saved)) == ((0.5, 0.7), ["h", "v", "E"])
    assert np.array_equal(loaded["t@bounce.2"], result["t@bounce.2"], equal_nan=True)
    assert list(loaded.statistics) == list(result.statistics)
    assert loaded.checksum in (None, result.checksum)


def test_a_helper_has_bands():
    pytest.importorskip("matplotlib").use("agg")
    result = covey.run(DOSING, set={"ensemble.samples": 100})
    (panel,) = result.plot("C", kind="bands").axes
    assert panel.lines[0].get_xdata()[-1] == 240
