"""Six published problems, as covey's equations and as a function for the peers.

The truth is the end values of the University of Bari's IVP test set, and of Hairer, Nørsett and Wanner.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Problem(NamedTuple):
    equations: str
    slopes: Callable[..., list[Any]]  # of the states, which may be symbols
    start: list[float]
    t_end: float
    end: list[float]
    is_stiff: bool = False
    atol_share: float = 1  # of rtol

    def error(self, end: Any) -> float:
        """The largest of any state, and relative if the problem is stiff."""
        errors = abs(np.asarray(end) - self.end)
        return float((errors / np.abs(self.end) if self.is_stiff else errors).max())


def arenstorf(x: Any, y: Any, u: Any, v: Any) -> list[Any]:
    moon = 0.012277471
    earth = 1 - moon
    to_earth, to_moon = (
        mass * (dx * dx + y * y) ** -1.5 for mass, dx in ((earth, x + moon), (moon, x - earth))
    )
    return [
        u,
        v,
        x + 2 * v - to_earth * (x + moon) - to_moon * (x - earth),
        y - 2 * u - (to_earth + to_moon) * y,
    ]


def pleiades(*states: Any) -> list[Any]:
    x, y = states[:7], states[7:14]

    def pull(along: Any, i: int, j: int) -> Any:
        low, high = sorted((i, j))
        return (j + 1) * (along[j] - along[i]) * ((x[high] - x[low]) ** 2 + (y[high] - y[low]) ** 2) ** -1.5

    pulls = [sum(pull(along, i, j) for j in range(7) if j != i) for along in (x, y) for i in range(7)]
    return [*states[14:], *pulls]


def hires(*states: Any) -> list[Any]:
    a, b, c, d, e, f, g, h = states
    return [
        -1.71 * a + 0.43 * b + 8.32 * c + 0.0007,
        1.71 * a - 8.75 * b,
        -10.03 * c + 0.43 * d + 0.035 * e,
        8.32 * b + 1.71 * c - 1.12 * d,
        -1.745 * e + 0.43 * (f + g),
        -280 * f * h + 0.69 * d + 1.71 * e - 0.43 * f + 0.69 * g,
        280 * f * h - 1.81 * g,
        -280 * f * h + 1.81 * g,
    ]


ARENSTORF = [0.994, 0, 0, -2.00158510637908252240537862224]
# fmt: off
PLEIADES_START = [
    3, 3, -1, -3, 2, -2, 2, 3, -3, 2, 0, 0, -4, 4, 0, 0, 0, 0, 0, 1.75, -1.5, 0, 0, 0, -1.25, 1, 0, 0,
]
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
        arenstorf,
        ARENSTORF,
        17.0652165601579625588917206249,
        ARENSTORF,
    ),
    "Pleiades": Problem(
        """pull(a, b, dx, dy) = a == b ? 0 : (b + 1) / (dx^2 + dy^2)^1.5
        x[i in 0..6]' = u[i]; y[i in 0..6]' = v[i]
        u[i in 0..6]' = sum(j in 0..6, (x[j] - x[i]) * pull(i, j, x[j] - x[i], y[j] - y[i]))
        v[i in 0..6]' = sum(j in 0..6, (y[j] - y[i]) * pull(i, j, x[j] - x[i], y[j] - y[i]))""",
        pleiades,
        PLEIADES_START,
        3,
        PLEIADES,
    ),
    "Van der Pol": Problem(
        "x' = v; v' = 1000 * (1 - x^2) * v - x",
        lambda x, v: [v, 1000 * (1 - x * x) * v - x],
        [2, 0],
        2000,
        [1.706167732170469, -0.8928097010248125e-3],
        True,
        1e-3,
    ),
    "Robertson": Problem(
        "a' = -0.04 * a + 1e4 * b * c; b' = 0.04 * a - 1e4 * b * c - 3e7 * b^2; c' = 3e7 * b^2",
        lambda a, b, c: [-0.04 * a + 1e4 * b * c, 0.04 * a - 1e4 * b * c - 3e7 * b * b, 3e7 * b * b],
        [1, 0, 0],
        1e11,
        [0.2083340149701255e-7, 0.8333360770334713e-13, 0.9999999791665050],
        True,
        1e-10,
    ),
    "HIRES": Problem(
        """a' = -1.71 * a + 0.43 * b + 8.32 * c + 0.0007; b' = 1.71 * a - 8.75 * b
        c' = -10.03 * c + 0.43 * d + 0.035 * e; d' = 8.32 * b + 1.71 * c - 1.12 * d
        e' = -1.745 * e + 0.43 * (f + g); f' = -280 * f * h + 0.69 * d + 1.71 * e - 0.43 * f + 0.69 * g
        g' = 280 * f * h - 1.81 * g; h' = -280 * f * h + 1.81 * g""",
        hires,
        [1, 0, 0, 0, 0, 0, 0, 0.0057],
        321.8122,
        HIRES,
        True,
        1e-4,
    ),
    "Oregonator": Problem(
        "a' = 77.27 * (b + a * (1 - 8.375e-6 * a - b)); b' = (c - (1 + a) * b) / 77.27; c' = 0.161 * (a - c)",
        lambda a, b, c: [
            77.27 * (b + a * (1 - 8.375e-6 * a - b)),
            (c - (1 + a) * b) / 77.27,
            0.161 * (a - c),
        ],
        [1, 2, 3],
        360,
        [1.000814870318523, 1228.178521549917, 132.0554942846706],
        True,
    ),
}
