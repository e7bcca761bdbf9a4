"""Paints each kind of panel of a result's figure. With `levels`, a panel has a colour for each."""

import math
from typing import Any

import numpy as np

from covey._elements import saved_time
from covey._levels import Levels, counted_values, means_and_errors
from covey._tables import axis_label, require_samples
from covey._viewed import Viewed

BINS = 32
# The bands of several levels overlap, so each has only these quantiles.
SHARES_OF_A_LEVEL = (0.05, 0.5, 0.95)
MOST_POINTS_MARKED = 50
MOST_POINTS_TICKED = 6


def saved_columns(result: Viewed, name: str) -> dict[float, str]:
    """By time, the column that holds the value then."""
    columns = (one for one in result._summarised()["statistics"] if one.startswith(f"{name}@"))
    return {time: one for one in columns if (time := saved_time(one)) is not None}


def histogram(panel: Any, result: Viewed, name: str, levels: Levels | None) -> None:
    if statistics := result._summarised()["statistics"].get(name):
        counts, edges = statistics["histogram"]["counts"], statistics["histogram"]["edges"]
    else:
        values = counted_values(result, name)
        counts, edges = np.histogram(values[~np.isnan(values)], BINS)
    if len(counts) and levels is None:
        panel.stairs(counts, edges, fill=True, edgecolor="C0", linewidth=1)
    elif len(counts) and levels is not None:
        values = counted_values(result, name)
        for k, members in enumerate(levels.members()):
            counts, _ = np.histogram(values[members & ~np.isnan(values)], edges)
            panel.stairs(counts, edges, fill=True, color=f"C{k}", alpha=0.5, label=levels.labels[k])
        _legend(panel, levels)
    panel.set(xlabel=name, ylabel="samples")


