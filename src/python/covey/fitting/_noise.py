"""The models of measurement noise that `fit` takes."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Noise:
    """Normal noise, whose variance is `absolute`^2 + (`relative` * prediction)^2.

    Each is a parameter's name, a number, or a number for each datum. With `is_log` it is added to the
    logarithm.
    """

    absolute: Any = 0.0
    relative: Any = 0.0
    is_log: bool = False

    @property
    def names(self) -> list[str]:
        return [part for part in (self.absolute, self.relative) if isinstance(part, str)]


def additive(sigma: Any) -> Noise:
    """A datum is the prediction plus normal noise with this standard deviation."""
    return Noise(absolute=_size(sigma))


def proportional(share: Any) -> Noise:
    """The noise is normal, and its standard deviation is this share of the prediction."""
    return Noise(relative=_size(share))


def combined(sigma: Any, share: Any) -> Noise:
    """Additive and proportional noise together. Their variances add."""
    return Noise(_size(sigma), _size(share))


def log_additive(sigma: Any) -> Noise:
    """Log-normal noise: a datum's natural logarithm is the prediction's plus normal noise of this size."""
    return Noise(absolute=_size(sigma), is_log=True)


def noise_from(name: str, given: Any) -> Noise:
    """A bare size or name means additive noise."""
    if isinstance(given, Noise):
        return given
    if not isinstance(given, str | numbers.Real | list | tuple) and not hasattr(given, "shape"):
        raise TypeError(
            f"the noise of {name!r} is a {type(given).__name__}: give covey.additive, covey.proportional, "
            "covey.combined, or for log-normal noise covey.log_additive"
        )
    return additive(given)


def _size(given: Any) -> Any:
    if isinstance(given, str):
        return given
    try:
        size = np.array(given, float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"the size of noise is a parameter's name or numbers, not {given!r}") from error
    if (size < 0).any() or np.isinf(size).any():
        raise ValueError(f"the size of noise must be finite and not negative, and {given!r} is not")
    return size
