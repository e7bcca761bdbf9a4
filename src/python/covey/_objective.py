"""The terms of a gradient, as the inputs `weight(...)` and `data(...)`. See docs/guide/derivatives.md."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from covey import _arrays, _elements
from covey._columns import Schema


def inputs_among(by: Any, arrays: Mapping[str, list[str]], known: Iterable[str]) -> list[str]:
    """An array stands for its elements."""
    names = [by] if isinstance(by, str) or not isinstance(by, Iterable) else list(by)
    if not all(isinstance(name, str) for name in names):
        raise TypeError("by is the names of states or parameters")
    elements = list(dict.fromkeys(element for name in names for element in arrays.get(name, [name])))
    known = [*known, "t0", "t_end"]
    for name in set(elements) - set(known):
        raise ValueError(f"there is no gradient by {name!r}, only by {', '.join(known)}")
    return elements


def weight_inputs(weights: Any, schema: Schema, arrays: Mapping[str, list[str]]) -> dict[str, Any]:
    if not isinstance(weights, Mapping) or not weights:
        raise TypeError(f"give weights by state, as in weights={{{schema.states[0]!r}: 1}}")
    over_time = {f"{name}@t": [f"{element}@t" for element in arrays[name]] for name in arrays}
    by_column = {}
    for name, weight in _elements.split(weights, {**arrays, **over_time}).items():
        value, _, time = name.partition("@")
        if name in schema.final_values:
            by_column[name] = weight
        elif value in schema.saved_values and time == "t":
            rows = weight if getattr(weight, "shape", ()) or np.ndim(weight) else [weight] * len(schema.times)
            if len(rows) != len(schema.times):
                raise ValueError(f"{name!r} has {len(rows)} rows of weights for {len(schema.times)} times")
            by_column |= {schema.saved_name(value, row): rows[row] for row in range(len(rows))}
        elif value in schema.saved_values and (saved := _elements.saved_time(name)) in schema.times:
            by_column[schema.saved_name(value, schema.times.index(saved))] = weight
        else:
            others = [
                *schema.final_values[len(schema.states) :],
                *(f"{name}@t" for name in schema.saved_values),
            ]
            raise ValueError(
                f"{name!r} can have no weight: the states are {', '.join(schema.states)}"
                + (f", and there are also {', '.join(others)}" if others else "")
            )
    return {f"weight({name})": weight for name, weight in by_column.items()}


class Observations(NamedTuple):
    """Data as the library takes them: for each name a weight and a datum at each of some distinct times."""

    times: tuple[float, ...]
    weights: dict[str, Any]
    data: dict[str, Any]
    scatter: Any  # the part of the loss that lies between the replicates of a time

    def inputs(self, schema: Schema) -> dict[str, Any]:
        inputs: dict[str, Any] = {}
        for name, data in self.data.items():
            for row, (weight, datum) in enumerate(zip(self.weights[name], data, strict=True)):
                column = schema.saved_name(name, row)
                inputs |= {f"weight({column})": weight, f"data({column})": datum}
        return inputs


def observations(times: Any, data: Any, sigma: Any, arrays: Mapping[str, list[str]]) -> Observations:
    if not hasattr(data, "keys") or not len(data.keys()):
        raise TypeError('give data by state or helper, as in data={"C": observed}')
    all_times = _arrays.real_numbers("times", times)
    if all_times.ndim != 1 or not all_times.size or not np.isfinite(all_times).all():
        raise ValueError("times must be one list of finite numbers, which all samples share")
    distinct, rows = np.unique(all_times, return_inverse=True)
    names = list(data.keys())
    by_name = hasattr(sigma, "keys") and not hasattr(sigma, "to_frame")  # a Series is a column
    if by_name and set(sigma.keys()) != set(names):
        raise ValueError(f"sigma must have the names of the data: {', '.join(map(str, names))}")

    found = Observations(tuple(distinct.tolist()), {}, {}, 0.0)
    for name in names:
        values, weights = _weighted(name, data[name], sigma[name] if by_name else sigma, len(all_times))
        for element, part in _elements.split({name: values}, arrays).items():
            weight = _elements.split({name: weights}, arrays)[element]
            total, mean = np.zeros((2, len(distinct), *part.shape[1:]))
            np.add.at(total, rows, weight)
            # As shares, so that a lone datum keeps its bits.
            np.add.at(
                mean, rows, part * np.divide(weight, total[rows], out=np.zeros_like(weight), where=weight > 0)
            )
            found.weights[element], found.data[element] = total, mean
            found = found._replace(scatter=found.scatter + (weight * (part - mean[rows]) ** 2).sum(0))
    return found


def _weighted(name: str, data: Any, sigma: Any, times: int) -> tuple[Any, Any]:
    """The data and their weights, with a first axis of the times. A missing one is 0, without weight."""
    values, deviations = (
        _arrays.real_numbers(f"the data of {name!r}", data),
        _arrays.real_numbers("sigma", sigma),
    )
    if values.shape[:1] != (times,):
        raise ValueError(
            f"the data of {name!r} have shape {values.shape}, and need a first axis of {times} times"
        )
    if np.isinf(values).any():
        raise ValueError(f"the data of {name!r} have an infinite entry; NaN marks one that is missing")
    try:
        deviations = deviations.reshape(deviations.shape + (1,) * (values.ndim - deviations.ndim))
        deviations = np.broadcast_to(deviations, values.shape)
    except ValueError as error:
        raise ValueError(
            f"sigma must be one number, one for each time, or of the shape of {name!r}"
        ) from error
    is_present = ~np.isnan(values)
    if not (deviations[is_present] > 0).all():
        raise ValueError(f"sigma must be above 0 wherever {name!r} has data")
    return np.where(is_present, values, 0), np.where(is_present, deviations, np.inf) ** -2.0
