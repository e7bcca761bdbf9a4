"""Copies of a plan with what a likelihood needs of it: saved times, outputs and sensitivities."""

import tomllib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from covey import _events, _records, _toml
from covey._plan import Plan


def with_records(plan: Plan, records: Any, doses: Any) -> Plan:
    """The plan keeps its own records or doses where it is given none."""
    if records is None and doses is None:
        return plan
    records = plan.records if records is None else records
    section = _records.section_of(records, doses)
    if doses is None and plan.records is not None:
        section["doses"] = plan._records_section["doses"]
    return _copy(plan, records=records, _records_section=section, times=(), sensitivities=())


def observing(plan: Plan, times: Sequence[float], names: Iterable[str]) -> Plan:
    """The plan in float64 and with no check of accuracy, which saves these states and helpers at these times."""
    settings = {key: text for key, text in plan._settings.items() if not key.startswith("accuracy.")}
    settings |= {"accuracy.check": "false", "solver.precision": "float64", "solver.linear": "false"}
    deck = tomllib.loads(_events.with_outputs(plan._sections, set(names) - set(plan.states)))
    deck["output"].pop("own_times", None)
    changes = {"_settings": settings, "_sections": _toml.document(deck)}
    return _copy(plan, times=tuple(times), sensitivities=(), precision="float64", **changes)


def differentiated(plan: Plan, inputs: Sequence[str]) -> Plan:
    return _copy(plan, sensitivities=tuple(inputs))


def spread(plan: Plan, inputs: Sequence[str]) -> Plan:
    """A plan with one sensitivity, along a direction in these inputs that each sample chooses.

    It is the plan itself if the inputs cannot become helpers, as the elements of an array cannot.
    """
    shift = "shift"
    while shift in plan._equations + plan._sections + repr(plan._records_section):
        shift += "_"
    lines = [
        f"{name}{'(t0)' * (name in plan.states)} = {shift}_centre{place} + {shift} * {shift}_direction{place}"
        for place, name in enumerate(inputs)
    ]
    deck = tomllib.loads(plan._sections)
    replaced = deck.get("steady_start", {}).get("values", {})
    for place, name in enumerate(inputs):
        if name in replaced:
            replaced |= {f"{shift}_centre{place}": replaced.pop(name), f"{shift}_direction{place}": 0}
    equations = "\n".join([plan._equations, *lines])
    try:
        return _copy(plan, sensitivities=(shift,), _equations=equations, _sections=_toml.document(deck))
    except ValueError:
        return plan


def spread_inputs(plan: Plan, count: int) -> tuple[list[str], dict[str, Any]]:
    """The new names of a spread plan's inputs, and its directions, with the axes of the copies and experiments."""
    (shift,) = plan.sensitivities
    directions = {f"{shift}_direction{place}": row[:, None] for place, row in enumerate(np.eye(count))}
    return [f"{shift}_centre{place}" for place in range(count)], directions | {shift: 0.0}


def _copy(plan: Plan, **changes: Any) -> Plan:
    copy = object.__new__(type(plan))
    copy.__setstate__(plan.__getstate__() | {"_kept_steps": None} | changes)
    return copy
