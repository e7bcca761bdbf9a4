"""Complex arithmetic on real and imaginary parts, each of which is a symbol or a number."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from covey.tracing._graph import Untraceable

Parts = tuple[Any, Any]


def _multiply(a: Parts, b: Parts) -> Parts:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


def _divide(a: Parts, b: Parts) -> Parts:
    real, imaginary = _multiply(a, (b[0], -b[1]))
    size = b[0] ** 2 + b[1] ** 2
    return real / size, imaginary / size


def _power(a: Parts, exponent: Parts) -> Parts:
    count, imaginary = exponent
    if not (
        isinstance(count, float) and count.is_integer() and isinstance(imaginary, float) and imaginary == 0
    ):
        raise Untraceable("a complex power is traced only with a constant whole exponent")
    product: Parts = functools.reduce(_multiply, [a] * abs(int(count)), (1.0, 0.0))
    return product if count >= 0 else _divide((1.0, 0.0), product)


# By the names of NumPy's ufuncs.
COMPLEX_RULES: dict[str, Callable[..., Parts]] = {
    "add": lambda a, b: (a[0] + b[0], a[1] + b[1]),
    "subtract": lambda a, b: (a[0] - b[0], a[1] - b[1]),
    "multiply": _multiply,
    "divide": _divide,
    "power": _power,
    "square": lambda a: _multiply(a, a),
    "positive": lambda a: a,
    "negative": lambda a: (-a[0], -a[1]),
    "conjugate": lambda a: (a[0], -a[1]),
    "absolute": lambda a: (np.hypot(*a), 0.0),
    "exp": lambda a: (np.exp(a[0]) * np.cos(a[1]), np.exp(a[0]) * np.sin(a[1])),
}
