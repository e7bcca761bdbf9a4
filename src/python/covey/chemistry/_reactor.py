"""The equations of an adiabatic reactor with an ideal gas, and their inputs."""

import functools
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from covey import _arrays
from covey._distributions import Distribution
from covey.chemistry import _composition
from covey.chemistry._composition import is_drawn, on_host
from covey.chemistry._kinetics import Kinetics
from covey.chemistry._text import number, product, smooth, used_helpers, weighted_sum
from covey.imported._ids import Ids, labels_of
from covey.imported._translation import Equations, Request, Translation

# Mass fractions whose sum is so close to 1 keep their bits, so a result can go on as the next start.
SUM_TOLERANCE = 1e-12
# A solver's error can leave a fraction this far below 0. One that is lower is a mistake.
NEGATIVE_TRACE = 1e-3


class Form(NamedTuple):
    """Starts are worked out by NumPy, unless they are drawn or differentiated: then the equations do it."""

    precision: str
    multipliers: frozenset[str]  # the ids of those that are parameters
    amounts: tuple[str, ...]  # the ids of the parameters from which the mass fractions start
    has_start_temperature: bool
    has_start_pressure: bool


class Reactor(Translation[Form]):
    def __init__(self, gas: Any, is_isobaric: bool, gas_constant: float, source: Path | None) -> None:
        self.source, self._is_isobaric, self._gas_constant = source, is_isobaric, gas_constant
        self._labels = labels = labels_of(gas.species_names)
        self._masses: dict[str, float] = dict(
            zip(labels.values(), gas.molecular_weights.tolist(), strict=True)
        )
        self._kinetics = Kinetics(gas, labels, gas_constant)
        indices = range(gas.n_reactions)
        groups = {
            "Y": {f"Y[{key}]": f"Y_{label}" for key, label in labels.items()},
            "X": {f"X[{key}]": f"X_{label}" for key, label in labels.items()},
            "concentrations": {f"[{key}]": f"C_{label}" for key, label in labels.items()},
            "production": {f"production[{key}]": f"production_{label}" for key, label in labels.items()},
            "progress_rates": {f"progress[{index}]": f"q{index}" for index in indices},
            "multipliers": {f"multiplier[{index}]": f"multiplier{index}" for index in indices},
        }
        names = {key: key for key in ("T", "P", "density", "heat_release")}
        names |= {key: name for group in groups.values() for key, name in group.items()}
        self._amount_ids = {basis: dict(zip(labels, groups[basis], strict=True)) for basis in "YX"}
        self.ids = Ids(names, {key: tuple(group) for key, group in groups.items()}, self._amount_ids["Y"])
        self._label_of = {key: name[2:] for basis in "YX" for key, name in groups[basis].items()}
        self._multipliers = {
            key: one.multiplier
            for key, one in zip(groups["multipliers"], self._kinetics.reactions, strict=True)
        }
        self._inputs = {"T", "P", *self._label_of, *self._multipliers, *["density"] * (not is_isobaric)}

    def by_id(self, given: dict[str, Any]) -> dict[str, Any]:
        for basis, ids in self._amount_ids.items():
            given = _composition.spread(given, basis, ids)
        given = self._spread_multipliers(given)
        for key in (
            given.keys() & self.ids.names.keys() - self._inputs | given.keys() & self.ids.groups.keys()
        ):
            raise ValueError(f"{key!r} cannot be given: the state is T, P and either Y or X")
        if "P" in given and "density" in given:
            raise ValueError("give P or density, and not both")
        return given

    def form(self, values: Mapping[str, Any], request: Request) -> Form:
        for key in request.tables:
            raise ValueError(f"{key!r} cannot be a table over time")
        for key in self.ids.names.keys() & set(request.sensitivities) - self._inputs:
            raise ValueError(f"there is no sensitivity to {key!r}: it is no input")
        varied = {*request.sensitivities, *(key for key, value in values.items() if is_drawn(value))}
        named = values.keys() | varied
        amounts = tuple(key for key in self._label_of if key in named)
        if len({key[0] for key in amounts}) > 1:
            raise ValueError("give the composition, and any sensitivities to it, by Y or by X, and not both")
        # At constant volume the density follows from the whole start.
        needs_start = "P0" in request.words or bool(varied & {"T", "P", *amounts})
        has_pressure = not self._is_isobaric and "P" in named and needs_start
        if has_pressure and not amounts:  # A plan is checked before it has any values.
            amounts = (self.ids.groups["Y"][0],)
        return Form(
            request.precision,
            frozenset(named & self._multipliers.keys()),
            amounts if has_pressure or varied.intersection(amounts) else (),
            has_pressure or ("T0" in request.words and "T0" not in values),
            has_pressure,
        )

    def equations(self, form: Form) -> Equations:
        helpers = self._kinetics.helpers | self._mixture(form)
        changes: dict[str, list[tuple[float, str]]] = {label: [] for label in self._masses}
        for index, reaction in enumerate(self._kinetics.reactions):
            multiplier = f"multiplier{index}" if f"multiplier[{index}]" in form.multipliers else None
            helpers[f"q{index}"] = reaction.progress(index, form.precision, multiplier)
            for label, change in reaction.changes.items():
                changes[label].append((change, f"q{index}"))
        helpers |= {f"production_{label}": weighted_sum(terms) for label, terms in changes.items()}

        reacting = [label for label, terms in changes.items() if terms]
        for name, energy in (("enthalpy_rate", "h_{}"), ("energy_rate", "(h_{} - T)")):
            helpers[name] = weighted_sum((1, f"{energy.format(one)} * production_{one}") for one in reacting)
        helpers["heat_release"] = smooth(f"{number(-self._gas_constant)} * enthalpy_rate")
        heating = "enthalpy_rate" if self._is_isobaric else "energy_rate"
        capacity = "heat_capacity" if self._is_isobaric else "(heat_capacity - moles)"
        states = [f"T' = {smooth(f'-{heating} * specific_volume / {capacity}')}"]
        for label, mass in self._masses.items():
            production = f"production_{label}" if changes[label] else "0"
            states.append(f"Y_{label}' = {smooth(product(number(mass), production, 'specific_volume'))}")
        body = [*states, "", *used_helpers(helpers, [*states, *self.ids.names.values(), "P0"])]

        starts = ["T(t0) = T0"] * form.has_start_temperature
        if form.amounts:
            shares = {self._label_of[key]: self._start_mass(key) for key in form.amounts}
            starts += [
                f"Y_{one}(t0) = {f'{shares[one]} / start_mass' if one in shares else 0}"
                for one in self._masses
            ]
            # A draw that is below 0 by more than a trace ends its sample, with that value in the message.
            body.append(f"least_mass = {functools.reduce('min({}, {})'.format, shares.values())}")
            body.append(f"given_mass = {' + '.join(shares.values())}")
            body.append(
                f"start_mass = least_mass < -{NEGATIVE_TRACE} * given_mass ? log(least_mass) : given_mass"
            )
        return Equations("\n".join(body), "\n".join(starts), self._start_names(form))

    def inputs(self, values: Mapping[str, Any], form: Form, equations: Equations) -> dict[str, Any]:
        if "T" not in values:
            raise ValueError("give the temperature T, in K")
        if "P" not in values and "density" not in values:
            raise ValueError("give the pressure P, in Pa" + ", or the density" * (not self._is_isobaric))
        if not values.keys() & self._label_of.keys():
            raise ValueError('give the composition as Y or X, as in X="CH4:1, O2:2"')
        for key in values.keys() & {"P", "density"}:
            if not is_drawn(values[key]):
                _refuse_negative(key, on_host(key, values[key]), 0)
        names = equations.inputs
        inputs = {names.get(key, key): values[key] for key in ("T", "P", "density") if key in values}
        inputs |= {self.ids.names[key]: values.get(key, self._multipliers[key]) for key in form.multipliers}
        if form.amounts:
            inputs |= {names[key]: values.get(key, 0.0) for key in form.amounts}
            return inputs
        fractions = self._mass_fractions(values)
        if not self._is_isobaric and "P" in values:
            moles = sum(fraction / self._masses[label] for label, fraction in fractions.items())
            pressure, temperature = on_host("P", inputs.pop("P")), on_host("T", values["T"])
            _arrays.common_shape({"P": pressure, "T": temperature, "the composition": on_host("Y", moles)})
            with np.errstate(all="ignore"):
                inputs["density"] = np.divide(pressure, self._gas_constant * temperature * moles)
        tensors = (values[key] for key in self._label_of if _arrays.is_tensor(values.get(key)))
        if (tensor := next(tensors, None)) is not None:  # The results are then tensors, as those of any plan.
            torch = sys.modules["torch"]
            fractions = {
                label: torch.as_tensor(np.array(one), device=tensor.device)
                for label, one in fractions.items()
            }
        return inputs | {f"Y_{label}": fractions.get(label, 0.0) for label in self._masses}

    def _spread_multipliers(self, given: dict[str, Any]) -> dict[str, Any]:
        if (whole := given.get("multipliers")) is None:
            return given
        count = len(self._multipliers)
        if not isinstance(whole, Distribution) and tuple(np.shape(whole)[-1:]) != (count,):
            raise ValueError(f"multipliers needs a last axis with an entry for each of the {count} reactions")
        ids = {key: key for key in self._multipliers}
        return _composition.spread(given, "multipliers", ids)

    def _mixture(self, form: Form) -> dict[str, str]:
        """Each sum over all species is one helper, which keeps the Jacobian's code linear in their number."""
        constant = number(self._gas_constant)
        helpers = {f"n_{label}": f"{number(1 / mass)} * Y_{label}" for label, mass in self._masses.items()}
        helpers["moles"] = " + ".join(helpers)
        helpers["heat_capacity"] = " + ".join(f"cp_{label} * n_{label}" for label in self._masses)
        if self._is_isobaric:
            helpers["total_concentration"] = f"P / {constant} * inverse_T"
            helpers["specific_volume"] = f"{constant} / P * T * moles"
            helpers["density"] = smooth("1 / specific_volume")
            helpers["P0"] = "P"
        else:
            helpers["total_concentration"] = "density * moles"
            helpers["specific_volume"] = "1 / density"
            helpers["P"] = f"{constant} * T * total_concentration"
        if form.has_start_pressure:
            moles = " + ".join(f"{self._start_mass(key)} / {number(self._mass(key))}" for key in form.amounts)
            helpers["density"] = f"P0 * start_mass / ({constant} * T0 * ({moles}))"
        for label in self._masses:
            helpers[f"C_{label}"] = f"density * n_{label}"
            helpers[f"X_{label}"] = smooth(f"n_{label} / moles")
        return helpers

    def _start_names(self, form: Form) -> dict[str, str]:
        names = {key: f"{key[0]}0_{self._label_of[key]}" for key in form.amounts}
        names |= {"T": "T0"} if form.has_start_temperature else {}
        return names | ({"P": "P0"} if form.has_start_pressure else {})

    def _mass(self, key: str) -> float:
        return self._masses[self._label_of[key]]

    def _start_mass(self, key: str) -> str:
        return product(number(self._mass(key)) if key[0] == "X" else "1", f"{key[0]}0_{self._label_of[key]}")

    def _mass_fractions(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """By label. The sum is in the order of the species, so a sample's bits depend on its values alone."""
        amounts = {key: on_host(key, values[key]) for key in self._label_of if key in values}
        _arrays.common_shape(amounts)
        masses = {
            self._label_of[key]: amount * self._mass(key) if key[0] == "X" else amount
            for key, amount in amounts.items()
        }
        total = sum(masses.values())
        if np.ndim(total) == 0 and total <= 0:
            raise ValueError("the composition has no species with an amount above 0")
        for key, amount in amounts.items():
            if np.any(amount < 0):
                unit = self._mass(key) if key[0] == "X" else 1
                _refuse_negative(key, amount, NEGATIVE_TRACE * np.abs(total) / unit)
        is_normalised = abs(total - 1) <= SUM_TOLERANCE
        if np.all(is_normalised):
            return masses
        # A sample without any gas ends as non_finite, and harms no other.
        divisor = np.where(is_normalised, 1, np.where(total > 0, total, np.nan))
        return {label: mass / divisor for label, mass in masses.items()}


def _refuse_negative(key: str, values: Any, trace: Any) -> None:
    if np.any(is_negative := values < -trace):
        value = np.broadcast_to(values, np.shape(is_negative)).flat[first := int(np.argmax(is_negative))]
        place = f" in sample {first}" * (np.ndim(is_negative) > 0)
        raise ValueError(f"{key!r} is {value}{place}, which is below 0")
