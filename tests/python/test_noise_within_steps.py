"""What a path with noise does between its steps. The references are closed forms."""

import numpy as np
import pytest
from scipy import stats

import covey
from covey import Status, crossing, event

MANY = 40_000
BROWNIAN = "x' = noise(1)"


def solve(equations, dt=0.01, samples=MANY, **arguments):
    return covey.solve(equations, dt=dt, samples=samples, accuracy=False, **arguments)


def assert_mean(values, right, bias=0.0):
    assert abs(np.mean(values) - right) <= 4 * np.std(values) / np.sqrt(np.size(values)) + bias * abs(right)


@pytest.mark.parametrize("method", ["euler", "milstein", "sra1"])
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_an_unstable_step_is_refined_on_the_same_path(method, precision):
    model = {"x": 0, "w": 0, "t_end": 0.1, "samples": 4000, "method": method, "precision": precision}
    slow, fast = (solve("x' = -k * x + noise(1); w' = noise(1)", k=k, **model) for k in (1, 2000))
    assert_mean(fast.x**2, 1 / 4000, bias=0.02 if method == "sra1" else 0.1)
    np.testing.assert_allclose(fast.w, slow.w, atol=1e-12 if precision == "float64" else 1e-5)


def test_a_fast_oscillation_is_refined_whatever_its_units():
    result = solve("x' = 1e-9 * v; v' = -4e13 * x - 40 * v + noise(1)", x=0, v=0, t_end=0.3, samples=4000)
    assert_mean(result.v**2, 1 / 80, bias=0.05)


def test_a_step_that_ends_where_it_is_unstable_is_refined():
    result = solve("x' = 1 - 1e6 * x^2 + 1e-6 * noise(1)", x=0, t_end=0.1, samples=100)
    np.testing.assert_allclose(result.x, 1e-3, rtol=1e-3)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(
    ("rate", "area"),
    [
        ("t > 1 and t < 1.025 ? 40 : 0", 1),
        ("t >= 1.003 and t < 1.004 ? 1000 : 0", 1),
        ("mod(t, 0.5) < 0.013 ? 1 : 0", 0.052),
        ("max(0, 1 - abs(t - 0.7042) / 0.002)", 0.002),
        ("sin(10 * t) > 0.5 ? 1 : 0", 0.2 * np.pi + 2 - 0.6 * np.pi - np.pi / 60),
        ("t > 1.1 ? (t - 1.1)^1.5 : 0", 0.9**2.5 / 2.5),
    ],
)
def test_steps_land_on_switches_in_time(rate, area, precision):
    result = solve(
        f"x' = ({rate}) + noise(1); w' = noise(1)", x=0, w=0, t_end=2, samples=20, precision=precision
    )
    np.testing.assert_allclose(result.x - result.w, area, rtol=1e-5 if precision == "float64" else 3e-3)


def test_noise_that_is_switched_on_within_a_step():
    assert_mean(solve("x' = (t > 0.13 and t < 0.17 ? 1 : 0) * noise(1)", dt=0.1, x=0, t_end=1).x ** 2, 0.04)


def test_a_switch_is_found_backward_in_time():
    result = solve("x' = (t > 1 and t < 1.025 ? 40 : 0) + 1e-9 * noise(1)", x=0, t0=2, t_end=0, samples=4)
    np.testing.assert_allclose(result.x, -1, rtol=1e-6)


@pytest.mark.parametrize("method", ["euler", "milstein"])
@pytest.mark.parametrize(
    ("equations", "start", "mean", "top"),
    [
        ("x' = 0.04 - x + 0.27 * sqrt(x) * noise(1)", 0.04, 0.04, np.inf),
        ("x' = 0.04 - x + 0.5 * x^0.5 * noise(1)", 0.04, 0.04, np.inf),
        ("x' = 0.02 - 0.5 * x + sqrt(x) * noise(1)", 0.04, 0.04, np.inf),
        ("x' = sqrt(x) * noise(1)", 0.2, 0.2, np.inf),
        ("x' = sqrt(x * (1 - x)) * noise(1)", 0.7, 0.7, 1),
    ],
)
def test_a_path_stays_in_its_domain(method, equations, start, mean, top):
    result = solve(equations, x=start, t_end=2, method=method, samples=4000, outputs=["min(x)", "max(x)"])
    assert np.all(result.status == Status.FINISHED)
    assert result["min(x)"].min() >= 0
    assert result["max(x)"].max() <= top
    assert_mean(
        result.x,
        mean,
    )


