"""Finds the triggers that may hold for an instant only, where covey cannot see them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from covey.sbml._math import kind_of, nodes_in, operands_of
from covey.sbml._quantities import Quantity, with_math

TIME = "<time>"  # No id can look like this.


def with_fleeting_trigger(events: Iterable[Any], quantities: dict[str, Quantity]) -> list[Any]:
    """An equality with the time alone on one side is no such case, since steps land on it."""
    compared = [(event, set(_sources_of_equalities(event))) for event in events]
    if not any(sources for _, sources in compared):
        return []
    changing = _changing_ids(quantities)
    return [event for event, sources in compared if not sources.isdisjoint(changing)]


def _sources_of_equalities(event: Any) -> Iterator[str]:
    for trigger in with_math([event.getTrigger()]):
        for node in nodes_in(trigger.getMath()):
            for side in operands_of(node) if kind_of(node) in ("RELATIONAL_EQ", "RELATIONAL_NEQ") else ():
                if kind_of(side) != "NAME_TIME":
                    yield from _sources(side)


def _sources(math: Any) -> Iterator[str]:
    """The names that make a formula keep changing if they do. Rounding or comparing one makes only steps."""
    waiting = [math]
    while waiting:
        node = waiting.pop()
        kind = kind_of(node)
        if kind in ("NAME", "NAME_TIME"):
            yield node.getName() if kind == "NAME" else TIME
        elif not (
            kind.startswith(("RELATIONAL", "LOGICAL")) or kind.endswith(("FLOOR", "CEILING", "QUOTIENT"))
        ):
            waiting += operands_of(node)


def _changing_ids(quantities: dict[str, Quantity]) -> set[str]:
    waiting, users = [TIME], defaultdict(list)
    for one in quantities.values():
        if one.assignment is not None:
            for name in _sources(one.assignment.getMath()):
                is_local = f"{one.id}.{name}" in quantities
                users[f"{one.id}.{name}" if is_local else name].append(one.id)
        elif one.has_rule or one.reactions:
            waiting.append(one.id)
    changing = set()
    while waiting:
        name = waiting.pop()
        changing.add(name)
        waiting += users.pop(name, [])
    return changing
