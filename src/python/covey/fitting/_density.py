"""From predictions to the negative log-likelihood, its gradient and its curvature."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

# Least squares stand in for a Laplace density with weights of 1 / |residual|, which this keeps finite.
LEAST_LAPLACE_RESIDUAL = 1e-3


@dataclass(frozen=True)
class Data:
    """Each member has an entry for each datum."""

    names: Any  # of what was measured
    experiments: Any  # the label of its subject or experiment
    times: Any
    values: Any
    is_log: Any  # true where the noise is added to the natural logarithm
    is_laplace: Any  # true where it has Laplace's density, and false where it is normal

    def __len__(self) -> int:
        return len(self.values)

    @functools.cached_property
    def transformed(self) -> Any:
        return np.where(self.is_log, np.log(np.where(self.is_log, self.values, 1)), self.values)

    @functools.cached_property
    def constant(self) -> float:
        """The part of the negative log-likelihood that no parameter changes."""
        normalising = np.where(self.is_laplace, math.log(2), math.log(2 * math.pi) / 2)
        return float(normalising.sum() + self.transformed[self.is_log].sum())


class Prediction(NamedTuple):
    """The axes are the sets, the data and the parameters. A set whose solution failed has NaN."""

    values: Any
    sigmas: Any
    sensitivities: Any  # None unless derivatives were asked for, like the next
    sigma_sensitivities: Any
    steps: Any  # the most that any sample of a set took
    statuses: Any  # the worst of a set's samples


class Density:
    """The terms of one prediction. NumPy's warnings must be off, since a set may have failed."""

    def __init__(self, data: Data, prediction: Prediction) -> None:
        self._data, self._prediction = data, prediction
        values, self._divisors = prediction.values, prediction.sigmas
        if data.is_log.any():
            self._divisors = np.where(data.is_log, values, 1) * prediction.sigmas
            values = np.where(data.is_log, np.log(values), values)
        self.residuals = (values - data.transformed) / prediction.sigmas
        # It is the derivative of a datum's term by its residual.
        self._scores = np.where(data.is_laplace, np.sign(self.residuals), self.residuals)

    def nllh(self) -> Any:
        """It is infinite for a set that has failed, or whose sigma is not above 0."""
        return self.loss() + self._data.constant

    def loss(self) -> Any:
        """It lacks the constant, which would round away residuals that are tiny beside their sigma."""
        misfits = self._scores * self.residuals * np.where(self._data.is_laplace, 1, 0.5)
        total = (misfits + np.log(self._prediction.sigmas)).sum(-1)
        return np.where(np.isfinite(total), total, np.inf)

    def fault(self, row: int) -> str | None:
        """Why this set has no likelihood although its solution did not fail, told of the first such datum."""
        data, values, sigmas = self._data, self._prediction.values[row], self._prediction.sigmas[row]
        faults = {
            "is {value:g}, as when a stop ends the run earlier or a formula is undefined": ~np.isfinite(
                values
            ),
            "is {value:g}, and under log-normal noise must be above 0": data.is_log & (values <= 0),
            "is {value:g} with a sigma of {sigma:g}, which must be above 0": ~(sigmas > 0),
            "is {value:g}, which is too many sigmas from its datum": ~np.isfinite(self.residuals[row] ** 2),
        }
        if (sensitivities := self._prediction.sensitivities) is not None:
            faults["has a derivative that is not finite"] = ~np.isfinite(sensitivities[row]).all(-1)
        for text, is_faulty in faults.items():
            for place in np.flatnonzero(is_faulty)[:1]:
                where = f"{str(data.names[place])!r} at time {data.times[place]:g}"
                if len(set(data.experiments)) > 1:
                    where += f" in the experiment {str(data.experiments[place])!r}"
                return f"the prediction of {where} " + text.format(value=values[place], sigma=sigmas[place])
        return None

    def gradient(self) -> Any:
        by_value = self._scores / self._divisors
        by_sigma = (1 - self._scores * self.residuals) / self._prediction.sigmas
        gradient = by_value[:, None] @ self._prediction.sensitivities
        return (gradient + by_sigma[:, None] @ self._prediction.sigma_sensitivities)[:, 0]

    def jacobian(self) -> Any:
        """The derivatives of the residuals."""
        prediction = self._prediction
        by_sigma = (self.residuals / prediction.sigmas)[..., None] * prediction.sigma_sensitivities
        return prediction.sensitivities / self._divisors[..., None] - by_sigma

    def information(self) -> Any:
        """Fisher's expected information."""
        return self._weighted_squares(1, np.where(self._data.is_laplace, 1, 2))

    def curvature(self) -> Any:
        """Gauss and Newton's stand-in for the Hessian, which at a good fit is near the information.

        The information alone would overshoot in a sigma that is far too small, by the square of the residual.
        """
        sizes, is_laplace = abs(self.residuals), self._data.is_laplace
        value_weights = np.where(is_laplace, 1 / np.maximum(sizes, LEAST_LAPLACE_RESIDUAL), 1)
        return self._weighted_squares(value_weights, np.where(is_laplace, (1 + sizes) / 2, 1 + sizes**2))

    def _weighted_squares(self, value_weights: Any, sigma_weights: Any) -> Any:
        prediction = self._prediction
        values = prediction.sensitivities * (np.sqrt(value_weights) / self._divisors)[..., None]
        sigmas = prediction.sigma_sensitivities * (np.sqrt(sigma_weights) / prediction.sigmas)[..., None]
        return values.swapaxes(1, 2) @ values + sigmas.swapaxes(1, 2) @ sigmas
