"""A failure names its first sample and its cause."""

import math
import shlex

import pytest
from conftest import INPUTS, on_ranks, settings
from typed_decks import all_methods, warnings, write_deck

GATE = "a = 0.01 * (V + 55) / (1 - 2^(-(V + 55) / 10))"


@all_methods
def test_zero_over_zero(covey, method):
    text = warnings(covey, f"n' = a * (1 - n)\n{GATE}  # a gate", {"n": 0, "V": -55, "t_end": 1}, method)
    assert (
        "The first is sample 0 (n = 0, V = -55, t_end = 1), at t = 0: 0 / 0 gives NaN at typed.toml:1:"
        in text
    )
    assert f"in {GATE}." in text


@all_methods
def test_a_root_of_a_negative_number(covey, method):
    text = warnings(covey, "h' = -0.5 * sqrt(h) - 0.1", {"h": 1, "t_end": 10}, method)
    assert ": sqrt(-" in text
    assert "in h' = -0.5 * sqrt(h)" in text


@pytest.mark.parametrize(
    ("equations", "values", "words"),
    [
        ("x' = k > 0 ? log(k) : 1 / k", {"x": 0, "k": 0}, "1 / 0 gives an infinity"),
        ("x' = -x; x(t0) = log(k)", {"k": -1}, "log(-1) gives NaN"),
        ("x' = -k * x", {"x": 1, "k": math.nan}, "its input 'k' is nan"),
    ],
)
def test_other_causes(covey, equations, values, words):
    assert words in warnings(covey, equations, values | {"t_end": 1})


@pytest.mark.parametrize("method", ["dopri5", "rkf78"])
def test_stiffness_under_an_explicit_method(covey, method):
    changes = settings(f"solver.method={method}", "ensemble.samples=2", "solver.max_steps=20000")
    (text,) = covey.report("run", INPUTS / "robertson.toml", *changes)["warnings"]
    assert 'it is stiff, and solver.method = "rodas5p" ends it in' in text


def test_rk4_that_blows_up_on_a_stiff_model(covey):
    text = warnings(covey, "x' = -1e4 * (x - cos(t))", {"x": 0, "steps": 1000}, "rk4")
    assert "stiff" in text
    assert "rodas5p" in text


@pytest.mark.parametrize(
    ("equations", "values", "solver"),
    [
        ("x' = v; v' = -x", {"x": 1, "v": 0, "t_end": 100}, {"max_steps": 50}),
        ("x' = x^2", {"x": 1, "t_end": 2}, {}),
    ],
)
def test_what_is_not_stiff_is_not_called_so(covey, equations, values, solver):
    text = warnings(covey, equations, values, solver=solver)
    assert "The first is sample 0" in text
    assert "stiff" not in text


@on_ranks(2)
@pytest.mark.parametrize("design", ["random", "lhs"])
def test_the_command_reruns_the_first_alone(covey, ranks, design):
    ensemble = {"samples": 10, "design": design}
    deck = write_deck(covey, "x' = sqrt(k)", {"x": 0, "k": 1, "t_end": 1}, ensemble=ensemble)
    deck += settings("values.k={ uniform = [-0.02, 1] }", "ensemble.samples=999", "loop.batch_size=100")
    first = next(row for row in covey.rows(*deck) if row["status"] == "non_finite")
    (text,) = covey.report(*deck, ranks=ranks)["warnings"]
    assert f"The first is sample {first['sample']} (k = {first['k']}," in text
    assert covey.rows(*shlex.split(text.partition("To rerun it alone: covey ")[2])) == [first]
