"""The estimated parameters, their bounds, and the coordinates in which the search moves."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.imported._ids import unknown

# The search counts a logarithmic parameter in decades. It gives a linear one's range this many units, so
# that one trust radius suits both kinds.
UNITS_OF_LINEAR_RANGE = 4.0
SCALES = {"linear": False, "lin": False, "log": True, "log10": True}


@dataclass(frozen=True)
class Estimated:
    """One parameter. `draw` maps shares from 0 to 1 to starts, which are otherwise even on its scale."""

    name: str
    low: float
    high: float
    is_log: bool
    nominal: float = math.nan
    draw: Any = None


def estimated_from(estimate: Any) -> list[Estimated]:
    """Reads the argument `estimate`."""
    if not isinstance(estimate, Mapping) or not estimate:
        raise TypeError('estimate has the bounds of each unknown, as in estimate={"k": (1e-3, 10, "log")}')
    return [_one_from(name, entry) for name, entry in estimate.items()]


def _one_from(name: Any, entry: Any) -> Estimated:
    parts = list(entry) if isinstance(entry, tuple | list | np.ndarray) else []
    if len(parts) not in (2, 3) or not all(isinstance(bound, numbers.Real) for bound in parts[:2]):
        raise TypeError(f'in estimate, {name!r} must be (low, high) or (low, high, "log"), not {entry!r}')
    low, high, scale = float(parts[0]), float(parts[1]), parts[2] if len(parts) == 3 else "linear"
    if not isinstance(scale, str) or scale not in SCALES:
        raise ValueError(f'in estimate, the scale of {name!r} must be "linear" or "log", not {scale!r}')
    estimated = Estimated(name, low, high, SCALES[scale])
    check_bounds(estimated)
    return estimated


def check_bounds(one: Estimated) -> None:
    bounds = f"the bounds of {one.name!r} are {one.low:g} and {one.high:g}"
    if not (math.isfinite(one.low) and math.isfinite(one.high)):
        raise ValueError(f"{bounds}: a fit needs finite ones, between which it draws its starts")
    if not one.low < one.high:
        raise ValueError(f"{bounds}: the first must be below the second")
    if one.is_log and one.low <= 0:
        raise ValueError(f"{bounds}: on a logarithmic scale they must be above 0")


def sets_from(parameters: Sequence[Estimated], given: Any) -> Any:
    """An array whose last axis is the parameters, from such an array or from values by name."""
    names = [one.name for one in parameters]
    given = {} if given is None else given
    try:
        if not hasattr(given, "keys"):
            sets = np.asarray(given, float)
        else:
            for name in given.keys():  # noqa: SIM118 (a Series iterates over its values)
                if name not in names:
                    raise KeyError(unknown("estimated parameter", name, names))
            columns = [np.asarray(given.get(one.name, one.nominal), float) for one in parameters]
            sets = np.stack(np.broadcast_arrays(*columns), -1) if columns else np.empty(0)
    except KeyError as error:
        raise ValueError(error.args[0]) from None
    except (TypeError, ValueError) as error:
        raise TypeError(f"parameter sets are numbers, in one array or by name: {error}") from error
    if sets.shape[-1:] != (len(names),):
        raise ValueError(
            f"the parameter sets have shape {sets.shape}, and need a last axis for the {len(names)} of "
            + ", ".join(names)
        )
    return sets


class Space:
    """A point is a set of parameters in the coordinates of the search, which lie from `low` to `high`."""

    def __init__(self, parameters: Sequence[Estimated]) -> None:
        if not parameters:
            raise ValueError("no parameter is estimated, so there is nothing to fit")
        for one in parameters:
            check_bounds(one)
        self._parameters = parameters
        self.names = tuple(one.name for one in parameters)
        self.is_log = np.array([one.is_log for one in parameters])
        self.bounds = np.array([[one.low, one.high] for one in parameters]).T
        self._unit = (self.bounds[1] - self.bounds[0]) / UNITS_OF_LINEAR_RANGE
        self.low, self.high = self.points(self.bounds)

    def points(self, sets: Any) -> Any:
        return np.where(self.is_log, np.log10(np.where(self.is_log, sets, 1)), sets / self._unit)

    def sets(self, points: Any) -> Any:
        unclipped = np.where(self.is_log, 10 ** np.where(self.is_log, points, 0), points * self._unit)
        return np.clip(unclipped, *self.bounds)

    def derivatives(self, sets: Any) -> Any:
        """Each parameter's derivative by its coordinate."""
        return np.where(self.is_log, sets * math.log(10), self._unit)

    def position(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(unknown("estimated parameter", name, self.names))
        return self.names.index(name)

    def starts(self, starts: Any, seed: Any) -> Any:
        """The points for a number of starts, or for given ones.

        What those leave out or have as NaN is drawn.
        """
        if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or int(seed) < 0:
            raise ValueError(f"seed must be a whole number from 0 up, not {seed!r}")
        if isinstance(starts, numbers.Integral) and not isinstance(starts, bool):
            sets = np.full((max(int(starts), 0), len(self.names)), np.nan)
        elif isinstance(starts, numbers.Real | str | None):
            raise TypeError(f"starts is a whole number, or the starts' values by name, not {starts!r}")
        else:
            unset = [Estimated(one.name, one.low, one.high, one.is_log) for one in self._parameters]
            sets = sets_from(unset, starts).reshape(-1, len(self.names))
        if not len(sets):
            raise ValueError("a fit needs at least one start")
        for row, column in np.argwhere((sets < self.bounds[0]) | (sets > self.bounds[1]))[:1]:
            one = self._parameters[column]
            raise ValueError(
                f"start {row} has {one.name!r} at {sets[row, column]:g}, outside its bounds of "
                f"{one.low:g} and {one.high:g}"
            )
        # A row's draws do not depend on the number of rows, so more starts only add to the earlier ones.
        shares = np.random.default_rng(int(seed)).random(sets.shape)
        drawn = self.sets(self.low + shares * (self.high - self.low))
        for column, one in enumerate(self._parameters):
            if one.draw is not None:
                drawn[:, column] = np.clip(one.draw(shares[:, column]), one.low, one.high)
        return self.points(np.where(np.isnan(sets), drawn, sets))
