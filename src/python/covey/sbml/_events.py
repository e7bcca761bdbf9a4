"""SBML's events, as covey's events that fire as long as a comparison holds.

Each has a state that remembers its trigger, and a queue of its firings that are still to be carried out.
covey fires the first event whose comparison holds, and then looks again. So the triggers come first, then the
ends of the delays, and then one assignment, which is the order that SBML asks for.
"""

from typing import Any

from covey.sbml._equations import EquationWriter
from covey.sbml._math import Binding, Text, chain
from covey.sbml._quantities import with_math

# Of Park and Miller's generator, which breaks ties. Its products are exact in float64.
MODULUS, MULTIPLIER = 2**31 - 1, 48271


class Event:
    """`capacity` is the length of its queue."""

    def __init__(self, equations: EquationWriter, element: Any, label: str, capacity: int) -> None:
        self.equations, self.element, self.label = equations, element, label
        self.has_delay, self.has_priority = (
            bool(with_math([part])) for part in (element.getDelay(), element.getPriority())
        )
        assignments = with_math(element.getListOfEventAssignments())
        self.values = {assignment.getVariable(): equations.math(assignment) for assignment in assignments}

        # What each place in the queue holds, and what a new firing puts there.
        self.entries: dict[str, str] = {}
        if self.has_delay:
            # A little early, so that rounding cannot put it after a saved time or the end.
            delay = equations.math(element.getDelay()).within(Binding.PRODUCT)
            self.entries[self.name("due")] = f"(t + {delay}) * (1 - 2e-15)"
        for variable, value in self.values.items() if element.getUseValuesFromTriggerTime() else ():
            kept = self.name(f"new_{variable}")
            self.entries[kept] = value.within(Binding.OR)
            self.values[variable] = Text(f"{kept}[0]")
        self.capacity = capacity if self.entries else None
        self.count = self.name("queued")
        self.is_ready = f"{self.name('is_due') if self.has_delay else self.count} > 0.5"

    def name(self, part: str) -> str:
        return self.equations.names(f"{{}}_{part}", self.label)

    def states(self) -> list[str]:
        starts = {self.name("was_true"): int(self.element.getTrigger().getInitialValue()), self.count: 0}
        starts |= {self.name("is_due"): 0} if self.has_delay else {}
        starts |= {self._all(entry): 0 for entry in self.entries}
        return [f"{name}' = 0; {name}(t0) = {start}" for name, start in starts.items()]

    def watching(self) -> dict[str, str]:
        trigger, was_true = self.element.getTrigger(), self.name("was_true")
        test = self.equations.define(
            self.name("trigger"), lambda: self.equations.math(trigger, is_trigger=True).as_boolean()
        ).text
        kept = self.count if trigger.getPersistent() else "0"
        lines = [f"{was_true} = 1 - {was_true}", f"{self.count} = {test} ? {self.count} + 1 : {kept}"]
        if self.has_delay and not trigger.getPersistent():
            lines.append(f"{self.name('is_due')} = 0")
        lines += [self._insertion(entry, test) for entry in self.entries]
        changes = f"{test} and {was_true} < 0.5 or not {test} and {was_true} > 0.5"
        return _event(self.name("changes"), changes, lines)

    def overflow(self) -> list[dict[str, str]]:
        """The NaN ends the sample, and the event's count tells why."""
        lines = [f"{self.count} = 0 / 0"]
        return (
            [_event(self.name("overflows"), f"{self.count} > {self.capacity + 0.5}", lines)]
            if self.capacity
            else []
        )

    def end_of_delay(self) -> list[dict[str, str]]:
        is_due = self.name("is_due")
        test = f"{self.count} > 0.5 and {is_due} < 0.5 and t >= {self.name('due')}[0]"
        return [_event(self.name("falls_due"), test, [f"{is_due} = 1"])] if self.has_delay else []

    def execution(self, test: str, more: list[str]) -> dict[str, str]:
        lines = [*self._assignments(), f"{self.count} = {self.count} - 1", *more]
        if self.has_delay:
            lines.append(f"{self.name('is_due')} = 0")
        if self.capacity and self.capacity > 1:
            lines += [f"{entry}[i in 0..{self.capacity - 2}] = {entry}[i + 1]" for entry in self.entries]
        return _event(self.equations.names("{}", self.label), test, lines)

    def _all(self, entry: str) -> str:
        return f"{entry}[i in 0..{(self.capacity or 1) - 1}]"

    def _insertion(self, entry: str, rises: str) -> str:
        """The queue is in the order of the times that are due."""
        new = self.entries[entry]

        def stays(place: str) -> str:
            is_earlier = (
                f" and {self.name('due')}[{place}] <= {self.entries[self.name('due')]}"
                if self.has_delay
                else ""
            )
            return f"{place} < {self.count}{is_earlier}"

        moved = new if self.capacity == 1 else f"i == 0 ? {new} : {stays('i - 1')} ? {new} : {entry}[i - 1]"
        return f"{self._all(entry)} = not {rises} or {stays('i')} ? {entry}[i] : {moved}"

    def _assignments(self) -> list[str]:
        equations, lines = self.equations, []
        changed = {*self.values, *(one for name in self.values for one in equations.quantities[name].diluted)}
        for quantity in sorted(
            (equations.quantities[name] for name in changed), key=lambda one: one.position
        ):
            value = self.values.get(quantity.id)
            new_size = self.values.get(quantity.compartment or "")
            if value is not None and quantity.is_concentration and not quantity.is_held_as_concentration:
                value = equations.converted(quantity, value, False)
            elif new_size is not None and quantity.is_held_as_concentration and quantity.rate is not None:
                amount = equations.converted(quantity, value or equations.held(quantity), False)
                value = chain("/", Binding.PRODUCT, [amount, new_size])
            if value is not None:
                lines.append(f"{equations.held(quantity).text} = {value.text}")
        return lines


