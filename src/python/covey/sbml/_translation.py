"""A model in SBML as equations, for what a caller gives, changes and asks for."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from covey._distributions import uniform
from covey._events import Event
from covey.imported._ids import Ids
from covey.imported._settings import table_name
from covey.imported._translation import Assignments, Equations, Request, Translation
from covey.sbml import _document
from covey.sbml._equations import EquationWriter
from covey.sbml._events import add_events
from covey.sbml._fleeting import with_fleeting_trigger
from covey.sbml._math import UnsupportedError, describe
from covey.sbml._quantities import Names, Quantity, algebraic_rules, quantities_of, with_math

MOST_QUEUED = 256
# A plan takes one of these words for a value if it is a state's name, even though that state has a start.
ARGUMENTS_OF_PLANS = frozenset({"by", "data", "mask", "sigma"})


class Form(NamedTuple):
    """All but the queues hold ids, such as "k", "S1" and "[S1]"."""

    given: frozenset[str]
    varied: frozenset[str]  # There are sensitivities by these.
    named: frozenset[str]  # Stops, events or outputs read these.
    extra_states: frozenset[str]  # The file holds these constant.
    tables: frozenset[str]
    queues: frozenset[tuple[str, int]]  # the events whose queue has been lengthened, and its length


class SbmlTranslation(Translation[Form]):
    default_plot = "bands"

    def __init__(self, path: Path) -> None:
        self._path, self.source = path, path.resolve()
        self._text = _document.read_text(path)
        self._document = _document.parse(self._text, path, is_validated=False)
        self._queues: dict[str, int] = {}
        self.species = tuple(species.getId() for species in self._model.getListOfSpecies())
        self._names = Names(
            [*self.quantities, *(event.getId() for event in self._model.getListOfEvents())],
            {key for key in ARGUMENTS_OF_PLANS & self.quantities.keys() if self.quantities[key].is_state},
        )
        names = {key: self._names("{}", key) for key in self.quantities}
        for key in self.species:
            has_size = self.quantities[key].compartment is not None
            names[f"[{key}]"] = self._names("c_{}", key) if has_size else names[key]
        self.ids = Ids(names, {}, {})

    def __getstate__(self) -> dict[str, Any]:
        """libSBML's objects cannot be pickled. A copy reads them from the text when it first needs them."""
        parsed = ("_document", "_model", "quantities")
        return {name: value for name, value in vars(self).items() if name not in parsed}

    @functools.cached_property
    def _document(self) -> Any:
        return _document.parse(self._text, self._path, is_validated=True)

    @functools.cached_property
    def _model(self) -> Any:
        return self._document.getModel()

    @functools.cached_property
    def quantities(self) -> dict[str, Quantity]:
        return quantities_of(self._model)

    def omissions(self) -> list[str]:
        """What a run will pass over, as warnings."""
        lawless = [one for one in self._model.getListOfReactions() if not with_math([one.getKineticLaw()])]
        found = [f"{describe(one)} has no kinetic law, so its rate is 0" for one in lawless[:1]]
        found = [text + f", as is that of {len(lawless) - 1} more" * (len(lawless) > 1) for text in found]
        constraints = with_math(self._model.getListOfConstraints())
        found += [
            f"the trigger of {describe(one)} asks whether a value that keeps changing equals another. "
            "That may hold for a mere instant, which is missed; compare them with >= or <="
            for one in with_fleeting_trigger(self._model.getListOfEvents(), self.quantities)
        ]
        return found + [f"constraints such as {describe(one)} are not checked" for one in constraints[:1]]

    def by_id(self, given: dict[str, Any]) -> dict[str, Any]:
        for key in filter(self.ids.names.__contains__, given):
            self._refuse_assigned(key, "be given")
            if f"[{key}]" in given:
                raise ValueError(f"{key!r} is given both as an amount and as a concentration")
        return given

    def form(self, values: Mapping[str, Any], request: Request) -> Form:
        given = frozenset(filter(self.ids.names.__contains__, values))
        supplied = {key for key in request.supplied if self._is_constant(key)}
        for key in supplied & self._ids_of(request.assigned):
            raise ValueError(
                f"an event or a dose sets {key!r}, so the records and a steady start cannot give it"
            )
        given |= supplied
        varied = frozenset(filter(self.ids.names.__contains__, request.sensitivities))
        for key in varied:
            self._refuse_assigned(key, "be among the sensitivities")
        for key in request.tables:
            self._check_table(key, given | varied | self._ids_of(request.assigned) | request.tables - {key})
        for key in request.tolerances:
            if self._is_converted(key) and (size := self._quantity(key).compartment) in given:
                raise ValueError(self._tolerance_refusal(key, f"{size!r} is given"))
        # Only a state can be set by an event, and a parameter cannot be an output.
        changing = filter(self._is_constant, self._ids_of(request.assigned | request.outputs))
        extra_states = {self._quantity(key).id for key in changing}
        extra_states -= {self._quantity(key).id for key in request.tables | supplied}
        named = self._ids_of(request.words)
        return Form(
            given, varied, named, frozenset(extra_states), request.tables, frozenset(self._queues.items())
        )

    def equations(self, form: Form) -> Equations:
        writer = self._writer(form)
        writer.add_states()
        writer.states += [f"0 = {writer.math(rule).text}" for rule in algebraic_rules(self._model)]
        events, overflows = add_events(writer, dict(form.queues))
        if not writer.states:
            writer.states.append(self._clock())
        # All rules are written, so that a feature that covey lacks shows even if nothing reads them.
        for quantity in writer.quantities.values():
            if quantity.assignment is not None or quantity.initial is not None or quantity.table is not None:
                writer.held(quantity)
        for key in sorted(form.named):
            writer.of_id(key)
        # A value that nothing reads must still be a parameter, to have a column or a sensitivity.
        for quantity in (writer.quantities[key.strip("[]")] for key in sorted(form.given | form.varied)):
            if not quantity.is_state:
                writer.helpers[self._names("given_{}", quantity.id)] = writer.held(quantity).text
        return self._finished(writer, events, overflows)

    def inputs(self, values: Mapping[str, Any], form: Form, equations: Equations) -> dict[str, Any]:
        return {equations.inputs[key]: values[key] for key in values if key in form.given}

    def defining(self, keys: Sequence[str], form: Form, equations: Equations) -> Equations:
        """Only what the ids read is written, and the states are its parameters."""
        writer = self._writer(form)
        for key in keys:
            writer.of_id(key)
        writer.states.append(self._clock("observer_clock"))
        return self._finished(writer, [], {})

    def assignments(self, assignments: Assignments) -> Assignments:
        """A species is set in the measure that its state holds, by its compartment's size after the event."""
        values = {self.ids.ids[name]: f"({text})" for name, text in assignments if name in self.ids.ids}
        names, found = self.ids.names, []
        for name, text in assignments:
            if (key := self.ids.ids.get(name)) is None:
                found.append((name, text))
                continue
            self._refuse_assigned(key, "be set by an event")
            quantity = self._quantity(key)
            if self._is_converted(key):
                size = values.get(quantity.compartment or "", names[quantity.compartment or ""])
                text = f"({text}) {'/' if quantity.is_held_as_concentration else '*'} {size}"
            found.append((names[quantity.held_id], text))
            for species in quantity.diluted:
                if not values.keys() & {species, f"[{species}]"}:
                    state = names[f"[{species}]"]
                    found.append((state, f"{state} * {name} / {values[key]}"))
        return found

    def tolerance(self, key: str, atol: float) -> tuple[str, float]:
        if not self._is_converted(key):
            return key, atol
        species = self._quantity(key)
        size = self.quantities[species.compartment or ""]
        if not size.has_default or size.initial is not None or size.assignment is not None:
            raise ValueError(self._tolerance_refusal(key, f"the file has no number for {size.id!r}"))
        return (
            species.held_id,
            atol / size.default if species.is_held_as_concentration else atol * size.default,
        )

    def lengthen(self, queues: Iterable[str], factor: int, *, are_full: bool) -> None:
        for label in queues:
            if are_full and self._queues.get(label) == MOST_QUEUED:
                raise UnsupportedError(
                    f"the event {label!r} has more firings waiting than the limit of {MOST_QUEUED}"
                )
            self._queues[label] = min(factor * self._queues.get(label, 1), MOST_QUEUED)

    def _quantity(self, key: str) -> Quantity:
        return self.quantities[key.strip("[]")]

    def _is_constant(self, key: str) -> bool:
        return not self._quantity(key).is_state and self._quantity(key).assignment is None

    def _ids_of(self, names: Iterable[str]) -> frozenset[str]:
        return frozenset(self.ids.ids[name] for name in names if name in self.ids.ids)

    def _is_converted(self, key: str) -> bool:
        """True if it is the concentration of a species whose amount is held, or the reverse."""
        return self.ids.names[key] != self.ids.names[self._quantity(key).held_id]

    def _refuse_assigned(self, key: str, use: str) -> None:
        if (rule := self._quantity(key).assignment) is not None:
            raise ValueError(f"{key!r} cannot {use}: it follows from {describe(rule)} at all times")

    def _check_table(self, key: str, otherwise_set: Iterable[str]) -> None:
        self._refuse_assigned(key, "be a table over time")
        quantity = self._quantity(key)
        if quantity.is_state:
            raise ValueError(f"{key!r} cannot be a table over time: the model changes it")
        if any(self._quantity(other) is quantity for other in otherwise_set):
            raise ValueError(f"{key!r} is a table over time, so it takes no value, event or sensitivity")

    def _tolerance_refusal(self, key: str, cause: str) -> str:
        state = self._quantity(key).held_id
        return f"in atol: {key!r} cannot be converted, since {cause}; give it for {state!r}"

    def _writer(self, form: Form) -> EquationWriter:
        quantities = dict(self.quantities)
        for key in form.extra_states:
            quantities[key] = dataclasses.replace(quantities[key], is_set_by_event=True)
        for key in form.tables:
            one = self._quantity(key)
            quantities[one.id] = dataclasses.replace(
                one, table=table_name(self.ids, key), starts_as_concentration=self._is_converted(key)
            )
        return EquationWriter(self._path, self._model, quantities, self._names, form.given, form.varied)

    def _clock(self, name: str = "clock") -> str:
        """For equations that would have no state."""
        return "{0}' = 1; {0}(t0) = 0".format(self._names(name))

    def _finished(
        self, writer: EquationWriter, events: list[dict[str, str]], overflows: dict[str, str]
    ) -> Equations:
        actions = [event["do"] for event in events]
        return Equations(
            writer.text(*actions),
            inputs=writer.inputs,
            defaults=writer.defaults | {self._names("tie_seed"): uniform(0, 1)},
            unset=writer.unset,
            events=[Event(keys) for keys in events],
            tables=writer.tables(*actions),
            overflows=overflows,
        )
