"""Decks and distributions from Python, beside the command."""

import json
import warnings

import numpy as np
import pytest
from conftest import OSCILLATOR, PROGRAM, ROOT, run, run_python, skip_without

import covey

VALUES = {
    "x": {"normal": [1, 0.1], "within": [0.9, np.inf]},
    "v": 0,
    "omega": {"lognormal": [5, 0.3]},
    "zeta": 0.1,
}
DECK = {
    "model": {"equations": OSCILLATOR},
    "ensemble": {"samples": 1000, "seed": 1},
    "values": VALUES | {"t_end": 1},
    "solver": {"dt": 0.01},
}
DRAWN = VALUES | {
    "x": covey.normal(1, 0.1, within=(0.9, np.inf)),
    "omega": covey.lognormal(5, 0.3),
    "t_end": 1,
}


@pytest.mark.parametrize("deck", ["cap", "from_csv"])
def test_a_deck_gives_what_the_command_does(deck, tmp_path):
    path = ROOT / f"inputs/{deck}.toml"
    run(PROGRAM, "run", path, "--report", "report.json", "--output", "command.csv", cwd=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = covey.run(path, output=tmp_path / "python.csv", set={"loop.batch_size": 3001})
    without_command = [text.partition(". To rerun it alone")[0] for text in report["warnings"]]
    assert [str(warning.message) for warning in caught] == without_command
    assert (result.checksum, result.statistics) == (report["checksum"], report["statistics"])
    assert result.full_report["verification"] == report["verification"]
    assert (tmp_path / "python.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    stored = covey.load(tmp_path / "command.csv")
    for name in result:
        np.testing.assert_array_equal(result[name], stored[name])
    assert stored.checksum is None


@pytest.mark.parametrize("design", ["random", "sobol", "lhs"])
def test_solve_has_the_checksum_of_the_same_deck(design):
    keys = {"ensemble.design": design, "correlation": [{"between": ["x", "omega"], "rho": 0.5}]}
    from_deck = covey.run(DECK, set=keys)
    options = {"samples": 1000, "seed": 1, "design": design, "correlations": {("x", "omega"): 0.5}}
    solved = covey.solve(OSCILLATOR, **DRAWN, **options, dt=0.01)
    assert (solved.checksum, solved.statistics) == (from_deck.checksum, from_deck.statistics)
    np.testing.assert_array_equal(solved.omega, from_deck.omega)
    assert covey.run(solved.deck).checksum == solved.checksum
    assert covey.solve(OSCILLATOR, **DRAWN, **options | {"seed": 2}, dt=0.01).checksum != solved.checksum


def test_arrays_and_distributions_mix():
    plan = covey.Plan(OSCILLATOR, dt=0.01)
    drawn = plan.run(DRAWN, samples=50)
    mixed = plan.run(DRAWN | {"omega": drawn.omega})
    assert mixed.checksum == drawn.checksum
    assert plan.run(DRAWN, first=10, samples=5).x.tolist() == drawn.x[10:15].tolist()
    with pytest.raises(ValueError, match="samples is 7, and the arrays have 50"):
        plan.run(DRAWN | {"omega": drawn.omega}, samples=7)
    with pytest.raises(ValueError, match="ensemble.samples is missing"):
        plan.run(DRAWN)
    with pytest.warns(covey.CoveyWarning, match="the grid has 20 points"):
        plan.run(DRAWN | {"zeta": covey.grid(0, 1, 20)}, samples=5)


def test_a_name_in_the_equations_wins_over_a_new_argument():
    equations = OSCILLATOR.replace("zeta", "seed").replace("omega", "samples")
    result = covey.solve(equations, x=1, v=0, samples=[1, 2], seed=0, t_end=1, dt=0.01)
    np.testing.assert_allclose(result.x, np.cos([1, 2]), atol=1e-7)


def test_hdf5_results_keep_their_statistics(tmp_path):
    pytest.importorskip("h5py")
    skip_without("HDF5")
    result = covey.run(DECK, set={"ensemble.first": 5}, output=tmp_path / "r.h5", keep_samples=False)
    stored = covey.load(tmp_path / "r.h5")
    assert (stored.checksum, stored.statistics) == (result.checksum, result.statistics)
    assert result.keys() == []
    assert result.status_counts == {"finished": 1000}
    assert "1,000 finished" in repr(result)


def test_an_interrupted_run_resumes_from_its_checkpoint(tmp_path):
    keys = {"ensemble.samples": 64, "values.t_end": 3e4, "values.zeta": 0, "loop.batch_size": 8}

    def interrupt(share):
        if share > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        covey.run(DECK, set=keys, checkpoint=tmp_path / "saved", progress=interrupt)
    resumed = covey.run(DECK, set=keys, checkpoint=tmp_path / "saved")
    whole = covey.run(DECK, set=keys)
    assert resumed.full_report["resumed_sample_steps"] > 0
    assert (resumed.checksum, resumed.statistics) == (whole.checksum, whole.statistics)
    np.testing.assert_array_equal(resumed.x, whole.x)


@pytest.mark.parametrize(
    ("solver", "t_end", "words"),
    [
        ({"dt": 0}, 1, "must be above 0"),
        ({"dt": 1}, np.inf, "not a finite"),
        ({"method": "dopri5", "max_steps": 9}, np.inf, "not a finite"),
        ({"dt": 1e-9}, 1e3, "default cap"),
    ],
)
def test_every_front_refuses_the_same(solver, t_end, words):
    with pytest.raises(ValueError, match=words):
        covey.run(DECK | {"solver": solver}, set={"values.t_end": t_end})
    with pytest.raises(ValueError, match=words):
        covey.solve(OSCILLATOR, x=1, v=0, omega=1, zeta=0, t_end=t_end, **solver)


def test_an_endless_span_is_allowed_where_something_ends_it():
    with pytest.warns(covey.CoveyWarning, match="max_steps"):
        result = covey.solve(OSCILLATOR, x=1, v=0, omega=1, zeta=0, t_end=np.inf, dt=0.01, max_steps=100)
    assert result.x[0] == pytest.approx(np.cos(1))
    with pytest.raises(ValueError, match="default cap"):
        covey.solve(OSCILLATOR, x=1, v=0, omega=1, zeta=0, t_end=[1, 1e30], dt=0.01)


@pytest.mark.parametrize(
    ("deck", "options", "error", "words"),
    [
        (DECK | {"solvr": {}}, {}, ValueError, "did you mean 'solver'"),
        (DECK, {"set": {"ensemble.sampels": 1}}, ValueError, "did you mean 'ensemble.samples'"),
        (DECK, {"set": {"values.x": None}}, TypeError, "values.x cannot be NoneType"),
        (DECK, {"set": {"ensemble.samples": 1e12}}, ValueError, "keep_samples=False"),
        (DECK, {"output": "results.txt"}, ValueError, "must end in .csv or .h5"),
        (DECK | {"model": {"equations": "x' = \"\n"}}, {}, ValueError, "line 1, column 6"),
        ("absent.toml", {}, ValueError, "absent.toml"),
        ("[model]\n", {}, ValueError, "a path or a dictionary"),
    ],
)
def test_bad_decks_are_named(deck, options, error, words):
    with pytest.raises(error, match=words):
        covey.run(deck, **options)


def test_a_warning_points_at_the_callers_line():
    done = run_python("plan.run(x=[1, np.nan], v=0, omega=1, zeta=0, steps=1)")
    assert done.stderr.startswith("<string>:3: CoveyWarning: 1 of 2 samples ended with status non_finite")
