"""The stages of a fit: the search, a second chance for starts that need many steps, and the polish."""

import math
import numbers
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from covey import _warnings
from covey._progress import Progress, listening
from covey.fitting._fit import Fit
from covey.fitting._likelihood import FINE_RTOL, Likelihood
from covey.fitting._objective import MOST_CAP, Objective
from covey.fitting._search import Ends, Limits, search
from covey.fitting._space import Space

SEARCH_RTOL, FINEST_RTOL = 1e-5, 1e-12
SEARCH_TOLERANCE, POLISH_TOLERANCE = 1e-5, 1e-8
# Starts that were cut short try again with so many times the steps, for this share of the first search's
# work.
CAP_GROWTH, SHARE_FOR_SLOW_STARTS = 8, 0.5
FINE_CAP_GROWTH = 4  # A finer tolerance gets this many times the steps.
LEAST_BUDGET = 2e6  # in steps times their columns, which take about a second
# A warning tells if more than this share of the starts are left for their steps.
SHARE_LEFT = 0.1
# So many of the best ends are polished, if their losses are within so many units of the least.
MOST_POLISHED, POLISHED_WITHIN, POLISH_EVALUATIONS = 8, 1.0, 500
POLISH_UNTIL = 1.5  # times max_seconds
# Any other end is polished that the solver's error may have kept from the best: one whose loss changed by
# over the first of these at the finer tolerance, and lies within the second times that change of the least.
SOLVER_NOISE, NOISE_MARGIN = 0.01, 10
# The best loss stands once a hundredth of the tolerance changes it by less than this.
AGREEMENT = 1e-3


def fit(
    likelihood: Likelihood,
    starts: Any,
    seed: int,
    max_evaluations: int,
    max_seconds: float | None,
    progress: Progress,
) -> Fit:
    if not isinstance(max_evaluations, numbers.Integral) or max_evaluations < 1:
        raise ValueError(f"max_evaluations must be a whole number from 1 up, not {max_evaluations!r}")
    if max_seconds is not None and not (isinstance(max_seconds, numbers.Real) and max_seconds > 0):
        raise ValueError(f"max_seconds must be a number above 0, not {max_seconds!r}")
    space = Space(likelihood._estimated)
    points = space.starts(starts, seed)
    stages = _Stages(likelihood, space, Ends.at(points), max_evaluations, max_seconds or math.inf)
    try:
        with listening(progress) as listener:
            stages.search(listener or (lambda _: None))
            stages.confirm()
    except KeyboardInterrupt as interrupt:
        has_end = np.isfinite(stages.ends.losses).any()
        vars(interrupt)["fit"] = (
            Fit(likelihood, points, stages.ends, stages.rtol, stages.cap) if has_end else None
        )
        if has_end:
            interrupt.add_note(
                "The fit so far is this exception's attribute `fit`, as in sys.last_value.fit."
            )
        raise
    return Fit(likelihood, points, stages.ends, stages.rtol, stages.cap)


