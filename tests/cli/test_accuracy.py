"""The check of a run that gives its tolerances or its step. The method is dopri5 unless it is named."""

import math
import re
import tomllib

import pytest
from conftest import INPUTS, essence, long_case, on_ranks, settings
from pytest import approx
from typed_decks import adaptive_methods, all_methods, refusal, solve, warnings, write_deck

SWING = "x' = v; v' = -w^2 * x"
EPIDEMIC = ("S' = -0.5 * S * I; I' = 0.5 * S * I - 0.1 * I", {"S": 1, "I": 1e-10, "t_end": 60})
LORENZ = "x' = 10 * (y - x); y' = x * (28 - z) - y; z' = x * y - 8 / 3 * z"
GIVEN = {"rtol": 1e-6, "atol": 1e-9}
WEATHER = {"x": {"uniform": [-9, 9]}, "y": 1, "z": 20, "t_end": 60}


def test_a_state_below_atol_and_the_advice_that_mends_it(covey):
    text = warnings(covey, *EPIDEMIC, solver=GIVEN)
    assert re.search(r"1 of 1 checked samples is in doubt: '[SI]' of sample 0", text)
    advised = float(re.search(r"a smaller solver.atol, such as (\S+)", text)[1])
    for atol in (advised, {"default": 1e-9, "I": advised}):
        assert solve(covey, *EPIDEMIC, solver={"atol": atol})["S"] == approx(0.28285, rel=1e-4)
        assert warnings(covey, *EPIDEMIC, solver={"atol": atol}) == ""


def test_a_pole_that_makes_the_model_stiff(covey):
    growth = ("q = 0.5 * X * S / (1e-5 + S); S' = -2 * q; X' = q", {"S": 10, "X": 0.1, "t_end": 24})
    assert '"rodas5p" ends it' in warnings(covey, *growth)
    assert warnings(covey, *growth, "auto") == ""


def test_time_that_float32_cannot_resolve(covey):
    values = {"y": 0, "t0": 2460000, "t_end": 2460000.5}
    text = warnings(covey, "y' = sin(2 * pi * t)", values, solver={"precision": "float32"})
    assert "1 of 1 samples is in doubt" in text
    assert 'solver.precision = "float64"' in text


def test_a_step_that_is_too_long_is_a_warning_and_changes_no_result(covey):
    deck = write_deck(covey, SWING, {"x": 1, "v": 0, "w": 50, "steps": 1000}, "rk4")
    done = covey(*deck, "--report", "report.json")
    assert re.search(r"^covey: warning: the accuracy .* try a smaller solver.dt, ", done.stderr, re.MULTILINE)
    checked, unchecked = covey.report(*deck), covey.report(*deck, *settings("accuracy.check=false"))
    assert (checked["accuracy"]["checked"], checked["accuracy"]["doubtful"]) == (1, 1)
    assert checked["accuracy"]["worst"] > 0.1
    assert (unchecked["accuracy"]["checked"], unchecked["accuracy"]["worst"], unchecked["warnings"]) == (
        0,
        None,
        [],
    )
    assert essence(checked) == essence(unchecked)
    assert covey.report(*deck, *settings("accuracy.tolerance=0.9"))["warnings"] == []


def test_a_smooth_bump_that_the_steps_pass_by(covey):
    """Multiplied out, its exponent has no square by which a step would know it."""
    text = warnings(covey, "y' = exp(4 * (154 - t) * t - 23716)", {"y": 0, "t_end": 100}, solver=GIVEN)
    assert "solver.max_dt" in text


def test_a_singularity_that_rk4_steps_over(covey):
    assert "in doubt" in warnings(covey, "y' = 1 / (t - 0.5025)^2", {"y": 0, "t_end": 1}, "rk4")


def test_an_output_and_a_saved_value_are_checked(covey):
    output = {"values": ["exp(1e4 * (x - cos(3 * t)))"], "times": [9]}
    assert "'exp(" in warnings(
        covey, SWING, {"x": 1, "v": 0, "w": 3, "t_end": 10}, output=output, solver=GIVEN
    )


def test_the_sensitivity_that_rk4_misses_at_a_switch(covey):
    values, output = {"x": 0, "T": 2.003, "t_end": 4}, {"sensitivities": ["T"]}
    text = warnings(covey, "x' = (t < T ? 1 : 0) - 0.5 * x", values, "rk4", output=output)
    assert "'dx/dT' of sample 0 is 0, but 0.368" in text
    assert "dopri5" in text


