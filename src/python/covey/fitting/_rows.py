"""The data of a fit to a table of records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from covey._records import Records
from covey.fitting._measured import Series, values_of
from covey.fitting._noise import Noise


def series_of(
    table: Records, data: Mapping[str, Any], noise: Mapping[str, Noise], names: Mapping[str, str]
) -> list[Series]:
    """Each entry of `data` is a column's title, or has a datum for each row.

    `names` are those in the equations.
    """
    is_counted, times = _is_observation(table), np.asarray(table.column(table.time), float)
    found = []
    for label, given in data.items():
        if isinstance(given, str):
            given = _numbers_in(table, given, is_counted)
        elif np.shape(given) != (table.rows,):
            raise ValueError(
                f"the data of {label!r} have shape {np.shape(given)}: give a column's title, or a datum "
                f"for each of the {table.rows} rows"
            )
        values = values_of(label, np.where(is_counted, values_of(label, given), np.nan))
        places = table.place_of_row, table.subject_of_row
        found.append(Series(label, names.get(label, label), values, times, *places, noise[label]))
    return found


def labels_of(table: Records) -> Any:
    """Each subject's id."""
    if (title := table.title_of(table.id or "ID")) is None:
        return np.arange(table.subjects)
    ids = table.columns[title][table.place_of_row == 0]
    return np.array([one if isinstance(one, str) else f"{one:.15g}" for one in ids.tolist()])


def _is_observation(table: Records) -> Any:
    """As in NONMEM, those are the rows with EVID 0 and MDV 0.

    Without EVID, they are the rows without a dose.
    """
    titles = ["MDV", "EVID"] if table.title_of("EVID") else ["MDV", "AMT", "RATE"]
    every_row = np.ones(table.rows, bool)
    flags = [np.nan_to_num(_numbers_in(table, title, every_row)) for title in titles if table.title_of(title)]
    return ~np.any([~every_row, *flags], 0)


def _numbers_in(table: Records, title: str, is_counted: Any) -> Any:
    try:
        cells = table.column(title)
    except KeyError as error:
        raise ValueError(error.args[0]) from None
    for row in np.flatnonzero(is_counted) if cells.dtype == object else ():
        if isinstance(cells[row], str):
            raise ValueError(
                f"row {row + 1} of the records has {cells[row]!r} as its {title}, which is no number"
            )
    return np.where(is_counted, cells, np.nan).astype(float)
