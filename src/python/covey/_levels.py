"""The samples of a result, grouped by the level of a grid's axis or of a parameter."""

from typing import Any, NamedTuple

import numpy as np

from covey._arrays import to_numpy
from covey._tables import axis_columns, has_ended_well, require_samples
from covey._viewed import Viewed


class Levels(NamedTuple):
    title: str
    points: Any  # They rise.
    position: Any  # For each sample it has the place of its level among the points.
    labels: list[str]

    def members(self) -> list[Any]:
        return [self.position == place for place in range(len(self.points))]


def levels_of(result: Viewed, name: Any, argument: str) -> Levels:
    """`name` is an axis or a column, or is itself an array with each sample's level."""
    require_samples(result, f"a plot with `{argument}`")
    shape, axes = tuple(result["status"].shape), axis_columns(result)
    if not isinstance(name, str):
        title, given = "", to_numpy(name) if hasattr(name, "shape") else np.asarray(name)
        try:
            values = np.broadcast_to(given, shape)
        except ValueError as error:
            raise ValueError(f"`{argument}` has shape {given.shape}, and the samples have {shape}") from error
    elif title := next((one for one in (name, f"{name}(t0)") if one in axes), ""):
        values = axes[title]
    elif name in result.columns:
        title, values = name, to_numpy(result[name])
    else:
        raise ValueError(
            f"`{argument}` is {name!r}, which is no axis or column of the result. "
            "If it was given as an array, give that array here too"
        )
    points, position = np.unique(values.ravel(), return_inverse=True)
    if title == "stop":
        labels = [result.stop_names[point] for point in points]
    else:
        labels = [f"{point:g}" if isinstance(point, float) else str(point) for point in points.tolist()]
    return Levels(title, points, position, labels)


def counted_values(result: Viewed, column: str) -> Any:
    """A flat column, which is NaN wherever the statistics leave a sample out."""
    values = to_numpy(result[column]).ravel().astype(float)
    return np.where(has_ended_well(result).ravel() & np.isfinite(values), values, np.nan)


def means_and_errors(values: Any, position: Any, count: int) -> tuple[Any, Any]:
    """The mean and its standard error in each of `count` groups. A lone sample's error is NaN."""
    is_counted = ~np.isnan(values)
    values, position = values[is_counted], position[is_counted]
    sizes = np.bincount(position, minlength=count)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.bincount(position, values, count) / sizes
        squares = np.bincount(position, (values - means[position]) ** 2, count)
        return means, np.sqrt(squares / (sizes - 1) / sizes)
