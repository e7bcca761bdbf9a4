"""A result as text, and for pandas and xarray, which are imported only when they are asked for."""

import importlib
import math
from typing import Any

import numpy as np

from covey._arrays import to_numpy
from covey._viewed import Viewed

STATUS_NAMES = (
    "running",
    "finished",
    "stopped",
    "max_steps",
    "non_finite",
    "step_underflow",
    "chattering",
    "inconsistent",
    "unsteady",
)
MOST_ROWS_SHOWN = 12


def optional(package: str, purpose: str, distribution: str | None = None) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        name = package.partition(".")[0]
        raise ImportError(f"{purpose} needs {name}: pip install {distribution or name}") from error


def require_samples(result: Viewed, purpose: str) -> None:
    if not result.columns:
        raise ValueError(f"{purpose} needs each sample's results, and this run had keep_samples=False")


def has_ended_well(result: Viewed) -> Any:
    return np.isin(to_numpy(result["status"]), (1, 2))


def axis_label(result: Viewed, name: str) -> str:
    """A state's axis is its start, and that of `steps` is what was asked for."""
    role = result._roles().get(name)
    return {"state": f"{name}(t0)", "steps": "steps asked"}.get(role or "", name)


def axis_columns(result: Viewed) -> dict[str, Any]:
    """By the label of each axis of a grid, a flat array of each sample's point on it."""
    samples, stride, columns = math.prod(result["status"].shape), 1, {}
    for name, points in reversed((result._axes or {}).items()):
        columns[axis_label(result, name)] = np.asarray(points)[np.arange(samples) // stride % len(points)]
        stride *= len(points)
    return columns


def overview(result: Viewed) -> str:
    counts = result.status_counts
    total = sum(counts.values())
    shape = tuple(result["status"].shape) if result.columns else (total,)
    size = " x ".join(f"{length:,}" for length in shape)
    ends = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    lines = [f"<covey.Result of {size} sample{'s' * (total != 1)}{': ' * bool(ends)}{ends}>"]
    if result.columns:
        counted = has_ended_well(result)
        names = [
            name
            for name, role in result._roles().items()
            if role not in ("sample", "status", "stop") and "@" not in name
        ]
        figures = [_figures_of(to_numpy(result[name])[counted]) for name in names[:MOST_ROWS_SHOWN]]
    else:
        statistics = result._summarised()["statistics"]
        names = [name for name in statistics if "@" not in name]
        figures = [
            [statistics[name][key] for key in ("mean", "std", "min", "max")]
            for name in names[:MOST_ROWS_SHOWN]
        ]
    width = max(map(len, names[:MOST_ROWS_SHOWN]), default=0)
    lines.append(" " * (width + 2) + "".join(f"{title:>13}" for title in ("mean", "std", "min", "max")))
    for name, row in zip(names[:MOST_ROWS_SHOWN], figures, strict=False):
        lines.append(f"  {name:<{width}}" + "".join(f"{math.nan if x is None else x:13.6g}" for x in row))
    if len(names) > MOST_ROWS_SHOWN:
        lines.append(f"  and {len(names) - MOST_ROWS_SHOWN} more")
    if result.times:
        lines.append(
            f"  saved at {len(result.times)} times, from {result.times[0]:g} to {result.times[-1]:g}"
        )
    return "\n".join(lines)


def _figures_of(values: Any) -> list[Any]:
    values = values[np.isfinite(values)].astype(float)
    if values.size == 0:
        return [None] * 4
    with np.errstate(all="ignore"):
        return [values.mean(), values.std(ddof=1) if values.size > 1 else 0, values.min(), values.max()]


def to_pandas(result: Viewed) -> Any:
    pandas = optional("pandas", "to_pandas")
    require_samples(result, "to_pandas")
    columns = {name: to_numpy(result[name]).ravel() for name in result if name != "sample"}
    samples = columns["status"].size
    columns |= {label: values for label, values in axis_columns(result).items() if label not in columns}
    for name, labels in (("status", STATUS_NAMES), ("stop", result.stop_names)):
        if name in columns:
            columns[name] = pandas.Categorical.from_codes(columns[name], labels).remove_unused_categories()
    first = result._first_index()
    return pandas.DataFrame(columns, index=pandas.RangeIndex(first, first + samples, name="sample"))


def to_xarray(result: Viewed) -> Any:
    xarray = optional("xarray", "to_xarray")
    require_samples(result, "to_xarray")
    shape = tuple(result["status"].shape)
    samples = math.prod(shape)
    coordinates = {axis_label(result, name): points for name, points in (result._axes or {}).items()}
    points = math.prod(map(len, coordinates.values()))
    if not coordinates or points == 0 or samples % points != 0:
        names = ["sample"] if len(shape) == 1 else [f"axis {k}" for k in range(len(shape))]
        coordinates = {name: np.arange(length) for name, length in zip(names, shape, strict=True)}
        coordinates[names[0]] += result._first_index()
    elif samples > points:
        coordinates = {"grid pass": np.arange(samples // points)} | coordinates
    dimensions, shape = tuple(coordinates), tuple(map(len, coordinates.values()))

    variables: dict[str, Any] = {}
    for name, role in result._roles().items():
        if role not in ("sample", "saved") and name not in coordinates:
            labels = {"status": STATUS_NAMES, "stop": result.stop_names}.get(role)
            attributes = (
                {"flag_values": np.arange(len(labels)), "flag_meanings": " ".join(labels)} if labels else {}
            )
            variables[name] = (dimensions, to_numpy(result[name]).reshape(shape), attributes)
    time = "saved time" if "time" in variables or "time" in coordinates else "time"
    for state, rows in result.saved.items():
        variables[f"{state}@t"] = ((time, *dimensions), to_numpy(rows).reshape(len(result.times), *shape))
    return xarray.Dataset(variables, coordinates | ({time: list(result.times)} if result.times else {}))
