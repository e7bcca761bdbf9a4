"""States that slide along a switch. The references are closed forms."""

import numpy as np
import pytest

import covey
from covey import event

methods = pytest.mark.parametrize("method", ["auto", "tsit5", "rodas5p"])
TANK = "out = a > 0 ? r : 0; a' = inflow - out; e' = out"


@methods
@pytest.mark.parametrize("rtol", [None, 1e-8])
def test_an_empty_tank_passes_on_what_comes_in(method, rtol):
    equations = f"inflow = 2 * g; g' = -inflow; {TANK}"
    outputs = ["out", "integral(out)"]
    result = covey.solve(equations, g=5, a=0, e=0, r=4, t_end=2, method=method, rtol=rtol, outputs=outputs)
    assert result.a == pytest.approx(0, abs=1e-12)
    assert [result.e, result["integral(out)"]] == pytest.approx([5 - 5 * np.exp(-4)] * 2, rel=1e-4)
    assert result["out"] == pytest.approx(10 * np.exp(-4), rel=1e-4)


@methods
def test_a_block_sticks_until_the_force_overcomes_the_friction(method):
    times = [0.5, 2, 3.5]
    result = covey.solve("v' = 2 * sin(t) - sign(v)", v=0, t_end=4, times=times, method=method)
    slips = np.pi / 6
    speeds = [2 * (np.cos(slips) - np.cos(t)) - (t - slips) for t in times[1:]]
    np.testing.assert_allclose(result.saved["v"].ravel(), [0, *speeds], atol=1e-5)


def test_an_oscillator_with_dry_friction_comes_to_rest():
    start = np.linspace(0.05, 5, 200)
    result = covey.solve("x' = v; v' = -x - 0.3 * sign(v)", x=start, v=0, t_end=40)
    swings = np.ceil((start - 0.3) / 0.6).clip(0)
    np.testing.assert_allclose(result.x, (-1) ** swings * (start - 0.6 * swings), atol=1e-4)


def test_the_mean_is_filippovs_where_the_switch_enters_twice():
    result = covey.solve("u = x > 0 ? -1 : 3; x' = u; cost' = u^2", x=1, cost=0, t_end=3)
    assert result.cost == pytest.approx(1 + 2 * (0.75 + 9 * 0.25))


def test_a_curved_surface():
    equations = "u = x^2 + y^2 > 1 ? -1 : 1; x' = u * x - y; y' = u * y + x"
    result = covey.solve(equations, x=2, y=0, t_end=20)
    assert [result.x, result.y] == pytest.approx([np.cos(20), np.sin(20)], abs=1e-3)


def test_a_surface_that_moves():
    result = covey.solve("x' = x < sin(t) ? 2 : -2", x=1, t_end=10)
    assert result.x == pytest.approx(np.sin(10), abs=1e-4)


@pytest.mark.parametrize(("rounded", "level"), [("floor", 3), ("ceil", 2)])
@pytest.mark.parametrize("start", [0.2, 6.7])
def test_a_whole_number(rounded, level, start):
    assert covey.solve(f"x' = 2.25 - {rounded}(x)", x=start, t_end=20).x == pytest.approx(level)


def test_a_chain_of_tanks_slides_at_once():
    equations = """out[i in 0..11] = a[i] > 0 ? 3 - 0.1 * i : 0; a[0]' = 1 - out[0]
        a[i in 1..11]' = out[i - 1] - out[i]; e' = out[11]; pumped' = sum(i in 0..11, out[i])"""
    result = covey.solve(equations, a=1, e=0, pumped=0, t_end=30)
    assert [result.e, result.pumped] == pytest.approx([42, 12 * 30 + 78])


def test_events_and_switches_in_time_end_it_or_leave_it():
    events = [
        event("dose", at=[3, 7.5], do="a = a + 1"),
        event("look", at={"first": 0.7, "every": 0.7}, do="e = e + 0"),
    ]
    equations = f"inflow = t > 5 and t < 6 ? 3 : 0.5; {TANK}"
    result = covey.solve(equations, a=1, e=0, r=2, t_end=8, times=[2, 3.5, 4.9, 6], events=events)
    np.testing.assert_allclose(np.append(result.saved["a"], result.a), [0, 0.25, 0, 1, 0.25], atol=1e-9)


def test_an_event_on_the_same_surface_fires_once():
    empty = event("empty", crossing="a", do="e = e + 10")
    result = covey.solve(f"inflow = 1; {TANK}", a=1, e=0, r=2, t_end=5, events=[empty])
    assert [result["count(empty)"], result.e] == pytest.approx([1, 16])


