"""Indexed states and parameters. The library knows each element, as th[3]; here they are a last axis."""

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
