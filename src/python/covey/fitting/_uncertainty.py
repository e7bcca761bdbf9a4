"""The covariance of the estimates, from the curvature of the loss at the best fit."""

from collections.abc import Callable
from typing import Any

import numpy as np

# With the information scaled to a diagonal of ones, sensitivities that are right to six digits cannot tell a
# smaller eigenvalue than this from 0.
LEAST_EIGENVALUE = 1e-12
# A parameter has no error bar if it takes more than this part in the directions that have no information.
LEAST_PART = 1e-3
# A parameter is idle if its whole range moves the predictions by less than this share of their noise.
LEAST_EFFECT = 1e-4
SHARE_OF_RANGE = 0.1  # A move of this size confirms it.
# Differences of the gradient span this share of a standard error, or of a parameter's size if that is less.
SHARE_OF_ERROR, SHARE_OF_SIZE = 1e-2, 1e-3
# They are trusted if their asymmetry is below this share of their least eigenvalue.
MOST_ASYMMETRY = 0.1


def without_idle(
    information: Any, is_held: Any, best: Any, bounds: Any, losses: Callable[[Any], tuple[Any, Any]]
) -> Any:
    """Clears the parameters that change nothing, unless a bound holds them.

    Their sensitivities may be mere rounding, which would pass for a direction of its own and widen the other
    parameters' errors. `losses` gives each set's loss, and the mean square of its residuals.
    """
    ranges = bounds[1] - bounds[0]
    effects = np.diag(information) * ranges**2
    is_idle = (effects < LEAST_EFFECT**2) & ~is_held
    if is_idle.any():
        # A derivative also vanishes where a parameter enters by its square and is 0, so the loss must agree.
        moves = np.diag(SHARE_OF_RANGE * ranges)[is_idle]
        found, units = losses(np.clip(np.vstack([best, best + moves, best - moves]), *bounds))
        changes, unit = abs(found[1:] - found[0]).reshape(2, -1).max(0), min(units[0], 1)
        is_idle[is_idle] = (effects[is_idle] < LEAST_EFFECT**2 * unit) & (changes < LEAST_EFFECT * unit)
    return information * np.outer(~is_idle, ~is_idle)


def covariance_of(information: Any, is_held: Any, sizes: Any, gradients: Callable[[Any], Any] | None) -> Any:
    """A parameter that the data do not determine has an infinite variance, and one that is held has NaN.

    `information` is the expected one, which tells what is determined. The Hessian then replaces it where
    `gradients`, a function of offsets from the best fit, can give that. The two differ where residuals are
    large.
    """
    # None is held for this, or a bound on one factor of a product would seem to determine the other.
    _, is_open = _axes_of(information)
    is_free = ~is_held | is_open
    axes, _ = _axes_of(information * np.outer(is_free, is_free))
    axes[~is_free] = 0
    hessian = None if gradients is None or not axes.size else _hessian_along(axes, sizes, gradients)
    covariance = axes @ (axes.T if hessian is None else np.linalg.solve(hessian, axes.T))
    covariance[is_held | is_open] = covariance[:, is_held | is_open] = np.nan
    covariance[is_open, is_open] = np.inf
    return covariance


def _axes_of(information: Any) -> tuple[Any, Any]:
    """Columns along which the information is the identity, and which parameters take part in what is left."""
    sizes = np.sqrt(np.diag(information))
    sizes = np.where(sizes > 0, sizes, 1)
    values, vectors = np.linalg.eigh(information / np.outer(sizes, sizes))
    is_known = values > LEAST_EIGENVALUE * max(values.max(), 1)
    axes = vectors[:, is_known] / sizes[:, None] / np.sqrt(values[is_known])
    return axes, np.linalg.norm(vectors[:, ~is_known], axis=1) > LEAST_PART


def _hessian_along(axes: Any, sizes: Any, gradients: Callable[[Any], Any]) -> Any:
    """None unless it is clearly positive definite."""
    lengths = np.minimum(SHARE_OF_ERROR, SHARE_OF_SIZE / abs(axes / sizes[:, None]).max(0))
    offsets = (axes * lengths).T
    above, below = np.split(gradients(np.concatenate([offsets, -offsets])), 2)
    hessian = (above - below) @ axes / (2 * lengths[:, None])
    if not np.isfinite(hessian).all():
        return None
    symmetric = (hessian + hessian.T) / 2
    is_clear = np.linalg.norm(hessian - symmetric, 2) < MOST_ASYMMETRY * np.linalg.eigvalsh(symmetric)[0]
    return symmetric if is_clear else None
