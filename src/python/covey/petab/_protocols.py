"""How an experiment's periods become a sample's values, a steady start and events."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from covey.imported import UnsupportedError
from covey.imported._ids import unknown
from covey.petab._entities import Entities
from covey.petab._formulas import text_of
from covey.petab._tables import Period, Tables, import_sympy, names_in, substituted


@dataclass
class Protocol:
    """One experiment. Its formulas read only the parameter table."""

    start: float
    is_equilibrated: bool
    first: dict[str, Any]  # By id, these are the values with which the model begins.
    swapped: dict[str, Any] = field(default_factory=dict)  # These constants change after pre-equilibration.
    events: list[tuple[str, str]] = field(
        default_factory=list
    )  # Each has the name of its time, and what it does.
    extra: dict[str, Any] = field(default_factory=dict)  # by name, the values that those read
    event_targets: set[str] = field(default_factory=set)
    last_change: float = -math.inf

    @property
    def shape(self) -> tuple[Any, ...]:
        """Experiments of one shape can be samples of one plan."""
        return self.is_equilibrated, frozenset(self.first), tuple(self.events)

    def constant(self, key: str) -> Any:
        """The id's value from the start on, or None if the model gives it."""
        return None if key in self.event_targets else self.swapped.get(key, self.first.get(key))


def protocols_of(tables: Tables, entities: Entities, keys: Iterable[str]) -> dict[str, Protocol]:
    experiments = {key: tables.experiments[key] for key in keys}
    sympy = import_sympy()
    # With a value for every target in every experiment, more of them share a shape.
    targets = {target for periods in experiments.values() for period in periods for target in period.changes}
    defaults = {target: entities.default(target) for target in targets if target in entities}
    shared = {target: sympy.Float(value) for target, value in defaults.items() if value is not None}
    shared |= {name: sympy.Symbol(name, real=True) for name in tables.parameters if name in entities}
    protocols = {}
    for key, periods in experiments.items():
        try:
            protocols[key] = _protocol(periods, shared, tables, entities)
        except ValueError as error:
            raise type(error)(f"in the experiment {key!r}, {error}") from None
    return protocols


def _protocol(
    periods: list[Period], shared: Mapping[str, Any], tables: Tables, entities: Entities
) -> Protocol:
    is_equilibrated = periods[0].is_equilibration
    start = periods[is_equilibrated].time
    protocol = Protocol(start, is_equilibrated, dict(shared))
    changes = [_model_changes(period, start, tables, entities) for period in periods]
    for target, formula in changes[0].items():
        for name in set(names_in(formula)) - tables.parameters:
            raise UnsupportedError(
                f"the first value of {target!r} reads {name!r} of the model, and only the parameter table's "
                "are supported there"
            )
        protocol.first[target] = formula
    for number, (period, of_period) in enumerate(zip(periods[1:], changes[1:], strict=True)):
        if is_equilibrated and number == 0:
            later = {target for one in changes[2:] for target in one}
            for target in of_period.keys() - later:
                if _can_swap(target, of_period, protocol, tables, entities):
                    protocol.swapped[target] = of_period[target]
            of_period = {target: one for target, one in of_period.items() if target not in protocol.swapped}
        if of_period:
            _add_event(protocol, period.time, of_period, tables, entities)
    return protocol


def _model_changes(period: Period, start: float, tables: Tables, entities: Entities) -> dict[str, Any]:
    """Any other target is a parameter of observables, which the model never sees."""
    time = {} if "time" in entities else {"time": import_sympy().Float(max(period.time, start))}
    changes = {target: substituted(one, time) for target, one in period.changes.items() if target in entities}
    for target, formula in changes.items():
        for name in names_in(formula):
            if name not in tables.parameters and name not in entities:
                known = [*tables.parameters, *entities.model.ids]
                raise ValueError(f"in the value of {target!r}, {unknown('parameter', name, known)}")
    return changes


def _can_swap(
    target: str, changes: Mapping[str, Any], protocol: Protocol, tables: Tables, entities: Entities
) -> bool:
    """True if the target can stay a parameter. An event would make it a state, which costs more."""
    if entities.is_state(target) or target not in protocol.first:
        return False
    if not tables.parameters.issuperset(names_in(changes[target])):
        return False
    if changes[target] == protocol.first[target] and not entities.is_species(target):
        return True
    # In version 1 a constant's initial assignment follows the condition. In version 2 it holds once.
    is_read = tables.version > 1 and target in entities.read_by_constants
    is_read = is_read or any(target in names_in(formula) for formula in changes.values())
    is_resized = any(
        entities.is_compartment(key) and changes[key] != protocol.first.get(key) for key in changes
    )
    return (
        not is_read
        and not entities.is_compartment(target)
        and not (is_resized and entities.is_species(target))
    )


def _add_event(
    protocol: Protocol, time: float, changes: Mapping[str, Any], tables: Tables, entities: Entities
) -> None:
    def extra(formula: Any) -> str:
        name = f"{entities.prefix}value{len(protocol.extra)}"
        protocol.extra[name] = formula
        return name

    def name_of(name: str) -> str:
        return entities.measure(name) if name in entities else extra(import_sympy().Symbol(name, real=True))

    # Unlike in SBML, a compartment's new size leaves the concentrations in it as they are.
    texts = {
        species: entities.measure(species)
        for target in sorted(changes)
        if entities.is_compartment(target)
        for species in entities.concentrations_in(target)
    }
    for target, formula in sorted(changes.items()):
        is_known = tables.parameters.issuperset(names_in(formula))
        texts[target] = extra(formula) if is_known else text_of(formula, name_of)
    do = "\n".join(f"{entities.measure(target)} = {text}" for target, text in texts.items())
    protocol.events.append((extra(float(time)), do))
    protocol.event_targets |= texts.keys()
    protocol.last_change = time
