"""Copies of a plan with what a likelihood needs of it: saved times, outputs and sensitivities."""

import tomllib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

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
    """It saves these states and helpers at these times, in float64 and with no check of accuracy."""
    settings = {key: text for key, text in plan._settings.items() if not key.startswith("accuracy.")}
    settings |= {"accuracy.check": "false", "solver.precision": "float64", "solver.linear": "false"}
    deck = tomllib.loads(_events.with_outputs(plan._sections, set(names) - set(plan.states)))
    deck["output"].pop("own_times", None)
    changes = {"_settings": settings, "_sections": _toml.document(deck)}
    return _copy(plan, times=tuple(times), sensitivities=(), precision="float64", **changes)


def differentiated(plan: Plan, inputs: Sequence[str]) -> Plan:
    return _copy(plan, sensitivities=tuple(inputs))


class Directed(NamedTuple):
    plan: Plan
    centres: list[str]  # the inputs' new names
    factors: dict[str, Any]  # the values that hold the directions
    # Each sensitivity is by a shift, less an origin of the same value. The library's tolerance for a
    # sensitivity follows the size of what it is by, so both need the value of the input that they move.
    origins: list[str]


def directed(plan: Plan, inputs: Sequence[str], moves: Any) -> Directed:
    """The plan with sensitivities along directions that each sample chooses.

    `moves` has the axes of the inputs, the sensitivities, and then those of the samples. It is 1 where a
    sensitivity is by that input. Raises ValueError if the inputs cannot become helpers.
    """
    stem = "shift"
    while stem in plan._equations + plan._sections + repr(plan._records_section):
        stem += "_"
    shifts = [f"{stem}{place}" for place in range(moves.shape[1])]
    centres = [f"{stem}_centre{place}" for place in range(len(inputs))]
    deck, lines, values = tomllib.loads(plan._sections), [plan._equations], dict[str, Any]()
    replaced = deck.get("steady_start", {}).get("values", {})
    for name, centre, own in zip(inputs, centres, moves, strict=True):
        factors = {shift: f"{centre}_{shift}" for shift, row in zip(shifts, own, strict=True) if row.any()}
        values |= {factor: own[shifts.index(shift)] for shift, factor in factors.items()}
        terms = [centre, *(f"{factor} * ({shift} - {shift}_origin)" for shift, factor in factors.items())]
        lines.append(f"{name}{'(t0)' * (name in plan.states)} = {' + '.join(terms)}")
        if name in replaced:
            replaced |= {centre: replaced.pop(name)} | dict.fromkeys(factors.values(), 0)
    changes = {"_equations": "\n".join(lines), "_sections": _toml.document(deck)}
    origins = [f"{shift}_origin" for shift in shifts]
    return Directed(_copy(plan, sensitivities=tuple(shifts), **changes), centres, values, origins)


def _copy(plan: Plan, **changes: Any) -> Plan:
    copy = object.__new__(type(plan))
    copy.__setstate__(plan.__getstate__() | {"_kept_steps": None} | changes)
    return copy
