"""The symplectic methods, and those for noise where there is none."""

import math

import pytest
from conftest import INPUTS, essence, long_case, needs_cpu, settings
from test_run import VARIANTS
from typed_decks import refusal, solve, write_deck

KEPLER = "x' = u; y' = v; R = (x^2 + y^2)^1.5; u' = -x / R; v' = -y / R"
ECCENTRIC = {"x": 0.5, "y": 0, "u": 0, "v": math.sqrt(3)}
UNCHECKED = {"accuracy": {"check": False}}


@pytest.mark.parametrize(
    ("method", "order"), [("euler", 1), ("milstein", 1), ("sra1", 2), ("verlet", 2), ("symplectic4", 4)]
)
def test_orders_with_a_force_that_depends_on_the_time(covey, method, order):
    deck = ("x' = v * (1 + t); v' = -sin(x) + cos(3 * t)", {"x": 1, "v": 0, "t_end": 2})
    exact = solve(covey, *deck, "dop853", 1e-13)
    rows = [solve(covey, *deck, method, solver={"dt": dt}) for dt in (0.04, 0.02)]
    coarse, fine = (math.hypot(row["x"] - exact["x"], row["v"] - exact["v"]) for row in rows)
    assert math.log2(coarse / fine) == pytest.approx(order, abs=0.15)


@long_case
@pytest.mark.parametrize(("method", "steps"), [("verlet", 100), ("symplectic4", 30)])
def test_the_energy_does_not_drift(covey, method, steps):
    def error(periods):
        output = {"values": ["max(abs(E + 0.5))"], "from": 2 * math.pi * (periods - 100)}
        values = ECCENTRIC | {"t_end": 2 * math.pi * periods}
        equations = f"{KEPLER}; E = (u^2 + v^2) / 2 - 1 / sqrt(x^2 + y^2)"
        row = solve(covey, equations, values, method, solver={"dt": 6.3 / steps}, output=output, **UNCHECKED)
        return row[output["values"][0]]

    assert error(20_000) < 1.2 * error(100) < 0.01


def test_events_saved_times_and_sensitivities_have_the_accuracy_of_the_method(covey):
    deck = (
        "x' = v; v' = -k * sin(x) * (1 + hits); hits' = 0",
        {"x": 1, "v": 0, "hits": 0, "k": 2, "t_end": 3},
    )
    sections = {
        "event": [{"name": "wall", "crossing": "x", "direction": "falling", "do": "v = -v; hits = hits + 1"}],
        "output": {"times": [0.333, 2.222], "values": ["min(v)"], "sensitivities": ["k"]},
    }
    exact = solve(covey, *deck, "dop853", 1e-12, **sections)
    row = solve(covey, *deck, "symplectic4", solver={"dt": 0.01}, **sections)
    del exact["steps"], exact["rejected"]
    assert {name: row[name] for name in exact} == pytest.approx(exact, abs=1e-5)


def test_every_variant_gives_the_same_bits(covey):
    values = ECCENTRIC | {"t_end": {"uniform": [0, 3]}}
    deck = write_deck(covey, KEPLER, values, "symplectic4", solver={"dt": 0.02}, ensemble={"samples": 40})
    expected = essence(covey.report(*deck))
    for variant in VARIANTS:
        assert essence(covey.report(*deck, "--variant", variant)) == expected


@needs_cpu
def test_built_in_models_are_split_or_refused(covey):
    text = (INPUTS / "kepler.toml").read_text()
    covey.write("kepler.toml", "".join(line for line in text.splitlines(True) if "tol =" not in line))
    few = ["run", "kepler.toml", *settings("ensemble.samples=2")]
    rows = covey.rows(*few, *settings("solver.method=symplectic4", "solver.dt=0.002"))
    assert [float(row["x"]) for row in rows] == pytest.approx(
        [float(row["x"]) for row in covey.rows(*few)], abs=1e-2
    )
    assert "separable" in covey.refusal("run", "deck.toml", *settings("solver.method=verlet"))


@pytest.mark.parametrize(
    ("equations", "culprit"),
    [
        ("x' = v; v' = -x - v; w' = 0", "v'"),
        ("x' = v; v' = w; w' = x", "w'"),
        ("x' = v; v' = -x; w' = x * v", "w'"),
    ],
)
def test_a_model_that_is_not_separable_is_refused(covey, equations, culprit):
    message = refusal(covey, equations, {"x": 1, "v": 0, "w": 0, "t_end": 1}, "verlet", solver={"dt": 0.1})
    assert f"{culprit} rules that out" in message