class _Stages:
    def __init__(
        self, likelihood: Likelihood, space: Space, ends: Ends, evaluations: int, seconds: float
    ) -> None:
        self._likelihood, self._space, self._seconds = likelihood, space, seconds
        self._limits = Limits(likelihood._slots(), SEARCH_TOLERANCE, evaluations)
        self._began = time.monotonic()
        self.ends, self.cap = ends, MOST_CAP
        self.rtol = likelihood._own_rtol or SEARCH_RTOL

    def search(self, listener: Callable[[float], object]) -> None:
        ends, objective = self.ends, Objective(self._likelihood, self._space, self.rtol)

        def goes_on() -> bool:
            listener(min(max(ends.ended / len(ends.points), self._share_of_time()), 0.99))
            return self._share_of_time() < 1

        search(objective, ends, self._space.low, self._space.high, self._limits, goes_on)
        size = sum(simulator.columns_per_step() for simulator in self._likelihood._simulators)
        self.cap, budget = objective.cap, max(SHARE_FOR_SLOW_STARTS * objective.work, LEAST_BUDGET / size)
        while (ends.statuses == "max_steps").any() and self.cap < MOST_CAP and goes_on():
            if budget <= 0 and np.isfinite(ends.losses).any():
                break
            budget -= self._search_slow_starts(budget, goes_on)
        if (ends.statuses == "failed").any() and goes_on():
            self._search_failed_starts(goes_on)
        if not np.isfinite(ends.losses).any():
            raise ValueError(self._why_none(objective))
        if (left := int((ends.statuses == "max_steps").sum())) > SHARE_LEFT * len(ends.statuses):
            cause = f"{left} of {len(ends.statuses)} starts need far more steps than the rest"
            _warnings.warn([f"{cause}, and were given up: to follow them, fit from their `ends` alone"])

    def _why_none(self, objective: Objective) -> str:
        points, statuses = self.ends.points, self.ends.statuses
        is_untried = statuses == "unfinished"
        if is_untried.any():
            reason = objective.why_none(points[~is_untried])
            return f"the time was up before any start had a likelihood: {reason}"
        return f"none of the {len(points)} starts has a likelihood: {objective.why_none(points)}"

    def _search_slow_starts(self, budget: float, goes_on: Callable[[], bool]) -> float:
        """Returns the work that it took. The budget does not hold once one of these starts is the best."""
        rows, least = np.flatnonzero(self.ends.statuses == "max_steps"), self.ends.losses.min()
        objective = Objective(self._likelihood, self._space, self.rtol, CAP_GROWTH * self.cap)
        objective.least_loss, later = least, self.ends.restarted(rows)

        def is_worth_it() -> bool:
            return goes_on() and (objective.work < budget or objective.least_loss < least or least == np.inf)

        search(objective, later, self._space.low, self._space.high, self._limits, is_worth_it)
        self.ends.adopt(rows, later)
        self.ends.statuses[rows] = np.where(later.statuses == "unfinished", "max_steps", later.statuses)
        self.cap = objective.cap
        return objective.work

    def _search_failed_starts(self, goes_on: Callable[[], bool]) -> None:
        """The search's coarse tolerance can itself derail a solution, as by making an amount negative."""
        rows = np.flatnonzero(self.ends.statuses == "failed")
        objective = Objective(self._likelihood, self._space, self._fine_rtol(), FINE_CAP_GROWTH * self.cap)
        objective.least_loss, later = self.ends.losses.min(), self.ends.restarted(rows)
        search(objective, later, self._space.low, self._space.high, self._limits, goes_on)
        self.ends.adopt(rows, later)
        self.ends.statuses[rows] = np.where(np.isfinite(later.losses), later.statuses, "failed")
        self.cap = max(self.cap, objective.cap // FINE_CAP_GROWTH)

    def _fine_rtol(self) -> float:
        return max(min(self.rtol / 100, FINE_RTOL), FINEST_RTOL)

    def _share_of_time(self) -> float:
        return (time.monotonic() - self._began) / self._seconds

    def confirm(self) -> None:
        """Solves every end more finely, and polishes the best until a still finer tolerance agrees."""
        ends, self.rtol = self.ends, self._fine_rtol()
        while True:
            self.cap = min(FINE_CAP_GROWTH * self.cap, MOST_CAP)
            objective = Objective(self._likelihood, self._space, self.rtol, self.cap)
            coarse = ends.losses.copy()
            unit = self._evaluate_again(objective)
            self._polish(objective, unit, coarse)
            best = ends.losses.argmin()
            finer = Objective(self._likelihood, self._space, self.rtol / 100, FINE_CAP_GROWTH * self.cap)
            change = abs(finer.losses(ends.points[[best]])[0][0] - ends.losses[best])
            if change <= AGREEMENT * max(unit, 1):
                break
            if self.rtol / 100 <= FINEST_RTOL * 1.01:
                doubt = f"the best fit is in doubt: its nllh changes by {change:.3g} from rtol={self.rtol:g}"
                _warnings.warn([f"{doubt} to {self.rtol / 100:g}, as under chaos or for data without noise"])
                break
            self.rtol /= 100
        if (status := ends.statuses[best]) not in ("converged", "stalled"):
            _warnings.warn([f"the best start ended as {status}, so it may not be at a minimum"])

    def _evaluate_again(self, objective: Objective) -> float:
        """Returns the mean square of the best end's residuals."""
        ends = self.ends
        rows = np.flatnonzero(np.isfinite(ends.losses))
        losses, units = objective.losses(ends.points[rows])
        if not np.isfinite(losses).any():
            _warnings.warn([f"the fit is in doubt: no end can be solved again at rtol={self.rtol:g}"])
            return math.inf
        ends.losses[rows] = losses
        ends.statuses[rows[np.isinf(losses)]] = "failed"
        return float(units[losses.argmin()])

    def _polish(self, objective: Objective, unit: float, coarse: Any) -> None:
        ends = self.ends
        rows = np.argsort(ends.losses, kind="stable")[: np.isfinite(ends.losses).sum()]
        rises, changes = ends.losses[rows] - ends.losses[rows[0]], abs(ends.losses[rows] - coarse[rows])
        is_among_best = (np.arange(len(rows)) < MOST_POLISHED) & (rises < POLISHED_WITHIN * unit)
        rows = rows[is_among_best | ((changes > SOLVER_NOISE * unit) & (rises < NOISE_MARGIN * changes))]
        later = ends.restarted(rows)
        limits = Limits(
            self._limits.slots, POLISH_TOLERANCE, min(POLISH_EVALUATIONS, self._limits.evaluations)
        )
        search(
            objective,
            later,
            self._space.low,
            self._space.high,
            limits,
            lambda: self._share_of_time() < POLISH_UNTIL,
        )
        ends.adopt(rows, later)
        ends.statuses[rows[later.statuses == "converged"]] = "converged"
