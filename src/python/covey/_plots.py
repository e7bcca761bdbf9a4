"""Chooses the panels of a result's figure. The command's page is miniapp/pages/results_page.cpp."""

import functools
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from covey import _panels
from covey._elements import elements_by_array, saved_time
from covey._levels import Levels, levels_of
from covey._tables import axis_label, optional
from covey._viewed import Viewed

MOST_STATES_SHOWN = 6
MOST_ELEMENTS_SHOWN = 24  # of one array, as on the command's page
MOST_LEVELS = 10  # Matplotlib has so many colours.
MOST_NAMES_IN_NOTE = 5
PANEL_INCHES = (4.2, 3.2)
NOTE_LETTERS_A_PANEL = 55
NEEDS = {
    "histogram": "a column",
    "bands": "a state or helper with saved times",
    "mean": "a state or helper with saved times, or each sample's results on a whole grid",
    "map": "each sample's results on a whole grid",
}


class Selection(NamedTuple):
    shown: list[str]
    left_out: list[str]


def plot(result: Viewed, names: str | Iterable[str] | None, kind: str | None, by: Any, over: Any) -> Any:
    statistics = result._summarised()["statistics"]
    finals = [name for name in statistics if is_final(name)]
    arrays = elements_by_array(dict.fromkeys([*finals, *result.columns]))
    elements = {element for listed in arrays.values() for element in listed}
    usual = [name for name in finals if name.isidentifier() or name in elements]
    selection = select(names, usual, finals, arrays)
    for name in selection.shown:
        if name not in statistics and name not in result.columns:
            raise ValueError(f"the result has no column {name!r} to plot")
    return draw(result, selection, kind, by, over)


def is_final(column: str) -> bool:
    """False for a value at a saved time, and for its sensitivities."""
    return saved_time(column.partition("/")[0]) is None


def select(
    names: str | Iterable[str] | None,
    usual: Sequence[str],
    finals: Sequence[str],
    arrays: Mapping[str, Sequence[str]],
) -> Selection:
    """Without `names` it shows the first of the `usual`, and tells of the other `finals`."""
    if names is None:
        shown = list(usual[:MOST_STATES_SHOWN])
        return Selection(shown, [name for name in finals if name not in shown])
    listed = [arrays.get(name, [name]) for name in ([names] if isinstance(names, str) else names)]
    shown = list(dict.fromkeys(name for some in listed for name in some[:MOST_ELEMENTS_SHOWN]))
    return Selection(shown, [name for some in listed for name in some if name not in shown])


def draw(result: Viewed, selection: Selection, kind: str | None, by: Any, over: Any) -> Any:
    pyplot = optional("matplotlib.pyplot", "plot")
    if kind not in (None, *NEEDS) or not selection.shown:
        raise ValueError(f"give a column to plot, and a kind of {', '.join(NEEDS)}")
    if over is not None and kind not in (None, "mean"):
        raise ValueError(f"`over` is for the plot 'mean', not {kind!r}")
    if by is not None and kind == "map":
        raise ValueError("a map cannot be split: the plot 'mean' has a curve for each level")
    kind = "mean" if over is not None else kind
    levels = None if by is None else levels_of(result, by, "by")
    if levels is not None and len(levels.points) > MOST_LEVELS:
        raise ValueError(
            f"{levels.title or '`by`'} has {len(levels.points):,} levels, "
            f"and a plot can be split by at most {MOST_LEVELS}"
        )
    panels = _panels_of(result, selection.shown, kind, levels, over)
    if not panels:
        raise ValueError(
            f"the plot {kind!r} needs {NEEDS['bands' if _is_time(over) else kind or 'histogram']}"
        )
    across = min(len(selection.shown), 3)
    down = math.ceil(len(panels) / across)
    figure = pyplot.figure(figsize=(PANEL_INCHES[0] * across, PANEL_INCHES[1] * down), layout="constrained")
    for position, paint in enumerate(panels):
        paint(figure.add_subplot(down, across, position + 1))
    if selection.left_out:
        note = textwrap.fill(_note(selection.left_out), NOTE_LETTERS_A_PANEL * across)
        figure.suptitle(note, fontsize="medium", parse_math=False)
    return figure


def _panels_of(
    result: Viewed, names: Sequence[str], kind: str | None, levels: Levels | None, over: Any
) -> list[Callable[[Any], None]]:
    """Under `by`, the means over an axis stand in for a map."""
    timed = [name for name in names if _panels.saved_columns(result, name)]
    sampled = [name for name in names if name in result.columns]
    rows: list[tuple[Callable[..., None], Sequence[str], dict[str, Any]]] = []
    if kind in (None, "histogram"):
        rows.append((_panels.histogram, names, {"levels": levels}))
    if kind in (None, "bands"):
        rows.append((_panels.bands, timed, {"levels": levels}))
    if kind == "mean" and (over is None or _is_time(over)):
        rows.append((_panels.mean_over_time, timed, {"levels": levels}))
    wants_axis = not _is_time(over) if kind == "mean" else kind is None and levels is not None
    if wants_axis and (axis := _axis_of_means(result, levels, over)) is not None:
        is_split = levels is not None and not (levels.position == axis.position).all()
        rows.append((_panels.mean_over_axis, sampled, {"axis": axis, "levels": levels if is_split else None}))
    if kind in (None, "map") and levels is None and result._axes:
        rows.append((_panels.grid_map, sampled, {}))
    return [
        functools.partial(paint, result=result, name=name, **options)
        for paint, some, options in rows
        for name in some
    ]


def _is_time(over: Any) -> bool:
    return isinstance(over, str) and over == "t"


def _axis_of_means(result: Viewed, levels: Levels | None, over: Any) -> Levels | None:
    """By default it is the first axis that does not split the plot, or else the one that does."""
    if over is not None:
        return levels_of(result, over, "over")
    titles = [axis_label(result, name) for name in result._axes or {}] if result.columns else []
    titles.sort(key=lambda title: levels is not None and title == levels.title)
    return levels_of(result, titles[0], "over") if titles else None


def _note(left_out: Sequence[str]) -> str:
    more = len(left_out) - MOST_NAMES_IN_NOTE
    listed = ", ".join(left_out[:MOST_NAMES_IN_NOTE]) + f" and {more:,} more" * (more > 0)
    return f"Not shown: {listed}. Name a column to plot it."
