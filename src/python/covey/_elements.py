"""Indexed states and parameters. The library knows each element, as th[3]; here they are a last axis."""

import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from covey import _arrays
from covey._distributions import Distribution


def saved_time(column: str) -> float | None:
    """0.5 for x@0.5, and None for any other column, such as the kept firing x@spike.1."""
    try:
        return float(column.partition("@")[2])
    except ValueError:
        return None


def nearest_saved(time: float, times: Iterable[float]) -> float | None:
    """The saved time that differs only by rounding, as 0.30000000000000004 from `linspace` does from 0.3."""
    nearest = min(times, key=lambda one: abs(one - time), default=math.nan)
    return nearest if math.isclose(nearest, time, rel_tol=1e-12) else None


def saved_column(name: str, columns: Iterable[str]) -> str:
    """The column for a name such as x@0.3 or dx@1.0/dk, however its time is written. Raises KeyError."""

    def parts(column: str) -> tuple[tuple[str, str], float | None]:
        value, _, by = column.partition("/")
        return (value.partition("@")[0], by), saved_time(value)

    subject, time = parts(str(name))
    if time is None:
        raise KeyError(f"the result has no {name!r}")
    by_time = {
        at: column for column in columns for of, at in [parts(column)] if of == subject and at is not None
    }
    if (nearest := nearest_saved(time, by_time)) is None:
        cause = (
            f"{time:g} is not among the run's `times`" if by_time else "the run has no such value at `times`"
        )
        raise KeyError(f"{name!r} was not saved: {cause}")
    return by_time[nearest]


def elements_by_array(names: Iterable[str]) -> dict[str, list[str]]:
    arrays: dict[str, list[str]] = {}
    for name in names:
        if name.endswith("]") and name.count("[") == 1 and name.partition("[")[0].isidentifier():
            arrays.setdefault(name.partition("[")[0], []).append(name)
    return arrays


def split(given: Mapping[str, Any], arrays: Mapping[str, list[str]]) -> dict[str, Any]:
    """Deals each array's value out to its elements that have none. A distribution stays whole."""
    values = dict(given)
    for name in arrays.keys() & given.keys():
        if isinstance(given[name], Distribution | dict):
            continue
        whole, elements = values.pop(name), arrays[name]
        whole = whole if hasattr(whole, "shape") and not hasattr(whole, "iloc") else np.asarray(whole)
        if whole.shape and whole.shape[-1] not in (1, len(elements)):
            raise ValueError(
                f"{name!r} has shape {tuple(whole.shape)}, and its last axis must have one entry for each of "
                f"{elements[0]} to {elements[-1]}, or a single one for all"
            )
        for position, element in enumerate(elements):
            part = whole[..., position % whole.shape[-1]] if whole.shape else whole
            values.setdefault(element, part)
    return values


def stacked(name: str, by_element: Mapping[str, Any]) -> Any:
    """A copy of the array's elements, along a last axis. Raises KeyError if there is no such array."""
    parts = [by_element[element] for element in elements_by_array(by_element)[name]]
    return sys.modules["torch"].stack(parts, -1) if _arrays.is_tensor(parts[0]) else np.stack(parts, -1)


class ByName(dict[str, Any]):
    """A dictionary of states or parameters, which also answers to the name of an array."""

    def __missing__(self, name: str) -> Any:
        return stacked(name, self)
