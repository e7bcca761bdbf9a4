"""Finds the triggers that may hold for an instant only, where covey cannot see them."""

from collections.abc import Iterator
from typing import Any

from covey.sbml._math import kind_of, operands_of
from covey.sbml._quantities import Quantity, with_math


def has_fleeting_trigger(event: Any, quantities: dict[str, Quantity]) -> bool:
    """An equality with the time alone on one side is no such case, since steps land on it."""

    def keeps_changing(node: Any) -> bool:
        kind, parts = kind_of(node), operands_of(node)
        if kind == "NAME":
            one = quantities[node.getName()]
            if one.assignment is not None:
                return keeps_changing(one.assignment.getMath())
            return one.has_rule or bool(one.reactions)
        if kind.startswith(("RELATIONAL", "LOGICAL")) or kind.endswith(("FLOOR", "CEILING", "QUOTIENT")):
            return False
        return kind == "NAME_TIME" or any(map(keeps_changing, parts))

    def nodes_in(node: Any) -> Iterator[Any]:
        yield node
        for part in operands_of(node):
            yield from nodes_in(part)

    return any(
        keeps_changing(side) and kind_of(side) != "NAME_TIME"
        for trigger in with_math([event.getTrigger()])
        for node in nodes_in(trigger.getMath())
        if kind_of(node) in ("RELATIONAL_EQ", "RELATIONAL_NEQ")
        for side in operands_of(node)
    )
