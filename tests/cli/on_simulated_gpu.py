"""The command on the simulated GPU. Each typed model costs a compilation, so there are few."""

import csv
import math
import os

import pytest
from conftest import FIXTURES, INPUTS, essence, needs_mpi, settings
from typed_decks import solve, write_deck

EVENTS = FIXTURES / "format3"


def test_a_deck_is_verified_and_summarised_on_any_layout(covey):
    deck = ["run", "deck.toml", *settings("ensemble.samples=1500")]
    whole = covey.report(*deck)
    assert whole["verification"]["passed"]
    values = sorted(float(row["x"]) for row in covey.rows(*deck))
    assert whole["statistics"]["x"]["quantiles"]["0.5"] == values[749]
    parts = covey.report(*deck, *settings("loop.batch_size=400"), "--checkpoint", "saved")
    assert essence(parts) == essence(whole)
    summed = covey.report(*deck, *settings("statistics.subsample=1024"))
    assert summed["statistics"]["x"]["std"] == whole["statistics"]["x"]["std"]


@pytest.mark.parametrize("name", ["projectile", "robertson"])
def test_adaptive_decks_are_checked(covey, name):
    report = covey.report("run", INPUTS / f"{name}.toml", *settings("ensemble.samples=8"))
    assert (report["accuracy"]["checked"], report["warnings"]) == (8, [])


@needs_mpi
def test_samples_move_between_ranks(covey):
    # So few samples are dealt out one by one, and so the first rank has all the long ones.
    covey.write("steps.csv", "steps\n" + "400000\n1\n" * 150)
    covey.write("uneven.toml", covey.read("deck.toml").replace("steps =", "# ").replace("samples =", "# "))
    deck = ["run", "uneven.toml", *settings("ensemble.file=steps.csv", "values.zeta=0", "solver.dt=1e-4")]
    shared = covey.report(*deck, "--variant", "fused", *settings("loop.steps_per_launch=10000"), ranks=2)
    assert shared["per_rank"][1]["borrowed_samples"] > 0
    assert essence(shared) == essence(covey.report(*deck))


def test_a_file_of_samples(covey):
    assert covey.report("run", INPUTS / "from_csv.toml")["verification"]["passed"]


def test_typed_events_give_a_cpus_results(covey):
    rows = covey.rows("run", EVENTS / "deck.toml", *settings("solver.max_dt=0.1", "solver.rtol=1e-9"))
    stored = list(csv.DictReader((EVENTS / "results.csv").read_text().splitlines()))
    for column in ("x", "E@299", "max(E)", "count(wall)"):
        assert [float(row[column]) for row in rows] == pytest.approx(
            [float(row[column]) for row in stored], abs=1e-5
        )


