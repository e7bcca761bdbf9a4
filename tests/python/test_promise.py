"""Random models, in random units, against their closed forms. COVEY_RANDOM_MODELS says how many."""

import itertools
import os
import re
import warnings

import numpy as np
import pytest
from scipy import special

import covey

MODELS = int(os.environ.get("COVEY_RANDOM_MODELS", "40"))
SAMPLES = 8
# These have a seed, a dip, a stiff chain in uneven units, and traces that come out negative.
HARD_MODELS = {788, 2991, 1589, 2260, 2762}


def log_uniform(random, low, high):
    return np.exp(random.uniform(np.log(low), np.log(high), SAMPLES))


# Each part lasts from s = 0 to 1. It gives its rates, its values, and the course of each state.


def saturable(random):
    k, v = log_uniform(random, 1e-6, 1), log_uniform(random, 0.3, 30)

    def course(s):
        return k * special.wrightomega(-np.log(k) + (1 - v * s) / k).real

    return {"x": "-v * x / (k + x)"}, {"x": 1, "k": k, "v": v}, {"x": course}


def dip(random):
    d, c = log_uniform(random, 1, 200), random.uniform(0.4, 0.55, SAMPLES)

    def course(s):
        return np.exp(4 * d * s * (s - 2 * c))

    return {"x": "8 * d * (s - c) * x"}, {"x": 1, "d": d, "c": c}, {"x": course}


def seed(random):
    x = log_uniform(random, 1e-30, 1e-2)
    r = -np.log(x) * random.uniform(0.5, 2, SAMPLES)
    return (
        {"x": "r * x * (1 - x)"},
        {"x": x, "r": r},
        {"x": lambda s: special.expit(special.logit(x) + r * s)},
    )


def bump(random):
    c, w = random.uniform(0.1, 0.9, SAMPLES), log_uniform(random, 1e-6, 0.1)

    def course(s):
        return w * np.sqrt(np.pi) / 2 * (special.erf((s - c) / w) + special.erf(c / w))

    return {"x": "exp(-((s - c) / w)^2)"}, {"x": 0, "c": c, "w": w}, {"x": course}


def resonance_in_a_state(random):
    c, w = random.uniform(0.1, 0.9, SAMPLES), log_uniform(random, 1e-4, 0.1)
    courses = {"x": lambda s: s + 0 * c, "y": lambda s: np.arctan((s - c) / w) + np.arctan(c / w)}
    return {"x": "1", "y": "w / (w^2 + (x - c)^2)"}, {"x": 0, "y": 0, "c": c, "w": w}, courses


def front(random):
    c, w = random.uniform(0.1, 0.9, SAMPLES), log_uniform(random, 1e-6, 0.1)

    def area(s):
        return w * np.logaddexp(0, 2 * (s - c) / w)

    return {"x": "1 + tanh((s - c) / w)"}, {"x": 0, "c": c, "w": w}, {"x": lambda s: area(s) - area(0)}


def rectifier(random):
    w, c = log_uniform(random, 5, 300), random.uniform(0, 0.99, SAMPLES)
    rise = np.arcsin(c)

    def course(s):
        turns, phase = np.divmod(w * s, 2 * np.pi)

        def area(end):
            return np.cos(rise) - np.cos(end) - c * (end - rise)

        return (turns * area(np.pi - rise) + area(np.clip(phase, rise, np.pi - rise))) / w

    courses = {"x": lambda s: np.sin(w * s), "v": lambda s: np.cos(w * s), "y": course}
    rates = {"x": "w * v", "v": "-w * x", "y": "max(x - c, 0)"}
    return rates, {"x": 0, "v": 1, "y": 0, "w": w, "c": c}, courses


def runs_out(random):
    p, k = random.uniform(0.2, 0.8, SAMPLES), log_uniform(random, 1, 100)

    def course(s):
        return np.maximum(1 - (1 - p) * k * s, 0) ** (1 / (1 - p))

    courses = {"x": course, "y": lambda s: 1 - course(s)}
    return {"x": "-k * x^p", "y": "k * x^p"}, {"x": 1, "y": 0, "p": p, "k": k}, courses


def stiff(random):
    k, w = log_uniform(random, 1, 1e8), log_uniform(random, 1, 50)

    def course(s):
        return k * (k * np.sin(w * s) - w * np.cos(w * s) + w * np.exp(-k * s)) / (k**2 + w**2)

    return {"x": "k * (sin(w * s) - x)"}, {"x": 0, "k": k, "w": w}, {"x": course}


def long_oscillation(random):
    w = log_uniform(random, 10, 2000)
    courses = {"x": lambda s: np.cos(w * s), "v": lambda s: -np.sin(w * s)}
    return {"x": "w * v * (x^2 + v^2)", "v": "-w * x * (x^2 + v^2)"}, {"x": 1, "v": 0, "w": w}, courses