def test_a_chemical_langevin_equation_starts_from_nothing():
    result = solve("a' = 10 - a + sqrt(10) * noise(1) - sqrt(a) * noise(2)", a=0, t_end=3, samples=4000)
    assert np.all(result.status == Status.FINISHED)
    assert_mean(result.a, 10 * (1 - np.exp(-3)))


def test_a_path_that_really_leaves_its_domain_fails():
    with pytest.warns(covey.CoveyWarning, match="sqrt"):
        result = solve("x' = -1 + 0.1 * sqrt(x) * noise(1)", x=0.5, t_end=2, samples=20)
    assert np.all(result.status == Status.NON_FINITE)


def test_a_path_does_not_jump_over_a_pole():
    result = solve("r' = 1 / r + noise(1)", r=0.1, t_end=1, samples=100_000)
    assert 0 < result.r.min() <= result.r.max() < 7
    assert_mean(result.r**2, 3.01, bias=0.005)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(
    "wall",
    [
        {"as_long_as": "x < 2", "do": "x = 4 - x"},
        {"as_long_as": "x < 2", "do": "x = 2"},
        {"as_long_as": "(x - 2) * (9 - x) < 0", "do": "x = 4 - x"},
        {"crossing": "x - 2", "do": "x = 4 - x"},
        {"crossing": "x - 2", "direction": "falling", "do": "x = 2"},
    ],
)
def test_a_wall_reflects(wall, precision):
    arguments = {
        "events": [event("wall", **wall)],
        "outputs": ["min(x)"],
        "times": [0.25],
        "precision": precision,
    }
    result = solve(BROWNIAN, dt=0.1, x=2.3, t_end=1, **arguments)
    assert np.all(result.status == Status.FINISHED)
    assert min(result["min(x)"].min(), result.saved["x"].min()) >= 2 - 1e-5
    assert_mean(result.x - 2, stats.foldnorm.mean(0.3))
    if "(" not in str(wall):
        assert_mean(result["count(wall)"], 2 * stats.norm.cdf(-0.3))


def test_a_wall_with_drift_gives_no_warning():
    wall = event("floor", as_long_as="x < 0", do="x = -x")
    result = covey.solve("x' = -2 + noise(1)", x=0, t_end=4, dt=0.02, samples=20_000, events=[wall])
    assert_mean(result.x, 0.25)


def test_a_wall_may_push_other_states():
    wall = event("wall", as_long_as="x < 0", do="x = 0; pushed = pushed - x")
    result = solve(f"{BROWNIAN}; pushed' = 0", x=0, pushed=0, t_end=1, times=[0.005], events=[wall])
    for values in (
        result.x,
        result.pushed,
        result.saved["x"] / 0.005**0.5,
        result.saved["pushed"] / 0.005**0.5,
    ):
        assert_mean(values, np.sqrt(2 / np.pi))


@pytest.mark.parametrize(
    ("walls", "angle"),
    [
        ({"y < 0": "y = -y", "y > x": "x = y; y = x"}, np.pi / 8),
        ({"min(x, y) < 0": "x = abs(x); y = abs(y)"}, np.pi / 4),
    ],
)
def test_a_corner(walls, angle):
    events = [event(f"wall{k}", as_long_as=test, do=do) for k, (test, do) in enumerate(walls.items())]
    result = solve("x' = noise(1); y' = noise(2)", x=0, y=0, t_end=1, samples=4000, events=events)
    assert np.all(result.status == Status.FINISHED)
    assert_mean(result.x**2 + result.y**2, 2, bias=0.02)
    assert_mean(np.arctan2(result.y, result.x), angle, bias=0.01)


def test_a_wall_leaves_the_edge_of_another_state_alone():
    equations = "x' = 0.04 - x + 0.5 * sqrt(x) * noise(1); y' = noise(2)"
    wall = event("wall", as_long_as="y < 0", do="y = -y")
    result = solve(equations, x=0.04, y=0, t_end=1, samples=4000, events=[wall])
    assert np.all(result.status == Status.FINISHED)
    assert_mean(result.x, 0.04)
    assert_mean(result.y, np.sqrt(2 / np.pi))


