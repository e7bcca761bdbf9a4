"""A result by SBML's ids."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

from covey._elements import saved_time
from covey._result import Result


class SavedById(dict[str, Any]):
    """Only the states are stored. Any other value is computed from them when it is first asked for."""

    def __init__(self, stored: dict[str, Any], compute: Callable[[str], Any]) -> None:
        super().__init__(stored)
        self._compute = compute

    def __missing__(self, key: str) -> Any:
        return self.setdefault(key, self._compute(key))


class ResultById(Result):
    _by_name: Result  # It has the same columns, and saves them by the names of the equations.

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (self._by_name, self.saved)

    def plot(self, names: str | Iterable[str] | None = None, *, kind: str | None = None) -> Any:
        """Takes ids, and "[S1]" for a concentration. By default it draws their bands over the saved times."""
        keys = list(self.saved)[:6] if names is None else [names] if isinstance(names, str) else list(names)
        columns = {name: array for name, array in self.columns.items() if saved_time(name) is None}
        for key in keys:
            columns |= {f"{key}@{time!r}": row for time, row in zip(self.times, self.saved[key], strict=True)}
            columns.setdefault(key, self.saved[key][-1])
        shown = Result(columns, self.times)
        shown._axes, shown._outputs = self._axes, self._outputs | (set(keys) - set(self.columns))
        return shown.plot(keys, kind=kind or "bands")

    @classmethod
    def of(cls, result: Result, saved: SavedById) -> "ResultById":
        own = cls({})
        vars(own).update(
            {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}, saved=saved
        )
        own._by_name = result
        return own
