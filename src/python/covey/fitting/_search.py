"""A trust-region search from many starts.

Each has its own radius and its own end, and leaves its slot to the next. The model's Hessian is Gauss and
Newton's, which stalls where residuals are large. So each start also learns the rest of the Hessian from its
gradients, in the manner of NL2SOL, and adds that whenever it would have foretold the last step better.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from covey.fitting._trust_region import decrease_of, dot, step_within, times

FIRST_RADIUS = 1.0
LEAST_RADIUS = 1e-10
# A start has stalled if so many evaluations in a row gain less than so many times the tolerance.
STALL_EVALUATIONS, STALL_TOLERANCES = 20, 1000


class Terms(NamedTuple):
    """The loss of each point, which is infinite where it has none."""

    loss: Any
    gradient: Any
    curvature: Any
    unit: Any  # the change of the loss that matters statistically, which the tolerance is a share of
    is_cut_short: Any  # true where the solution needed more steps than it was allowed


@dataclass
class Ends:
    """Where each start is. The search fills it as it goes, so it is whole after Ctrl-C too."""

    points: Any
    losses: Any
    evaluations: Any
    statuses: Any
    ended: int = 0  # the number of starts that have ended

    @classmethod
    def at(cls, points: Any) -> "Ends":
        count = len(points)
        statuses = np.full(count, "unfinished", "U16")
        return cls(points.copy(), np.full(count, np.inf), np.zeros(count, int), statuses)

    def restarted(self, rows: Any) -> "Ends":
        """New starts, where these have ended."""
        return Ends.at(self.points[rows])

    def adopt(self, rows: Any, later: "Ends") -> None:
        """Takes the ends of those starts, where they have one."""
        self.evaluations[rows] += later.evaluations
        has_end = np.isfinite(later.losses)
        self.points[rows[has_end]], self.losses[rows[has_end]] = later.points[has_end], later.losses[has_end]


class Limits(NamedTuple):
    slots: int
    tolerance: float
    evaluations: int


def search(
    evaluate: Callable[[Any], Terms],
    ends: Ends,
    low: Any,
    high: Any,
    limits: Limits,
    goes_on: Callable[[], bool] = lambda: True,
) -> None:
    """Moves `ends` downhill. The bounds may differ by start. `goes_on` is asked after each round."""
    low, high = (np.broadcast_to(bound, ends.points.shape) for bound in (low, high))
    slots = _Slots(min(limits.slots, len(ends.points)), ends.points.shape[1])
    begun = 0
    with np.errstate(all="ignore"):
        while True:
            idle = np.flatnonzero(slots.start < 0)[: len(ends.points) - begun]
            slots.begin(idle, np.arange(begun, begun + len(idle)), ends.points)
            begun += len(idle)
            if not len(live := np.flatnonzero(slots.start >= 0)):
                return
            starts = slots.start[live]
            slots.judge(live, evaluate(slots.trial[live]))
            ends.points[starts], ends.losses[starts] = slots.point[live], slots.loss[live]
            ends.evaluations[starts] += 1
            statuses = slots.propose(live, low[starts], high[starts], ends.evaluations[starts], limits)
            ends.statuses[starts] = statuses
            slots.start[done := live[statuses != "unfinished"]] = -1
            ends.ended += len(done)
            if not goes_on():
                return


class _Slots:
    """The starts that are under way. Every array has a row for each slot."""

    def __init__(self, count: int, size: int) -> None:
        self.start = np.full(count, -1)
        self.point, self.trial, self.gradient = np.zeros((3, count, size))
        self.curvature, self.correction = np.zeros((2, count, size, size))
        self.loss, self.earlier_loss, self.unit, self.radius = np.zeros((4, count))
        self.length, self.promise, self.gain = np.zeros((3, count))  # These belong to the last trial.
        self.is_corrected, self.has_met_failure, self.was_cut_short = np.zeros((3, count), bool)

    def begin(self, rows: Any, starts: Any, points: Any) -> None:
        self.start[rows] = starts
        self.point[rows] = self.trial[rows] = points[starts]
        self.loss[rows] = self.earlier_loss[rows] = np.inf
        self.gradient[rows] = self.curvature[rows] = self.correction[rows] = 0
        self.radius[rows], self.length[rows], self.promise[rows] = FIRST_RADIUS, 0, 1
        self.is_corrected[rows] = self.has_met_failure[rows] = False

    def judge(self, rows: Any, terms: Terms) -> None:
        """Takes or rejects each trial, and sets the next radius."""
        is_finite = np.isfinite(terms.loss + terms.gradient.sum(-1) + terms.curvature.sum((1, 2)))
        gain = np.where(is_finite, self.loss[rows] - terms.loss, -np.inf)
        ratio, length, radius = gain / self.promise[rows], self.length[rows], self.radius[rows]
        grown = np.where(ratio > 0.75, np.maximum(radius, 2 * length), radius)
        self.radius[rows] = np.where(ratio >= 0.25, grown, length * np.where(ratio > 0, 0.5, 0.25))
        self.gain[rows] = gain
        # A start that ends while failures keep its radius small has met a wall, and not a minimum.
        is_cleared = is_finite & (length < radius / 2)
        self.has_met_failure[rows] = (self.has_met_failure[rows] & ~is_cleared) | ~is_finite
        self.was_cut_short[rows[~is_finite]] = terms.is_cut_short[~is_finite]

        move = self.trial[rows] - self.point[rows]
        error = gain - decrease_of(self.gradient[rows], self.curvature[rows], move)
        corrected_error = error + dot(move, times(self.correction[rows], move)) / 2
        self.is_corrected[rows] = abs(corrected_error) < abs(error)

        is_taken = gain > 0
        taken, new = rows[is_taken], Terms(*(part[is_taken] for part in terms))
        self._learn(taken, move[is_taken], new)
        self.point[taken] = self.trial[taken]
        self.loss[taken], self.gradient[taken], self.curvature[taken], self.unit[taken], _ = new

    def _learn(self, rows: Any, move: Any, new: Terms) -> None:
        """Updates the correction, so that with it the model has the change of the gradient along the move."""
        change = new.gradient - self.gradient[rows]
        unexplained = change - times(self.curvature[rows] + new.curvature, move) / 2
        correction = self.correction[rows]
        sizing = np.fmin(abs(dot(move, unexplained) / dot(move, times(correction, move))), 1)
        correction *= sizing[:, None, None]
        miss, along = unexplained - times(correction, move), dot(change, move)
        direction = change / along[:, None]
        half = (miss - direction * dot(miss, move)[:, None] / 2)[:, :, None] * direction[:, None, :]
        is_sound = (along > 0) & np.isfinite(half.sum((1, 2)))
        self.correction[rows] = correction + np.where(is_sound[:, None, None], half + half.swapaxes(1, 2), 0)

    def propose(self, rows: Any, low: Any, high: Any, evaluations: Any, limits: Limits) -> Any:
        """Sets the next trials, and returns each start's status."""
        point, loss, radius = self.point[rows], self.loss[rows], self.radius[rows]
        hessian = self.curvature[rows] + self.correction[rows] * self.is_corrected[rows, None, None]
        step = step_within(
            self.gradient[rows], hessian, np.maximum(radius, LEAST_RADIUS), point - low, high - point
        )
        tolerance, gain = limits.tolerance * self.unit[rows], self.gain[rows]
        # On a plateau the steps gain little, but they are foretold well and the radius still grows.
        is_speeding_up = (step.length > radius * 0.9) & (gain > 0.75 * self.promise[rows])
        is_settled = (step.decrease < tolerance) & (gain < tolerance) & ~is_speeding_up
        has_ended = is_settled | ~(step.decrease > 0) | (radius < LEAST_RADIUS)
        is_due = evaluations % STALL_EVALUATIONS == 0
        has_stalled = is_due & (self.earlier_loss[rows] - loss < STALL_TOLERANCES * tolerance)
        self.earlier_loss[rows[is_due]] = loss[is_due]
        self.trial[rows] = np.clip(point + step.move, low, high)
        self.length[rows], self.promise[rows] = step.length, step.decrease
        is_blocked = has_ended & self.has_met_failure[rows]
        conditions = {
            "max_steps": is_blocked & self.was_cut_short[rows],
            "failed": np.isinf(loss),
            "blocked": is_blocked,
            "converged": has_ended,
            "stalled": has_stalled,
            "max_evaluations": evaluations >= limits.evaluations,
        }
        return np.select(list(conditions.values()), list(conditions), "unfinished")
