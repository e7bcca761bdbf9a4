"""Reactions, rules and initial assignments as covey's equations."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from covey.sbml._formula import Formula, functions_of
from covey.sbml._helpers import Definition, Helpers
from covey.sbml._math import (
    FACTORIALS,
    POWER,
    POWER_LINES,
    Binding,
    Text,
    UnsupportedError,
    chain,
    describe,
    number,
)
from covey.sbml._quantities import Names, Quantity


class EquationWriter:
    """It defines a helper or a parameter when its name is first asked for.

    With `at_start` a value is the one before the run, which depends on parameters alone. `given` are the ids
    whose start a caller gives in place of the model's, as in "k", "S1" and "[S1]", and `varied` those by
    whose start there are sensitivities.
    """

    def __init__(
        self,
        path: Path,
        model: Any,
        quantities: dict[str, Quantity],
        names: Names,
        given: Collection[str],
        varied: Collection[str],
    ) -> None:
        self.model, self.quantities, self.names, self._given = model, quantities, names, frozenset(given)
        self._varied = frozenset(varied)
        self._functions = functions_of(model)
        self._definitions = Helpers(path)
        self._parts: dict[str, str] = {}  # It has the helper's name for each text that was too large.
        self._parameters: set[str] = set()
        self.helpers = self._definitions.texts
        self.inputs: dict[str, str] = {}  # the parameter of each id that has one
        self.defaults: dict[str, float] = {}  # by parameter
        self.unset: dict[str, str] = {}  # by parameter, the element that has no value in the file
        self.states: list[str] = []  # their lines

    def text(self, *other_texts: str) -> str:
        lines = [*(f"{name} = {text}" for name, text in self.helpers.items()), "", *self.states]
        has_power = any(f"{POWER}(" in line for line in (*lines, *other_texts))
        return "\n".join(POWER_LINES * has_power + lines)

    def tables(self, *other_texts: str) -> dict[str, Any]:
        if not any(FACTORIALS in text for text in (self.text(), *other_texts)):
            return {}
        factorials = [float(math.factorial(n)) for n in range(171)]
        return {FACTORIALS: {"x": list(range(171)), "y": factorials, "interpolation": "previous"}}

    def define(self, name: str, text: Callable[[], Text], element: Any = None) -> Text:
        """`element` is the one to blame if the helper depends on itself."""
        if name not in self._parameters:
            self._definitions.define(Definition(name, text, element))
        return Text(name)

    def _as_helper(self, part: Text) -> Text:
        if part.text not in self._parts:
            self._parts[part.text] = self.names("part_{}", str(len(self._parts) + 1))
            self.helpers[self._parts[part.text]] = part.text
        return Text(self._parts[part.text], is_boolean=part.is_boolean)

    def math(self, element: Any, at_start: bool = False, is_trigger: bool = False) -> Text:
        is_law = element.getElementName() == "kineticLaw"

        def quantity(name: str) -> Quantity:
            is_local = is_law and element.getLocalParameter(name) is not None
            return self.quantities[f"{element.getParentSBMLObject().getId()}.{name}" if is_local else name]

        return Formula(
            element,
            self._functions,
            lambda name: self.value(quantity(name), at_start),
            lambda name: self._rate_of_value(quantity(name), at_start),
            self._as_helper,
            number(0) if at_start else Text("t"),
            is_trigger,
        ).text()

    def of_id(self, key: str) -> Text:
        """As a caller means it: "S1" is an amount, and "[S1]" a concentration."""
        quantity = self.quantities[key.strip("[]")]
        return self.measure(quantity, key != quantity.id)

    def value(self, quantity: Quantity, at_start: bool = False) -> Text:
        """What its id means in the model's math."""
        return self.measure(quantity, quantity.is_concentration, at_start)

    def measure(self, quantity: Quantity, as_concentration: bool, at_start: bool = False) -> Text:
        """A species' concentration or amount, or any other value."""
        held = self.held(quantity, at_start)
        if as_concentration == quantity.is_held_as_concentration or quantity.compartment is None:
            return held
        name = self._name(quantity, as_concentration, at_start)
        return self.define(name, lambda: self.converted(quantity, held, as_concentration, at_start))

    def converted(
        self, species: Quantity, value: Text, to_concentration: bool, at_start: bool = False
    ) -> Text:
        return chain(
            "/" if to_concentration else "*", Binding.PRODUCT, [value, self.size_around(species, at_start)]
        )

    def size_around(self, species: Quantity, at_start: bool = False) -> Text:
        return self.held(self.quantities[species.compartment or ""], at_start)

    def held(self, quantity: Quantity, at_start: bool = False) -> Text:
        """The state, helper or parameter from which its other measure follows."""
        varies = quantity.is_state or quantity.assignment is not None or quantity.table is not None
        name = self._name(quantity, quantity.is_held_as_concentration, at_start and varies)
        if quantity.assignment is not None:
            return self.define(name, lambda: self.math(quantity.assignment, at_start), quantity.assignment)
        if quantity.table is not None:
            row = Text(f"{quantity.table}({0 if at_start else 't'})")
            is_amount = not quantity.starts_as_concentration
            return self.define(
                name, lambda: row if is_amount else self.converted(quantity, row, False, at_start)
            )
        if quantity.is_algebraic and at_start:
            raise UnsupportedError(
                f"an initial value that follows from an algebraic rule is not supported, and one uses "
                f"{describe(quantity.element)}"
            )
        return Text(name) if varies and not at_start else self._start(quantity, name)

    def add_states(self) -> None:
        for quantity in self.quantities.values():
            if not quantity.is_state:
                continue
            name = self.held(quantity).text
            if not quantity.is_algebraic:
                self.states.append(f"{name}' = {self._derivative(quantity, False).text}")
            start = self._start(quantity, self._name(quantity, quantity.is_held_as_concentration, True))
            self.states.append(f"{name}(t0) = {start.text}")

    def _name(self, quantity: Quantity, as_concentration: bool, at_start: bool) -> str:
        name = self._unshifted_name(quantity, as_concentration, at_start)
        return self.names("shifted_{}", name) if at_start and self._shifts(quantity) else name

    def _unshifted_name(self, quantity: Quantity, as_concentration: bool, at_start: bool) -> str:
        return self.names(("c_{}" if as_concentration else "{}") + ("_0" if at_start else ""), quantity.id)

    def _own_input(self, quantity: Quantity) -> str | None:
        """The id under which its start is a parameter, unless that is computed or NaN."""
        keys = (quantity.id, f"[{quantity.id}]")
        if given := self._given.intersection(keys):
            return min(given)
        is_nan = quantity.has_default and math.isnan(quantity.default)
        return None if quantity.initial is not None or is_nan else keys[quantity.starts_as_concentration]

    def _shifts(self, quantity: Quantity) -> list[str]:
        """The ids of its start that have sensitivities, and are no parameter."""
        varied = self._varied.intersection((quantity.id, f"[{quantity.id}]"))
        return sorted(varied - {self._own_input(quantity)}) if varied else []

    def _start(self, quantity: Quantity, name: str) -> Text:
        own, shifted = self._own_input(quantity), self._shifts(quantity)
        is_computed = own is None and quantity.initial is not None
        is_concentration = quantity.is_concentration if is_computed else quantity.starts_as_concentration
        if own is not None:
            is_concentration = own != quantity.id and quantity.compartment is not None
        # Draws go by a parameter's name, so it keeps that under a shift wherever it can.
        is_own_start = quantity.is_state or is_concentration != quantity.is_held_as_concentration
        source = self._unshifted_name(quantity, is_concentration, is_own_start)
        if shifted and source == name:
            source = self.names("unshifted_{}", source)
        if is_computed:
            self.define(source, lambda: self.math(quantity.initial, True), quantity.initial)
        elif own is None:
            self.define(source, lambda: number(math.nan))  # as an input it would end the sample
        elif quantity.has_default or quantity.is_algebraic:
            self._add_input(own, source, quantity.default if quantity.has_default else 1.0)
        else:
            self._add_input(own, source, None)
            self.unset[source] = describe(quantity.element)

        # A start that is no parameter has the sensitivity of one that is 0 and is added to it.
        terms = {source: is_concentration}
        for key in shifted:
            shift = self.names("shift_{}" if key == quantity.id else "shift_c_{}", quantity.id)
            self._add_input(key, shift, 0.0)
            terms[shift] = key != quantity.id and quantity.compartment is not None

        def start() -> Text:
            is_held = quantity.is_held_as_concentration
            parts = [
                Text(term) if measure == is_held else self.converted(quantity, Text(term), is_held, True)
                for term, measure in terms.items()
            ]
            return chain("+", Binding.SUM, parts)

        return Text(name) if source == name else self.define(name, start)

    def _add_input(self, key: str, name: str, default: float | None) -> None:
        self.inputs[key] = name
        self._parameters.add(name)
        if default is not None:
            self.defaults[name] = default

    def _derivative(self, quantity: Quantity, at_start: bool) -> Text:
        if quantity.assignment is not None or quantity.is_algebraic or quantity.table is not None:
            raise UnsupportedError(
                f"the rate of what an assignment, an algebraic rule or a table sets is not supported, "
                f"and that of {describe(quantity.element)} is needed"
            )
        if quantity.rate is not None:
            return self.math(quantity.rate, at_start)
        terms = [
            f"{factor}{self.held(self.quantities[reaction], at_start).text}"
            for factor, reaction in self._factors(quantity, at_start)
        ]
        if not terms:
            return number(0)
        change = Text(" ".join(terms).removeprefix("+ "), Binding.SUM)
        factor = quantity.element.getConversionFactor() or self.model.getConversionFactor()
        return (
            chain("*", Binding.PRODUCT, [self.held(self.quantities[factor], at_start), change])
            if factor
            else change
        )

    def _factors(self, species: Quantity, at_start: bool) -> Iterator[tuple[str, str]]:
        """As in "- 2 * ", with the reaction. They are net, so that no rounding changes a catalyst."""
        net: dict[str, float] = defaultdict(float)
        for sign, reference, reaction in species.reactions:
            if reference.isSetId():
                yield f"{sign} {self.held(self.quantities[reference.getId()], at_start).text} * ", reaction
            elif reference.isSetStoichiometry():
                net[reaction] += reference.getStoichiometry() * (1 if sign == "+" else -1)
            else:
                raise ValueError(f"{describe(reference)} has no stoichiometry")
        for reaction, count in net.items():
            if count != 0:
                times = "" if abs(count) == 1 else f"{number(abs(count)).text} * "
                yield f"{'-' if count < 0 else '+'} {times}", reaction

    def _rate_of_value(self, quantity: Quantity, at_start: bool) -> Text:
        def rate() -> Text:
            derivative = self._derivative(quantity, at_start)
            if quantity.is_concentration == quantity.is_held_as_concentration:
                return derivative
            growth = self._derivative(self.quantities[quantity.compartment or ""], at_start)
            dilution = chain("*", Binding.PRODUCT, [self.value(quantity, at_start), growth])
            return self.converted(quantity, chain("-", Binding.SUM, [derivative, dilution]), True, at_start)

        name = self.names("rate_of_{}_0" if at_start else "rate_of_{}", quantity.id)
        return self.define(name, rate, quantity.element)