def transit(random):
    k = log_uniform(random, 0.1, 300)
    names = "abcdefgh"
    rates = {"a": "-k * a"} | {name: f"k * ({last} - {name})" for last, name in itertools.pairwise(names)}
    courses = {
        name: lambda s, n=n: (k * s) ** n * np.exp(-k * s) / special.factorial(n)
        for n, name in enumerate(names)
    }
    return rates, dict.fromkeys(names, 0) | {"a": 1, "k": k}, courses


def infusion(random):
    a, b, k = random.uniform(0, 0.8, SAMPLES), log_uniform(random, 1e-5, 0.1), log_uniform(random, 1, 300)

    def course(s):
        return -np.expm1(-k * np.clip(s - a, 0, b)) / k * np.exp(-k * np.maximum(s - a - b, 0))

    return {"x": "(s > a and s < a + b) - k * x"}, {"x": 0, "a": a, "b": b, "k": k}, {"x": course}


def late_onset(random):
    a, p = random.uniform(0, 0.8, SAMPLES), log_uniform(random, 0.3, 8)

    def course(s):
        return np.maximum(s - a, 0) ** (p + 1) / (p + 1)

    return {"x": "max(s - a, 0)^p"}, {"x": 0, "a": a, "p": p}, {"x": course}


def weibull(random):
    b = log_uniform(random, 0.4, 4)
    return {"x": "-b * s^(b - 1) * x"}, {"x": 1, "b": b}, {"x": lambda s: np.exp(-(s**b))}


PARTS = [
    saturable,
    dip,
    seed,
    bump,
    resonance_in_a_state,
    front,
    rectifier,
    runs_out,
    stiff,
    long_oscillation,
]
PARTS += [transit, infusion, late_onset, weibull]
STAYING_POSITIVE = [saturable, dip, seed, runs_out, transit, infusion, weibull]


def random_model(random):
    """Up to three parts, side by side. Each state has a unit of its own."""
    span = 10 ** random.uniform(-12, 9)
    lines, values, states = [f"s = t / {span!r}"], {"t_end": span}, {}
    for number, choice in enumerate(random.choice(len(PARTS), random.integers(1, 4))):
        rates, own, courses = PARTS[choice](random)
        numbered = re.compile(rf"\b({'|'.join(own)})\b")
        for name, value in own.items():
            if name not in rates:
                values[f"{name}{number}"] = value
                continue
            unit, state = 10 ** random.uniform(-15, 15), f"{name.upper()}{number}"
            rate = numbered.sub(rf"\g<1>{number}", rates[name])
            lines += [f"{name}{number} = {state} / {unit!r}", f"{state}' = {unit / span!r} * ({rate})"]
            values[state] = unit * np.broadcast_to(value, SAMPLES)
            states[state] = (PARTS[choice], unit, courses[name])
    return "\n".join(lines), values, states


@pytest.mark.parametrize("number", sorted({*range(MODELS), *HARD_MODELS}))
def test_every_sample_is_within_the_promise(number):
    random = np.random.default_rng(number)
    equations, values, states = random_model(random)
    shares = np.append(np.sort(random.uniform(0, 1, 6)), 1)
    with warnings.catch_warnings():
        warnings.simplefilter("error", covey.CoveyWarning)
        result = covey.solve(equations, values, times=shares * values["t_end"])
    for state, (part, unit, course) in states.items():
        size = np.abs(course(np.linspace(0, 1, 20001)[:, None])).max(axis=0)
        error = np.abs(result.saved[state] / unit - course(shares[:, None])) / size
        assert error.max() < 1e-3, f"{state} of {part.__name__}"
        assert part not in STAYING_POSITIVE or result.saved[state].min() >= 0, f"{state} of {part.__name__}"


@pytest.mark.parametrize("length", [6, 14], ids=["dense", "sparse"])
def test_the_units_of_a_chain_do_not_change_its_implicit_steps(length):
    def solve(unit):
        lines = ["x0' = -x0"] + [f"x{k}' = {unit} * x{k - 1} - x{k}" for k in range(1, length)]
        values = {f"x{k}": unit**k / (1 + k) for k in range(length)}
        result = covey.solve("\n".join(lines), values, t_end=1e-3, method="rodas5p", max_dt=1e-5)
        return [result[f"x{k}"][0] / unit**k for k in range(length)], result.steps[0]

    (plain, plain_steps), (uneven, uneven_steps) = solve(1), solve(1e12)
    assert uneven == pytest.approx(plain, rel=1e-10)
    assert uneven_steps <= plain_steps + 5
