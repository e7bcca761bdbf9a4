"""What the check of accuracy may cost, and the sizes by which it judges an error."""

import math
import re

import pytest
from conftest import long_case, on_ranks, settings
from typed_decks import warnings, write_deck

SWING = "x' = v; v' = -x"
LORENZ = "x' = 10 * (y - x); y' = x * (28 - z) - y; z' = x * y - 8 / 3 * z"
ROESSLER = "x' = -y - z; y' = x + 0.2 * y; z' = 0.2 + z * (x - 5.7)"
KEPLER = "r3 = (x^2 + y^2)^1.5; x' = u; y' = v; u' = -x / r3; v' = -y / r3"


@pytest.mark.parametrize("method", ["dopri5", "rodas5p", "rk4"])
@pytest.mark.parametrize("at", [0, 30.5])
def test_a_depot_that_an_event_fills_and_that_empties(covey, method, at):
    equations = "depot' = -ka * depot; cent' = ka * depot - 0.2 * cent; C = cent / 30"
    values = {"depot": 0, "cent": 0, "ka": {"lognormal": [1.5, 0.3]}, "t_end": 168}
    dose = [{"name": "dose", "at": at, "do": "depot = depot + 100"}]
    output = {"values": ["C"], "sensitivities": ["ka"]}
    assert (
        warnings(covey, equations, values, method, event=dose, output=output, ensemble={"samples": 50}) == ""
    )


@pytest.mark.parametrize(("method", "dt"), [("symplectic4", 0.05), ("rk4", 0.01), ("rk4", math.pi / 320)])
@pytest.mark.parametrize("periods", [64, 100])
def test_a_whole_number_of_periods(covey, method, dt, periods):
    values = {"x": 1, "v": 0, "t_end": 2 * math.pi * periods}
    assert warnings(covey, SWING, values, method, solver={"dt": dt}) == ""


def test_an_integral_that_comes_back_to_zero(covey):
    values = {"x": 1, "v": 0, "t_end": 20 * math.pi}
    assert warnings(covey, SWING, values, output={"values": ["integral(x)", "mean(v)"]}) == ""


@pytest.mark.parametrize(
    ("interpolation", "is_pulse"), [("linear", False), ("cubic", False), ("previous", True)]
)
def test_only_a_table_that_jumps_makes_pulses(covey, interpolation, is_pulse):
    times = [k / 500 for k in range(501)]
    tables = {"f": {"x": times, "y": [math.sin(time) for time in times], "interpolation": interpolation}}
    text = warnings(covey, "x' = f(t)", {"x": 1, "t_end": 1}, "rk4", tables=tables)
    assert "pulse" in text if is_pulse else text == ""


def test_a_spike_of_a_linear_table_that_rk4_misses_is_found(covey):
    tables = {"f": {"x": [0.501, 0.502, 0.503], "y": [0, 1000, 0]}}
    assert "in doubt" in warnings(covey, "x' = f(t)", {"x": 1, "t_end": 1}, "rk4", tables=tables)


@pytest.mark.parametrize("e", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("samples", [1, 20])
def test_orbits_are_not_called_chaotic(covey, e, samples):
    speed = math.sqrt((1 + e) / (1 - e))
    values = {"x": 1 - e, "y": 0, "u": 0, "v": {"uniform": [0.999 * speed, speed]}, "t_end": 200 * math.pi}
    text = warnings(covey, KEPLER, values, ensemble={"samples": samples}, solver={"atol": 1e-9})
    assert "in doubt" in text
    assert "chaotic" not in text


@long_case
@pytest.mark.parametrize(
    ("equations", "method", "t_end"),
    [(LORENZ, "dopri5", 200), (LORENZ, "dopri5", 1000), (LORENZ, "rk4", 200), (ROESSLER, "dopri5", 2000)],
)
def test_chaos_is_named_under_a_tight_budget(covey, equations, method, t_end):
    values = {"x": {"uniform": [1, 2]}, "y": 1, "z": 1, "t_end": t_end}
    solver = {} if method == "rk4" else {"atol": 1e-9}
    text = warnings(covey, equations, values, method, ensemble={"samples": 100}, solver=solver)
    assert "chaotic model" in text
    assert "in doubt" not in text


@pytest.mark.parametrize(
    "diode",
    ["max(5 * sin(314.16 * t) - u - 0.7, 0) / R", "1e-12 * (exp((5 * sin(314.16 * t) - u) / 0.026) - 1) / R"],
)
@pytest.mark.parametrize("method", ["dopri5", "rodas5p"])
def test_a_rectifier_is_not_called_chaotic(covey, diode, method):
    values = {"u": 0, "R": {"uniform": [0.5, 2]}, "t_end": 0.5}
    text = warnings(covey, f"u' = ({diode} - u / 1000) / 1e-4", values, method, ensemble={"samples": 20})
    assert "chaotic" not in text


@long_case
@on_ranks(2)
def test_what_the_budget_leaves_unchecked_is_named_on_any_layout(covey, ranks):
    """A finer atol has to follow the ripple of y, which the run passes over."""
    equations = "x' = v; v' = -x; y' = 1e-4 * sin(1e4 * t)"
    deck = write_deck(
        covey, equations, {"x": {"uniform": [1, 2]}, "v": 0, "y": 0, "t_end": 4000}, ensemble={"samples": 4}
    )
    report = covey.report(
        *deck, *settings("solver.atol={default=1e-9,y=1e-6}", "loop.batch_size=3"), ranks=ranks
    )
    assert (report["accuracy"]["checked"], report["accuracy"]["unchecked"]) == (0, 4)
    assert re.search("accuracy of 4 of the 4 samples .* is not known.* budget", report["warnings"][0])


@long_case
def test_a_long_run_of_few_samples_is_still_checked(covey):
    deck = write_deck(
        covey, SWING, {"x": {"uniform": [1, 2]}, "v": 0, "t_end": 20_000}, ensemble={"samples": 4}
    )
    accuracy = covey.report(*deck, *settings("solver.atol=1e-9"))["accuracy"]
    assert (accuracy["checked"], accuracy["doubtful"], accuracy["unchecked"]) == (4, 4, 0)
