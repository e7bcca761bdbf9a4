"""Derivatives where events or switches coincide, or lie at t0, by both modes."""

import math

import numpy as np
import pytest

import covey

modes = pytest.mark.parametrize("mode", ["forward", "reverse"])


def gradient(mode, equations, subject, events=(), **values):
    plan = covey.Plan(equations, events=events, gradient_mode=mode, rtol=1e-9, atol=1e-11)
    return {
        name: float(np.ravel(by)[0]) for name, by in plan.gradient(weights={subject: 1}, **values).items()
    }


@modes
def test_two_balls_land_together(mode):
    events = [
        covey.event("a", crossing="x", direction="falling", do="u = -u"),
        covey.event("b", crossing="y", direction="falling", do="w = -w"),
    ]
    by = gradient(mode, "x' = u; u' = -10; y' = w; w' = -10", "y", events, x=1, u=0, y=1, w=0, t_end=0.6)
    assert (by["x"], by["y"]) == pytest.approx((0, 1.2 * math.sqrt(5) - 3), abs=1e-6)


@modes
def test_switches_that_part_ways(mode):
    by = gradient(mode, "x' = (t > a) + 2 * (t > b) + 4 * (t > c)", "x", x=0, a=1, b=1, c=1, t_end=2)
    assert (by["a"], by["b"], by["c"]) == pytest.approx((-1, -2, -4))


@modes
def test_a_switch_that_follows_another_has_its_shift(mode):
    equations = "phase = mod(t, p); late = t >= a; x' = 5 * late + (phase < 0.25)"
    by = gradient(mode, equations, "x", x=0, a=2, p=2, t_end=2.125)
    assert (by["a"], by["p"]) == pytest.approx((-5, -1))


@modes
@pytest.mark.parametrize(
    "is_on", ["t >= lag and t < lag + 2", "t > lag and t < lag + 2", "mod(t - lag, 9) < 2"]
)
def test_a_lag_of_zero(mode, is_on):
    by = gradient(mode, f"A' = ({is_on} ? 50 : 0) - 0.2 * A", "A", A=0, lag=0, t_end=5)
    assert by["lag"] == pytest.approx(50 * (math.exp(-0.6) - math.exp(-1)), rel=1e-6)


@modes
def test_a_stop_that_is_reached_at_rest_has_no_derivative_of_zero(mode):
    plan = covey.Plan("h' = -k * sqrt(h)", stops=[covey.crossing("empty", "h")], gradient_mode=mode)
    with pytest.warns(covey.CoveyWarning):
        assert np.isnan(plan.gradient(h=1, k=1, t_end=5, weights={"t": 1})["k"])


def test_integrals_follow_each_switch():
    equations = "x' = 1; r = (t > a) + 2 * (t > b) + 4 * (t >= c)"
    result = covey.solve(
        equations, x=0, a=1, b=1, c=0, t_end=2, outputs=["integral(r)"], sensitivities=["a", "b", "c"]
    )
    assert [result[f"dintegral(r)/d{name}"][0] for name in "abc"] == pytest.approx([-1, -2, -4])


def test_an_extreme_between_two_events_counts():
    events = [covey.event("up", at=1, do="x = 5"), covey.event("down", at=1, do="x = 0")]
    assert covey.solve("x' = 0", x=0, t_end=2, events=events, outputs=["max(x)"])["max(x)"] == 5


@pytest.mark.parametrize("direction", ["either", "rising", "falling"])
@pytest.mark.parametrize(
    ("crossing", "count"), [("mod(t, 24)", 4), ("mod(t - 5, 24)", 4), ("mod(x, 0.3)", 33)]
)
def test_a_remainder_that_reaches_zero_is_a_crossing(crossing, count, direction):
    event = covey.event("dose", crossing=crossing, direction=direction, do="A = A + 1")
    assert count == covey.solve("x' = 0.1; A' = 0", x=0, A=0, t_end=100, events=[event]).A
