"""What a fit has found."""

import functools
import warnings
from collections import Counter
from typing import Any

import numpy as np

from covey._progress import Progress
from covey._tables import optional
from covey._warnings import CoveyWarning
from covey.fitting import _plots
from covey.fitting._likelihood import Likelihood
from covey.fitting._objective import Objective
from covey.fitting._profile import Profile, profile_of
from covey.fitting._search import Ends
from covey.fitting._space import Space
from covey.fitting._uncertainty import covariance_of, without_idle

# A start has reached the best fit if its loss is within this, where the residuals have a mean square of 1.
SAME_LOSS = 0.1
# A parameter is at a bound if it is within this share of its range, and the bound is what holds it.
NEAR_BOUND = 1e-2


class Fit:
    """From `fit`. `nllh`, `loss`, `status` and `evaluations` have an entry for each start, in their order.

    `starts` and `ends` have such an array for each parameter. `loss` is what was minimised: `nllh`, less the
    logarithm of any prior. Both are infinite for a start that has no end.
    """

    def __init__(self, likelihood: Likelihood, starts: Any, ends: Ends, rtol: float, cap: int) -> None:
        self.likelihood, self.parameters = likelihood, likelihood.parameters
        self._space, self._rtol, self._cap = Space(likelihood._estimated), rtol, cap
        sets = self._space.sets(ends.points)
        self._ends, self.loss = ends, ends.losses + likelihood.data.constant
        self.status, self.evaluations = ends.statuses, ends.evaluations
        with np.errstate(invalid="ignore"):
            self.nllh = np.where(np.isinf(self.loss), np.inf, self.loss - likelihood._prior(sets)[0])
        self.starts = dict(zip(self.parameters, self._space.sets(starts).T, strict=True))
        self.ends = dict(zip(self.parameters, sets.T, strict=True))
        self.best_start = int(ends.losses.argmin())
        self._best = sets[self.best_start]
        self.best = dict(zip(self.parameters, self._best.tolist(), strict=True))

    @property
    def best_nllh(self) -> float:
        return float(self.nllh[self.best_start])

    @property
    def status_counts(self) -> dict[str, int]:
        return dict(Counter(self.status.tolist()).most_common())

    @functools.cached_property
    def residuals(self) -> Any:
        """At the best fit, for each of `likelihood.data`, in units of its sigma."""
        return self.likelihood.residuals(self._best, rtol=self._rtol)

    @functools.cached_property
    def predictions(self) -> Any:
        return self.likelihood.predictions(self._best, rtol=self._rtol)

    @functools.cached_property
    def sensitivities(self) -> Any:
        """The derivatives of `predictions`, as an array of (data, parameters)."""
        return self.likelihood.sensitivities(self._best, rtol=self._rtol)

    @property
    def reached(self) -> int:
        """How many starts have reached the best fit. If it is 1, more starts may well find a better one."""
        unit = np.clip((self.residuals**2).mean(), 1e-6, None)
        return int((self.loss <= self.loss.min() + SAME_LOSS * unit).sum())

    @functools.cached_property
    def at_bounds(self) -> tuple[str, ...]:
        """The parameters whose best value is a bound, and would go beyond it."""
        space, point = self._space, self._ends.points[self.best_start]
        with np.errstate(all="ignore"):
            terms = Objective(self.likelihood, space, self._rtol, self._cap)(point[None])
        gradient, curvature = terms.gradient[0], np.diag(terms.curvature[0])
        width = space.high - space.low
        ahead = np.where(gradient > 0, point - space.low, space.high - point)
        is_pushed = (ahead < NEAR_BOUND * width) & (abs(gradient) > ahead * curvature)
        is_held = is_pushed | (np.minimum(point - space.low, space.high - point) < 1e-12 * width)
        return tuple(name for name, held in zip(self.parameters, is_held, strict=True) if held)

    @functools.cached_property
    def covariance(self) -> Any:
        """The inverse of the loss's Hessian at the best fit, in the order of `parameters`."""
        information = self.likelihood.information(self._best, rtol=self._rtol)
        is_held, sizes = np.isin(self.parameters, self.at_bounds), self._space.derivatives(self._best)
        information = without_idle(information, is_held, self._best, self._space.bounds, self._losses)
        information += np.diag(self.likelihood._prior(self._best[None])[2][0])
        # Laplace's density has no curvature but at its kink.
        is_smooth = not self.likelihood.data.is_laplace.any()
        return covariance_of(information, is_held, sizes, self._gradients if is_smooth else None)

    def _losses(self, sets: Any) -> tuple[Any, Any]:
        objective = Objective(self.likelihood, self._space, self._rtol, self._cap)
        return objective.losses(self._space.points(sets))

    def _gradients(self, offsets: Any) -> Any:
        sets = self._best + offsets
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CoveyWarning)  # The information stands in if a set fails.
            return (
                self.likelihood.nllh_and_gradient(sets, rtol=self._rtol)[1] + self.likelihood._prior(sets)[1]
            )

    @property
    def standard_errors(self) -> dict[str, float]:
        """In the parameters' own units.

        One is infinite if the data leave it open, and NaN if it is at a bound.
        """
        return dict(zip(self.parameters, np.sqrt(np.diag(self.covariance)).tolist(), strict=True))

    def profile(self, name: str, *, level: float = 0.95, progress: Progress = False) -> Profile:
        """The least loss at each value of this parameter, and from that its confidence interval."""
        space, position = self._space, self._space.position(name)
        error = self.standard_errors[name] / space.derivatives(self._best)[position]
        objective = Objective(self.likelihood, space, self._rtol, self._cap)
        return profile_of(objective, self._ends, position, error, level, progress)

    def plot(self, names: Any = None) -> Any:
        """A Matplotlib figure of the best fit to the data of these names, and of the sorted losses."""
        curves = self.likelihood._curves(self._best)
        return _plots.plot_fit(self.likelihood.data, *curves, self.loss, names)

    def to_pandas(self) -> Any:
        """A row for each start, with the best first."""
        frame = optional("pandas", "to_pandas").DataFrame(self.ends)
        for title in ("evaluations", "status", "nllh"):
            frame.insert(0, title, getattr(self, title), allow_duplicates=True)
        return frame.iloc[np.argsort(self._ends.losses, kind="stable")].rename_axis("start")

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.status_counts.items())
        lines = [
            f"nllh {self.best_nllh:.7g}, reached by {self.reached} of {len(self.loss)} starts ({counts})"
        ]
        width = max(map(len, self.parameters))
        for name, error in self.standard_errors.items():
            remark = (
                "at a bound"
                if np.isnan(error)
                else "not determined"
                if np.isinf(error)
                else f"+- {error:.2g}"
            )
            lines.append(f"  {name:<{width}}  {self.best[name]:<11.5g} {remark}")
        return "\n".join(lines)
