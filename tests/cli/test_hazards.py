"""Poles, corners and narrow features, which no step may pass unseen. Each right value is in closed form."""

import math
import random

import pytest
from conftest import essence, settings
from typed_decks import solve, write_deck

methods = pytest.mark.parametrize("method", ["auto", "dopri5", "dop853", "rodas5p"])

# Each is a function of u, with its integral over all u.
PEAKS = [
    ("exp(-u^2)", math.sqrt(math.pi)),
    ("exp(-0.5 * u * u)", math.sqrt(2 * math.pi)),
    ("exp(-abs(u))", 2),
    ("2^(-u^4)", 2 * math.gamma(1.25) / math.log(2) ** 0.25),
    ("1 / (1 + u^2)^2", math.pi / 2),
    ("1 / cosh(u)^2", 2),
    ("1 / (exp(u) + exp(-u))", math.pi / 2),
    ("tanh(u + 4) - tanh(u - 4)", 16),
    ("1 / (1 + exp(-u - 5)) - 1 / (1 + exp(5 - u))", 10),
    ("1 / (1 + 10^(-u - 5)) - 1 / (1 + 10^(5 - u))", 10),
    ("max(u, 0) * exp(-max(u, 0))", 1),
    ("u < 0 ? exp(u) - exp(5 * u) : 0", 0.8),
    ("erf(u + 2) - erf(u - 2)", 8),
    ("max(0, 1 - abs(u))", 1),
    ("max(0, 1 - u^2)^2", 16 / 15),
]


@methods
@pytest.mark.parametrize("along", ["t", "x"])
def test_narrow_peaks_in_any_units(covey, method, along):
    """The model has every shape once, each with a place, a width and a height of its own."""
    rng = random.Random(method + along)
    span, speed = 10 ** rng.uniform(-6, 6), 10 ** rng.uniform(-2, 4)
    values = {"x": 0, "speed": speed / span, "t_end": span}
    length = span if along == "t" else speed
    lines, right = ["x' = speed"], {}
    for k, (shape, area) in enumerate(PEAKS):
        width, height = length * 10 ** rng.uniform(-4.5, -3), 10 ** rng.uniform(0, 3)
        lines += [f"f{k}(u) = {shape}", f"y{k}' = a{k} * f{k}(({along} - c{k}) / w{k})"]
        rate = height * length / (width * span)
        values |= {
            f"y{k}": 0,
            f"a{k}": rate,
            f"c{k}": length * (k + rng.uniform(1, 2)) / (len(PEAKS) + 2),
            f"w{k}": width,
        }
        right[f"y{k}"] = height * area
    row = solve(covey, "\n".join(lines), values, method)
    assert {name: row[name] for name in right} == pytest.approx(right, rel=2e-4)


@methods
@pytest.mark.parametrize(
    ("shape", "mean"),
    [
        ("exp(1e5 * (cos(t) - 1))", 1 / math.sqrt(2e5 * math.pi)),
        ("exp(-1e5 * (sin(t) + 1))", 1 / math.sqrt(2e5 * math.pi)),
        ("sin(t)^2000", math.comb(2000, 1000) / 2**2000),
        ("1 / (1.0001 + cos(t))", 1 / math.sqrt(1.0001**2 - 1)),
        ("exp(-((mod(t, 2 * pi) - 3) / 0.002)^2)", 0.001 / math.sqrt(math.pi)),
    ],
)
def test_peaks_that_come_back(covey, method, shape, mean):
    row = solve(covey, f"y' = {shape}", {"y": 0, "t0": 1, "t_end": 1 + 20 * math.pi}, method)
    assert row["y"] == pytest.approx(20 * math.pi * mean, rel=2e-4)


@methods
def test_saturable_elimination_never_passes_its_pole(covey, method):
    values = {"C": 100, "K": {"loguniform": [1e-2, 10]}, "t_end": 24}
    rows = covey.rows(*write_deck(covey, "C' = -10 * C / (K + C)", values, method, ensemble={"samples": 300}))
    for row in rows:
        k, c = float(row["K"]), 0.0
        for _ in range(50):
            c = 100 * math.exp((100 - 240 - c) / k)
        assert (row["status"], float(row["C"])) == ("finished", pytest.approx(c, abs=1e-6))


