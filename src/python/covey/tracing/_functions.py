"""NumPy's array functions that would ask a symbol for its value, written again so that they do not."""

from typing import Any, NoReturn

import numpy as np

from covey.tracing._graph import Untraceable
from covey.tracing._symbols import REPLACEMENTS, has_symbols, select, wrapped

# Cramer's rule needs no pivots, which would depend on the values, but its cost grows as the factorial.
LARGEST_SOLVE = 5


def _where(test: Any, *branches: Any) -> Any:
    if not branches:
        raise Untraceable("np.where with one argument cannot be traced; write np.where(test, yes, no)")
    return np.frompyfunc(select, 3, 1)(test, *branches)


def _clip(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    raised = wrapped(a) if a_min is None else np.maximum(wrapped(a), wrapped(a_min))
    return raised if a_max is None else np.minimum(raised, wrapped(a_max))


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None and (ord != 2 or (axis is None and x.ndim > 1)):
        raise Untraceable(f"np.linalg.norm with ord={ord!r} cannot be traced")
    return np.sqrt(np.sum(wrapped(x).real ** 2 + wrapped(x).imag ** 2, axis=axis, keepdims=keepdims))


def _cross(a: Any, b: Any) -> Any:
    a, b = np.asarray(a, object), np.asarray(b, object)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise Untraceable("np.cross is traced for vectors of three elements")
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def _determinant(matrix: np.ndarray) -> Any:
    if len(matrix) == 1:
        return matrix[0, 0]
    return sum(
        (-1) ** k * entry * _determinant(np.delete(matrix[1:], k, axis=1))
        for k, entry in enumerate(matrix[0])
    )


def _solve(a: Any, b: Any) -> Any:
    a, b = np.asarray(a, object), np.asarray(b, object)
    if not has_symbols(a):
        return np.linalg.inv(np.array(a.tolist())) @ b
    if b.ndim != 1 or a.shape != (len(b), len(b)) or len(b) > LARGEST_SOLVE:
        raise Untraceable(
            f"np.linalg.solve is traced for a vector of up to {LARGEST_SOLVE} unknowns; "
            "write others as algebraic states"
        )
    whole = _determinant(a)
    columns = np.arange(len(b))
    return np.array([_determinant(np.where(columns == k, b[:, None], a)) / whole for k in columns], object)


def _nan_to_num(*arguments: Any, **options: Any) -> NoReturn:
    raise Untraceable("np.nan_to_num cannot be traced; avoid the NaN with np.where(test, yes, no)")


def _select(tests: Any, choices: Any, default: Any = 0) -> Any:
    for test, choice in reversed(list(zip(tests, choices, strict=True))):
        default = _where(test, choice, np.asarray(default, object))
    return default


def _interp(*arguments: Any, **options: Any) -> NoReturn:
    raise Untraceable("np.interp cannot be traced; add a table to the text, and give it to solve in tables=")


REPLACEMENTS |= {
    np.where: _where,
    np.clip: _clip,
    np.cross: _cross,
    np.real: lambda a: wrapped(a).real,
    np.imag: lambda a: wrapped(a).imag,
    np.interp: _interp,
    np.sum: lambda a, axis=None, **options: np.add.reduce(
        wrapped(np.asarray(a, object).reshape(np.shape(a) or 1)), axis=axis, **options
    ),
    np.nan_to_num: _nan_to_num,
    np.select: _select,
    np.linalg.norm: _norm,
    np.linalg.solve: _solve,
    np.max: lambda a, axis=None: np.maximum.reduce(wrapped(a), axis=axis),
    np.min: lambda a, axis=None: np.minimum.reduce(wrapped(a), axis=axis),
}
