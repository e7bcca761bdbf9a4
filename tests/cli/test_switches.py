"""Jumps in a right side, and roots that hide within a step. The settings are the defaults unless given."""

import math

import pytest
from conftest import INPUTS, settings
from pytest import approx
from typed_decks import adaptive_methods, all_methods, refusal, solve, solve_all, warnings

MANY = {"ensemble": {"samples": 200}}


@adaptive_methods
def test_a_pulse_between_stages(covey, method):
    row = solve(covey, "u' = -u + (t > 1 and t < 1.05 ? 20 : 0)", {"u": 1, "t_end": 2}, method)
    assert row["u"] == approx(0.512567, abs=3e-6)


@adaptive_methods
def test_no_repeated_pulse_is_lost(covey, method):
    values = {"A": 0, "k": {"loguniform": [0.001, 0.3]}, "t_end": 168}
    for row in solve_all(covey, "A' = -k * A + (mod(t, 12) < 0.5 ? 200 : 0)", values, method, **MANY):
        k = row["k"]
        each = (200 / k * math.expm1(0.5 * k) * math.exp(-k * (168 - 12 * n)) for n in range(14))
        assert row["A"] == approx(sum(each), rel=2e-5)


@adaptive_methods
@pytest.mark.parametrize(
    ("rate", "area"),
    [
        ("abs(t - 50) < 1e-3 ? 500 : 0", 1),
        ("(t - 50)^2 < 1e-4 ? 50 : 0", 1),
        ("sign(t - 70) - sign(t - 70.01)", 0.02),
        ("floor(t / 7.5)", 7.5 * 78 + 13 * 2.5),
        ("ceil(t) - floor(t + 0.999)", 0.1),
        ("t - 10 * floor(t / 10) < 0.01 ? 1 : 0", 0.1),
        ("mod(t + a, 25) >= 24.99 ? 1 : 0", 0.04),
        ("sin(t) > 0.9999 ? 1 : 0", 16 * 2 * math.acos(0.9999)),
        ("sign(sin(pi * t / 30))", 20),
        ("mod(t, 3)", 33 * 4.5 + 0.5),
        ("max(0, 1 - 100 * abs(t - 33))", 0.01),
        ("x > 40 and x < 40.001 ? 1000 : 0", 1),
        ("not (x < 40 or x > 40.001) ? 1000 : 0", 1),
        ("mod(x, 10) < 0.01 ? 1 : 0", 0.1),
        ("floor(x / 30)", 120),
        ("x > 99 ? sqrt(x - 99)^7 : 0", 2 / 9),
        ("x < 1 ? sqrt(1 - x)^7 : 0", 2 / 9),
        ("(t > 20 ? x - 20 : -1) > 5 and t < 25.01 ? 100 : 0", 1),
    ],
)
def test_each_kind_of_switch_is_found(covey, method, rate, area):
    row = solve(covey, f"x' = 1 + 0 * a; y' = {rate}", {"x": 0, "y": 0, "a": 3, "t_end": 100}, method)
    assert (row["status"], row["y"]) == ("finished", approx(area, rel=3e-5))


@adaptive_methods
def test_backward(covey, method):
    row = solve(covey, "y' = mod(t, 10) < 0.01 ? 1 : 0", {"y": 0, "t0": 95, "t_end": 5}, method)
    assert row["y"] == approx(-0.09)


@adaptive_methods
def test_a_jump_at_a_threshold_of_the_state(covey, method):
    values = {"x": 1, "y": 0, "a": {"uniform": [1.01, 3]}, "t_end": 1}
    for row in solve_all(covey, "x' = -a; y' = x > 0 ? 1 : 0", values, method, **MANY):
        assert row["y"] == approx(1 / row["a"], rel=1e-12)


@adaptive_methods
def test_a_late_switch_from_rest(covey, method):
    row = solve(covey, "A' = (t > 86400 ? 1000 : 0) - A", {"A": 0, "t_end": 86401}, method)
    assert (row["status"], row["A"]) == ("finished", approx(632.1206, rel=2e-6))


@adaptive_methods
def test_dry_friction_holds_what_it_has_stopped(covey, method):
    row = solve(covey, "x' = v; v' = -x - 0.1 * sign(v)", {"x": 1.05, "v": 0, "t_end": 30}, method)
    assert (row["status"], row["v"], row["x"]) == ("finished", approx(0), approx(-0.05, abs=1e-4))