@methods
@pytest.mark.parametrize(
    "rate",
    ["x / (0.001 + x)", "x * (0.001 + x)^-1", "x * pow(0.001 + x, p)", "x * (x + 0.002) / (0.001 + x)^2"],
)
def test_a_pole_in_any_spelling(covey, method, rate):
    row = solve(covey, f"x' = -10 * {rate} + 0 * p", {"x": 100, "p": -1, "t_end": 10.5}, method)
    assert row["x"] == pytest.approx(0, abs=1e-6)


@methods
def test_a_zero_of_a_denominator_that_cancels_is_passed(covey, method):
    equations = "v' = 1; a' = sin(v) / v; b' = v / (exp(v) - 1) + v / 2 * (1 - cosh(v / 2) / sinh(v / 2))"
    row = solve(covey, equations, {"v": -math.pi, "a": 0, "b": 0, "t_end": 2 * math.pi}, method)
    assert (row["a"], row["b"]) == pytest.approx((2 * 1.851937052, 0), abs=1e-4)
    assert row["steps"] < 100


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-7), ("float32", 2e-3)])
@pytest.mark.parametrize("method", ["rk4", "auto"])
def test_a_removable_zero_over_zero_has_its_limit(covey, precision, tolerance, method):
    limits = {
        "0.1 * (v + 40) / (1 - exp(-(v + 40) / 10))": 1,
        "(-4 - 0.1 * v) / (k * (exp(-4 - 0.1 * v) - 1))": 0.2,
        "(v + 40) * (3 - exp(-(v + 40) / k)) / -expm1(-(v + 40) / k)": 10,
        "sin(k * (v + 40)) / (v + 40)": 5,
        "(v + 40)^2 / sinh((v + 40) / k)^2": 25,
    }
    lines = ["v' = 0", *(f"y[{k}]' = {text}" for k, text in enumerate(limits))]
    for v in (-40, math.nextafter(-40, 0), -40 - 1e-9):
        values = {"v": v, "k": 5, "y": 0, "t_end": 1}
        row = solve(covey, "\n".join(lines), values, method, solver={"precision": precision})
        assert [row[f"y[{k}]"] for k in range(len(limits))] == pytest.approx(
            list(limits.values()), rel=tolerance
        )


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("force", ["x * sin(x) / x", "x^2 / expm1(x)"])
def test_a_state_can_come_to_rest_on_a_limit_of_zero(covey, precision, force):
    values = {"x": 1, "v": 0, "t_end": 200}
    row = solve(covey, f"x' = v; v' = -0.5 * v - {force}", values, "auto", solver={"precision": precision})
    assert (row["status"], row["x"]) == ("finished", pytest.approx(0, abs=1e-8))


@methods
def test_corners_cost_no_accuracy_in_states_or_derivatives(covey, method):
    values = {"x": 0, "v": 1, "y": 0, "c": {"uniform": [0.1, 0.99]}, "t_end": 6 * math.pi}
    sections = {"ensemble": {"samples": 200}, "output": {"sensitivities": ["c"]}}
    for row in covey.rows(
        *write_deck(covey, "x' = v; v' = -x; y' = max(x - c, 0)", values, method, **sections)
    ):
        c = float(row["c"])
        assert float(row["y"]) == pytest.approx(6 * (math.sqrt(1 - c * c) - c * math.acos(c)), abs=5e-5)
        assert float(row["dy/dc"]) == pytest.approx(-6 * math.acos(c), rel=1e-3)


@methods
def test_a_corner_that_only_rounding_reaches_costs_no_steps(covey, method):
    equations = "s' = -s * i; i' = s * i - 0.1 * i; r' = 0.1 * i; lost' = {}"
    values = {"s": 0.99, "i": 0.01, "r": 0, "lost": 0, "t_end": 100}
    plain = solve(covey, equations.format("0"), values, method, 1e-7)
    assert (
        solve(covey, equations.format("abs(1 - s - i - r)"), values, method, 1e-7)["steps"]
        < 1.1 * plain["steps"]
    )


