"""What each id of a model is, what changes it, and its names in the equations."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from covey import _arguments, _plan
from covey.sbml._math import FACTORIALS, POWER, UnsupportedError, describe

# The words of equations and decks, those of the translation, and the arguments of a plan.
TAKEN = {
    "t",
    "pi",
    "and",
    "or",
    "not",
    "sample",
    "status",
    "steps",
    "rejected",
    "stop",
    "t0",
    "t_end",
    "default",
}
TAKEN |= {"i", FACTORIALS, POWER, *_arguments.SAMPLING_ARGUMENTS, *_plan.KEYWORDS}
# The equations allow a name so many bytes. A stem leaves room for a number that tells it from others.
LONGEST_NAME = 255
LONGEST_STEM = LONGEST_NAME - len("_9999999")


@dataclass
class Quantity:
    """A compartment, species, parameter, stoichiometry or reaction."""

    id: str
    element: Any
    default: float = math.nan
    has_default: bool = False
    compartment: str | None = None  # of a species, unless that has no size
    is_concentration: bool = False  # in the model's math
    starts_as_concentration: bool = False
    initial: Any = None  # these three are the elements that hold its math
    assignment: Any = None
    rate: Any = None
    reactions: list[tuple[str, Any, str]] = field(default_factory=list)  # a sign, a reference and a reaction
    table: str | None = None  # A caller's table gives it over time, in the measure in which it starts.
    is_algebraic: bool = False
    is_set_by_event: bool = False
    position: int = 0  # It is the place in the order of the file.
    diluted: list[str] = field(default_factory=list)  # These species' states change with this compartment.

    @property
    def has_rule(self) -> bool:
        return self.assignment is not None or self.rate is not None or self.is_algebraic

    @property
    def is_state(self) -> bool:
        return self.rate is not None or self.is_algebraic or bool(self.reactions) or self.is_set_by_event

    @property
    def is_held_as_concentration(self) -> bool:
        """Otherwise its amount is what stays when its compartment changes."""
        return self.is_concentration and self.has_rule

    @property
    def held_id(self) -> str:
        return f"[{self.id}]" if self.is_held_as_concentration else self.id


class Names:
    """An id keeps its name where it can. Any other name is made unlike all of them."""

    def __init__(self, ids: list[str], also_taken: Collection[str]) -> None:
        taken = TAKEN.union(also_taken)
        kept = [
            name for name in ids if name not in taken and name.isidentifier() and len(name) <= LONGEST_NAME
        ]
        self._known = {("{}", name): name for name in kept}
        self._used = taken | set(kept)
        self._tried: Counter[str] = Counter()

    def __call__(self, pattern: str, name: str = "") -> str:
        if (pattern, name) not in self._known:
            stem = pattern.format(name.replace(".", "_"))[:LONGEST_STEM]
            choice = stem
            while choice in self._used:
                self._tried[stem] += 1
                choice = f"{stem}_{self._tried[stem] + 1}"
            self._known[pattern, name] = choice
            self._used.add(choice)
        return self._known[pattern, name]


def with_math(elements: Any) -> list[Any]:
    """Since Level 3 Version 2 an element may lack it, and then has no effect."""
    return [element for element in elements if element is not None and element.isSetMath()]


def quantities_of(model: Any) -> dict[str, Quantity]:
    """By id. A reaction's own parameter is as in "R1.k"."""
    found = {quantity.id: quantity for quantity in _declared(model)}
    for initial in with_math(model.getListOfInitialAssignments()):
        found[initial.getSymbol()].initial = initial
    for rule in with_math(model.getListOfRules()):
        if not rule.isAlgebraic():
            setattr(found[rule.getVariable()], "rate" if rule.isRate() else "assignment", rule)
    for event in model.getListOfEvents():
        for assignment in with_math(event.getListOfEventAssignments()):
            found[assignment.getVariable()].is_set_by_event = True
    for reaction in model.getListOfReactions():
        if reaction.getFast():
            raise UnsupportedError(f"fast reactions are not supported, and {describe(reaction)} is one")
        for sign, references in (("-", reaction.getListOfReactants()), ("+", reaction.getListOfProducts())):
            for reference in references if found[reaction.getId()].assignment is not None else ():
                species = found[reference.getSpecies()]
                if not species.element.getBoundaryCondition():
                    species.reactions.append((sign, reference, reaction.getId()))
    _mark_algebraic(model, found)
    for position, quantity in enumerate(found.values()):
        quantity.position = position
        if (
            quantity.compartment is not None
            and quantity.is_held_as_concentration
            and quantity.rate is not None
        ):
            found[quantity.compartment].diluted.append(quantity.id)
    return found


def _declared(model: Any) -> Iterator[Quantity]:
    for compartment in model.getListOfCompartments():
        yield Quantity(compartment.getId(), compartment, compartment.getSize(), compartment.isSetSize())
    for species in model.getListOfSpecies():
        compartment = model.getCompartment(species.getCompartment())
        has_size = compartment.getSpatialDimensionsAsDouble() != 0 or compartment.isSetSize()
        as_concentration = species.isSetInitialConcentration()
        yield Quantity(
            species.getId(),
            species,
            species.getInitialConcentration() if as_concentration else species.getInitialAmount(),
            as_concentration or species.isSetInitialAmount(),
            compartment.getId() if has_size else None,
            has_size and not species.getHasOnlySubstanceUnits(),
            has_size and as_concentration,
        )
    for parameter in model.getListOfParameters():
        yield Quantity(parameter.getId(), parameter, parameter.getValue(), parameter.isSetValue())
    for reaction in model.getListOfReactions():
        laws = with_math([reaction.getKineticLaw()])
        yield Quantity(reaction.getId(), reaction, 0, True, assignment=laws[0] if laws else None)
        for local in laws[0].getListOfLocalParameters() if laws else ():
            yield Quantity(f"{reaction.getId()}.{local.getId()}", local, local.getValue(), local.isSetValue())
        for reference in (*reaction.getListOfReactants(), *reaction.getListOfProducts()):
            if reference.isSetId():
                yield Quantity(
                    reference.getId(), reference, reference.getStoichiometry(), reference.isSetStoichiometry()
                )


def algebraic_rules(model: Any) -> list[Any]:
    return [rule for rule in with_math(model.getListOfRules()) if rule.isAlgebraic()]


def _mark_algebraic(model: Any, quantities: dict[str, Quantity]) -> None:
    """They are the variables in the algebraic rules that nothing else changes."""
    rules = algebraic_rules(model)
    waiting, seen = [rule.getMath() for rule in rules], set()
    while waiting:
        node = waiting.pop()
        waiting += map(node.getChild, range(node.getNumChildren()))
        quantity = quantities.get(node.getName()) if node.isName() else None
        if quantity is not None and quantity.id not in seen:
            seen.add(quantity.id)
            waiting += [quantity.assignment.getMath()] if quantity.assignment is not None else []
    free = [
        quantity
        for quantity in quantities.values()
        if quantity.id in seen
        and not (quantity.has_rule or quantity.is_state or quantity.element.getElementName() == "reaction")
        and not quantity.element.getConstant()
    ]
    if len(free) != len(rules):
        raise UnsupportedError(
            f"algebraic rules that do not tell their unknowns are not supported: {describe(rules[0])} "
            f"is one of {len(rules)}, for the variables {[quantity.id for quantity in free]}"
        )
    for quantity in free:
        quantity.is_algebraic = True