def bands(panel: Any, result: Viewed, name: str, levels: Levels | None) -> None:
    columns = saved_columns(result, name)
    statistics = result._summarised()["statistics"]
    panel.set(xlabel="t", ylabel=name, xscale=_scale_of(np.array(list(columns))))
    counts = [statistics[column]["count"] for column in columns.values()]
    if min(counts) < max(counts):
        panel.set_xlabel(f"t (only {min(counts):,} of {max(counts):,} samples are present at some times)")
    if levels is not None:
        _bands_by_level(panel, result, columns, levels)
        return
    times, quantiles = list(columns), [statistics[column]["quantiles"] for column in columns.values()]
    shares = sorted(quantiles[0], key=float)
    curves = {share: np.array([one[share] for one in quantiles], float) for share in shares}
    for k, (low, high) in enumerate(zip(shares[: len(shares) // 2], shares[::-1], strict=False)):
        label = f"{100 * float(low):g} to {100 * float(high):g}%"
        opacity = 0.15 + 0.6 * k / len(shares)
        panel.fill_between(times, curves[low], curves[high], color="C0", alpha=opacity, lw=0, label=label)
    if len(shares) % 2 == 1:
        middle = shares[len(shares) // 2]
        marker = "o" if len(times) == 1 else None
        panel.plot(times, curves[middle], color="C0", marker=marker, label=f"{100 * float(middle):g}%")
    if shares:
        panel.legend(fontsize="small")


def _bands_by_level(panel: Any, result: Viewed, columns: dict[float, str], levels: Levels) -> None:
    groups = levels.members()
    curves = np.full((len(groups), len(SHARES_OF_A_LEVEL), len(columns)), np.nan)
    for row, column in enumerate(columns.values()):
        values = counted_values(result, column)
        for k, members in enumerate(groups):
            if (own := values[members & ~np.isnan(values)]).size:
                curves[k, :, row] = np.quantile(own, SHARES_OF_A_LEVEL, method="inverted_cdf")
    for k, (low, middle, high) in enumerate(curves):
        _curve(panel, list(columns), middle, low, high, k, levels)
    low, _, high = (f"{100 * share:g}" for share in SHARES_OF_A_LEVEL)
    panel.set_title(f"median, and {low} to {high}%", fontsize="small")
    _legend(panel, levels)


def mean_over_time(panel: Any, result: Viewed, name: str, levels: Levels | None) -> None:
    columns = saved_columns(result, name)
    if levels is None:  # A run that keeps no samples has these too.
        entries = map(result._summarised()["statistics"].__getitem__, columns.values())
        rows: list[Any] = [([entry["mean"]], [entry["standard_error"]]) for entry in entries]
    else:
        rows = [
            means_and_errors(counted_values(result, column), levels.position, len(levels.points))
            for column in columns.values()
        ]
    for k, (means, errors) in enumerate(np.array(rows, float).T):
        _curve(panel, list(columns), means, means - errors, means + errors, k, levels)
    panel.set(xlabel="t", ylabel=name)
    panel.set_title("mean ± standard error", fontsize="small")
    _legend(panel, levels)


def mean_over_axis(panel: Any, result: Viewed, name: str, axis: Levels, levels: Levels | None) -> None:
    """A point pools its samples over the grid's other axes."""
    values = counted_values(result, name)
    for k, members in enumerate([slice(None)] if levels is None else levels.members()):
        means, errors = means_and_errors(values[members], axis.position[members], len(axis.points))
        if len(axis.points) < MOST_POINTS_MARKED:
            errors = None if np.isnan(errors).all() else errors  # Matplotlib would warn of those.
            panel.errorbar(
                axis.points, means, errors, color=f"C{k}", marker=".", capsize=3, label=_label(levels, k)
            )
        else:
            _curve(panel, axis.points, means, means - errors, means + errors, k, levels)
    panel.set(xlabel=axis.title, ylabel=name)
    if axis.points.dtype.kind in "fiu":
        panel.set(xscale=_scale_of(axis.points))
    if len(axis.points) <= MOST_POINTS_TICKED:
        panel.set_xticks(axis.points, axis.labels)
        panel.minorticks_off()
    panel.set_title("mean ± standard error", fontsize="small")
    _legend(panel, levels)


def grid_map(panel: Any, result: Viewed, name: str) -> None:
    """Over the first two axes. A point shows the mean of its samples that ended well."""
    require_samples(result, "a map")
    axes = {axis_label(result, axis): np.asarray(points) for axis, points in (result._axes or {}).items()}
    lengths = [len(points) for points in axes.values()]
    values = counted_values(result, name)
    cells = math.prod(lengths[:2])
    means, _ = means_and_errors(values, np.arange(values.size) // math.prod(lengths[2:]) % cells, cells)
    title = name if values.size == cells else f"mean of {name}"
    (across, xs), *others = axes.items()
    panel.set(xlabel=across, xscale=_scale_of(xs))
    if not others:
        panel.plot(np.sort(xs), means[np.argsort(xs)], marker="." if len(xs) < MOST_POINTS_MARKED else None)
        panel.set(ylabel=title)
        return
    up, ys = others[0]
    image = means.reshape(lengths[:2])[np.ix_(np.argsort(xs), np.argsort(ys))].T
    mesh = panel.pcolormesh(_edges_of(np.sort(xs)), _edges_of(np.sort(ys)), image)
    panel.set(ylabel=up, yscale=_scale_of(ys))
    panel.figure.colorbar(mesh, ax=panel, label=title)


def _curve(panel: Any, xs: Any, middle: Any, low: Any, high: Any, k: int, levels: Levels | None) -> None:
    """A band has no width at a single point, so there it is a bar."""
    panel.plot(xs, middle, color=f"C{k}", marker="o" if len(xs) == 1 else None, label=_label(levels, k))
    if len(xs) == 1:
        panel.vlines(xs, low, high, color=f"C{k}")
    else:
        panel.fill_between(xs, low, high, color=f"C{k}", alpha=0.25, lw=0)


def _label(levels: Levels | None, k: int) -> str | None:
    return None if levels is None else levels.labels[k]


def _legend(panel: Any, levels: Levels | None) -> None:
    if levels is not None:
        panel.legend(title=levels.title, fontsize="small", title_fontsize="small")


def _scale_of(points: Any) -> str:
    if len(points) < 3 or points.min() <= 0:
        return "linear"
    ratios = points[1:] / points[:-1]
    return "log" if np.allclose(ratios, ratios[0]) and points.max() > 2 * points.min() else "linear"


def _edges_of(points: Any) -> Any:
    is_log = _scale_of(points) == "log"
    places = np.log(points) if is_log else points.astype(float)
    steps = np.diff(places) if len(places) > 1 else np.ones(1)
    edges = np.concatenate(
        [[places[0] - steps[0] / 2], places + np.append(steps, steps[-1])[: len(places)] / 2]
    )
    return np.exp(edges) if is_log else edges
