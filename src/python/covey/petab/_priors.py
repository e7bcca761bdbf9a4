"""PEtab's distributions of a parameter, as terms of the loss and as sources of starts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from covey._tables import optional
from covey.imported import UnsupportedError

# The gradient is a central difference over this share of the distribution's width.
DIFFERENCE = 1e-6
ROUNDING = 1e-14


def family(name: str, numbers: Sequence[float]) -> Any:
    """SciPy's distribution."""
    stats = optional("scipy.stats", "from_petab", "petab")
    makers: dict[str, tuple[int, Any]] = {
        "cauchy": (2, stats.cauchy),
        "chisquare": (1, stats.chi2),
        "exponential": (1, lambda scale: stats.expon(scale=scale)),
        "gamma": (2, lambda shape, scale: stats.gamma(shape, scale=scale)),
        "laplace": (2, stats.laplace),
        "normal": (2, stats.norm),
        "rayleigh": (1, lambda scale: stats.rayleigh(scale=scale)),
        "uniform": (2, lambda low, high: stats.uniform(low, high - low)),
    }
    if name not in makers:
        raise UnsupportedError(f"the distribution {name!r} is not supported")
    count, make = makers[name]
    if len(numbers) != count or not np.isfinite(make(*numbers).median()):
        raise ValueError(f"the {name} distribution takes {count} parameters, and cannot have {list(numbers)}")
    return make(*numbers)


class Prior:
    """The distribution of a parameter, or with a `base` of its logarithm, cut off at the bounds.

    With `is_density_of_logarithm` the density is that of the logarithm too, as for version 1's priors on the
    parameter's scale. Otherwise it is that of the parameter.
    """

    def __init__(
        self,
        distribution: Any,
        low: float,
        high: float,
        base: float | None = None,
        is_density_of_logarithm: bool = False,
    ) -> None:
        self._distribution, self._log_of_base = distribution, math.log(base) if base else 0.0
        self._is_stretched = bool(base) and not is_density_of_logarithm
        with np.errstate(divide="ignore"):
            self._shares = distribution.cdf(
                self._variable(np.clip([low, high], 0 if base else -np.inf, np.inf))
            )
        if not self._shares[0] < self._shares[1]:
            raise ValueError("its distribution lies outside its bounds")
        self._support = np.array(distribution.support(), float)
        self._is_flat = distribution.dist.name == "uniform"
        # For a normal distribution this is the standard deviation.
        self._width = float(np.diff(distribution.ppf([0.158655254, 0.841344746]))[0] / 2)
        with np.errstate(over="ignore"):
            least, most = self._parameter(self._support)
        self.low, self.high = max(low, float(least)), min(high, float(most))

    def draw(self, shares: Any) -> Any:
        return self._parameter(self._distribution.ppf(self._shares[0] + shares * np.diff(self._shares)))

    def terms(self, values: Any) -> tuple[Any, Any, Any]:
        """The negative logarithm of the density, its derivative, and its typical second derivative."""
        # The slack and the clip undo the rounding of a logarithm at an end of the support.
        slack = ROUNDING * abs(values)
        is_within = (self.low <= values + slack) & (values - slack <= self.high)
        variable = np.clip(self._variable(values), *self._support)
        around = np.clip(variable + DIFFERENCE * self._width * np.array([[0], [-1], [1]]), *self._support)
        here, before, after = -self._distribution.logpdf(around)
        stretch = values * self._log_of_base if self._log_of_base else np.ones_like(values)
        loss = here + np.log(np.diff(self._shares))
        derivative = (after - before) / (around[2] - around[1]) / stretch
        if self._is_stretched:
            loss, derivative = loss + np.log(stretch), derivative + 1 / values
        return (
            np.where(is_within, loss, np.inf),
            derivative,
            (not self._is_flat) / (self._width * stretch) ** 2,
        )

    def _variable(self, values: Any) -> Any:
        return np.log(values) / self._log_of_base if self._log_of_base else values

    def _parameter(self, variable: Any) -> Any:
        return np.exp(variable * self._log_of_base) if self._log_of_base else variable