@methods
@pytest.mark.parametrize(
    ("rate", "right"),
    [
        ("abs(t - 3)^1.5", 0.4 * (3**2.5 + 1)),
        ("max(1 - t / 3, 0)^1.5", 1.2),
        ("t < 3 ? sqrt(3 - t) : 0", 2 * 3**0.5),
    ],
)
def test_a_root_that_falls_to_zero_at_a_switch_in_time(covey, method, rate, right):
    assert solve(covey, f"y' = {rate}", {"y": 0, "t_end": 4}, method)["y"] == pytest.approx(right, rel=1e-4)


def test_quadratic_drag_has_no_corner(covey):
    values = {"x": 1, "v": 0, "c": 0.1, "t_end": 60}
    plain = solve(covey, "x' = v; v' = -x - c * v^3", values)
    for drag in ("c * v * abs(v)", "c * abs(v) * v"):
        assert solve(covey, f"x' = v; v' = -x - {drag}", values)["steps"] < 1.1 * plain["steps"]


@methods
def test_a_thin_wall(covey, method):
    equations = "x' = v; v' = -1000 * max(0, 0.5 - abs(x - 37.3))"
    assert solve(covey, equations, {"x": 0, "v": 1, "t_end": 200}, method)["v"] == pytest.approx(-1, abs=1e-4)


@methods
@pytest.mark.parametrize(
    ("condition", "x"),
    [
        ("exp(-((x - 61) / 0.03)^2) - 0.5", 61 - 0.03 * math.sqrt(math.log(2))),
        ("sqrt(70 - x) - 0.1", 69.99),
        ("log(70 - x) + 5", 70 - math.exp(-5)),
        ("acos(x / 70) - 0.01", 70 * math.cos(0.01)),
    ],
)
def test_a_root_on_a_peak_or_just_before_a_nan(covey, method, condition, x):
    row = solve(
        covey, "x' = 1", {"x": 0, "t_end": 1000}, method, stop=[{"name": "here", "crossing": condition}]
    )
    assert row["x"] == pytest.approx(x, abs=1e-6)


@methods
def test_no_root_is_lost_to_a_sawtooth(covey, method):
    dose = {"name": "dose", "crossing": "mod(t, 24) - 1", "direction": "rising", "do": "a = a + 1"}
    assert solve(covey, "a' = -1e-4 * a", {"a": 0, "t_end": 2400}, method, event=[dose])["count(dose)"] == 100


@methods
@pytest.mark.parametrize(
    ("equations", "right"),
    [
        ("y' = 0.3 * t^-0.7", 2**0.3),
        ("y' = log(t)", 2 * math.log(2) - 2),
        ("y' = sin(t) / t", 1.605412977),
        ("y' = v; v' = -(y + 1) - 2 * v / t; v(t0) = 0", math.sin(2) / 2 - 1),
    ],
)
def test_an_integrable_singularity_at_the_start(covey, method, equations, right):
    assert solve(covey, equations, {"y": 0, "t_end": 2}, method)["y"] == pytest.approx(right, rel=1e-4)


def test_a_derivative_that_alone_is_singular_at_the_start(covey):
    values = {"y": 0, "a": 3, "t_end": 1}
    row = solve(covey, "y' = exp(a * log(t))", values, output={"sensitivities": ["a"]})
    assert row["dy/da"] == pytest.approx(-1 / 16, rel=1e-4)


@pytest.mark.parametrize(
    "rate", ["1 / t", "1e-3 / t^2", "1 / (1 - t)", "(1 + t) / (exp(t) - 1)", "sin(t) / t^2", "t / sinh(t)^2"]
)
def test_a_singularity_without_an_integral_ends_the_sample(covey, rate):
    (row,) = covey.rows(*write_deck(covey, f"y' = {rate}", {"y": 0, "t_end": 2}, "auto"))
    assert row["status"] in ("non_finite", "step_underflow")


def test_guarded_steps_have_the_same_bits_on_any_layout(covey):
    equations = "x' = -10 * x / (k + x) + exp(-((t - 15) / k)^2); y' = abs(x - 50) + t^-0.5"
    values = {"x": 100, "y": 0, "k": {"loguniform": [1e-3, 1]}, "t_end": 20}
    deck = write_deck(covey, equations, values, "auto", ensemble={"samples": 60})
    whole = essence(covey.report(*deck))
    for layout in (["loop.variant=per-step"], ["loop.variant=plain"], ["loop.batch_size=7"]):
        assert essence(covey.report(*deck, *settings(*layout))) == whole
