"""Sensitivities at rest, and through switches and events. The settings are the defaults unless given."""

import math
import random

import pytest
from conftest import essence, needs_cpu
from pytest import approx
from test_typed_code import environment
from typed_decks import adaptive_methods, all_methods, solve, solve_all, warnings, write_deck


def by(*names):
    return {"sensitivities": list(names)}


@adaptive_methods
def test_at_rest(covey, method):
    values = {"R": 100, "kin": 50, "kout": 0.5, "t_end": 168}
    row = solve(covey, "R' = kin - kout * R", values, method, output=by("kin", "kout", "R"))
    assert [row["dR/dkin"], row["dR/dkout"], row["dR/dR"]] == approx([2, -200, 0], rel=1e-4, abs=1e-4)


def test_where_stability_limits_the_steps(covey):
    equations = (
        "flow = 96 * (c / V - e / 300); gut' = -0.4 * gut; c' = 0.4 * gut - 10 * c / V - flow; e' = flow"
    )
    values = {"gut": 1e4, "c": 0, "e": 0, "V": 5, "t_end": 60}
    output = by("V") | {"times": {"linspace": [1, 60, 60]}}
    found, exact = (solve(covey, equations, values, "dopri5", each, output=output) for each in (None, 1e-11))
    for t in range(1, 61):
        assert found[f"dc@{t}/dV"] == approx(exact[f"dc@{t}/dV"], rel=5e-4)


@adaptive_methods
def test_by_the_time_of_a_switch(covey, method):
    row = solve(covey, "x' = (t < T ? 1 : 0) - 0.5 * x", {"x": 0, "T": 2, "t_end": 4}, method, output=by("T"))
    assert row["dx/dT"] == approx(0.367879, abs=5e-6)


@adaptive_methods
def test_through_a_threshold(covey, method):
    values = {"x": 1, "y": 0, "a": 2, "t_end": 1}
    row = solve(covey, "x' = -a; y' = x > 0 ? 1 : 0", values, method, output=by("a", "x"))
    assert (row["dy/da"], row["dy/dx"]) == approx((-0.25, 0.5))


@all_methods
@pytest.mark.parametrize(
    "gate", ["1 / (1 + exp(-200 * (t - s)))", "1 / (1 + exp(-200 * (t - s)))^2", "exp(-exp(-200 * (t - s)))"]
)
def test_an_exponential_that_overflows(covey, method, gate):
    solver = {"dt": 0.001} if method == "rk4" else {}
    row = solve(
        covey, f"x' = -x * ({gate})", {"x": 1, "s": 5, "t_end": 6}, method, output=by("s"), solver=solver
    )
    assert row["dx/ds"] == approx(row["x"], rel=1e-3)


@all_methods
def test_a_branch_that_is_not_taken(covey, method):
    row = solve(covey, "x' = k > 0 ? sqrt(k) : 3 * k", {"x": 0, "k": -1, "t_end": 1}, method, output=by("k"))
    assert row["dx/dk"] == approx(3)


@all_methods
def test_doses(covey, method):
    event = {"name": "dose", "at": {"first": "lag", "every": "gap", "count": 2}, "do": "x = x + a * t"}
    values = {"x": 0, "lag": 0.503, "gap": 1, "a": 2, "t_end": 3}
    row = solve(covey, "x' = -x", values, method, 1e-9, event=[event], output=by("lag", "gap", "a"))
    first, second = (2 * (1 + t) * math.exp(t - 3) for t in (0.503, 1.503))
    assert [row["dx/dlag"], row["dx/dgap"], row["dx/da"]] == approx([first + second, second, row["x"] / 2])