def test_the_edge_of_a_root_absorbs_and_keeps_a_total():
    equations = "flow = sqrt(x) * noise(1); x' = flow; y' = -flow"
    result = solve(equations, x=0.2, y=0.8, t_end=1, samples=10_000)
    assert_mean(result.x == 0, np.exp(-0.4), bias=0.02)
    np.testing.assert_allclose(result.x + result.y, 1, atol=1e-5)


def test_a_stop_at_the_edge_of_a_root_fires():
    result = solve("x' = 0 * sqrt(x) + noise(1)", x=0.5, t_end=1, stops=[covey.when("out", "x < 0")])
    assert_mean(result.status == Status.STOPPED, 2 * stats.norm.cdf(-0.5))


def test_a_round_wall():
    wall = event("rim", as_long_as="x^2 + y^2 > 1", do="x = x / hypot(x, y); y = y / hypot(x, y)")
    result = solve("x' = noise(1); y' = noise(2)", x=0, y=0, t_end=2, samples=10_000, events=[wall])
    assert np.all(result.status == Status.FINISHED)
    assert_mean(result.x**2 + result.y**2, 0.5, bias=0.02)


@pytest.mark.parametrize("upper", ["x > 1", "x >= 1"])
def test_a_ring_is_no_wall(upper):
    ends = [
        event("up", as_long_as=upper, do="x = x - 1"),
        event("down", as_long_as="x < 0", do="x = x + 1"),
    ]
    result = solve("x' = noise(1); w' = noise(1)", x=0.5, w=0.5, t_end=1, samples=2000, events=ends)
    assert np.all(result.status == Status.FINISHED)
    assert np.mean(np.abs(result.x - result.w % 1) < 1e-9) == 1


@pytest.mark.parametrize("cause", [{"crossing": "x - 0.2"}, {"at": {"first": 0.037, "every": 0.037}}])
def test_an_event_leaves_the_path_as_it_is(cause):
    model = {"x": 0, "n": 0, "t_end": 1, "samples": 2000}
    counted = solve(f"{BROWNIAN}; n' = 0", events=[event("tick", do="n = n + 1", **cause)], **model)
    assert counted.n.max() > 3
    np.testing.assert_allclose(counted.x, solve(f"{BROWNIAN}; n' = 0", **model).x, atol=1e-12)


def test_extremes_follow_the_bridge():
    equations = "x' = 0.6 * noise(1) + 0.8 * noise(2); size = abs(x)"
    result = solve(equations, dt=0.25, x=0, t_end=1, outputs=["max(x)", "min(x)", "t_max(x)", "min(size)"])
    assert_mean(result["max(x)"], np.sqrt(2 / np.pi))
    assert_mean(result["min(x)"], -np.sqrt(2 / np.pi))
    assert_mean(result["t_max(x)"], 0.5)
    assert result["min(size)"].min() == 0


def test_no_extreme_lies_beyond_a_stop():
    result = solve(BROWNIAN, dt=0.1, x=0, t_end=1, stops=[crossing("level", "x - 1")], outputs=["max(x)"])
    assert result["max(x)"].max() == pytest.approx(1)
    np.testing.assert_array_equal(result["max(x)"] > 1 - 1e-9, result.status == Status.STOPPED)


@pytest.mark.parametrize("method", ["euler", "sra1"])
def test_saved_times_follow_the_bridge(method):
    times = [0.03, 0.05, 0.06, 0.1, 0.17]
    result = solve(BROWNIAN, dt=0.1, x=0, t_end=0.2, times=times, method=method)
    for rise, length in zip(
        np.diff(result.saved["x"], axis=0, prepend=0), np.diff(times, prepend=0), strict=True
    ):
        assert_mean(rise**2, length)
    np.testing.assert_array_equal(result.x, solve(BROWNIAN, dt=0.1, x=0, t_end=0.2, method=method).x)


@pytest.mark.parametrize("variant", ["plain", "masked", "persistent"])
def test_pieces_give_the_same_bits_in_every_variant(variant):
    def results(**loop):
        equations = "x' = k * (0.1 - x) + (mod(t, 0.3) < 0.014 ? 1 : 0) + 3 * sqrt(x) * noise(1)"
        lid = event("lid", as_long_as="x > 0.3", do="x = 0.6 - x")
        result = solve(
            equations,
            x=0.1,
            k=covey.lognormal(30, 1),
            t_end=1,
            samples=70,
            events=[lid],
            times=[0.505],
            **loop,
        )
        return [result.x, result.saved["x"], result.steps]

    np.testing.assert_equal(results(variant=variant), results())
