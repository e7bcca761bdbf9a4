"""Random expressions, compiled by covey, against Python's own reading and arithmetic."""

import math
import random

import pytest
from typed_decks import solve, solve_all

UNARY = (
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 log log2 log10 log1p sqrt cbrt erf"
)
FUNCTIONS = {name: (1, getattr(math, name)) for name in UNARY.split()} | {
    "abs": (1, abs),
    "gamma": (1, math.gamma),
    "lgamma": (1, math.lgamma),
    "ln": (1, math.log),
    "floor": (1, lambda a: float(math.floor(a))),
    "ceil": (1, lambda a: float(math.ceil(a))),
    "sign": (1, lambda a: float((a > 0) - (a < 0))),
    "min": (3, min),
    "max": (2, max),
    "pow": (2, math.pow),
    "atan2": (2, math.atan2),
    "hypot": (2, math.hypot),
    "mod": (2, lambda a, b: a % b),
    "fma": (3, lambda a, b, c: a * b + c),
}
# a and b are states that stand still, so that expressions are met both in a step and before the first.
NAMES = ["a", "b", "p", "q"]


def expression(rng, depth):
    """Text with no more parentheses than chance gives it, so that precedence decides its value."""

    def part():
        return expression(rng, depth - 1)

    def comparison():
        return f"{part()} {rng.choice(['<', '<=', '>', '>=', '!=', '=='])} {part()}"

    kind = rng.random() if depth > 0 else 1
    if kind < 0.5:
        return f"{part()} {rng.choice('++--**/')} {part()}"
    if kind < 0.6:
        return f"{rng.choice(['', '-'])}({part()})"
    if kind < 0.7:
        exponent = rng.choice(["2", "3", "-1", "0.5", "-2.5", "7", "q"])
        return f"{rng.choice(['', '-'])}{rng.choice(NAMES)}**{exponent}"
    if kind < 0.8:
        return call(rng, rng.choice(list(FUNCTIONS)), depth)
    if kind < 0.86:
        truth = rng.choice(["{}", "not {}", "{} and {}", "{} or not {}"]).format(comparison(), comparison())
        return f"if({truth}, {part()}, {part()})"
    return rng.choice([*NAMES, *NAMES, "pi", f"{rng.uniform(0, 2):.3f}"])


def call(rng, name, depth):
    return f"{name}({', '.join(expression(rng, depth - 1) for _ in range(FUNCTIONS[name][0]))})"


def evaluate(text, values):
    """None where the value is undefined, or too sensitive to rounding to be compared."""
    scope = {name: function for name, (_, function) in FUNCTIONS.items()}
    scope |= {"pi": math.pi, "choose": lambda truth, yes, no: yes if truth else no}
    results = []
    for nudge in (0, 1e-13, -1e-13):
        nudged = {name: value * (1 + nudge * (k + 1)) for k, (name, value) in enumerate(values.items())}
        try:
            results.append(float(eval(text.replace("if(", "choose("), scope | nudged)))
        except (ArithmeticError, ValueError):
            return None
    is_steady = abs(results[0]) < 1e6 and max(results) - min(results) < 1e-10
    return results[0] if is_steady else None


def test_generated_code_agrees_with_a_plain_evaluator(covey):
    rng = random.Random(1)
    samples = [{name: rng.uniform(0.1, 0.9) for name in NAMES} for _ in range(11)]

    def usable(make):
        """A NaN would end the whole sample."""
        candidates = (make() for _ in range(1000))
        return next(text for text in candidates if all(evaluate(text, row) is not None for row in samples))

    texts = [usable(lambda name=name: f"{call(rng, name, 2)} + a") for name in FUNCTIONS]
    texts += [usable(lambda: expression(rng, 4)) for _ in range(25)]
    lines = ["a' = 0", "b' = 0", *(f"y{k}' = {text}" for k, text in enumerate(texts))]
    rows = [",".join(NAMES), *(",".join(map(repr, row.values())) for row in samples)]
    covey.write("samples.csv", "\n".join(rows))
    covey.write(
        "deck.toml",
        '[model]\nequations = """\n{}"""\n[ensemble]\nfile = "samples.csv"\n[solver]\ndt = 1\n'
        "[values]\nsteps = 1\n{}".format("\n".join(lines), "".join(f"y{k} = 0\n" for k in range(len(texts)))),
    )
    for values, row in zip(samples, covey.rows("run", "deck.toml"), strict=True):
        assert row["status"] == "finished"
        for k, text in enumerate(texts):
            assert float(row[f"y{k}"]) == pytest.approx(evaluate(text, values), rel=1e-11, abs=1e-11), text


def test_the_derivatives_of_gamma(covey):
    special = pytest.importorskip("scipy.special")
    values = {"y": 0, "z": 0, "a": {"uniform": [-6, 30]}, "t_end": 1}
    sections = {"ensemble": {"samples": 200}, "output": {"sensitivities": ["a"]}, "solver": {"dt": 1}}
    for row in solve_all(covey, "y' = lgamma(a); z' = gamma(a)", values, "rk4", **sections):
        digamma = special.digamma(row["a"])
        assert (row["dy/da"], row["dz/da"] / row["z"]) == pytest.approx(
            (digamma, digamma), rel=1e-13, abs=1e-14
        )


@pytest.mark.parametrize(
    ("equations", "sections", "right"),
    [
        ("y' = gamma * gamma(4)", {}, 12),
        ("lgamma(a, b) = a * b; y' = lgamma(gamma, 4)", {}, 8),
        ("y' = gamma * lgamma(0)", {"tables": {"lgamma": {"x": [0], "y": [7]}}}, 14),
    ],
)
def test_the_names_of_gamma_are_not_reserved(covey, equations, sections, right):
    assert solve(covey, equations, {"y": 0, "gamma": 2, "t_end": 1}, **sections)["y"] == pytest.approx(right)
