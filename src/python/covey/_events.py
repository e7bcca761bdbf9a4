"""Events, tables and outputs, which the library reads as the sections of a deck. See docs/guide/events.md."""

import hashlib
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from covey import _snapshots, _toml

# Arguments that give way to a name of the equations.
ARGUMENTS = ("events", "tables", "outputs", "outputs_from", "records", "doses", "steady_start")


@dataclass(frozen=True)
class Event:
    """From `event`. It holds the keys of a deck's [[event]]."""

    keys: Mapping[str, Any]


def event(
    name: str,
    *,
    at: Any = None,
    crossing: str | None = None,
    direction: Literal["either", "rising", "falling"] | None = None,
    do: str | None = None,
    keep: int | None = None,
    stop_after: int | None = None,
    file: str | os.PathLike[str] | None = None,
    columns: Any = None,
    as_long_as: str | None = None,
    by: Any = None,
) -> Event:
    """Changes states as `do` says, as in "v = -0.8 * v", `at` some times or where `crossing` passes zero.

    `at` is a time, a list of them, or {"first": 0, "every": 12, "count": 14}; each entry is a number or an
    expression of parameters. `columns` gives `do` a number for each time, by name. With a `file`, both are
    its columns, and `at` is the title of the times. An event with `as_long_as` fires whenever that
    comparison holds, so `do` must end it. With `by`, such as {"id": [1, 1, 2]}, a sample gets only the times
    whose entry equals its parameter of that name.
    """
    if hasattr(columns, "keys"):
        columns = {title: columns[title] for title in columns.keys()}  # noqa: SIM118 (it may be a DataFrame)
    keys = {"name": name, "at": at, "crossing": crossing, "direction": direction, "do": do}
    keys |= {
        "keep": keep,
        "stop_after": stop_after,
        "file": file,
        "columns": columns,
        "as_long_as": as_long_as,
        "by": by,
    }
    return Event({key: _snapshots.plain(value) for key, value in keys.items() if value is not None})


def sections(
    events: Any,
    tables: Any,
    outputs: Any,
    outputs_from: Any,
    parameters: list[str],
    *,
    own_times: Any,
    steady_start: Any,
) -> str:
    events = list(events) if isinstance(events, Iterable) else [events]
    if not all(isinstance(one, Event) for one in events):
        raise TypeError("an event is from covey.event; one that only ends a sample is among the stops")
    if not isinstance(tables, Mapping | None):
        raise TypeError('tables are given by name, as in {"drag": (x, y)}')
    deck: dict[str, Any] = {"event": [_anchored(one.keys) for one in events]}
    deck["tables"] = {name: _anchored(_table_keys(name, table)) for name, table in (tables or {}).items()}
    deck["output"] = {"values": [outputs] if isinstance(outputs, str) else outputs}
    if outputs_from is not None:
        deck["output"]["from"] = outputs_from
    if own_times is not None:
        deck["output"]["own_times"] = _anchored(own_times)
    if not isinstance(steady_start, bool | Mapping | None):
        raise TypeError('steady_start is True, or the keys of a deck\'s, as in {"values": {"dose": 0}}')
    if steady_start is True or isinstance(steady_start, Mapping):
        deck["steady_start"] = {} if steady_start is True else steady_start
    if parameters:
        deck["model"] = {"parameters": parameters}
    return _toml.document(deck)


def with_outputs(text: str, names: Iterable[str]) -> str:
    """The same `sections`, which also have these outputs."""
    deck = tomllib.loads(text)
    listed = deck["output"]["values"]
    listed += sorted(set(names) - {name.strip() for name in listed})
    return _toml.document(deck)


def file_digests(text: str) -> dict[str, str]:
    """The SHA-256 of each schedule's and table's file that these `sections` name."""
    if '"file"' not in text:  # Most have none, and long tables are slow to parse.
        return {}
    deck = tomllib.loads(text)
    parts = (*deck["event"], *deck["tables"].values(), deck["output"].get("own_times", {}))
    paths = {keys["file"] for keys in parts if "file" in keys}
    digests = {}
    for path in filter(os.path.isfile, paths):
        with open(path, "rb") as file:
            digests[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def _anchored(keys: Mapping[str, Any]) -> Mapping[str, Any]:
    """A plan may read its file again, after the working folder has changed or in another process."""
    file = keys.get("file")
    return {**keys, "file": Path(file).absolute()} if file and isinstance(file, str | os.PathLike) else keys


def _table_keys(name: str, table: Any) -> Any:
    if isinstance(table, Mapping):
        return table
    if not isinstance(table, tuple | list) or len(table) not in (2, 3):
        raise TypeError(f"the table {name!r} is (x, y), (x, y, interpolation), or the keys of a deck's table")
    return dict(zip(("x", "y", "interpolation"), table, strict=False))
