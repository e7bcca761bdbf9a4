"""A likelihood as the search sees it: by points, with any prior, and with a cap on the solver's steps."""

from collections import Counter
from typing import Any

import numpy as np

from covey._result import Status
from covey.fitting._density import Density, Prediction
from covey.fitting._likelihood import Likelihood, causes
from covey.fitting._search import Terms
from covey.fitting._simulator import LANES, Effort, threads
from covey.fitting._space import Space

LEAST_CAP, MOST_CAP = 512, 2**20
# The cap stays this many times above the steps of a typical start, and of the best point so far.
HEADROOM = 3
LEAST_UNIT = 1e-30


class Objective:
    """The cap keeps one hard point from holding up the others of its round."""

    def __init__(self, likelihood: Likelihood, space: Space, rtol: float, cap: int = LEAST_CAP) -> None:
        self.likelihood, self.space, self._rtol = likelihood, space, rtol
        self.cap = min(cap, MOST_CAP)
        self.least_loss = np.inf
        self.work = 0.0  # in steps of a whole row of lanes, which unlike seconds is the same in every run
        self.finds_its_cap = cap == LEAST_CAP

    def __call__(self, points: Any) -> Terms:
        sets = self.space.sets(points)
        prediction = self._predict(sets, differentiates=True)
        density = Density(self.likelihood.data, prediction)
        prior, prior_gradient, prior_curvature = self.likelihood._prior(sets)
        loss, scale = density.loss() + prior, self.space.derivatives(sets)
        curvature = density.curvature()
        np.einsum("sii->si", curvature)[...] += prior_curvature
        if loss.min() < self.least_loss:
            self.least_loss = loss.min()
            self._make_room_for(prediction.steps[loss.argmin()])
        return Terms(
            loss,
            (density.gradient() + prior_gradient) * scale,
            curvature * scale[:, :, None] * scale[:, None, :],
            np.maximum((density.residuals**2).mean(-1), LEAST_UNIT),
            self._is_cut_short(prediction),
        )

    def _is_cut_short(self, prediction: Prediction) -> Any:
        """A sample that runs out of steps on its way to a steady state ends as unsteady."""
        is_unsettled = (prediction.statuses == Status.UNSTEADY) & (prediction.steps >= self.cap)
        return (prediction.statuses == Status.MAX_STEPS) | (is_unsettled & (self.cap < MOST_CAP))

    def losses(self, points: Any) -> tuple[Any, Any]:
        """The losses alone, for any number of points, and the mean square of each one's residuals."""
        slots, losses, units = self.likelihood._slots(), [], []
        with np.errstate(all="ignore"):
            for first in range(0, len(points), slots):
                sets = self.space.sets(points[first : first + slots])
                density = Density(self.likelihood.data, self._predict(sets, differentiates=False))
                losses.append(density.loss() + self.likelihood._prior(sets)[0])
                units.append((density.residuals**2).mean(-1))
        return np.concatenate(losses), np.concatenate(units)

    def why_none(self, points: Any) -> str:
        """Says why these points have no loss, from as many of them as one round takes."""
        sets = self.space.sets(points[: self.likelihood._slots()])
        prediction = self._predict(sets, differentiates=True)
        has_failed = prediction.statuses > Status.STOPPED
        reasons = [causes(Counter(prediction.statuses[has_failed].tolist()))]
        with np.errstate(all="ignore"):
            density = Density(self.likelihood.data, prediction)
            for row in np.flatnonzero(~has_failed)[:1]:
                reasons.append(
                    f"for start {row}, {density.fault(row) or 'the prior or the gradient is not finite'}"
                )
        return f"of the first {len(sets)}, " * (len(sets) < len(points)) + "; ".join(filter(None, reasons))

    def _predict(self, sets: Any, *, differentiates: bool) -> Prediction:
        while True:
            prediction = self.likelihood._predict(
                sets, Effort(self._rtol, self.cap), differentiates=differentiates
            )
            self.work += max(prediction.steps.max(), prediction.steps.sum() / (LANES * threads()))
            typical = np.median(prediction.steps)
            if not self.finds_its_cap or HEADROOM * typical <= self.cap or self.cap == MOST_CAP:
                break
            self._make_room_for(typical)
        self.finds_its_cap = False
        return prediction

    def _make_room_for(self, steps: float) -> None:
        while self.cap < min(HEADROOM * steps, MOST_CAP):
            self.cap *= 2
