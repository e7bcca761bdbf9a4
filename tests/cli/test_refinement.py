"""Where no tolerance is given, each sample answers for its own error."""

import math

import pytest
from conftest import essence, settings
from typed_decks import solve, solve_all, write_deck

KEPLER = """r3 = (x^2 + y^2)^1.5; x' = u; y' = v; u' = -x/r3; v' = -y/r3
    x(t0) = 1 - e; v(t0) = sqrt((1 + e)/(1 - e))"""
ORBITS = {"y": 0, "u": 0, "e": {"grid": [0.05, 0.6, 12]}, "t_end": 200 * math.pi}
LORENZ = "x' = 10 * (y - x); y' = x * (28 - z) - y; z' = x * y - 8 / 3 * z"
CHAOS = {"x": {"uniform": [1, 2]}, "y": 1, "z": 1, "t_end": 60}


def report_of(covey, *deck, **sections):
    return covey.report(*write_deck(covey, *deck, **sections))


def test_each_long_orbit_comes_back_to_its_start(covey):
    deck = (KEPLER, ORBITS, "auto")
    rows = solve_all(covey, *deck, ensemble={})
    assert max(abs(row["y"]) for row in rows) < 1e-3
    assert max(row["global-error"] for row in rows) <= 1e-3
    once = solve_all(covey, *deck, ensemble={}, solver={"rtol": 1e-6})
    assert max(abs(row["y"]) for row in once) > 0.01
    assert "global-error" not in once[0]


def test_a_sample_that_passes_keeps_its_first_solution(covey):
    deck = ("x' = v; v' = -sin(x)", {"x": 1, "v": 0, "t_end": 5}, "auto")
    refined = solve(covey, *deck, output={"times": [1, 2]})
    assert 0 < refined.pop("global-error") < 1e-3
    assert refined == solve(covey, *deck, output={"times": [1, 2]}, solver={"rtol": 1e-6})


@pytest.mark.parametrize("solver", [{}, {"rtol": 1e-7}], ids=["no tolerance", "rtol"])
@pytest.mark.parametrize("unit", [1e-19, 1e-12, 1, 1e15])
def test_units_do_not_matter(covey, unit, solver):
    values = {"T": 300, "a": unit, "b": 0, "t_end": 2}
    row = solve(covey, "T' = -0.001 * T; a' = -2 * a; b' = 2 * a - 9 * b", values, "auto", solver=solver)
    right = [math.exp(-4), 2 / 7 * (math.exp(-4) - math.exp(-18))]
    assert [row["a"] / unit, row["b"] / unit] == pytest.approx(right, abs=1e-5)


def test_a_seed_grows_at_its_own_pace(covey):
    row = solve(covey, "s' = 1 - s; x' = x * (1 - x)", {"s": 1, "x": 1e-13, "t_end": 30}, "auto")
    assert row["x"] == pytest.approx(1 / (1 + (1e13 - 1) * math.exp(-30)), rel=1e-3)


@pytest.mark.parametrize("method", ["auto", "tsit5", "rodas5p"])
@pytest.mark.parametrize("depth", [30, 90, 200])
def test_a_state_comes_back_from_a_dip(covey, method, depth):
    """Its logarithm is a parabola."""
    row = solve(covey, "x' = 2 * d * (t - 1) * x", {"x": 5, "d": depth, "t_end": 2}, method)
    assert row["x"] == pytest.approx(5, rel=1e-3)


@pytest.mark.parametrize("method", ["auto", "dopri5", "rodas4"])
def test_what_washes_out_is_not_negative(covey, method):
    values = {"G": 100, "A": 0, "ka": {"lognormal": [1, 0.5]}, "k": {"lognormal": [0.4, 0.5]}, "t_end": 336}
    sections = {"ensemble": {"samples": 200}, "output": {"times": [100, 200], "values": ["C", "min(C)"]}}
    rows = solve_all(covey, "G' = -ka * G; A' = ka * G - k * A; C = A / 30", values, method, **sections)
    assert min(row[name] for row in rows for name in ("G", "A", "C", "G@100", "C@200", "min(C)")) >= 0


def test_a_model_that_a_negative_trace_would_wreck_ends(covey):
    """E5 of the IVP test set."""
    equations = """a' = -A*a - B*a*c; b' = A*a - M*b*c; c' = A*a - B*a*c - M*b*c + C*d; d' = B*a*c - C*d
        A = 7.89e-10; B = 1.1e7; C = 1.13e3; M = 1.13e9"""
    values = {"a": 1.76e-3, "b": 0, "c": 0, "d": 0, "t_end": 1e13}
    row = solve(covey, equations, values, "auto")
    assert row["status"] == "finished"
    assert min(row[name] for name in "abcd") >= 0


def test_a_state_that_is_only_rounding_raises_no_alarm(covey):
    equations = "x' = v; v' = -x; z' = (x + 0.1) + 0.2 - (x + 0.3); s = sin(x)^2 + cos(x)^2 - 1"
    report = report_of(
        covey, equations, {"x": 1, "v": 0, "z": 0, "t_end": 20}, "auto", output={"values": ["s"]}
    )
    assert (report["status_counts"]["finished"], report["warnings"]) == (1, [])


