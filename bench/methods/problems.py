"""Work against precision for covey's adaptive methods, on six published problems. Run scripts/bench-methods.

The truth is the end values of the University of Bari's IVP test set, and of Hairer, Nørsett and Wanner. Each
method runs at many tolerances, and a straight line through the nearest of those runs, in logarithms, gives
its time at each error.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

import covey

SAMPLES = 512
ROUNDS = 3
EXPLICIT = ("dopri5", "tsit5", "rkf78", "dop853")
STIFF = ("rodas4", "rodas5p")
ERRORS = (1e-4, 1e-7, 1e-9)


class Problem(NamedTuple):
    equations: str
    start: dict[str, Any]
    t_end: float
    end: list[float]  # in the order of the states
    methods: tuple[str, ...]
    atol_share: float = 1  # of rtol


ARENSTORF = [0.994, 0, 0, -2.00158510637908252240537862224]
# fmt: off
PLEIADES = [
    0.3706139143970502, 3.237284092057233, -3.222559032418324, 0.6597091455775310, 0.3425581707156584,
    1.562172101400631, -0.7003092922212495, -3.943437585517392, -3.271380973972550, 5.225081843456543,
    -2.590612434977470, 1.198213693392275, -0.2429682344935824, 1.091449240428980, 3.417003806314313,
    1.354584501625501, -2.590065597810775, 2.025053734714242, -1.155815100160448, -0.8072988170223021,
    0.5952396354208710, -3.741244961234010, 0.3773459685750630, 0.9386858869551073, 0.3667922227200571,
    -0.3474046353808490, 2.344915448180937, -1.947020434263292,
]
HIRES = [
    0.7371312573325668e-3, 0.1442485726316185e-3, 0.5888729740967575e-4, 0.1175651343283149e-2,
    0.2386356198831331e-2, 0.6238968252742796e-2, 0.2849998395185769e-2, 0.2850001604814231e-2,
]
# fmt: on
PROBLEMS = {
    "Arenstorf": Problem(
        """m = 0.012277471; n = 1 - m; A = ((x + m)^2 + y^2)^1.5; B = ((x - n)^2 + y^2)^1.5
        x' = u; y' = v
        u' = x + 2 * v - n * (x + m) / A - m * (x - n) / B
        v' = y - 2 * u - n * y / A - m * y / B""",
        dict(zip("xyuv", ARENSTORF, strict=True)),
        17.0652165601579625588917206249,
        ARENSTORF,
        EXPLICIT,
    ),
    "Pleiades": Problem(
        """pull(a, b, dx, dy) = a == b ? 0 : (b + 1) / (dx^2 + dy^2)^1.5
        x[i in 0..6]' = u[i]; y[i in 0..6]' = v[i]
        u[i in 0..6]' = sum(j in 0..6, (x[j] - x[i]) * pull(i, j, x[j] - x[i], y[j] - y[i]))
        v[i in 0..6]' = sum(j in 0..6, (y[j] - y[i]) * pull(i, j, x[j] - x[i], y[j] - y[i]))""",
        {
            "x": [3, 3, -1, -3, 2, -2, 2],
            "y": [3, -3, 2, 0, 0, -4, 4],
            "u": [0, 0, 0, 0, 0, 1.75, -1.5],
            "v": [0, 0, 0, -1.25, 1, 0, 0],
        },
        3,
        PLEIADES,
        EXPLICIT,
    ),
    "Van der Pol": Problem(
        "x' = v; v' = 1000 * (1 - x^2) * v - x",
        {"x": 2, "v": 0},
        2000,
        [1.706167732170469, -0.8928097010248125e-3],
        STIFF,
        1e-3,
    ),
    "Robertson": Problem(
        "a' = -0.04 * a + 1e4 * b * c; b' = 0.04 * a - 1e4 * b * c - 3e7 * b^2; c' = 3e7 * b^2",
        {"a": 1, "b": 0, "c": 0},
        1e11,
        [0.2083340149701255e-7, 0.8333360770334713e-13, 0.9999999791665050],
        STIFF,
        1e-10,
    ),
    "HIRES": Problem(
        """a' = -1.71 * a + 0.43 * b + 8.32 * c + 0.0007; b' = 1.71 * a - 8.75 * b
        c' = -10.03 * c + 0.43 * d + 0.035 * e; d' = 8.32 * b + 1.71 * c - 1.12 * d
        e' = -1.745 * e + 0.43 * (f + g); f' = -280 * f * h + 0.69 * d + 1.71 * e - 0.43 * f + 0.69 * g
        g' = 280 * f * h - 1.81 * g; h' = -280 * f * h + 1.81 * g""",
        dict.fromkeys("bcdefg", 0) | {"a": 1, "h": 0.0057},
        321.8122,
        HIRES,
        STIFF,
        1e-4,
    ),
    "Oregonator": Problem(
        "a' = 77.27 * (b + a * (1 - 8.375e-6 * a - b)); b' = (c - (1 + a) * b) / 77.27; c' = 0.161 * (a - c)",
        {"a": 1, "b": 2, "c": 3},
        360,
        [1.000814870318523, 1228.178521549917, 132.0554942846706],
        STIFF,
    ),
}


def measure(problem: Problem, method: str, rtol: float, is_watched: bool) -> tuple[float, float]:
    """The seconds of a sample, and the largest error: relative if the problem is stiff."""
    settings: dict[str, Any] = {"method": method, "rtol": rtol, "atol": rtol * problem.atol_share}
    if is_watched:
        settings["times"] = np.linspace(0, problem.t_end, 200)
        first = covey.Plan(problem.equations).states[0]
        settings["events"] = [covey.event("half", crossing=f"{first} - 0.5")]
    plan = covey.Plan(problem.equations, accuracy=False, **settings)
    results = [plan.run(problem.start, t_end=np.full(SAMPLES, problem.t_end)) for _ in range(ROUNDS)]
    errors = abs(np.array([results[0][state][0] for state in plan.states]) - problem.end)
    seconds = np.median([result.report.seconds for result in results if result.report])
    return float(seconds) / SAMPLES, float(
        (errors / np.abs(problem.end) if method in STIFF else errors).max()
    )


def seconds_at(error: float, runs: list[tuple[float, float]]) -> float:
    """NaN if no run comes near that error."""
    seconds, errors = np.log(runs).T
    nearest = np.argsort(abs(errors - math.log(error)))[:7]
    if not errors[nearest].min() - 1 < math.log(error) < errors[nearest].max() + 1:
        return math.nan
    return float(np.exp(np.polyval(np.polyfit(errors[nearest], seconds[nearest], 1), math.log(error))))


if __name__ == "__main__":
    print("microseconds a sample, at errors of", *ERRORS)
    for (name, problem), is_watched in itertools.product(PROBLEMS.items(), (False, True)):
        if is_watched and problem.methods == STIFF:
            continue
        tolerances = np.logspace(-2, -10.5, 18) if problem.methods == STIFF else np.logspace(-3, -13.5, 22)
        runs = [
            [measure(problem, method, rtol, is_watched) for method in problem.methods] for rtol in tolerances
        ]
        for method, own in zip(problem.methods, zip(*runs, strict=True), strict=True):
            times = (f"{1e6 * seconds_at(error, list(own)):.3g}" for error in ERRORS)
            print(
                f"{name}{', with 200 saved times and a crossing' * is_watched}, {method}:", *times, flush=True
            )
