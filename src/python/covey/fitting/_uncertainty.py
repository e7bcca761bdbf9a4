"""Standard errors from the information at the best fit."""

from typing import Any

import numpy as np

# With the information scaled to a diagonal of ones, sensitivities that are right to six digits cannot tell a
# smaller eigenvalue than this from 0.
LEAST_EIGENVALUE = 1e-12
# A parameter has no error bar if it takes more than this part in the directions that have no information.
LEAST_PART = 1e-3


def covariance_of(information: Any) -> Any:
    """A parameter that the data do not determine has an infinite variance, and covariances of NaN."""
    sizes = np.sqrt(np.diag(information))
    sizes = np.where(sizes > 0, sizes, 1)
    values, vectors = np.linalg.eigh(information / np.outer(sizes, sizes))
    is_known = values > LEAST_EIGENVALUE * max(values.max(), 1)
    known = vectors[:, is_known] / sizes[:, None]
    covariance = (known / values[is_known]) @ known.T
    is_open = np.linalg.norm(vectors[:, ~is_known], axis=1) > LEAST_PART
    covariance[is_open] = covariance[:, is_open] = np.nan
    covariance[is_open, is_open] = np.inf
    return covariance
