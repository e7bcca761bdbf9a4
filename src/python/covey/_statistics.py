"""A report's statistics. One column's entry takes some kilobytes, so those of very many are not kept."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from covey import _core
from covey._elements import saved_column

MOST_COLUMNS_KEPT = 10_000
SUMMARISED_ROLES = ("state", "saved", "output", "sensitivity", "objective")

Entry = dict[str, Any]


class Kept(dict[str, Entry]):
    """A dictionary in which a saved time may be written in any way."""

    def __missing__(self, name: str) -> Entry:
        return self[saved_column(name, self)]


class OnDemand(Mapping[str, Entry]):
    """Works a column's entry out whenever it is asked for."""

    def __init__(self, names: Iterable[str], describe: Callable[[str], Entry]) -> None:
        self._names, self._describe = dict.fromkeys(names), describe

    def __getitem__(self, name: str) -> Entry:
        return self._describe(name if name in self._names else saved_column(name, self._names))

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        """What it asks lives in this process alone."""
        return Kept, (list(self.items()),)


def of_run(core: _core.Plan, names: list[str]) -> Mapping[str, Entry]:
    """Those of the deck that the plan has just run."""
    if len(names) > MOST_COLUMNS_KEPT:
        return OnDemand(names, lambda name: json.loads(core.statistics(name)))
    statistics: dict[str, Entry] = json.loads(core.statistics(""))["statistics"]
    return statistics


def summary_of(roles: Mapping[str, str], column: Callable[[str], Any], first: int) -> dict[str, Any]:
    """The checksum, statistics and warnings of results. `column` gives a flat array on the host."""

    def listed(names: Iterable[str]) -> list[tuple[str, str, Any]]:
        return [(name, roles[name], column(name)) for name in names]

    def summarised(names: Iterable[str]) -> dict[str, Any]:
        summary: dict[str, Any] = json.loads(_core.summarize(listed(names), first))
        return summary

    names = [name for name, role in roles.items() if role in SUMMARISED_ROLES]
    if len(names) <= MOST_COLUMNS_KEPT:
        return summarised(roles)
    return {
        "checksum": f"{_core.checksum(listed(roles), first):016x}",
        "statistics": OnDemand(
            names, lambda name: summarised([name, "t", "steps", "status"])["statistics"][name]
        ),
        "warnings": [],
    }
