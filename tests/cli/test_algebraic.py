"""Algebraic states."""

import math

import pytest
from conftest import essence, settings
from test_run import VARIANTS
from typed_decks import refusal, solve, solve_all, warnings, write_deck

stiff_methods = pytest.mark.parametrize("method", ["rodas4", "rodas5p", "auto"])
ROBERTSON = "a' = -0.04 * a + 1e4 * b * c; b' = 0.04 * a - 1e4 * b * c - 3e7 * b^2; 0 = a + b + c - 1"


@stiff_methods
@pytest.mark.parametrize("guess", [{}, {"c": 0.7}])
def test_robertson_has_its_published_values(covey, method, guess):
    solver = {"rtol": 1e-8, "atol": 1e-14}
    row = solve(
        covey, ROBERTSON, {"a": 1, "b": 0, "t_end": 40} | guess, method, solver=solver, output={"times": [0]}
    )
    assert [row[name] for name in "abc"] == pytest.approx(
        [0.7158270687, 0.9185534765e-5, 0.2841637457], rel=1e-7
    )
    assert row["c@0"] == pytest.approx(0, abs=1e-14)


def test_a_diode_starts_from_a_far_guess(covey):
    equations = "0 = (supply - v) / 1000 - 1e-12 * expm1(v / 0.025); v(t0) = 0"
    for row in solve_all(
        covey, equations, {"supply": {"levels": [-5, 1, 50]}, "t_end": 0}, "rodas5p", 1e-10, ensemble={}
    ):
        assert (row["supply"] - row["v"]) / 1000 == pytest.approx(
            1e-12 * math.expm1(row["v"] / 0.025), abs=1e-11
        )


@stiff_methods
def test_they_follow_events_switches_and_the_time(covey, method):
    event = [
        {"name": "dose", "at": [1], "do": "x = x + 3"},
        {"name": "high", "crossing": "z - 5", "direction": "rising"},
    ]
    equations = "x' = 0; area' = z; 0 = z - 2 * x - (t > 2 ? 10 : 0) - sin(t)"
    output = {"times": [1, 1.5, 2.5]}
    row = solve(covey, equations, {"x": 1, "area": 0, "t_end": 3}, method, 1e-9, event=event, output=output)
    saved = [row[f"z@{time}"] - math.sin(time) for time in output["times"]]
    assert saved == pytest.approx([8, 8, 18], rel=1e-7)
    assert row["area"] == pytest.approx(2 + 8 + 18 + 1 - math.cos(3), abs=1e-7)
    assert row["count(high)"] == 1


def test_a_switch_may_depend_on_them(covey):
    equations = "x' = 1; 0 = (z > 0 ? 10 * z : z) - x"
    rows = solve_all(covey, equations, {"x": {"levels": [-3, -1, 1]}, "t_end": 2}, "rodas5p", ensemble={})
    assert [row["z"] for row in rows] == pytest.approx([-1, 0.1, 0.3])


def test_a_large_system_is_sparse_and_may_come_in_any_order(covey):
    equations = "x[i in 0..19]' = -z[i]; 0[i in 0..19] = z[19 - i]^3 - x[19 - i]^3"
    row = solve(covey, equations, {"x": 2, "z": 1, "t_end": 1}, "rodas5p", 1e-8)
    assert [row[f"z[{i}]"] for i in range(20)] == pytest.approx([2 / math.e] * 20)


def test_sensitivities_pass_through_them(covey):
    equations = "x' = -z; 0 = z - k * x; z(t0) = guess"
    values = {"x": 2, "k": 3, "guess": 6, "t_end": 1}
    dose = [{"name": "double", "at": [0.5], "do": "x = 2 * x"}]
    row = solve(
        covey, equations, values, "rodas5p", 1e-9, event=dose, output={"sensitivities": ["k", "x", "guess"]}
    )
    found = [row[name] for name in ("dx/dk", "dz/dk", "dz/dx", "dz/dguess")]
    assert found == pytest.approx([factor * math.exp(-3) for factor in (-4, -8, 6, 0)], abs=1e-7)


def test_a_sample_without_a_start_says_so(covey):
    deck = ("x' = -z; 0 = z^2 - x", {"x": {"levels": [4, -1]}, "z": 1, "t_end": 1}, "rodas4")
    assert [row["status"] for row in solve_all(covey, *deck, ensemble={})] == ["finished", "inconsistent"]
    assert "first guess" in warnings(covey, *deck, ensemble={})


def test_every_variant_gives_the_same_bits(covey):
    values = {"a": {"uniform": [0, 1]}, "b": 0, "c": {"uniform": [0, 1]}, "t_end": {"uniform": [0, 9]}}
    deck = [*write_deck(covey, ROBERTSON, values, "rodas5p"), *settings("ensemble.samples=40")]
    expected = essence(covey.report(*deck))
    for variant in set(VARIANTS) - {"binned"}:
        assert essence(covey.report(*deck, "--variant", variant)) == expected


@pytest.mark.parametrize(
    ("equations", "method", "sections", "words"),
    [
        ("x' = z; 0 = z - x", "dopri5", {}, "take rodas5p"),
        ("x' = z; 0 = x - 1", "rodas4", {}, "index 1"),
        ("x' = z; 0 = z - k * x", "rodas4", {}, "1 of the names z, k"),
        ("x' = z; 0 = z - x; 0 = z + x", "rodas4", {}, "no unknown of its own"),
        (
            "x' = z; 0 = z - x",
            "rodas4",
            {"event": [{"name": "a", "at": [1], "do": "z = 1"}]},
            "cannot set it",
        ),
        ("x' = z; 0 = z - x", "rodas4", {"output": {"sensitivities": ["t0"]}}, "no derivatives by t0"),
    ],
)
def test_refusals(covey, equations, method, sections, words):
    assert words in refusal(covey, equations, {"x": 1, "t_end": 1}, method, **sections)


def test_a_name_with_a_value_is_no_unknown(covey):
    deck = ("x' = -x; 0 = sin(w * t) - z", {"x": 1, "w": 3, "t_end": 1}, "rodas5p")
    assert solve(covey, *deck)["z"] == pytest.approx(math.sin(3))
    assert covey.report(*write_deck(covey, *deck))["deck"]["model"]["parameters"] == ["w"]