def add_events(
    equations: EquationWriter, capacities: dict[str, int]
) -> tuple[list[dict[str, str]], dict[str, str]]:
    """The keys of each [[event]], and by label the one that tells of a full queue."""
    events = []
    for position, element in enumerate(equations.model.getListOfEvents()):
        label = element.getId() or f"event.{position + 1}"
        if with_math([element.getTrigger()]):
            events.append(Event(equations, element, label, capacities.get(label, 1)))
    for event in events:
        equations.states += event.states()
    overflows = {event.label: keys for event in events for keys in event.overflow()}
    listed = [*overflows.values(), *(event.watching() for event in events)]
    listed += [keys for event in events for keys in event.end_of_delay()]
    ranked = [event for event in events if event.has_priority]
    listed += (
        _by_priority(equations, ranked)
        if len(ranked) > 1
        else [one.execution(one.is_ready, []) for one in ranked]
    )
    listed += [event.execution(event.is_ready, []) for event in events if not event.has_priority]
    return listed, {label: keys["name"] for label, keys in overflows.items()}


def _by_priority(equations: EquationWriter, events: list[Event]) -> list[dict[str, str]]:
    """Of those with the highest priority, the one with the highest random ticket goes next."""
    draw, seed, highest, winner = map(
        equations.names, ("tie_draw", "tie_seed", "highest_priority", "highest_ticket")
    )
    equations.states.append(f"{draw}' = 0; {draw}(t0) = 1 + floor({MODULUS - 2} * {seed})")
    ticket = draw
    for event in events:
        equations.helpers[event.name("priority")] = equations.math(event.element.getPriority()).text
        equations.helpers[event.name("ticket")] = f"mod({MULTIPLIER} * {ticket}, {MODULUS})"
        ticket = event.name("ticket")
    leads = [f"{event.is_ready} and {event.name('priority')} >= {highest}" for event in events]
    priorities = (f"{event.is_ready} ? {event.name('priority')} : -1 / 0" for event in events)
    tickets = (f"{lead} ? {event.name('ticket')} : 0" for lead, event in zip(leads, events, strict=True))
    equations.helpers |= {highest: f"max({', '.join(priorities)})", winner: f"max({', '.join(tickets)})"}
    return [
        event.execution(f"{lead} and {event.name('ticket')} >= {winner}", [f"{draw} = {ticket}"])
        for lead, event in zip(leads, events, strict=True)
    ]


def _event(name: str, test: str, lines: list[str]) -> dict[str, str]:
    return {"name": name, "as_long_as": test, "do": "\n".join(lines)}
