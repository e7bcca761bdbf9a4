"""What PEtab's tables need to know of the ids of a model in SBML."""

import functools
from typing import Any, cast

from covey.sbml import Model
from covey.sbml._translation import SbmlTranslation

# A fit cannot lengthen the queues of delayed events as it goes, so they begin this long.
QUEUE_LENGTH = 8


class Entities:
    def __init__(self, model: Model) -> None:
        self.model, self.translation = model, cast(SbmlTranslation, model._translation)
        self._quantities = self.translation.quantities
        # No id of the model begins with it, so it can begin the names of further parameters.
        self.prefix = "petab_"
        while any(name.startswith(self.prefix) for name in model.names.values()):
            self.prefix += "_"
        events = enumerate(self.translation._model.getListOfEvents(), 1)
        delayed = [one.getId() or f"event.{number}" for number, one in events if one.isSetDelay()]
        self.translation.lengthen(delayed, QUEUE_LENGTH, are_full=False)

    def __contains__(self, key: str) -> bool:
        return key in self._quantities

    def measure(self, key: str) -> str:
        """PEtab's ids mean what they do in the model's math, which for most species is the concentration."""
        return f"[{key}]" if self._quantities[key].is_concentration else key

    def is_state(self, key: str) -> bool:
        return self._quantities[key].is_state

    def is_species(self, key: str) -> bool:
        return self._kind(key) == "species"

    def is_compartment(self, key: str) -> bool:
        return self._kind(key) == "compartment"

    def is_constant(self, key: str) -> bool:
        """True for a parameter or compartment that the model itself never changes."""
        quantity = self._quantities[key]
        return not (quantity.is_state or quantity.assignment is not None or self.is_species(key))

    def default(self, key: str) -> float | None:
        """The file's start, if that is a plain number in the id's own measure."""
        return self.model.defaults.get(self.measure(key))

    def concentrations_in(self, compartment: str) -> list[str]:
        return [
            one.id
            for one in self._quantities.values()
            if one.compartment == compartment and one.is_concentration and one.assignment is None
        ]

    @functools.cached_property
    def read_by_constants(self) -> frozenset[str]:
        """The ids from which an initial assignment works out something that then stays as it is."""
        waiting: list[Any] = [
            one.initial.getMath()
            for one in self._quantities.values()
            if one.initial is not None and not one.is_state
        ]
        found = set()
        while waiting:
            node = waiting.pop()
            waiting += map(node.getChild, range(node.getNumChildren()))
            if node.isName() and node.getName() in self and node.getName() not in found:
                found.add(node.getName())
                quantity = self._quantities[node.getName()]
                waiting += [
                    one.getMath() for one in (quantity.initial, quantity.assignment) if one is not None
                ]
        return frozenset(found)

    def _kind(self, key: str) -> str:
        return str(self._quantities[key].element.getElementName())