@adaptive_methods
def test_a_state_that_comes_to_rest_on_its_switch_goes_on(covey, method):
    row = solve(covey, "x' = x > 0 ? -1 : 0; y' = 1", {"x": 1, "y": 0, "t_end": 3}, method)
    assert (row["status"], row["x"], row["y"]) == ("finished", approx(0, abs=1e-12), approx(3))


def test_rk4_keeps_its_steps(covey):
    row = solve(covey, "y' = t > 0.013 ? 6 : 0", {"y": 0, "t_end": 0.03}, "rk4")
    assert (row["steps"], row["y"]) == (3, approx(0.05 + 0.06))


@pytest.mark.parametrize(
    ("rate", "width", "is_short"),
    [
        ("t > 1 and t < 1 + w ? 1 : 0", 0.004, True),
        ("t > 1 and t < 1 + w ? 1 : 0", 0.05, False),
        ("t > 1 and t < 1 + w ? 1 : 0", {"uniform": [0.005, 1]}, True),
        ("mod(t, 0.5) < w ? 1 : 0", 0.002, True),
        ("mod(t, 0.5) < w ? 1 : 0", 0.01, False),
        ("abs(t - 1) < w ? 1 : 0", 0.002, True),
        ("(t - 1)^2 < w^2 ? 1 : 0", 0.002, True),
        ("t > w ? 1 : 0", 0.5, False),
    ],
)
def test_rk4_warns_of_a_pulse_that_is_shorter_than_its_step(covey, rate, width, is_short):
    text = warnings(covey, f"y' = {rate}", {"y": 0, "w": width, "t_end": 2}, "rk4")
    assert ("rk4 may miss that pulse" in text) == is_short


def stop_at(value, **keys):
    return [{"name": "there", "crossing": value, **keys}]


@all_methods
@pytest.mark.parametrize(
    ("equations", "start", "stop", "time"),
    [
        ("y' = 2 * (t - 1)", 0.9999, stop_at("y"), 0.99),
        ("y' = 2 * (t - 1)", 0.9999, stop_at("y", direction="rising"), 1.01),
        ("y' = 1", 1, stop_at("(y - 2.5) * (y - 5)"), 1.5),
        ("y' = 1", 1, stop_at("(y - 2.503) * (y - 2.504)"), 1.503),
        ("y' = 1", 1, stop_at("abs(y - 7.0031) - 1e-4"), 6.003),
        ("y' = 1", 0, stop_at("(y - 3.001) * (y - 3.002) * (y - 3.003)"), 3.001),
        ("y' = 0", 0, stop_at("sin(5 * t + 1) - 0.99999"), (math.asin(0.99999) - 1) / 5),
        ("y' = 1", 0, [{"name": "there", "when": "y > 2"}], 2),
        ("y' = 1", 0, [{"name": "there", "when": "y >= 4.0012 and y <= 4.0013"}], 4.0012),
        ("y' = 1", 0, [{"name": "there", "when": "y > 9 or abs(t - 3.0055) < 1e-4"}], 3.0054),
        ("y' = 1", 3, [{"name": "there", "when": "y > 2"}], 0),
    ],
)
def test_no_root_is_missed(covey, method, equations, start, stop, time):
    row = solve(covey, equations, {"y": start, "t_end": 10}, method, stop=stop)
    assert (row["status"], row["t"]) == ("stopped", approx(time, abs=1e-7))


@all_methods
def test_a_near_miss_is_no_root(covey, method):
    row = solve(covey, "y' = 2 * (t - 1)", {"y": 1.0000001, "t_end": 10}, method, stop=stop_at("y"))
    assert row["status"] == "finished"


@adaptive_methods
@pytest.mark.parametrize("end", ["1e10", "1e30", "1e300", "inf"])
def test_until_the_event(covey, method, end):
    changes = ["values.c=0", "values.h=0", "values.u=10", "values.w=10", f"values.t_end={end}"]
    for deck in ("projectile.toml", "typed_projectile.toml"):
        (row,) = covey.rows(
            "run", INPUTS / deck, *settings(*changes, "ensemble.samples=1", f"solver.method={method}")
        )
        assert (row["status"], float(row["t"])) == ("stopped", approx(2.0387, abs=1e-4))


@adaptive_methods
def test_an_event_that_never_comes_is_a_failure(covey, method):
    row = solve(covey, "y' = 0", {"y": 1, "t_end": math.inf}, method, stop=stop_at("y"))
    assert row["status"] == "max_steps"


def test_an_infinite_end_needs_a_stop(covey):
    assert "no stop" in refusal(covey, "y' = 1", {"y": 0, "t_end": math.inf})
