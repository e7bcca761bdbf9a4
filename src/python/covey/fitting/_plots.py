"""The plots of a fit and of a profile."""

import math
from typing import Any

import numpy as np

from covey._tables import optional
from covey.fitting._density import Data
from covey.imported._ids import unknown

MOST_NAMES_SHOWN = 11
MOST_EXPERIMENTS_SHOWN = 40
MOST_IN_LEGEND = 8


def plot_fit(data: Data, drawn: Data, predictions: Any, losses: Any, names: Any) -> Any:
    """`drawn` says where the `predictions` lie."""
    pyplot, known = optional("matplotlib.pyplot", "plot"), list(dict.fromkeys(data.names.tolist()))
    shown = known[:MOST_NAMES_SHOWN] if names is None else [names] if isinstance(names, str) else list(names)
    for name in set(shown) - set(known):
        raise ValueError(unknown("data of", name, known))
    across = min(len(shown) + 1, 3 if len(shown) > 3 else 2)
    down = math.ceil((len(shown) + 1) / across)
    figure = pyplot.figure(figsize=(4.2 * across, 3.2 * down), layout="constrained")
    for place, name in enumerate(shown):
        _draw_data(figure.add_subplot(down, across, place + 1), name, data, drawn, predictions)
    _draw_losses(figure.add_subplot(down, across, len(shown) + 1), losses)
    if names is None and len(known) > len(shown):
        figure.suptitle(f"{len(shown)} of {len(known)} measured names; give `names` for the others")
    return figure


def _draw_data(axes: Any, name: str, data: Data, drawn: Data, predictions: Any) -> None:
    is_datum, is_drawn = data.names == name, drawn.names == name
    experiments = list(dict.fromkeys(data.experiments[is_datum].tolist()))
    if len(experiments) > MOST_EXPERIMENTS_SHOWN:
        axes.set_title(
            f"the first {MOST_EXPERIMENTS_SHOWN} of {len(experiments)} experiments", fontsize="small"
        )
        del experiments[MOST_EXPERIMENTS_SHOWN:]
    times = data.times[is_datum]
    # A dose response has one time, and a steady state has none, so those go by experiment.
    is_over_time = np.isfinite(times).any() and len(set(times)) > 1
    for place, experiment in enumerate(experiments):
        rows = np.flatnonzero(is_datum & (data.experiments == experiment))
        curve = np.flatnonzero(is_drawn & (drawn.experiments == experiment))
        curve = curve[np.argsort(drawn.times[curve], kind="stable")]
        colour = f"C{place % 10}"
        if is_over_time:
            axes.plot(data.times[rows], data.values[rows], "o", ms=3.5, color=colour, label=_text(experiment))
            marker = "_" if len(set(drawn.times[curve])) == 1 else ""
            axes.plot(drawn.times[curve], predictions[curve], color=colour, marker=marker, ms=12)
        else:
            axes.plot([place] * len(rows), data.values[rows], "o", ms=3.5, color=colour)
            axes.plot([place] * len(curve), predictions[curve], "_", ms=12, color=colour)
    if not is_over_time and len(experiments) <= MOST_IN_LEGEND:
        axes.set_xticks(range(len(experiments)), list(map(_text, experiments)), rotation=30, fontsize="small")
    if is_over_time and 1 < len(experiments) <= MOST_IN_LEGEND:
        axes.legend(fontsize="x-small")
    left_out = " (without its steady states)" if is_over_time and np.isinf(times).any() else ""
    axes.set(xlabel="t" if is_over_time else "experiment", ylabel=_text(name) + left_out)
    if data.is_log[is_datum].all():
        axes.set_yscale("log")


def _draw_losses(axes: Any, losses: Any) -> None:
    finite = np.sort(losses[np.isfinite(losses)])
    axes.plot(np.arange(1, len(finite) + 1), finite - finite[0], ".-")
    axes.set_yscale("symlog", linthresh=1)
    without = f" ({len(losses) - len(finite)} have no end)" * (len(finite) < len(losses))
    # The axis has a least height, or starts that all agree would lie on its upper edge.
    top = max(1.5 * (finite[-1] - finite[0]), 1)
    axes.set(
        xlabel=f"starts, sorted{without}", ylabel=f"loss above the best, {finite[0]:.6g}", ylim=(-0.1, top)
    )


def plot_profile(name: str, values: Any, losses: Any, threshold: float, is_log: bool) -> Any:
    figure = optional("matplotlib.pyplot", "plot").figure(figsize=(4.2, 3.2), layout="constrained")
    axes, rise = figure.add_subplot(), threshold - losses.min()
    axes.plot(values, losses - losses.min(), ".-")
    axes.axhline(rise, color="grey", linestyle="--")
    axes.set(xlabel=_text(name), ylabel="loss above the best", ylim=(-0.1 * rise, 3 * rise))
    axes.set_xscale("log" if is_log else "linear")
    return figure


def _text(label: Any) -> str:
    """Matplotlib would read what lies between dollar signs as a formula."""
    return str(label).replace("$", r"\$")
