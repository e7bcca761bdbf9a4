"""The method that changes with a sample's stiffness."""

import math

import pytest
from typed_decks import solve, solve_all


def test_a_sample_that_is_not_stiff_keeps_explicit_steps(covey):
    deck = ("x' = v; v' = mu * (1 - x^2) * v - x", {"x": 2, "v": 0, "mu": {"levels": [1, 1000]}, "t_end": 50})
    changing, cheap, stiff = (
        solve_all(covey, *deck, method, ensemble={}) for method in ("auto", "tsit5", "rodas5p")
    )
    assert changing[0]["steps"] == pytest.approx(cheap[0]["steps"], abs=3)
    assert changing[1]["steps"] < stiff[1]["steps"] + 50 < cheap[1]["steps"] / 100
    assert [row["x"] for row in changing] == pytest.approx([row["x"] for row in stiff], abs=1e-4)


def test_stiffness_may_come_and_go(covey):
    equations = "x' = -(t > 1 and t < 2 ? 1e9 : 1) * (x - cos(t)) - sin(t); u' = w; w' = (1 - u^2) * w - u"
    deck = (equations, {"x": 2, "u": 1, "w": 0, "t_end": 200})
    changing, stiff = (solve(covey, *deck, method, output={"times": [1.5]}) for method in ("auto", "rodas5p"))
    assert (changing["x@1.5"], changing["x"]) == pytest.approx((math.cos(1.5), math.cos(200)), abs=1e-5)
    assert changing["steps"] < 0.8 * stiff["steps"]


def test_events_and_sensitivities_pass_through_the_change(covey):
    values = {"x": 0, "y": 0, "k": {"levels": [1, 1e5]}, "c": 0.5, "t_end": 5}
    sections = {
        "event": [{"name": "dose", "at": {"first": 0, "every": 2}, "do": "x = x + 1"}],
        "stop": [{"name": "high", "crossing": "y - 1.2"}],
        "output": {"values": ["max(y)"], "times": [1], "sensitivities": ["c"]},
        "ensemble": {},
    }
    deck = ("x' = -k * x; y' = k * x - c * y", values)
    for row, exact in zip(
        *(solve_all(covey, *deck, method, 1e-9, **sections) for method in ("auto", "rodas5p")), strict=True
    ):
        work = {name: exact[name] for name in ("steps", "rejected")}
        assert row | work == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("method", ["rodas5p", "auto"])
def test_saved_times_are_right_however_long_a_stiff_step_is(covey, method):
    values = {"x": 1, "a": 1, "k": {"levels": [1, 1e3, 1e9]}, "t_end": 20}
    deck = ("x' = -k * (x - a * cos(t)) - a * sin(t)", values, method, 1e-6)
    times = [k / 4 for k in range(1, 80)]
    plain, saving, with_slopes = (
        solve_all(covey, *deck, ensemble={}, output=output)
        for output in ({}, {"times": times}, {"times": times, "sensitivities": ["a"]})
    )
    curve = [math.cos(time) for time in times]
    for row, saved in zip(plain, saving, strict=True):
        assert (saved["x"], saved["steps"]) == (row["x"], row["steps"])
        assert [saved[f"x@{time:g}"] for time in times] == pytest.approx(curve, abs=2e-5)
    assert [with_slopes[-1][f"dx@{time:g}/da"] for time in times] == pytest.approx(curve, abs=2e-5)


def test_a_relaxation_oscillation_keeps_the_stiff_method_through_its_jumps(covey):
    """Goldbeter's mitotic oscillator, whose enzymes are saturated."""
    equations = """c' = 0.025 - 0.25 * x * c / (0.02 + c) - 0.01 * c
        m' = 3 * c / (0.5 + c) * (1 - m) / (1.005 - m) - 1.5 * m / (0.005 + m)
        x' = m * (1 - x) / (1.005 - x) - 0.5 * x / (0.005 + x)"""
    values = {"c": 0.01, "m": 0.01, "x": 0.01, "t_end": 100}
    steps = {
        method: int(solve(covey, equations, values, method, 1e-6)["steps"]) for method in ("auto", "rodas5p")
    }
    assert steps["auto"] < 1.3 * steps["rodas5p"]
