"""A result that answers to a model's ids."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from covey import _arrays, _plots
from covey._elements import nearest_saved, saved_time
from covey._result import Result
from covey._tables import axis_label
from covey.imported._ids import split_sensitivity
from covey.imported._observer import Observer


class SavedOfModel(dict[str, Any]):
    """It holds the saved states and outputs by their names, and works out any id when it is asked for."""

    def __init__(self, stored: Mapping[str, Any], observer: Observer, times: Sequence[float]) -> None:
        super().__init__(stored)
        self._observer, self._times = observer, times

    def __missing__(self, key: str) -> Any:
        if not self._times:
            if (name := self._observer.name(key)) in self:
                return self[name]
            cause = "name it among the `outputs`" if self else "the run has no `times`"
            raise KeyError(f"{key!r} was not saved: {cause}")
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

    def plot(
        self,
        names: str | Iterable[str] | None = None,
        *,
        kind: str | None = None,
        by: Any = None,
        over: Any = None,
    ) -> Any:
        """Takes any ids, and labels the figure with them."""
        ids = self._observer.ids
        selection = _plots.select(names, *self._final_ids(), ids.groups)
        columns = {key: self[key] for key in selection.shown}
        for key in selection.shown if self.times else ():
            if key in ids.names or key in self.saved:
                rows = zip(self.times, self.saved[key], strict=True)
                columns |= {f"{key}@{time!r}": row for time, row in rows}
        shown = self._with_only(columns)
        keys = {name: key for key, name in reversed(self._inputs().items())}
        shown._axes = {
            self._input_label(keys[name]) if name in keys else axis_label(self, name): points
            for name, points in (self._axes or {}).items()
        }
        by, over = (self._add_levels(shown, one) if isinstance(one, str) else one for one in (by, over))
        if kind is None and over is None and self.times:
            kind = self._observer.translation.default_plot
        return _plots.draw(shown, selection, kind, by, over)

    def _final_ids(self) -> tuple[list[str], list[str]]:
        """The stored ids, and all final columns except the bookkeeping of the model's own events."""
        ids, roles = self._observer.ids.ids, self._roles()
        counts = {f"count({event.keys['name']})" for event in self._observer.equations.events}
        stored = [ids[name] for name, role in roles.items() if role in ("state", "output") and name in ids]
        others = [
            name
            for name, role in roles.items()
            if role in ("output", "sensitivity")
            and _plots.is_final(name)
            and name not in ids
            and name not in counts
        ]
        return stored, stored + others

    def _inputs(self) -> dict[str, str]:
        """By id, the name under which the run took its value."""
        return {**self._observer.ids.names, **self._observer.equations.inputs}

    def _input_label(self, key: str) -> str:
        name = self._observer.ids.names[key]
        is_start = self._inputs()[key] != name or self._roles().get(name) == "state"
        return f"{key}(t0)" if is_start else key

    def _add_levels(self, shown: Result, key: str) -> str:
        """Gives `shown` the column that `by` or `over` names, and returns its name there."""
        parameters, name = self._observer.parameters, self._inputs().get(key)
        label = self._input_label(key) if name is not None else key
        if key == "t" or label in (shown._axes or {}):
            return label
        if name is not None and name in parameters:
            values = parameters[name]
            values = _arrays.to_numpy(values) if hasattr(values, "shape") else values
            shown.columns[label] = np.broadcast_to(values, tuple(self.columns["status"].shape))
            return label
        with contextlib.suppress(KeyError):  # The plot refuses a name that it does not find.
            shown.columns[key] = self[key]
        return key

    def _at_time_of(self, subject: str) -> tuple[str, str, Mapping[str, Any], Any]:
        """Splits "[S1]@10" into the id and its columns' suffix, with the states and the time there."""
        time = saved_time(subject) if isinstance(subject, str) else None
        if time is None:
            return subject, "", self.columns, _arrays.to_numpy(self.columns["t"])
        asked, time = time, nearest_saved(time, self.times)
        if time is None:
            raise KeyError(f"{subject!r} was not saved: {asked:g} is not among the run's `times`")
        suffix = "@" + next(one for one in self.columns if saved_time(one) == time).partition("@")[2]
        stored = {name: rows[self.times.index(time)] for name, rows in self.saved.items()}
        return subject.partition("@")[0], suffix, stored, _times_where_present(stored, time)

    def _with_only(self, columns: Mapping[str, Any]) -> Result:
        """A plain result of the same samples, which has these columns as its outputs."""
        ends = {
            name: self.columns[name] for name in ("sample", "t", "steps", "status") if name in self.columns
        }
        result = Result(ends | {name: columns[name] for name in columns if name not in ends}, self.times)
        result.deck, result.stop_names, result._outputs = self.deck, self.stop_names, frozenset(columns)
        return result
