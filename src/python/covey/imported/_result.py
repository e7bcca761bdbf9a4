"""A result that answers to a model's ids."""

import contextlib
import dataclasses
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey import _arrays, _warnings
from covey._plan import Plan
from covey._result import Result
from covey.imported._ids import Ids, unknown
from covey.imported._translation import Equations

MOST_OUTPUTS = 4096  # of one plan


@dataclass(frozen=True)
class Observer:
    """Gives the value of any id from the states, by a run of no steps if it is a helper."""

    ids: Ids
    equations: Equations
    tables: Mapping[str, Any] | None
    parameters: Mapping[str, Any]

    def name(self, key: str) -> str:
        return self.ids.column(key, self.equations.inputs) if isinstance(key, str) else key

    def value(self, key: str, stored: Mapping[str, Any], times: Callable[[], Any]) -> Any:
        """`stored` has the states at the `times`, by their names."""
        if (name := self.name(key)) in stored:
            return stored[name]
        if key not in self.ids.groups and key not in self.ids.names:
            raise KeyError(unknown("result", key, [*self.ids.groups, *self.ids.names, *stored]))
        names = [self.ids.names[one] for one in self.ids.expanded([key])]
        absent = [name for name in names if name not in stored]
        found = dict(stored)
        for first in range(0, len(absent), MOST_OUTPUTS):
            found |= self._computed(absent[first : first + MOST_OUTPUTS], stored, times())
        parts = [found[name] for name in names]
        if key not in self.ids.groups:
            return parts[0]
        return sys.modules["torch"].stack(parts, -1) if _arrays.is_tensor(parts[0]) else np.stack(parts, -1)

    def _computed(self, names: Sequence[str], stored: Mapping[str, Any], times: Any) -> dict[str, Any]:
        # A parameter is no output, so each name gets a helper.
        helpers = {f"observed_{position}": name for position, name in enumerate(names)}
        text = "\n".join([self.equations.body, *(f"{one} = 1 * {name}" for one, name in helpers.items())])
        plan = Plan(text, dt=1, tables=self.tables, outputs=list(helpers), accuracy=False)
        known = {**self.parameters, **stored}
        for name in set(plan.parameters) - known.keys():
            raise KeyError(f"the run did not use {name!r}")
        values = {name: known[name] for name in (*plan.states, *plan.parameters)}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", _warnings.CoveyWarning)  # The run has told of failed samples.
            result = plan.run(values, t0=times, steps=0)
        return {name: result[one] for one, name in helpers.items()}


class SavedOfModel(dict[str, Any]):
    """It holds the saved states and outputs by their names, and works out any id when it is asked for."""

    def __init__(self, stored: Mapping[str, Any], observer: Observer, times: Sequence[float]) -> None:
        super().__init__(stored)
        self._observer, self._times = observer, times

    def __missing__(self, key: str) -> Any:
        if not self._times:
            raise KeyError(f"{key!r} was not saved: the run has no `times`")
        return self._observer.value(key, self, self._time_of_each)

    def _time_of_each(self) -> Any:
        is_absent = np.isnan(_arrays.to_numpy(next(iter(self.values()))))
        return np.where(is_absent, np.nan, np.reshape(self._times, (-1,) + (1,) * (is_absent.ndim - 1)))


class StatisticsOfModel(Mapping[str, dict[str, Any]]):
    def __init__(self, by_name: Mapping[str, dict[str, Any]], observer: Observer) -> None:
        self._by_name, self._observer = by_name, observer

    def __getitem__(self, key: str) -> dict[str, Any]:
        return self._by_name[self._observer.name(key)]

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
        if name in self.columns:
            return self.columns[name]
        return self._observer.value(name, self.columns, lambda: _arrays.to_numpy(self.columns["t"]))

    def __getattr__(self, name: str) -> Any:
        observer = vars(self).get("_observer")  # There is none yet while it is unpickled.
        if observer is not None and (name in observer.ids.groups or name in observer.ids.names):
            with contextlib.suppress(KeyError):
                return self[name]
        return super().__getattr__(name)

    @property
    def statistics(self) -> Mapping[str, dict[str, Any]]:
        return StatisticsOfModel(super().statistics, self._observer)

    def plot(self, names: str | Iterable[str] | None = None, *, kind: str | None = None) -> Any:
        """Takes the ids of states and outputs."""
        keys = [names] if isinstance(names, str) else names
        return super().plot(None if keys is None else list(map(self._observer.name, keys)), kind=kind)
