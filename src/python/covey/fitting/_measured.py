"""The data that a caller gives to `fit`, as one list with each datum's place in a solution and its noise."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from covey._arrays import real_numbers
from covey.fitting._density import Data
from covey.fitting._noise import Noise, additive, noise_from
from covey.fitting._space import Estimated

# A sigma that nobody has named is estimated between these multiples of the data's size.
SIGMA_BOUNDS = (1e-8, 1e2)


class Series(NamedTuple):
    """The data of one state or helper. The arrays have the shape in which the caller gave them."""

    label: str  # as the caller names it
    name: str  # in the equations
    values: Any  # with NaN where there is none
    times: Any
    rows: Any  # among the saved times of its experiment
    experiments: Any
    noise: Noise

    @property
    def is_present(self) -> Any:
        return ~np.isnan(self.values)

    def listed(self, array: Any) -> Any:
        """An entry for each datum that is present. The array's axes are the first ones of the data."""
        padded = np.reshape(array, np.shape(array) + (1,) * (self.values.ndim - np.ndim(array)))
        return np.broadcast_to(padded, self.values.shape)[self.is_present]


def columns_of(data: Any) -> dict[str, Any]:
    if not hasattr(data, "keys") or hasattr(data, "to_frame") or not len(data.keys()):
        raise TypeError('give data by state or helper, as in data={"C": observed}')
    for label in data.keys():  # noqa: SIM118 (it may be a DataFrame)
        if not isinstance(label, str):
            raise TypeError(f"the data go by the name of a state or helper, and {label!r} is none")
    return {label: data[label] for label in data.keys()}  # noqa: SIM118 (it may be a DataFrame)


def noise_by_label(noise: Any, labels: Sequence[str]) -> dict[str, Noise]:
    """What is given no noise gets additive noise, whose sigma is estimated."""
    if not hasattr(noise, "keys") or hasattr(noise, "to_frame"):
        noise = dict.fromkeys(labels, noise) if noise is not None else {}
    for label in noise.keys():  # noqa: SIM118 (it may be a DataFrame)
        if label not in labels:
            raise ValueError(
                f"there is noise for {label!r}, and the data are of {', '.join(map(str, labels))}"
            )
    return {
        label: noise_from(label, noise[label]) if label in noise else additive(own_sigma(label))
        for label in labels
    }


def own_sigma(label: str) -> str:
    return f"sigma({label})"


def estimated_sigma(name: str, values: Any) -> Estimated:
    """Every start takes the data's own scatter, at which any model explains them a little."""
    size = float(np.nanmax(abs(values))) or 1.0
    first = max(float(np.nanstd(values)), 1e-3 * size)
    return Estimated(name, SIGMA_BOUNDS[0] * size, SIGMA_BOUNDS[1] * size, True, math.nan, _Constant(first))


class _Constant(NamedTuple):
    value: float

    def __call__(self, shares: Any) -> Any:
        return np.full(len(shares), self.value)


def values_of(label: str, given: Any) -> Any:
    values = np.array(real_numbers(f"the data of {label!r}", given))
    if np.isinf(values).any():
        raise ValueError(f"the data of {label!r} have an infinite entry; NaN marks one that is missing")
    if np.isnan(values).all():
        raise ValueError(f"the data of {label!r} are all missing")
    return values


def check_noise(series: Series) -> None:
    noise, label = series.noise, series.label
    if noise.is_log and (least := np.nanmin(series.values)) <= 0:
        raise ValueError(f"the data of {label!r} have {least:g}, and under log-normal noise must be above 0")
    try:
        sizes = [
            series.listed(part) for part in (noise.absolute, noise.relative) if not isinstance(part, str)
        ]
    except ValueError:
        raise ValueError(
            f"the noise of {label!r} must be one number, one for each time, or of the data's shape"
        ) from None
    if np.isnan(sizes).any() or (not noise.names and not np.sum(sizes, 0).all()):
        raise ValueError(f"the noise of {label!r} must be above 0 wherever it has data")


def data_of(all_series: Sequence[Series], labels: Any) -> Data:
    """`labels` has a label for each experiment."""

    def joined(part: Any) -> Any:
        return np.concatenate([series.listed(part(series)) for series in all_series])

    values = joined(lambda series: series.values)
    return Data(
        joined(lambda series: series.label),
        np.asarray(labels)[joined(lambda series: series.experiments)],
        joined(lambda series: series.times),
        values,
        joined(lambda series: series.noise.is_log),
        np.zeros(len(values), bool),
    )
