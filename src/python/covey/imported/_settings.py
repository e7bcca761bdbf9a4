"""The settings of `covey.Plan`, from a model's ids into the names of its equations."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import Any

from covey import _snapshots
from covey._events import Event
from covey._stops import Stop
from covey.imported._ids import Ids, unknown
from covey.imported._translation import Request

EXPRESSIONS_OF_EVENTS = ("at", "crossing", "do", "as_long_as")


def translated(settings: Mapping[str, Any], ids: Ids) -> tuple[dict[str, Any], Request]:
    """The sensitivities are in the request alone, since their names depend on the form of the equations."""
    own = {key: _snapshots.plain(value) for key, value in settings.items() if value is not None}
    stops = [
        dataclasses.replace(one, condition=ids.expression(one.condition)) if isinstance(one, Stop) else one
        for one in _listed(own.pop("stops", ()))
    ]
    events = [_event(one, ids) if isinstance(one, Event) else one for one in _listed(own.pop("events", ()))]
    outputs = [ids.expression(one) for one in ids.expanded(_listed(own.pop("outputs", ())))]
    if "outputs_from" in own:
        own["outputs_from"] = ids.expression(own["outputs_from"])
    if isinstance(own.get("atol"), Mapping):
        own["atol"] = _tolerances(own["atol"], ids)
    tables = own["tables"] if isinstance(own.get("tables"), Mapping) else {}
    words = re.findall(r"\w+", repr((stops, events, outputs, own.get("outputs_from"))))
    for key in tables.keys() - ids.names.keys() - set(words):
        raise ValueError(f"in tables: {unknown('id', key, ids.names)}")
    if tables:
        own["tables"] = {table_name(ids, key): table for key, table in tables.items()}
    request = Request(
        sensitivities=sensitivities(own.pop("sensitivities", ()), ids),
        tables=frozenset(tables.keys() & ids.names.keys()),
        words=frozenset(words),
        precision=own.get("precision", "float64"),
    )
    return own | {"stops": stops, "events": events, "outputs": outputs}, request


def sensitivities(keys: Any, ids: Ids) -> tuple[str, ...]:
    listed = ids.expanded(_listed(keys))
    for key in listed:
        if not isinstance(key, str):
            raise TypeError("sensitivities are the ids of states or parameters")
        if key not in ids.names and not key.isidentifier():
            raise ValueError(f"in sensitivities: {unknown('id', key, ids.names)}")
    return tuple(listed)


def table_name(ids: Ids, key: str) -> str:
    """A table that has an id gives that value over time. Any other is a function that the settings call."""
    return f"table_{ids.names[key]}" if key in ids.names else key


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _event(event: Event, ids: Ids) -> Event:
    def expressions(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: expressions(item) for key, item in value.items()}
        return tuple(map(expressions, value)) if isinstance(value, tuple) else ids.expression(value)

    # With a file, `at` is the title of one of its columns.
    keys = EXPRESSIONS_OF_EVENTS[1:] if "file" in event.keys else EXPRESSIONS_OF_EVENTS
    return Event({key: expressions(value) if key in keys else value for key, value in event.keys.items()})


def _tolerances(by_id: Mapping[str, float], ids: Ids) -> dict[str, float]:
    """An id wins over its group. A species' bare name will do, since only its state has a tolerance."""
    known = {*ids.names, *ids.groups, "default"}
    by_id = {key if key in known else ids.states.get(key, key): value for key, value in by_id.items()}
    for key in by_id.keys() - known:
        raise ValueError(f"in atol: {unknown('state', key, [*ids.states, *ids.states.values()])}")
    of_groups = {one: value for key, value in by_id.items() for one in ids.groups.get(key, ())}
    singles = {key: value for key, value in by_id.items() if key not in ids.groups}
    return {ids.names.get(key, key): value for key, value in (of_groups | singles).items()}
