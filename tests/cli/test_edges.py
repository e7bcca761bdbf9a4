"""States at the edge of a root's domain, and algebraic states beside another branch."""

import math

import pytest
from typed_decks import solve, solve_all, warnings

methods = pytest.mark.parametrize("method", ["auto", "tsit5", "rodas5p"])


@methods
@pytest.mark.parametrize("tolerance", [None, 1e-8])
@pytest.mark.parametrize("rate", ["sqrt(a)", "a^0.5", "a^p"])
def test_what_runs_out_stays_so(covey, method, tolerance, rate):
    values = {"a": 1, "b": 0, "t_end": 5} | ({"p": 0.3} if "p" in rate else {})
    row = solve(covey, f"a' = -{rate}; b' = {rate}", values, method, tolerance)
    assert (row["status"], row["a"], row["b"]) == ("finished", pytest.approx(0, abs=1e-6), pytest.approx(1))


@methods
def test_two_tanks_come_level(covey, method):
    row = solve(covey, "q = sqrt(a - b); a' = -q; b' = q / 3", {"a": 5, "b": 1, "t_end": 20}, method)
    assert (row["status"], row["a"], row["b"]) == ("finished", *[pytest.approx(2, rel=1e-4)] * 2)


@methods
def test_an_empty_tank_fills_again(covey, method):
    row = solve(covey, "h' = (t > 5 ? 2 : 0) - sqrt(h)", {"h": 1, "t_end": 200}, method)
    assert row["h"] == pytest.approx(4, rel=1e-4)


@methods
@pytest.mark.parametrize("start", [1, -1])
def test_a_state_that_is_pushed_over_the_edge_fails(covey, method, start):
    row = solve(covey, "x' = -1; y' = sqrt(x)", {"x": start, "y": 0, "t_end": 2}, method)
    assert (row["status"], row["t"]) == ("non_finite", pytest.approx(max(start, 0), abs=1e-6))


@pytest.mark.parametrize(("rate", "area"), [("x > 0 ? sqrt(x) : 0", 2 / 3), ("x^p", 2 / 3)])
def test_a_root_that_is_not_taken_has_no_edge(covey, rate, area):
    values = {"x": 1, "y": 0, "t_end": 2} | ({"p": 2} if "p" in rate else {})
    assert solve(covey, f"x' = -1; y' = {rate}", values, "auto")["y"] == pytest.approx(area, rel=1e-5)


@pytest.mark.parametrize("left", [0.5, 0.02, 1e-4])
def test_free_drug_stays_positive_through_an_event(covey, left):
    equations = "T' = -0.1 * T; 0 = C + 10 * C / (0.1 + C) - T; C(t0) = 90"
    event = [{"name": "clear", "at": 10, "do": f"T = {left} * T"}]
    row = solve(covey, equations, {"T": 100, "t_end": 20}, "rodas5p", event=event)
    total = 100 * left * math.exp(-2)
    half = (total - 10.1) / 2
    assert row["C"] == pytest.approx(half + math.sqrt(half**2 + 0.1 * total), rel=1e-3)


@pytest.mark.parametrize("after", [0.9, 0.2, -0.5, -0.99])
def test_an_angle_keeps_its_branch_through_an_event(covey, after):
    event = [{"name": "move", "at": 1, "do": f"x = {after}"}]
    values = {"x": 0.9999, "t_end": 2}
    row = solve(covey, "x' = 0; 0 = sin(z) - x; z(t0) = 1.5", values, "rodas5p", event=event)
    assert row["z"] == pytest.approx(math.asin(after), rel=1e-5)


def test_a_titration_passes_its_equivalence_point(covey):
    equations = "b' = 0.002; 0 = h + b - 1e-14/h - 0.01 * 1.8e-5 / (1.8e-5 + h); h(t0) = 1e-3"
    row = solve(covey, equations, {"b": 0, "t_end": 20}, "rodas5p")
    assert row["h"] == pytest.approx(1e-14 / 0.03, rel=0.01)


@pytest.mark.parametrize("stop", [{"crossing": "x - sqrt(a)"}, {"when": "x > sqrt(a)"}])
def test_a_stop_without_a_level_is_a_failure(covey, stop):
    deck = ("x' = 1", {"x": 0, "a": -1, "t_end": 1}, "auto")
    assert "sqrt(-1) gives NaN" in warnings(covey, *deck, stop=[{"name": "level"} | stop])