@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_derivatives_pass_through_sticking_and_slipping(mode):
    plan = covey.Plan("x' = v; v' = f * t - mu * sign(v)", gradient_mode=mode)
    values = {"x": 0, "v": 0.1, "f": 1.0, "mu": 2.0, "t_end": 3}

    def distance(v, f, mu):
        sticks = (mu - np.sqrt(mu**2 - 2 * f * v)) / f
        return v * sticks + f * sticks**3 / 6 - mu * sticks**2 / 2 + f * (3 - mu / f) ** 3 / 6

    gradient = plan.gradient(**values, weights={"x": 1})
    point = {name: values[name] for name in ("v", "f", "mu")}
    for name, value in point.items():
        right = distance(**point | {name: value + 1e-20j}).imag / 1e-20
        assert gradient[name] == pytest.approx(right, rel=1e-4)


def test_float32_slides_too():
    result = covey.solve(
        f"inflow = exp(-t); {TANK}", a=1, e=0, r=np.linspace(2, 3, 50), t_end=9, precision="float32"
    )
    np.testing.assert_allclose(result.e, 2 - np.exp(-9), rtol=1e-4)


@pytest.mark.parametrize("start", [19, 20, 21])
def test_a_stop_sees_the_mean(start):
    stop = covey.crossing("busy", "u - 3", "rising")
    result = covey.solve("u = x < 20 ? 5 : 0; x' = u - 0.1 * (x - 10 + t)", x=start, t_end=100, stops=[stop])
    assert result.t == pytest.approx(20)


@pytest.mark.parametrize("test", ["a <= 0", "not (a > 0)"])
def test_a_stop_may_ask_for_the_switch_itself(test):
    equations = "a' = 1 - (a > 0 ? 3 : 0); b' = a <= 0"
    assert covey.solve(equations, a=1, b=0, t_end=5, stops=[covey.when("empty", test)]).t == pytest.approx(
        0.5
    )


@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_derivatives_where_two_slides_begin_at_once(mode):
    plan = covey.Plan(
        "u = a > 0 ? 2 : 0; w = b > 0 ? 3 : 0; a' = q - u; b' = u - w; c' = w", gradient_mode=mode
    )
    gradient = plan.gradient(a=1, b=1, c=0, q=1, t_end=5, weights={"c": 1})
    assert [gradient[name] for name in "qab"] == pytest.approx([5, 1, 1])


def test_two_stacked_blocks_start_from_rest():
    result = covey.solve("f = sign(u - v); u' = 0.2 * t - f; v' = f - 0.5 * sign(v)", u=0, v=0, t_end=10)
    assert [result.u, result.v] == pytest.approx([3.125, 2.5], rel=1e-5)


def test_a_run_slides_backward_in_time():
    assert covey.solve("x' = sign(x) + 0.5", x=1, t0=3, t_end=0).x == pytest.approx(0)


def test_blocks_break_loose_in_float32():
    values = dict(zip(("w", "mu"), np.random.default_rng(1).uniform(0.1, 0.8, (2, 500)), strict=True))
    single, double = (
        covey.solve(
            "x' = v; v' = sin(w * t) - x - mu * sign(v)", values, x=0, v=0, t_end=20, precision=precision
        )
        for precision in ("float32", "float64")
    )
    np.testing.assert_allclose(single.x, double.x, atol=1e-3)


def test_a_tank_that_stays_empty_is_not_in_doubt():
    equations = "f = a > 0 and b > 0 ? 5 : 0; a' = 1 - f; b' = 1 + sin(t) - f; c' = f"
    result = covey.solve(equations, a=0, b=0, c=0, t_end=3)
    assert (result.c, result.accuracy.doubtful) == (pytest.approx(3), 0)


def test_a_pump_between_an_empty_tank_and_a_full_one():
    rate, drain = np.random.default_rng(2).uniform([[1.5], [0.2]], [[5], [0.8]], (2, 100))
    equations = "f = a > 0 and b < 1 ? rate : 0; a' = 1 - f; b' = f - drain"
    result = covey.solve(equations, a=0.1, b=0, rate=rate, drain=drain, t_end=10)
    np.testing.assert_allclose(
        [result.a + result.b, result.b], [0.1 + 10 * (1 - drain), np.ones(100)], rtol=1e-6
    )
