"""A profile likelihood. Its points are fits with one parameter held, and they run side by side."""

import math
import numbers
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from covey import _warnings
from covey._progress import Progress, listening
from covey.fitting import _plots
from covey.fitting._objective import Objective
from covey.fitting._search import Ends, Limits, search

TOLERANCE, EVALUATIONS = 1e-6, 200
# The first points lie at these multiples of the standard error, or of a twelfth of the range if that is less.
FIRST_OFFSETS, WIDEST = np.arange(1, 7) / 2, 1 / 12
# Beyond them each round adds points at these multiples of the last one's distance from the best fit.
FURTHER = np.array([1.25, 1.5, 2, 3])
# A point that gains this much is tried as a start for its neighbours.
NEWS = 1e-3
# Across the threshold, two neighbours may differ by this much in the root of twice the rise.
WIDEST_CROSSING = 0.1
MOST_ROUNDS, MOST_OTHER_ENDS = 60, 32


@dataclass(frozen=True)
class Profile:
    """From `Fit.profile`. `interval` has the least and the greatest value whose loss is below `threshold`.

    Where the loss stays below that up to a bound, the interval ends at the bound, and `is_open` says so.
    """

    name: str
    values: Any
    loss: Any
    nllh: Any
    sets: dict[str, Any]  # every parameter's best value, at each of `values`
    level: float
    threshold: float
    interval: tuple[float, float]
    is_open: tuple[bool, bool]
    is_log: bool

    def plot(self) -> Any:
        return _plots.plot_profile(self.name, self.values, self.loss, self.threshold, self.is_log)

    def __repr__(self) -> str:
        low, high = (
            f"{end:.5g}" + " (its bound)" * is_open
            for end, is_open in zip(self.interval, self.is_open, strict=True)
        )
        return f"{self.name}: {100 * self.level:g}% interval from {low} to {high}"


def profile_of(
    objective: Objective,
    ends: Ends,
    position: int,
    error: float,
    level: float,
    progress: Progress,
) -> Profile:
    """`error` is the standard error in the coordinates of the search, if there is one."""
    if not (isinstance(level, numbers.Real) and 0 < level < 1):
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does, and {level!r} does not")
    space, constant = objective.space, objective.likelihood.data.constant
    least, name = float(ends.losses.min()) + constant, space.names[position]
    curve = _Curve(objective, position, NormalDist().inv_cdf((1 + level) / 2))
    starts = curve.first_starts(ends, float(np.fmin(error, WIDEST * (space.high - space.low)[position])))
    with listening(progress) as listener:
        for done in range(MOST_ROUNDS):
            if not starts:
                break
            starts = curve.neighbours_of(curve.solve(starts)) or curve.new_starts()
            if listener is not None:
                listener(done / (done + 4))
    if starts:
        _warnings.warn([f"the profile of {name!r} has not settled, so its interval may be too narrow"])
    _, losses, points = curve.arrays()
    losses, sets = losses + constant, space.sets(points)
    if losses.min() < least - 10 * NEWS:
        better = f"the profile of {name!r} has a loss of {losses.min():.7g}, below the fit's {least:.7g}"
        _warnings.warn([f"{better}: fit again with starts=profile.sets"])
    limits, is_open = curve.interval()
    bounds = np.tile(points[0], (2, 1))
    bounds[:, position] = limits
    low, high = space.sets(bounds)[:, position].tolist()
    return Profile(
        name,
        sets[:, position],
        losses,
        losses - objective.likelihood._prior(sets)[0],
        dict(zip(space.names, sets.T, strict=True)),
        level,
        float(losses.min() + curve.height**2 / 2),
        (low, high),
        is_open,
        bool(space.is_log[position]),
    )