def test_hazards_and_limits_of_typed_equations(covey):
    equations = """c' = -10 * c / (0.01 + c); y' = exp(-((t - 17) / 0.01)^2)
        g' = lgamma(a) * abs(t - 12 + 0 * c); v' = 0; q' = v / (exp(v) - 1) + 0.5 * t^-0.5"""
    values = {"c": 100, "y": 0, "g": 0, "a": 3, "v": 0, "q": 0, "t_end": 25}
    row = solve(covey, equations, values, "tsit5", accuracy={"check": False})
    right = [0, 0.01 * math.sqrt(math.pi), math.log(2) * (12**2 + 13**2) / 2, 30]
    assert [row[name] for name in "cygq"] == pytest.approx(right, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("deck", ["deck.toml", EVENTS / "deck.toml"], ids=["built in", "typed"])
@pytest.mark.parametrize(("reason", "words"), [("out of stacks", "out of stacks"), ("", "move no sample")])
def test_launches_that_are_refused_end_the_run(covey, deck, reason, words):
    environment = os.environ | {"COVEY_SIMULATED_REFUSAL": reason}
    assert words in covey("run", deck, "--output", "results.csv", status=1, env=environment).stderr
    assert covey.files() == ["deck.toml"]


@pytest.mark.parametrize(
    ("states", "memory", "words"),
    [(256, 1e12, "CUDA allows 524,288"), (100, 5e7, "512 threads, has memory for 97,656")],
)
def test_a_stack_that_cannot_launch_is_refused_before_the_compiler_runs(covey, states, memory, words):
    equations = f"x[i in 0..{states - 1}]' = -sum(j in 0..{states - 1}, x[j] / (1 + i + j))"
    deck = write_deck(covey, equations, {"x": 1, "t_end": 1}, "rodas4")
    environment = os.environ | {"COVEY_SIMULATED_MEMORY": str(memory), "COVEY_CXX": "false"}
    message = covey(*deck, status=2, env=environment).stderr
    assert f"{16 * states**2 + 120 * states + 1024:,} bytes a thread" in message
    assert words in message


def test_noise_is_split_and_reflected(covey):
    equations = (
        "x' = 900 * (0.1 - x) + sqrt(x) * noise(1); p' = t > 0.013 and t < 0.014 ? 1000 : 0; w' = noise(2)"
    )
    wall = [{"name": "wall", "as_long_as": "w < 0", "do": "w = -w"}]
    sections = {
        "solver": {"dt": 0.01},
        "ensemble": {"samples": 200},
        "accuracy": {"check": False},
        "event": wall,
    }
    values = {"x": 0, "p": 0, "w": 0, "t_end": 0.03}
    found = covey.report(*write_deck(covey, equations, values, "milstein", **sections))["statistics"]
    assert [found[name]["mean"] for name in "xp"] == pytest.approx([0.1, 1], rel=0.02)
    assert (found["w"]["min"] >= 0, found["w"]["mean"]) == (
        True,
        pytest.approx(math.sqrt(0.06 / math.pi), rel=0.2),
    )


def test_a_block_sticks_and_slips(covey):
    row = solve(covey, "v' = t - 2 * sign(v)", {"v": 0.1, "t_end": 3}, "auto")
    assert row["v"] == pytest.approx(0.5)


def test_a_long_stiff_chain_has_a_sparse_lu_and_sensitivities(covey):
    equations = "x[0]' = -k * x[0]; x[i in 1..299]' = 1e4 * (x[i - 1] - x[i])"
    sections = {"output": {"sensitivities": ["k"]}, "accuracy": {"check": False}}
    row = solve(covey, equations, {"x": 1, "k": 1, "t_end": 1}, "rodas4", 1e-7, **sections)
    last = math.exp(-1) * (1e4 / (1e4 - 1)) ** 299
    assert (row["x[299]"], row["dx[299]/dk"]) == pytest.approx((last, last * (299 / (1e4 - 1) - 1)), rel=1e-5)


def test_a_built_in_model_takes_a_symplectic_method(covey):
    changes = ["ensemble.samples=4", "values.e=0", "values.t_end=6.283185307179586"]
    covey.write("orbit.toml", (INPUTS / "kepler.toml").read_text().partition("[solver]")[0])
    rows = covey.rows("run", "orbit.toml", *settings(*changes, "solver.method=symplectic4", "solver.dt=0.01"))
    assert [math.hypot(*(float(row[axis]) for axis in "xyz")) for row in rows] == pytest.approx(
        [1] * 4, abs=1e-9
    )


def test_a_saved_time_is_right_where_its_shorter_step_has_no_safe_pivot(covey):
    """Each block is stable, but 1 / (gamma h) equals its first diagonal entry at some of these times."""
    equations = "x[i in 0..4]' = x[i] - 2 * y[i] + a * t; y[i in 0..4]' = 2 * x[i] - 3 * y[i]"
    times = [100 + k / 40 for k in range(2000)]
    sections = {
        "solver": {"precision": "float32", "rtol": 1e-3, "atol": 1e-3, "max_dt": 30},
        "output": {"times": times, "sensitivities": ["a"]},
        "accuracy": {"check": False},
    }
    row = solve(covey, equations, {"x": -5, "y": -4, "a": 1, "t_end": 200}, "rodas4", **sections)
    assert [row[f"x[0]@{t:.6g}"] for t in times] == pytest.approx([3 * t - 5 for t in times], rel=1e-3)


def test_the_taylor_method_passes_a_switch_and_an_event(covey):
    kick = [{"name": "kick", "crossing": "x", "direction": "falling", "do": "z = z + t"}]
    sections = {"event": kick, "output": {"sensitivities": ["w"]}, "accuracy": {"check": False}}
    values = {"x": 0, "v": 1, "y": 0, "z": 0, "w": 1, "t_end": 2 * math.pi}
    row = solve(covey, "x' = v; v' = -w^2 * x; y' = abs(x); z' = 0", values, "taylor", 1e-12, **sections)
    assert [row["y"], row["z"], row["dz/dw"]] == pytest.approx([4, math.pi, -math.pi], rel=1e-9)


def test_a_sum_over_all_states_keeps_the_lu_sparse(covey):
    """A dense matrix of so many states is more than a thread may have."""
    equations = "total = sum(j in 0..255, x[j]); x[i in 0..255]' = -x[i] * total"
    row = solve(covey, equations, {"x": 1, "t_end": 1}, "rodas4", 1e-8, accuracy={"check": False})
    assert row["x[7]"] == pytest.approx(1 / 257, rel=1e-6)


def test_the_flame_is_verified(covey):
    assert covey.report("flame", *settings("grid.cells=[9,12]", "steps=4"))["verification"]["passed"]


def test_records_with_a_steady_dose_and_a_reset(covey):
    rows = covey.rows("run", INPUTS / "trial.toml", *settings("ensemble.draws=2", "values.CL=2"))
    k = [2 * (weight / 70) ** 0.75 / 30 for weight in (55, 92)]
    steady = 125 / 30 / k[0] * -math.expm1(-2 * k[0]) * math.exp(-3 * k[0]) / -math.expm1(-24 * k[0])
    found = [float(row["CP@row2"]) for row in rows[4:]]
    assert found == pytest.approx([steady, 200 / 30 * math.exp(-6 * k[1])], rel=1e-4)