@pytest.mark.parametrize("method", ["auto", "rodas5p"])
def test_a_rate_at_the_end_of_the_range_does_not_stand_still(covey, method):
    assert "non_finite" in warnings(covey, "x' = -1e308 * x", {"x": 1e-10, "t_end": 1}, method).replace(
        "step_underflow", "non_finite"
    )


@pytest.mark.parametrize(
    ("equations", "values", "change", "right"),
    [
        ("0 = (A - z) * (1 + z) - z", {"A": 0}, 10, 4 + math.sqrt(26)),
        ("0 = (A - z) * (1 - z) - 0.1 * z", {"A": 10}, 0.1, 0.6 - math.sqrt(0.26)),
        ("0 = z^2 - A * z - 1e-14; z(t0) = 1e-12", {"A": -0.01}, 0.01, 0.01),
        ("0 = A * (z - 3) - 1", {"A": 1}, -1, 2),
    ],
    ids=["free drug", "complex", "protons", "one root"],
)
@pytest.mark.parametrize("cause", ["event", "switch"])
def test_a_jump_beyond_a_fold_keeps_the_root(covey, equations, values, change, right, cause):
    if cause == "event":
        event = [{"name": "jump", "at": 1, "do": f"A = {change}"}]
        row = solve(covey, f"A' = 0; {equations}", values | {"t_end": 2}, "rodas5p", event=event)
    else:
        text = f"x' = z; A = t < 1 ? {values['A']} : {change}; {equations}"
        row = solve(covey, text, {"x": 0, "t_end": 2}, "rodas5p")
    assert row["z"] == pytest.approx(right, rel=1e-6)


@pytest.mark.parametrize("tolerance", [None, 1e-8])
def test_an_output_takes_the_root_of_what_has_decayed(covey, tolerance):
    rows = solve_all(
        covey,
        "C' = -k * C; E = C^1.7 / (1 + C^1.7)",
        {"C": 10, "k": {"uniform": [0.3, 2]}, "t_end": 168},
        "auto",
        tolerance,
        ensemble={"samples": 40},
        output={"values": ["E", "integral(E)"]},
    )
    for row in rows:
        assert row["E"] == pytest.approx(0, abs=1e-9)
        assert row["integral(E)"] == pytest.approx(math.log1p(10**1.7) / 1.7 / row["k"], rel=1e-4)


def test_an_output_has_no_root_of_what_is_clearly_negative(covey):
    assert (
        solve(covey, "x' = -1; E = sqrt(x)", {"x": 1, "t_end": 1.001}, "auto", output={"values": ["E"]})["E"]
        is None
    )


def test_a_trace_is_right_where_it_is_magnified(covey):
    row = solve(covey, "x' = -15 * x; L = log(x)", {"x": 1, "t_end": 10}, "auto", output={"values": ["L"]})
    assert row["L"] == pytest.approx(-150, rel=1e-5)
    event = [{"name": "gain", "at": 10, "do": "x = x * exp(70)"}]
    assert solve(covey, "x' = -7 * x", {"x": 1, "t_end": 10}, "auto", event=event)["x"] == pytest.approx(
        1, rel=1e-3
    )


@pytest.mark.parametrize(("voltage", "values"), [("", {"V": -40}), ("V = t < 0 ? -65 : -40", {})])
def test_a_gate_has_its_limit_under_a_clamp(covey, voltage, values):
    equations = f"{voltage}\nm' = 0.1 * (V + 40) / (1 - exp(-(V + 40) / 10))"
    assert solve(covey, equations, values | {"m": 0, "t_end": 2}, "auto")["m"] == pytest.approx(2, rel=1e-6)


def test_a_bump_between_two_corners_is_not_passed(covey):
    equations = "s' = 1; x' = max(0, (s - c + 0.01) * (c + 0.01 - s)) * 1e6"
    values = {"s": 0, "x": 0, "c": {"uniform": [10, 90]}, "t_end": 100}
    rows = solve_all(covey, equations, values, "auto", ensemble={"samples": 300})
    assert [row["x"] for row in rows] == pytest.approx([4 / 3] * 300, rel=1e-3)


def test_a_gate_starts_from_its_limit(covey):
    equations = "m' = 0; m(t0) = 0.1 * (V + 40) / (1 - exp(-(V + 40) / 10))"
    assert solve(covey, equations, {"V": -40, "t_end": 1}, "auto")["m"] == pytest.approx(1, rel=1e-6)
