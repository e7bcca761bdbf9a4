"""A result that answers to a model's ids."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from covey import _arrays, _plots
from covey._elements import saved_time
from covey._result import Result
from covey.imported._ids import split_sensitivity
from covey.imported._observer import Observer


class SavedOfModel(dict[str, Any]):
    """It holds the saved states and outputs by their names, and works out any id when it is asked for."""

    def __init__(self, stored: Mapping[str, Any], observer: Observer, times: Sequence[float]) -> None:
        super().__init__(stored)
        self._observer, self._times = observer, times

    def __missing__(self, key: str) -> Any:
        if not self._times:
            raise KeyError(f"{key!r} was not saved: the run has no `times`")
        return self._observer.value(key, self, lambda: _times_where_present(self, self._times))


def _times_where_present(stored: Mapping[str, Any], times: Any) -> Any:
    """The `times` lie along the first axis, unless it is one number."""
    is_absent = np.isnan(_arrays.to_numpy(next(iter(stored.values()))))
    return np.where(is_absent, np.nan, np.reshape(times, (-1,) + (1,) * (is_absent.ndim - 1)))


class StatisticsOfModel(Mapping[str, dict[str, Any]]):
    """It lists the columns that the run stored, and works out any other when it is asked for."""

    def __init__(self, by_name: Mapping[str, dict[str, Any]], result: "ModelResult") -> None:
        self._by_name, self._result = by_name, result

    def __getitem__(self, key: str) -> dict[str, Any]:
        if (name := self._result._observer.name(key)) in self._by_name:
            return self._by_name[name]
        if key in self._result._observer.ids.groups:
            raise KeyError(f"{key!r} stands for many ids: ask for the statistics of one")
        entry: dict[str, Any] = self._result._with_only({"value": self._result[key]}).statistics["value"]
        return entry

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)


class ModelResult(Result):
    """It has the columns of the model's deck. `result["Y[OH]"]`, `saved` and `statistics` take ids too."""

    _observer: Observer

    @classmethod
    def of(cls, result: Result, observer: Observer) -> "ModelResult":
        own = cls({})
        vars(own).update({field.name: getattr(result, field.name) for field in dataclasses.fields(result)})
        own.saved, own._observer = SavedOfModel(result.saved, observer, result.times), observer
        return own

    def __getitem__(self, name: str) -> Any:
        observer = self._observer
        for column in (name, observer.name(name)):
            if column in self.columns:
                return self.columns[column]
        if not isinstance(name, str) or name in observer.ids.names:
            subject, by = name, None
        else:
            subject, by = split_sensitivity(name)
        key, suffix, stored, times = self._at_time_of(subject)
        if by is None or key not in observer.ids.names:
            return observer.value(key if by is None else name, stored, lambda: times)
        by_name = observer.equations.inputs.get(by) or observer.name(by)
        columns = {one: f"d{one}{suffix}/d{by_name}" for one in (*stored, "t")}
        tangents = {one: self.columns[column] for one, column in columns.items() if column in self.columns}
        if not tangents:
            raise KeyError(f"the result has no {name!r}: name {by!r} among the sensitivities")
        if by == observer.mover_of_end and not suffix:  # A run without stops has no column for this.
            tangents.setdefault("t", 1)
        return observer.sensitivity(key, by_name, stored, tangents, times)

    def __getattr__(self, name: str) -> Any:
        observer = vars(self).get("_observer")  # There is none yet while it is unpickled.
        if observer is not None and (name in observer.ids.groups or name in observer.ids.names):
            with contextlib.suppress(KeyError):
                return self[name]
        return super().__getattr__(name)

    @property
    def statistics(self) -> Mapping[str, dict[str, Any]]:
        return StatisticsOfModel(self._summarised()["statistics"], self)

    def plot(self, names: str | Iterable[str] | None = None, *, kind: str | None = None) -> Any:
        """Takes any ids."""
        ids = self._observer.ids
        if names is None:
            stored = [name for name, role in self._roles().items() if role in ("state", "output")]
            names = [ids.ids[name] for name in stored if name in ids.ids][: _plots.MOST_STATES_SHOWN]
        keys = ids.expanded([names] if isinstance(names, str) else names)
        columns = {key: self[key] for key in keys}
        for key in ids.names.keys() & keys if self.times else ():
            columns |= {f"{key}@{time!r}": row for time, row in zip(self.times, self.saved[key], strict=True)}
        kind = kind or (self._observer.translation.default_plot if self.times else None)
        return self._with_only(columns).plot(keys, kind=kind)

    def _at_time_of(self, subject: str) -> tuple[str, str, Mapping[str, Any], Any]:
        """Splits "[S1]@10" into the id and its columns' suffix, with the states and the time there."""
        time = saved_time(subject) if isinstance(subject, str) else None
        if time is None:
            return subject, "", self.columns, _arrays.to_numpy(self.columns["t"])
        if time not in self.times:
            raise KeyError(f"{subject!r} was not saved: {time:g} is not among the run's `times`")
        suffix = "@" + next(one for one in self.columns if saved_time(one) == time).partition("@")[2]
        stored = {name: rows[self.times.index(time)] for name, rows in self.saved.items()}
        return subject.partition("@")[0], suffix, stored, _times_where_present(stored, time)

    def _with_only(self, columns: Mapping[str, Any]) -> Result:
        """A plain result of the same samples, which has these columns as its outputs."""
        ends = {
            name: self.columns[name] for name in ("sample", "t", "steps", "status") if name in self.columns
        }
        result = Result(ends | {name: columns[name] for name in columns if name not in ends}, self.times)
        result.deck, result._axes, result._outputs = self.deck, self._axes, frozenset(columns)
        return result
