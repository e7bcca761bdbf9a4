"""The ways in which a caller gives an amount of each species."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from covey import _arrays
from covey._distributions import Distribution
from covey.imported._ids import unknown

ENTRY = re.compile(r"[\s,;]*(\S+?)\s*:\s*([-+]?[\d.]+(?:[eEdD][-+]?\d+)?)(?=[\s,;]|$)[\s,;]*")


def is_drawn(value: Any) -> bool:
    return isinstance(value, Distribution | dict)


def spread(given: dict[str, Any], argument: str, ids: Mapping[str, str]) -> dict[str, Any]:
    """Puts a value for each species in the place of `argument`. `ids` has each species' id."""
    values = dict(given)
    if (whole := values.pop(argument, None)) is None:
        return values
    if isinstance(whole, str):
        whole = _parsed(argument, whole)
    if not hasattr(whole, "keys"):
        whole = _columns(argument, whole, list(ids))
    for name in whole.keys():  # noqa: SIM118 (it may be a DataFrame or a Series)
        if name not in ids:
            raise ValueError(f"in {argument}: {unknown('species', name, ids)}")
        values.setdefault(ids[name], whole[name])  # One that is given by its id wins, as in any array.
    return values


def on_host(key: str, value: Any) -> Any:
    """A float or an array of NumPy."""
    checked = _arrays.as_input(key, value, "float64")
    return checked if isinstance(checked, float) else _arrays.to_numpy(checked)


def _parsed(argument: str, text: str) -> dict[str, float]:
    amounts: dict[str, float] = {}
    position = 0
    while position < len(text):
        entry = ENTRY.match(text, position)
        try:
            amount = float(entry[2].lower().replace("d", "e")) if entry else math.nan
        except ValueError:
            amount = math.nan
        if entry is None or not 0 <= amount < math.inf:
            raise ValueError(f'in {argument}: cannot read {text[position:]!r}; write it as in "CH4:1, O2:2"')
        if entry[1] in amounts:
            raise ValueError(f"in {argument}: {entry[1]!r} is given twice")
        amounts[entry[1]], position = amount, entry.end()
    return amounts


def _columns(argument: str, whole: Any, species: Sequence[str]) -> dict[str, Any]:
    if isinstance(whole, Distribution):
        return dict.fromkeys(species, whole)
    array = whole if hasattr(whole, "shape") else np.asarray(whole)
    if tuple(array.shape[-1:]) != (len(species),):
        raise ValueError(
            f"{argument} has shape {tuple(array.shape)}, and its last axis must have an entry for each of "
            f"the {len(species)} species"
        )
    return {name: array[..., position] for position, name in enumerate(species)}