@all_methods
def test_a_ball_that_stops_at_its_second_bounce(covey, method):
    event = {"name": "bounce", "crossing": "h", "direction": "falling", "do": "v = -e * v", "stop_after": 2}
    values = {"h": 2, "v": 0, "e": 0.8, "t_end": 9}
    row = solve(covey, "h' = v; v' = -4", values, method, event=[event], output=by("e", "h"))
    expected = {"dt/de": 2, "dt/dh": 2.6 / 4, "dh/de": 0, "dh/dh": 0, "dv/de": 6.4, "dv/dh": 0.64}
    assert {name: row[name] for name in expected} == approx(expected, abs=1e-8)


def test_one_that_is_not_finite_is_reported(covey):
    text = warnings(covey, "x' = sqrt(k)", {"k": 0, "x": 0, "t_end": 1}, output=by("k"))
    assert "1 of 1 samples have a sensitivity that is not finite" in text
    assert "'dx/dk' of sample 0" in text


def random_model(seed):
    rng = random.Random(seed)
    terms = [
        "(t > a and t < a + b ? c : 0)",
        "(mod(t, 1 + a) < b ? c : 0)",
        "c * sign(x - b + 0.5)",
        "floor(3 * a * x) * c",
        "steps(x + a) + ramp(t * b)",
        "(x * v > a - 0.5 ? b * x : c)",
    ]
    events = [
        {"name": "kick", "at": {"first": "a", "every": "1 + b"}, "do": "v = v + c * cos(t) * x"},
        {"name": "pair", "at": ["2 + a * c", "1 + c"], "do": "x = x + b; z = z * c"},
        {
            "name": "wall",
            "crossing": "x + b - 0.1 * t",
            "direction": "rising",
            "do": "z = z + v * t; v = (1 + c) * v",
        },
    ]
    first, second = rng.sample(terms, 2)
    sections = {
        "event": rng.sample(events, 2),
        "tables": {
            "steps": {"x": [-1, 0.3, 1], "y": [0, 1, 3], "interpolation": "previous"},
            "ramp": {"x": [0, 0.7, 2], "y": [0, 1, 0]},
        },
        "stop": [{"name": "late", "when": "t + 0.1 * x > 5 + a * b * c"}],
    }
    values = {name: rng.uniform(0.2, 0.8) for name in ("a", "b", "c", "x")} | {"v": 2, "z": 0, "t_end": 9}
    push = rng.choice(terms[:2])
    return f"x' = v; v' = -3 * x + {push}; z' = {first} + {second} - 0.1 * z", values, sections


@pytest.mark.parametrize("seed", range(18))
def test_random_models_against_differences(covey, seed):
    equations, values, sections = random_model(seed)
    names, step = ("a", "b", "c", "x"), 1e-6
    rows = [{}] + [{name: values[name] + sign * step} for name in names for sign in (1, -1)]
    covey.write(
        "in.csv",
        "a,b,c,x\n" + "".join(",".join(repr((values | row)[name]) for name in names) + "\n" for row in rows),
    )
    rest = {name: value for name, value in values.items() if name not in names}
    method = ("dopri5", "rkf78", "rodas4")[seed % 3]
    middle, *others = solve_all(
        covey, equations, rest, method, 1e-12, ensemble={"file": "in.csv"}, output=by(*names), **sections
    )
    assert middle["status"] == "stopped"
    for name, above, below in zip(names, others[::2], others[1::2], strict=True):
        for column in ("x", "v", "z", "t"):
            difference = (above[column] - below[column]) / (2 * step)
            assert middle[f"d{column}/d{name}"] == approx(difference, rel=1e-4, abs=1e-4)


@needs_cpu
def test_they_have_the_same_bits_in_any_code_and_variant(covey):
    equations, values, sections = random_model(1)
    values |= {"a": {"uniform": [0.2, 0.8]}}
    deck = write_deck(covey, equations, values, ensemble={"samples": 70}, output=by("a", "x"), **sections)
    expected = essence(covey.report(*deck, **environment(COMPILE="never")))
    for variant in ("plain", "per-step", "reordered", "persistent"):
        assert essence(covey.report(*deck, "--variant", variant, **environment(COMPILE="always"))) == expected