def test_chaos_is_marked_and_named(covey):
    report = report_of(covey, LORENZ, CHAOS, "auto", ensemble={"samples": 20})
    (warning,) = report["warnings"]
    assert "20 of 20 samples" in warning
    assert "That is chaos" in warning
    assert (report["accuracy"]["checked"], report["accuracy"]["diverging"]) == (20, 20)
    assert min(float(row["global-error"]) for row in covey.rows("run", "typed.toml")) > 1e-3


def test_chaos_that_is_expected_is_solved_once(covey):
    assert "global-error" not in solve(covey, LORENZ, CHAOS, "auto", accuracy={"chaotic": True})


def test_what_float32_cannot_mend_is_not_called_chaos(covey):
    report = report_of(covey, KEPLER, ORBITS, "auto", ensemble={}, solver={"precision": "float32"})
    warning = " ".join(report["warnings"])
    assert "float64" in warning
    assert "chao" not in warning


def test_a_tighter_promise_is_kept_too(covey):
    row = solve(covey, "x' = v; v' = -x", {"x": 1, "v": 0, "t_end": 50}, "auto", accuracy={"tolerance": 1e-8})
    assert row["x"] == pytest.approx(math.cos(50), abs=1e-8)


def test_a_blow_up_stays_a_failure(covey):
    row = covey.report(*write_deck(covey, "x' = x^2", {"x": 1, "t_end": 2}, "auto"))
    assert row["status_counts"]["finished"] == 0


def test_refined_samples_have_the_same_bits_on_any_layout(covey):
    values = ORBITS | {"e": {"uniform": [0, 0.7]}, "t_end": {"uniform": [0, 100]}}
    output = {"times": [3, 30], "values": ["max(x)"], "sensitivities": ["e"]}
    deck = write_deck(covey, KEPLER, values, "auto", ensemble={"samples": 70}, output=output)
    whole = covey.report(*deck)
    rows = covey.rows(*deck)
    for layout in (
        ["--variant", "per-step"],
        ["--variant", "reordered"],
        ["--variant", "plain"],
        ["--variant", "masked", *settings("loop.batch_size=33")],
    ):
        report = covey.report(*deck, *layout)
        assert (essence(report), report["accuracy"]) == (essence(whole), whole["accuracy"])
        assert covey.rows(*deck, *layout) == rows


@pytest.mark.parametrize("method", ["auto", "rodas5p"])
@pytest.mark.parametrize("t_end", [100, 1000, 1e6, 1e9])
def test_a_state_leaves_an_unstable_rest(covey, method, t_end):
    stop = [{"name": "half", "crossing": "x - 0.5"}]
    row = solve(covey, "x' = -x * (1 - x)", {"x": 1 - 1e-6, "t_end": t_end}, method, stop=stop)
    assert (row["status"], row["t"]) == ("stopped", pytest.approx(math.log(1e6 - 1), rel=1e-3))


@pytest.mark.parametrize("method", ["auto", "rodas5p"])
def test_an_oscillation_grows_out_of_an_unstable_focus(covey, method):
    """Its radius is logistic, and its angle is the time."""
    equations = "g = 1 - (x - 3)^2 - (y - 3)^2; x' = g * (x - 3) - (y - 3); y' = g * (y - 3) + (x - 3)"
    row = solve(covey, equations, {"x": 3 + 1e-8, "y": 3, "t_end": 1000}, method)
    assert (row["x"], row["y"]) == pytest.approx((3 + math.cos(1000), 3 + math.sin(1000)), abs=4e-3)


def test_a_state_comes_back_from_close_to_a_level(covey):
    row = solve(covey, "x' = (t < 18 ? 1 : -1) * x * (1 - x)", {"x": 0.5, "t_end": 36}, "auto")
    assert row["x"] == pytest.approx(0.5, abs=1e-3)


def test_a_negative_state_comes_back_from_a_dip(covey):
    assert solve(covey, "x' = (t - 10) * x", {"x": -1, "t_end": 20}, "auto")["x"] == pytest.approx(
        -1, rel=1e-3
    )


@pytest.mark.parametrize("level", [6.48876380358961e-10, 1e-20])
def test_a_stop_on_a_trace(covey, level):
    stop = [{"name": "low", "crossing": f"x - {level}"}]
    row = solve(covey, "x' = -x", {"x": 1, "t_end": 100}, "auto", stop=stop)
    assert row["t"] == pytest.approx(-math.log(level), rel=1e-3)


def test_a_very_fast_growth_overflows(covey):
    assert solve(covey, "x' = 1e100 * x", {"x": 1, "t_end": 1}, "auto")["status"] != "finished"


def test_steps_that_max_dt_sets_are_still_compared(covey):
    """Both tolerances allow longer steps, and the output magnifies the error of the phase."""
    values = {"x": 0, "v": 1, "t_end": 40 * math.pi}
    outputs = {"output": {"values": ["gap"]}, "solver": {"max_dt": 0.15}}
    row = solve(covey, "x' = v; v' = -x; gap = tanh(1e6 * x)", values, "tsit5", **outputs)
    assert row["gap"] == pytest.approx(0, abs=1e-3)


def test_a_flag_lends_no_size_to_tiny_states(covey):
    values = {"a": 1e-21, "b": 0, "flag": 1, "t_end": 3}
    row = solve(
        covey, "a' = -a; b' = flag * (a - 50 * b); flag' = 0", values, "rodas5p", solver={"rtol": 1e-6}
    )
    assert 1e21 * row["b"] == pytest.approx(math.exp(-3) / 49, rel=1e-5)
