"""What a caller gives beside the equations, checked so that a mistake gets a message of covey's own."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from covey import _arrays, _toml
from covey._distributions import Distribution

SAMPLING_KEYS = ("samples", "seed", "first", "design", "strata", "draws", "common_draws")
SAMPLING_ARGUMENTS = (*SAMPLING_KEYS, "correlations")

# What other solvers call covey's arguments.
HINTS = {
    "t_eval": "times",
    "saveat": "times",
    "t_span": "t0 and t_end",
    "max_step": "max_dt",
    "first_step": "dt",
    "y0": "each state's own name",
    "n_samples": "samples",
    "output": "covey.run",
}


def number_text(key: str, value: Any) -> str:
    try:
        return repr(float(value))
    except (TypeError, ValueError) as error:
        raise TypeError(f"{key} must be one number, not {type(value).__name__}") from error


def sorted_times(times: Any) -> tuple[float, ...]:
    if times is None:
        return ()
    has_shape = hasattr(times, "shape") or not isinstance(times, Iterable)
    array = _arrays.real_numbers("times", times if has_shape else list(times))
    if array.ndim != 1:
        raise ValueError(
            f"times has shape {array.shape}: give one list of times that all samples share, or as in "
            "{'at': [1, 2, 5], 'by': {'id': [1, 1, 2]}} a list for each value of a parameter"
        )
    return tuple(sorted(array.tolist()))


def gathered(values: Any, more_values: dict[str, Any]) -> dict[str, Any]:
    """`values` is a mapping, or a table such as a DataFrame."""
    if values is None:
        return more_values
    if not hasattr(values, "keys"):
        raise TypeError(
            f"values are given by name, in a dictionary or a DataFrame, not {type(values).__name__}"
        )
    given = dict(more_values)
    for name in values.keys():  # noqa: SIM118 (a Series iterates over its values)
        if not isinstance(name, str):
            raise TypeError(f"a value's name is text, and {name!r} is not")
        if name in given:
            raise TypeError(f"{name!r} is given twice")
        given[name] = values[name]
    return given


def take_sampling(given: dict[str, Any], model_names: Collection[str]) -> dict[str, str]:
    """Moves the distributions and the arguments of sampling out of `given`, into keys of a deck."""
    keys = {}
    for name, value in list(given.items()):
        if isinstance(value, Distribution | dict):
            if name == "correlations" and name not in model_names:
                keys["correlation"] = _correlations_text(given.pop(name))
            else:
                keys[f"values.{name}"] = _toml.inline(given.pop(name), f"values.{name}")
        elif name in SAMPLING_ARGUMENTS and name not in model_names and given.pop(name) is not None:
            if name == "correlations":
                raise TypeError(CORRELATIONS_FORM)
            keys[f"ensemble.{name}"] = _toml.inline(value, name)
    return keys


CORRELATIONS_FORM = 'correlations are a dictionary of pairs, as in {("a", "b"): 0.5}'


def _correlations_text(pairs: Any) -> str:
    if not isinstance(pairs, Mapping) or not all(isinstance(pair, tuple) for pair in pairs):
        raise TypeError(CORRELATIONS_FORM)
    return _toml.inline([{"between": pair, "rho": rho} for pair, rho in pairs.items()], "correlations")
