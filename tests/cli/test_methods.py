import json

import pytest
from conftest import HAS_CUDA, HAS_HDF5, INPUTS, essence, needs_mpi, settings

KEPLER = ["run", INPUTS / "kepler.toml", *settings("ensemble.samples=200")]
ROBERTSON = ["run", INPUTS / "robertson.toml", *settings("ensemble.samples=200")]
PROJECTILE = ["run", INPUTS / "projectile.toml", *settings("ensemble.samples=200")]
ADAPTIVE = ["dopri5", "tsit5", "rkf78", "dop853", "rodas4", "rodas5p"]


def test_orbits_are_verified_and_the_check_can_fail(covey):
    report = covey.report(*KEPLER)
    assert (report["verification"]["passed"], report["verification"]["checked"]) == (True, 200)
    assert report["rejected_steps"] == sum(int(row["rejected"]) for row in covey.rows(*KEPLER)) > 0
    assert report["deck"]["solver"]["rtol"] == 1e-10
    assert (
        "sample-steps/s"
        not in covey(*KEPLER, *settings("verification.tolerance_factor=1e-6"), status=1).stdout
    )


@pytest.mark.parametrize("method", ADAPTIVE)
@pytest.mark.parametrize("tolerance", [3e-4, 1e-4, 1e-5])
def test_loose_tolerances_do_not_fail_the_check(covey, method, tolerance):
    changes = settings(f"solver.method={method}", f"solver.rtol={tolerance}", f"solver.atol={tolerance}")
    assert (
        covey.report(*KEPLER, *changes, *settings("values.t_end={uniform=[0,10]}"))["verification"]["checked"]
        > 0
    )


def test_orbits_beyond_the_reference_are_not_called_verified(covey):
    unbound = covey.report(*KEPLER, *settings("values.e=1.5", "values.a=-1"))["verification"]
    assert (unbound["passed"], unbound["checked"], unbound["unchecked"]) == (None, 0, 200)


@pytest.mark.parametrize("method", ADAPTIVE)
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_adaptive_oscillators_are_verified(covey, method, precision):
    changes = settings(
        f"solver.method={method}", f"solver.precision={precision}", "values.t_end={uniform=[-2,5]}"
    )
    assert covey.report("run", "deck.toml", *changes)["verification"]["checked"] == 100


def test_reactions_keep_their_mass(covey):
    for row in covey.rows(*ROBERTSON):
        assert (row["status"], float(row["t"])) == ("finished", 1e5)
        assert sum(float(row[name]) for name in "abc") == pytest.approx(1, abs=1e-12)


def test_an_explicit_method_gives_up_on_a_stiff_problem(covey):
    done = covey(*ROBERTSON, *settings("solver.method=dopri5", "solver.max_steps=500"))
    assert "200 of 200 samples ended with status max_steps" in done.stderr


def test_results_name_the_stop_and_leave_later_times_empty(covey):
    deck = [*PROJECTILE, *settings("values.t_end=3", "output.times=[3, 0.5, 2.0]")]
    rows = covey.rows(*deck)
    report = covey.report(*deck)
    assert [name for name in rows[0] if name.startswith("h@")] == ["h@0.5", "h@2", "h@3"]
    for row in rows:
        assert (row["status"], row["stop"]) in {("stopped", "ground"), ("finished", "")}
        assert (row["h@2"] == "") == (float(row["t"]) < 2)
        assert row["h@3"] == (row["h"] if row["status"] == "finished" else "")
    heights = [float(row["h@2"]) for row in rows if row["h@2"]]
    assert 0 < report["statistics"]["h@2"]["count"] == len(heights) < 200
    assert report["statistics"]["h@2"]["mean"] == pytest.approx(sum(heights) / len(heights))
    assert report["stop_counts"] == {"ground": report["status_counts"]["stopped"]}
    if HAS_HDF5:
        h5py = pytest.importorskip("h5py")
        covey(*deck, "--output", "results.h5")
        with h5py.File(covey.folder / "results.h5") as file:
            assert sorted(file) == sorted(rows[0])
            assert [height for height in file["h@2"] if height == height] == heights
            assert h5py.check_enum_dtype(file["stop"].dtype) == {"none": 0, "ground": 1}


def test_compare_leaves_out_binned(covey):
    done = covey("compare", *PROJECTILE[1:], "--report", "report.json")
    assert "binned is left out" in done.stderr
    assert len(json.loads(covey.read("report.json"))["runs"]) == 20 + 2 * HAS_CUDA
    assert "beforehand" in covey.refusal("compare", *PROJECTILE[1:], "--variant", "binned")


@needs_mpi
@pytest.mark.parametrize("deck", [KEPLER, ROBERTSON, PROJECTILE])
def test_ranks_give_the_same_bits(covey, deck):
    alone = covey.report(*deck, "--output", "alone.csv")
    shared = covey.report(*deck, *settings("loop.batch_size=40"), "--output", "shared.csv", ranks=3)
    assert essence(shared) == essence(alone)
    assert covey.read("shared.csv") == covey.read("alone.csv")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("loop.variant=binned", "does not know beforehand"),
        ("values.steps=10", "needs a t_end instead"),
        ("solver.rtol=1e-20", "solver.rtol"),
        ("solver.precision=float32", "at least float32's"),
        ("solver.atol=-1", "solver.atol"),
        ("solver.max_dt=0", "solver.max_dt"),
        ("output.times=[1,1.0]", "1 stands twice"),
        ("output.times=[nan]", "finite"),
        ("output.times=1", "a list"),
    ],
)
def test_bad_settings(covey, change, words):
    assert words in covey.refusal(*PROJECTILE, *settings(change))
