"""The rates of progress of a Cantera mechanism, with reverse rates from the equilibrium constants.

A reverse rate is the forward rate constant times exp(G) of each product and exp(-G) of each reactant,
where G = g / RT + log(RT / P0). That takes one exponential a species, and not one a reaction. At 200 K those
factors could overflow. So each species' energy is measured from a fitted energy of its elements, which
cancels in a balanced reaction. A reaction for which that is not enough gets an exponential of its own.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.chemistry import _thermo
from covey.chemistry._cantera_rates import RateConstants
from covey.chemistry._text import comment, number, power, product, smooth, weighted_sum

# At these temperatures the factors must stay within the shares below of the range of exponents. The square
# of one factor fits, as a derivative may need, and a product leaves room for the rest of a rate.
TEMPERATURES = np.array([200, 300, 500, 1000, 2000, 3500, 5000.0])
SHARE_OF_A_FACTOR, SHARE_OF_A_PRODUCT = 0.45, 0.7
LARGEST_EXPONENT = 690  # Cantera too caps the inverse of an equilibrium constant, at 1e300.
LEAST_CONCENTRATION = "1e-100"
MOST_MULTIPLIED_ORDER = 32


@dataclass(frozen=True)
class Reaction:
    equation: str
    changes: Mapping[str, float]  # of each species' amount, by its label
    forward: str  # the product of the concentrations
    reverse: str | None  # that of the products over the equilibrium constant, with an exponential of its own
    factored: str | None  # the same from the species' factors
    exponent_range: float  # what a float must hold for that to be safe
    multiplier: float

    def progress(self, index: int, precision: str, multiplier: str | None) -> str:
        is_safe = self.exponent_range < math.log(
            np.finfo(np.float32 if precision == "float32" else float).max
        )
        reverse = self.factored if self.factored and is_safe else self.reverse
        net = f"({self.forward} - {reverse})" if reverse else self.forward
        rate = product(multiplier or number(self.multiplier), f"k{index}", net)
        return smooth(rate) + comment(self.equation)


class Kinetics:
    """All that the equations need of a cantera.Solution. `helpers` read T, P, the total and each C_LABEL."""

    def __init__(self, gas: Any, labels: Mapping[str, str], gas_constant: float) -> None:
        self._labels = labels
        self.helpers = dict(_thermo.FUNCTIONS_OF_T)
        for species in gas.species():
            self.helpers |= _thermo.helpers_of(species, labels[species.name], gas_constant)
        self._add_factors(gas, gas_constant)
        constants = RateConstants(self.helpers, labels, gas_constant)
        self.reactions: list[Reaction] = []
        for index, reaction in enumerate(gas.reactions()):
            try:
                self.helpers[f"k{index}"] = constants.text(index, reaction)
                self.reactions.append(self._reaction(reaction, gas.multiplier(index)))
            except ValueError as error:
                raise type(error)(f"reaction {index}, {reaction.equation!r}: {error}") from None

    def _add_factors(self, gas: Any, gas_constant: float) -> None:
        thermos = [species.thermo for species in gas.species()]
        energies = (
            np.array([[one.h(T) - T * one.s(T) for T in TEMPERATURES] for one in thermos]) / gas_constant
        )
        atoms = np.array(
            [[one.composition.get(key, 0) for key in gas.element_names] for one in gas.species()]
        )
        # Whole kelvins keep the text the same on any machine, and cancel exactly.
        offsets = atoms @ np.round(np.linalg.lstsq(atoms, energies[:, 0], rcond=None)[0])
        standard = math.log(gas_constant / gas.reference_pressure)
        exponents = (energies - offsets[:, None]) / TEMPERATURES + np.log(TEMPERATURES) + standard
        self._offsets = dict(zip(self._labels.values(), offsets.tolist(), strict=True))
        self._exponents = dict(zip(self._labels.values(), exponents, strict=True))
        self.helpers["log_molar_volume"] = weighted_sum([(standard, "1"), (1, "log_T")])
        for label, offset in self._offsets.items():
            terms = [(1, f"g_{label}"), (1, "log_molar_volume"), (-offset, "inverse_T")]
            self.helpers[f"G_{label}"] = weighted_sum(terms)
            self.helpers[f"expG_{label}"] = f"exp(G_{label})"
            self.helpers[f"inverseG_{label}"] = f"1 / expG_{label}"
            self.helpers[f"activity_{label}"] = f"C_{label} * expG_{label}"

    def _reaction(self, reaction: Any, multiplier: float) -> Reaction:
        reactants, products, orders = (
            {self._labels[name]: amount for name, amount in side.items()}
            for side in (reaction.reactants, reaction.products, reaction.orders)
        )
        changes = {one: products.get(one, 0) - reactants.get(one, 0) for one in reactants | products}
        changes = {label: change for label, change in changes.items() if change != 0}
        forward = _mass_action(reactants | orders)
        if not reaction.reversible:
            return Reaction(reaction.equation, changes, forward, None, None, 0, multiplier)

        imbalance = sum(change * self._offsets[label] for label, change in changes.items())
        terms = [*((change, f"G_{label}") for label, change in changes.items()), (imbalance, "inverse_T")]
        reverse = product(_mass_action(products), f"exp(min({weighted_sum(terms)}, {LARGEST_EXPONENT}))")
        if imbalance != 0 or not all(map(_is_multiplied, [*reactants.values(), *products.values()])):
            return Reaction(reaction.equation, changes, forward, reverse, None, 0, multiplier)

        factored = product(
            *(power(f"activity_{label}", amount) for label, amount in products.items()),
            *(power(f"inverseG_{label}", amount) for label, amount in reactants.items()),
        )
        signed = [*products.items(), *((label, -amount) for label, amount in reactants.items())]
        exponents = np.array([amount * self._exponents[label] for label, amount in signed])
        # A derivative may multiply the factors in any order, so those of each sign are added up.
        needed = max(
            max(abs(self._exponents[label]).max() for label, _ in signed) / SHARE_OF_A_FACTOR,
            np.maximum(exponents, 0).sum(0).max() / SHARE_OF_A_PRODUCT,
            np.maximum(-exponents, 0).sum(0).max() / SHARE_OF_A_PRODUCT,
        )
        return Reaction(reaction.equation, changes, forward, reverse, factored, float(needed), multiplier)


def _is_multiplied(order: float) -> bool:
    return order == round(order) and 0 <= order <= MOST_MULTIPLIED_ORDER


def _mass_action(orders: Mapping[str, float]) -> str:
    return product(*(_power_of_concentration(f"C_{label}", order) for label, order in orders.items()))


def _power_of_concentration(name: str, order: float) -> str:
    if _is_multiplied(order):
        return power(name, order)
    # As in Cantera, a species that is used up stops the reaction. The floor keeps the derivative finite.
    return f"({name} > 0 ? exp({number(order)} * log(max({name}, {LEAST_CONCENTRATION}))) : 0)"