class _Curve:
    """The best point so far at each place, which is a coordinate of the parameter that is held.

    A place's height is the root of twice its rise, which near a regular minimum is straight in the place.
    """

    def __init__(self, objective: Objective, position: int, height: float) -> None:
        space = objective.space
        self._objective, self._space, self._position, self.height = objective, space, position, height
        self._limits = Limits(objective.likelihood._slots(), TOLERANCE, EVALUATIONS)
        self._bounds = space.low[position], space.high[position]
        self._found: dict[float, tuple[float, Any]] = {}
        self._width = 0.0

    def arrays(self) -> tuple[Any, Any, Any]:
        places = sorted(self._found)
        losses, points = zip(*map(self._found.get, places), strict=True)
        return np.array(places), np.array(losses), np.array(points)

    def first_starts(self, ends: Ends, width: float) -> list[Any]:
        """Around the best fit, and at other ends below the threshold, which may lie in another valley."""
        best, self._width = ends.points[ends.losses.argmin()], width
        starts = [
            best,
            *(
                self._moved(best, best[self._position] + width * offset)
                for offset in (*-FIRST_OFFSETS, *FIRST_OFFSETS)
            ),
        ]
        rows = np.argsort(ends.losses, kind="stable")
        others = ends.points[rows[ends.losses[rows] < ends.losses.min() + self.height**2 / 2]]
        _, firsts = np.unique(np.round((others - best)[:, self._position] / width), return_index=True)
        return starts + list(
            others[firsts[np.linspace(0, len(firsts) - 1, min(len(firsts), MOST_OTHER_ENDS), dtype=int)]]
        )

    def solve(self, starts: list[Any]) -> list[float]:
        """Returns the places that are new or have gained."""
        ends = Ends.at(np.unique(starts, axis=0))
        low, high = (np.tile(bound, (len(ends.points), 1)) for bound in (self._space.low, self._space.high))
        low[:, self._position] = high[:, self._position] = ends.points[:, self._position]
        search(self._objective, ends, low, high, self._limits)
        changed = []
        for loss, point in zip(ends.losses, ends.points, strict=True):
            place = float(point[self._position])
            known = self._found.get(place)
            if known is None or loss < known[0]:
                self._found[place] = (loss, point)
                changed += [place] * bool(known is None or loss < known[0] - NEWS)
        return changed

    def neighbours_of(self, changed: list[float]) -> list[Any]:
        """A point that is stuck in a poor valley is freed by a start from the next one."""
        places, _, points = self.arrays()
        is_near = self._heights() < 2 * self.height
        return [
            self._moved(points[row], places[other])
            for row in np.searchsorted(places, changed)
            for other in (row - 1, row + 1)
            if 0 <= other < len(places) and (is_near[row] or is_near[other])
        ]

    def new_starts(self) -> list[Any]:
        """Further out where the threshold is not yet passed, and closer together where it is."""
        (places, losses, points), heights = self.arrays(), self._heights()
        centre, starts = places[losses.argmin()], []
        for side, bound, (inner, outer) in zip((-1, 1), self._bounds, self._crossings(), strict=True):
            if outer is None:
                distance = max(abs(places[inner] - centre), self._width)
                wanted = centre + side * distance * FURTHER if places[inner] != bound else np.empty(0)
            elif (
                heights[outer] - heights[inner] > WIDEST_CROSSING
                and abs(places[outer] - places[inner]) > 1e-3 * self._width
            ):
                wanted = np.linspace(places[inner], places[outer], 8)[1:-1]
            else:
                continue
            starts += [self._moved(points[inner], place) for place in wanted]
        return starts

    def interval(self) -> tuple[list[float], tuple[bool, bool]]:
        places, heights, crossings = self.arrays()[0], self._heights(), self._crossings()
        limits = []
        for inner, outer in crossings:
            share = 0 if outer is None else (self.height - heights[inner]) / (heights[outer] - heights[inner])
            limits.append(places[inner] + share * (places[outer or 0] - places[inner]))
        return limits, (crossings[0][1] is None, crossings[1][1] is None)

    def _heights(self) -> Any:
        losses = self.arrays()[1]
        return math.sqrt(2) * np.sqrt(losses - losses.min())

    def _crossings(self) -> list[tuple[int, int | None]]:
        """For each side, the outermost row below the threshold and the row beyond it, if there is one."""
        first, last = np.flatnonzero(self._heights() <= self.height)[[0, -1]].tolist()
        return [
            (first, first - 1 if first else None),
            (last, last + 1 if last + 1 < len(self._found) else None),
        ]

    def _moved(self, point: Any, place: float) -> Any:
        moved = point.copy()
        moved[self._position] = np.clip(place, *self._bounds)
        return moved