@on_ranks(3)
def test_one_bad_sample_in_many_is_found_on_any_layout(covey, ranks):
    covey.write("w.csv", "w\n" + "".join(f"{40 if k == 7777 else 1 + k / 1e4}\n" for k in range(10_000)))
    deck = write_deck(covey, SWING, {"x": 1, "v": 0, "t_end": 9}, "rk4", ensemble={"file": "w.csv"})
    whole = covey.report(*deck)
    assert (whole["accuracy"]["doubtful"], whole["accuracy"]["worst_sample"]) == (1, 7777)
    assert 32 < whole["accuracy"]["checked"] < 50
    for _ in ("from the start", "from the checkpoint"):
        parts = covey.report(*deck, *settings("loop.batch_size=700"), "--checkpoint", "saved", ranks=ranks)
        assert (parts["accuracy"], parts["warnings"]) == (whole["accuracy"], whole["warnings"])


def test_a_chaotic_model_is_told_so(covey):
    text = warnings(covey, LORENZ, WEATHER, ensemble={"samples": 100}, solver=GIVEN)
    assert "diverge" in text
    assert "Their statistics still agree" in text
    assert "in doubt" not in text
    assert "Too few" in warnings(covey, LORENZ, WEATHER, solver=GIVEN)
    assert warnings(covey, LORENZ, WEATHER, ensemble={"samples": 100}, accuracy={"chaotic": True}) == ""


def test_statistics_that_move_are_a_warning_even_where_chaos_is_expected(covey):
    values = {"x": {"uniform": [0.9, 1.1]}, "v": 0, "w": 50, "t_end": 10}
    text = warnings(covey, SWING, values, "rk4", ensemble={"samples": 50}, accuracy={"chaotic": True})
    assert "Their statistics do not agree" in text


@all_methods
@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(
    ("equations", "values"),
    [
        (SWING, {"x": 1, "v": 0, "w": 1, "t_end": math.pi}),
        (SWING, {"x": 0, "v": 0, "w": 1, "t_end": 3}),
        (SWING, {"x": 1, "v": 0, "w": 1, "t_end": 0}),
        ("x' = -x", {"x": 1, "t_end": 80}),
        ("x' = -x; y' = x - y", {"x": 1, "y": 0, "t_end": 80}),
        ("x' = -x; y' = sin(x)^2 + cos(x)^2 - 1", {"x": 0.7, "y": 0, "t_end": 5}),
        ("x' = x", {"x": 1, "t0": 5, "t_end": -5}),
    ],
)
def test_it_does_not_cry_wolf(covey, method, precision, equations, values):
    report = covey.report(*write_deck(covey, equations, values, method, solver={"precision": precision}))
    assert (report["accuracy"]["checked"], report["warnings"]) == (1, [])


@long_case
@pytest.mark.parametrize("path", sorted(INPUTS.glob("*.toml")), ids=lambda path: path.stem)
def test_no_shipped_deck_is_in_doubt(covey, path):
    changes = {
        "keller_miksis": ["values.f={loggrid=[20e3,1e6,32]}", "values.t_end=20", "output.from=10"],
        "relief_valve": ["values.q={grid=[0.2,10,32]}"],
    }.get(path.stem, [])
    if tomllib.loads(path.read_text()).get("ensemble", {}).get("samples", 0) > 100_000:
        changes = ["ensemble.samples=100000"]
    report = covey.report("run", path, *settings(*changes))
    assert report["accuracy"]["checked"] > 0
    assert [warning for warning in report["warnings"] if "accuracy" in warning or "diverge" in warning] == []


@adaptive_methods
def test_atol_by_state_takes_an_array_and_is_in_the_resolved_deck(covey, method):
    atol = {"c": 1e-30, "c[1]": 1e-32}
    deck = write_deck(
        covey,
        "x' = 0; c[i in 0..1]' = -c[i]",
        {"x": 1, "c": 1e-20, "t_end": 5},
        method,
        solver={"atol": atol},
    )
    report = covey.report(*deck)
    assert report["statistics"]["c[1]"]["mean"] == approx(1e-20 * math.exp(-5), rel=1e-4, abs=0)
    assert report["deck"]["solver"]["atol"] == {"default": 1e-9, "c[0]": 1e-30, "c[1]": 1e-32}


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"solver": {"atol": {"J": 1}}}, "unknown state 'J'"),
        ({"solver": {"atol": {"I": -1}}}, "0 or more"),
        ({"accuracy": {"tolerance": 0}}, "above 0"),
        ({"accuracy": {"check": 1}}, "true or false"),
    ],
)
def test_bad_settings(covey, sections, words):
    assert words in refusal(covey, *EPIDEMIC, **sections)
