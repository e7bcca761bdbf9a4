"""The settings of `covey.Plan`, from a model's ids into the names of its equations."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import Any

from covey import _snapshots
from covey._events import Event
from covey._records import Dose
from covey._stops import Stop
from covey.imported._ids import Ids, unknown
from covey.imported._translation import Assignments, Equations, Request, Translation

EXPRESSIONS_OF_EVENTS = ("at", "crossing", "do", "as_long_as")
# A comparison such as "a <= b" or "a == b" has no name just before a lone "=".
ASSIGNED_NAME = re.compile(r"(\w+)\s*=(?!=)")


def translated(settings: Mapping[str, Any], translation: Translation[Any]) -> tuple[dict[str, Any], Request]:
    """The sensitivities are in the request alone, since their names depend on the form of the equations."""
    ids = translation.ids
    own = {key: _snapshots.plain(value) for key, value in settings.items() if value is not None}
    stops = [
        dataclasses.replace(one, condition=ids.expression(one.condition)) if isinstance(one, Stop) else one
        for one in _listed(own.pop("stops", ()))
    ]
    events = [
        _event(one, translation) if isinstance(one, Event) else one for one in _listed(own.pop("events", ()))
    ]
    outputs = [ids.expression(one) for one in ids.expanded(_listed(own.pop("outputs", ())))]
    if "outputs_from" in own:
        own["outputs_from"] = ids.expression(own["outputs_from"])
    if isinstance(own.get("doses"), Mapping):
        own["doses"] = {label: _dose(one, ids) for label, one in own["doses"].items()}
    doses = (
        [one for one in own["doses"].values() if isinstance(one, Dose)]
        if isinstance(own.get("doses"), Mapping)
        else []
    )
    if isinstance(own.get("steady_start"), Mapping):
        own["steady_start"] = _steady_start(own["steady_start"], ids)
    steady = own["steady_start"] if isinstance(own.get("steady_start"), Mapping) else {}
    tolerances = own["atol"] if isinstance(own.get("atol"), Mapping) else {}
    if tolerances:
        own["atol"] = _tolerances(tolerances, translation)
    event_keys = [one.keys for one in events if isinstance(one, Event)]
    tables = own["tables"] if isinstance(own.get("tables"), Mapping) else {}
    words = _words(
        [
            [one.condition for one in stops if isinstance(one, Stop)],
            [keys.get(key) for keys in event_keys for key in _expression_keys(keys)],
            outputs,
            own.get("outputs_from"),
            [vars(one) for one in doses],
            [steady, list(steady.get("values", ()))],
            [_key_name(keys) for keys in (*event_keys, *tables.values(), own.get("times"))],
        ]
    )
    for key in tables.keys() - ids.names.keys() - words:
        raise ValueError(f"in tables: {unknown('id', key, ids.names)}")
    if tables:
        own["tables"] = {table_name(ids, key): table for key, table in tables.items()}
    request = Request(
        sensitivities=sensitivities(own.pop("sensitivities", ()), ids),
        tables=frozenset(tables.keys() & ids.names.keys()),
        tolerances=frozenset(tolerances.keys() & ids.names.keys()),
        words=words,
        assigned=frozenset(name for keys in event_keys for name, _ in _assignments(keys.get("do")))
        | {one.into for one in doses},
        outputs=frozenset(one.strip() for one in outputs if isinstance(one, str)),
        precision=own.get("precision", "float64"),
    )
    return own | {"stops": stops, "events": events, "outputs": outputs}, request


def of_form(settings: Mapping[str, Any], equations: Equations) -> dict[str, Any]:
    """The translated `settings`, with the model's own events and tables. Its events come first."""
    tables = settings.get("tables", {})
    return {
        **settings,
        "events": [*equations.events, *settings["events"]],
        "tables": {**equations.tables, **tables} if isinstance(tables, Mapping) else tables,
    }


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


def _words(value: Any) -> frozenset[str]:
    if isinstance(value, str):
        return frozenset(re.findall(r"\w+", _without_comments(value)))
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return frozenset().union(*map(_words, parts))


def _without_comments(text: str) -> str:
    return re.sub("#.*", "", text)


def _expression_keys(keys: Mapping[str, Any]) -> tuple[str, ...]:
    """With a file, `at` is the title of one of its columns."""
    return EXPRESSIONS_OF_EVENTS[1:] if "file" in keys else EXPRESSIONS_OF_EVENTS


def _assignments(do: Any) -> Assignments:
    """There are none in what does not begin as an assignment, which is left for the plan to refuse."""
    before, *parts = ASSIGNED_NAME.split(_without_comments(do)) if isinstance(do, str) else [""]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [] if before.strip("; \t\r\n") else [(name, text.strip("; \t\r\n")) for name, text in pairs]


def _event(event: Event, translation: Translation[Any]) -> Event:
    def expressions(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: expressions(item) for key, item in value.items()}
        return (
            tuple(map(expressions, value)) if isinstance(value, tuple) else translation.ids.expression(value)
        )

    keys = dict(event.keys)
    keys |= {key: expressions(keys[key]) for key in _expression_keys(keys) if key in keys}
    written = _assignments(keys.get("do"))
    if (needed := translation.assignments(written)) != written:
        keys["do"] = "\n".join(f"{name} = {text}" for name, text in needed)
    return Event(keys)


def _key_name(keys: Any) -> Any:
    """The parameter that picks a sample's rows."""
    by = keys.get("by") if isinstance(keys, Mapping) else None
    return list(by) if isinstance(by, Mapping) else by


def _dose(given: Any, ids: Ids) -> Any:
    dose = Dose(given) if isinstance(given, str) else given
    return Dose(*map(ids.expression, vars(dose).values())) if isinstance(dose, Dose) else given


def _steady_start(keys: Mapping[str, Any], ids: Ids) -> dict[str, Any]:
    own = {key: ids.expression(value) for key, value in keys.items()}
    if isinstance(values := own.get("values"), Mapping):
        own["values"] = {ids.expression(key): ids.expression(value) for key, value in values.items()}
    return own


def _tolerances(by_id: Mapping[str, float], translation: Translation[Any]) -> dict[str, float]:
    """An id wins over its group. A species' bare name will do, since only its state has a tolerance."""
    ids = translation.ids
    known = {*ids.names, *ids.groups, "default"}
    by_id = {key if key in known else ids.states.get(key, key): value for key, value in by_id.items()}
    for key in by_id.keys() - known:
        states = [*ids.states, *ids.states.values()] if ids.states else ids.names
        raise ValueError(f"in atol: {unknown('state', key, states)}")
    of_groups = {one: value for key, value in by_id.items() for one in ids.groups.get(key, ())}
    singles = {key: value for key, value in by_id.items() if key not in ids.groups}
    by_name = {}
    for key, value in (of_groups | singles).items():
        if key in ids.names:
            key, value = translation.tolerance(key, value)
        by_name[ids.names.get(key, key)] = value
    return by_name
