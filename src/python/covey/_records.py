"""The long table of pharmacometrics. docs/guide/records.md is its manual."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from covey import _core, _snapshots, _toml

Carry = Literal["previous", "next", "linear"]
STANDARD_TITLES = frozenset({"amt", "rate", "ii", "addl", "ss", "evid", "cmt"})


@dataclass(frozen=True)
class Dose:
    """From `dose`. Its members are the keys of an entry of a deck's [records.doses]."""

    into: str
    lag: float | str | None = None
    fraction: float | str | None = None
    duration: float | str | None = None
    rate: float | str | None = None


def dose(
    into: str,
    *,
    lag: float | str | None = None,
    fraction: float | str | None = None,
    duration: float | str | None = None,
    rate: float | str | None = None,
) -> Dose:
    """Where the doses of one compartment go, how late, and what fraction of them arrives.

    `duration` serves the rows with RATE = -2, and `rate` those with -1. Each is a number, or an expression of
    parameters and columns.
    """
    return Dose(into, *map(_snapshots.plain, (lag, fraction, duration, rate)))


class Records:
    """From `records`. It holds its own copy of the table."""

    def __init__(self, table: Any, id: str | None, time: str, covariates: Mapping[str, Carry]) -> None:
        self.id, self.time, self.covariates = id, time, dict(covariates)
        self.path = os.path.abspath(table) if isinstance(table, str | os.PathLike) else None
        if self.path is not None:
            self._core = _core.Records(os.fsencode(table), id or "", time)
        else:
            columns = _columns_of(table)
            self._core = _core.Records(columns, len(columns[0][1]) if columns else 0, id or "", time)
        bounds = np.array(self._core.bounds())
        self.rows, self.subjects = int(bounds[-1]), len(bounds) - 1
        self.subject_of_row = np.repeat(np.arange(self.subjects), np.diff(bounds))
        self.place_of_row = np.arange(self.rows) - bounds[self.subject_of_row]

    def __reduce__(self) -> tuple[Any, ...]:
        return Records, (self.columns, self.id, self.time, self.covariates)

    def __repr__(self) -> str:
        return f"<covey.Records of {self.subjects:,} subjects and {self.rows:,} rows at {id(self):#x}>"

    @cached_property
    def columns(self) -> dict[str, Any]:
        """By title, an array of numbers with NaN for an empty cell, or of objects if any cell holds text."""
        found = {}
        for title, raw, texts in self._core.columns():
            numbers = np.frombuffer(raw)
            cells = [text or number for text, number in zip(texts, numbers.tolist(), strict=False)]
            found[title] = np.array(cells, object) if texts else numbers
        return found

    def title_of(self, name: str) -> str | None:
        """The title that is this name, or else this name in another letter case."""
        if name in self.columns:
            return name
        return next((title for title in self.columns if title.lower() == name.lower()), None)

    def column(self, name: str) -> Any:
        if (title := self.title_of(name)) is None:
            raise KeyError(f"the records have no column {name!r}; they have {', '.join(self.columns)}")
        return self.columns[title]

    def gives(self, name: str) -> bool:
        """Whether a parameter of this name takes its value from the table."""
        reserved = STANDARD_TITLES | {(self.id or "id").lower(), self.time.lower()}
        return self.title_of(name) is not None and name.lower() not in reserved


def records(
    table: Any, *, id: str | None = None, time: str = "TIME", covariates: Mapping[str, Carry] | None = None
) -> Records:
    """Reads and checks doses and observations: a DataFrame, a dictionary of columns, or a CSV file's path.

    `id` and `time` are titles, in any letter case. `id` is "ID" by default, and without that column all rows
    are of one subject. Between two rows a covariate has the "previous" one's value, unless `covariates`
    gives it "next" or "linear". A row that cannot be used raises ValueError, with its place.
    """
    if not isinstance(covariates, Mapping | None):
        raise TypeError('covariates say how each goes between rows, as in {"WT": "next"}')
    return Records(table, id, time, covariates or {})


def section_of(table: Records | None, doses: Any) -> dict[str, Any]:
    """The keys of a deck's [records] that say what the table means to a model."""
    if not isinstance(table, Records | None):
        raise TypeError("records are from covey.records")
    if table is None and doses is not None:
        raise ValueError("doses say where those of the records go, so give records too")
    is_fit = isinstance(doses, Mapping) and all(isinstance(one, str | Dose) for one in doses.values())
    if doses is not None and not is_fit:
        raise TypeError('doses are by compartment, as in {1: "gut", 2: covey.dose("cent", lag="LAG")}')
    entries = {
        f"{label:.0f}" if isinstance(label, float) and label.is_integer() else str(label): (
            one
            if isinstance(one, str)
            else {key: value for key, value in vars(one).items() if value is not None}
        )
        for label, one in (doses or {}).items()
    }
    return {} if table is None else {"doses": entries, "covariates": table.covariates}


def attach(core: _core.Plan, table: Records, section: Mapping[str, Any]) -> None:
    core.use_records(table._core, _toml.inline(section, "records"))


class AtRecords(Mapping[str, Any]):
    """Each saved value, with a row for each of the table's and a column for each draw."""

    def __init__(self, table: Records, saved: Mapping[str, Any]) -> None:
        self._table, self._saved = table, saved

    def __getitem__(self, name: str) -> Any:
        table, saved = self._table, self._saved[name]
        # The elements of an array lie along one more axis than its samples do.
        elements = tuple(saved.shape[len(next(iter(self._saved.values())).shape) :])
        if (saved[0].reshape(-1, *elements).shape[0]) % table.subjects != 0:
            raise ValueError("the samples are no whole number of draws of every subject")
        return saved.reshape(len(saved), -1, table.subjects, *elements)[
            table.place_of_row, :, table.subject_of_row
        ]

    def __iter__(self) -> Iterator[str]:
        return iter(self._saved)

    def __len__(self) -> int:
        return len(self._saved)


def _columns_of(table: Any) -> list[tuple[str, Any]]:
    """Each column as an array of float64, or else as texts that the library reads as it does a file's."""
    if not hasattr(table, "keys"):
        raise TypeError(
            f"records are a DataFrame, a dictionary of columns or a path, not {type(table).__name__}"
        )
    columns: list[tuple[str, Any]] = []
    for title in table.keys():  # noqa: SIM118 (it may be a DataFrame)
        values = np.asarray(table[title], object if isinstance(table[title], list | tuple) else None)
        if values.ndim != 1:
            raise ValueError(f"the records must have one column {title!r}, with a cell for each row")
        is_numeric = values.dtype.kind in "biuf"
        cells = np.ascontiguousarray(values, float) if is_numeric else list(map(str, values.tolist()))
        columns.append((str(title), cells))
    return columns
