"""The plots of a result. The command's page has the same: miniapp/pages/results_page.cpp."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from covey._arrays import to_numpy
from covey._elements import saved_time
from covey._tables import axis_label, has_ended_well, optional, require_samples
from covey._viewed import Viewed

MOST_STATES_SHOWN = 6


def plot(result: Viewed, names: str | Iterable[str] | None, kind: str | None) -> Any:
    pyplot = optional("matplotlib.pyplot", "plot")
    statistics = result._summarised()["statistics"]
    if names is None:
        names = [name for name in statistics if name.isidentifier()][:MOST_STATES_SHOWN]
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in statistics and name not in result.columns:
            raise ValueError(f"the result has no column {name!r} to plot")
    painters = {"histogram": _histogram, "bands": _bands, "map": _map}
    panels = [
        (one, name) for one in painters for name in names if kind in (None, one) and _has(result, one, name)
    ]
    if not panels:
        needs = {
            "bands": "a state or helper with saved times",
            "map": "each sample's results on a whole grid",
        }
        raise ValueError(
            f"the plot {kind!r} needs {needs[kind]}"
            if kind in needs
            else f"give a column to plot, and a kind of {', '.join(painters)}"
        )
    across = min(len(names), 3)
    down = math.ceil(len(panels) / across)
    figure = pyplot.figure(figsize=(4.2 * across, 3.2 * down), layout="constrained")
    for position, (one, name) in enumerate(panels):
        painters[one](figure.add_subplot(down, across, position + 1), result, name)
    return figure


def _has(result: Viewed, kind: str, name: str) -> bool:
    if kind == "bands":
        return bool(_saved_statistics(result, name))
    return kind != "map" or (bool(result._axes) and name in result.columns)


def _saved_statistics(result: Viewed, state: str) -> dict[float, Any]:
    statistics = result._summarised()["statistics"]
    times = {name: saved_time(name) for name in statistics if name.startswith(f"{state}@")}
    return {time: statistics[name] for name, time in times.items() if time is not None}


def _histogram(panel: Any, result: Viewed, name: str) -> None:
    if statistics := result._summarised()["statistics"].get(name):
        counts, edges = statistics["histogram"]["counts"], statistics["histogram"]["edges"]
    else:
        values = to_numpy(result[name])[has_ended_well(result)]
        counts, edges = np.histogram(values[np.isfinite(values)], 32)
    if len(counts):
        panel.stairs(counts, edges, fill=True, edgecolor="C0", linewidth=1)
    panel.set(xlabel=name, ylabel="samples")


def _bands(panel: Any, result: Viewed, name: str) -> None:
    by_time = _saved_statistics(result, name)
    times = list(by_time)
    shares = sorted(by_time[times[0]]["quantiles"], key=float)
    curves = {
        share: np.array([one["quantiles"][share] for one in by_time.values()], float) for share in shares
    }
    for k, (low, high) in enumerate(zip(shares[: len(shares) // 2], shares[::-1], strict=False)):
        label = f"{100 * float(low):g} to {100 * float(high):g}%"
        opacity = 0.15 + 0.6 * k / len(shares)
        panel.fill_between(times, curves[low], curves[high], color="C0", alpha=opacity, lw=0, label=label)
    if len(shares) % 2 == 1:
        middle = shares[len(shares) // 2]
        marker = "o" if len(times) == 1 else None
        panel.plot(times, curves[middle], color="C0", marker=marker, label=f"{100 * float(middle):g}%")
    panel.set(xlabel="t", ylabel=name)
    if shares:
        panel.legend(fontsize="small")


def _map(panel: Any, result: Viewed, name: str) -> None:
    """Over the first two axes. A point shows the mean of its samples that ended well."""
    require_samples(result, "a map")
    axes = {axis_label(result, axis): np.asarray(points) for axis, points in (result._axes or {}).items()}
    lengths = [len(points) for points in axes.values()]
    values = to_numpy(result[name]).ravel().astype(float)
    counted = has_ended_well(result).ravel() & np.isfinite(values)
    cells = math.prod(lengths[:2])
    cell = (np.arange(values.size) // math.prod(lengths[2:]) % cells)[counted]
    with np.errstate(invalid="ignore"):
        means = np.bincount(cell, values[counted], cells) / np.bincount(cell, minlength=cells)
    title = name if values.size == cells else f"mean of {name}"
    (across, xs), *others = axes.items()
    panel.set(xlabel=across, xscale=_scale_of(xs))
    if not others:
        panel.plot(np.sort(xs), means[np.argsort(xs)], marker="." if len(xs) < 50 else None)
        panel.set(ylabel=title)
        return
    up, ys = others[0]
    image = means.reshape(lengths[:2])[np.ix_(np.argsort(xs), np.argsort(ys))].T
    mesh = panel.pcolormesh(_edges_of(np.sort(xs)), _edges_of(np.sort(ys)), image)
    panel.set(ylabel=up, yscale=_scale_of(ys))
    panel.figure.colorbar(mesh, ax=panel, label=title)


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
