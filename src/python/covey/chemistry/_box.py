"""The equations of a box of air at a given temperature and pressure, and their inputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from covey.chemistry import _composition, _micm_rates
from covey.chemistry._text import comment, number, power, product, smooth, used_helpers, weighted_sum
from covey.imported import UnsupportedError
from covey.imported._ids import Ids, labels_of, unknown
from covey.imported._settings import table_name
from covey.imported._translation import Equations, Request, Translation

CONDITIONS = ("T", "P", "air_density")


class Form(NamedTuple):
    tables: frozenset[str]  # the ids of the rate parameters that vary with time
    has_air_density: bool  # as a parameter, and not from the ideal gas law


class Rate(NamedTuple):
    """One reaction, or one branch of it."""

    equation: str
    constant: str  # It has the concentrations of the reactants that are held.
    concentrations: str
    changes: Mapping[str, float]  # by the names of the states
    parameters: Sequence[str]  # by id


class Box(Translation[Form]):
    def __init__(self, mechanism: Any, phase: Any, source: Path | None) -> None:
        self.source = source
        listed = {one.name: one for one in mechanism.species}
        self._held = {name: text for name, one in listed.items() if (text := _held_concentration(one))}
        self.species = tuple(one.name for one in phase.species if one.name not in self._held)
        self._states = {key: f"C_{label}" for key, label in labels_of(self.species).items()}
        reactions = list(mechanism.reactions)
        keys = dict.fromkeys(key for one in reactions for key in _micm_rates.parameters_of(one))
        self.parameters = labels_of(keys)
        masses = {name: one.molecular_weight_kg_mol for name, one in listed.items()}
        diffusion = {one.name: one.diffusion_coefficient_m2_s for one in phase.species}
        self.rates: list[Rate] = []
        for index, reaction in enumerate(reactions):
            own = _micm_rates.parameters_of(reaction)
            try:
                if reaction.gas_phase not in ("", phase.name):
                    raise UnsupportedError(f"it is in the phase {reaction.gas_phase!r}, and not the gas")
                processes = _micm_rates.processes_of(
                    reaction, [self.parameters[x] for x in own], masses, diffusion
                )
                self.rates += [self._rate(process, own) for process in processes]
            except ValueError as error:
                title = reaction.name or _side(_micm_rates.reactants_of(reaction))
                raise type(error)(f"reaction {index}, {title!r}: {error}") from None

        groups = {
            "concentrations": {f"[{key}]": name for key, name in self._states.items()},
            "production": {
                f"production[{key}]": f"production{name[1:]}" for key, name in self._states.items()
            },
            "progress_rates": {f"progress[{index}]": f"q{index}" for index in range(len(self.rates))},
        }
        names = {key: key for key in CONDITIONS} | self.parameters
        names |= {key: name for group in groups.values() for key, name in group.items()}
        self._concentration_ids = dict(zip(self.species, groups["concentrations"], strict=True))
        self.ids = Ids(names, {key: tuple(group) for key, group in groups.items()}, self._concentration_ids)
        self._optional = (*groups["concentrations"], *self.parameters)  # These ids are 0 if left out.

    def by_id(self, given: dict[str, Any]) -> dict[str, Any]:
        whole = given.get("concentrations")
        for name in self._held:
            if f"[{name}]" in given or (isinstance(whole, Mapping) and name in whole):
                raise ValueError(f"{name!r} cannot be given: the mechanism holds it at {self._held[name]}")
        values = _composition.spread(given, "concentrations", self._concentration_ids)
        rates = values.pop("rates", {})
        if not hasattr(rates, "keys"):
            raise TypeError('rates are given by id, as in {"PHOTO.jno2": 0.01}')
        for key in rates.keys():  # noqa: SIM118 (it may be a DataFrame or a Series)
            if key not in self.parameters:
                raise ValueError(f"in rates: {unknown('rate parameter', key, self.parameters)}")
            values.setdefault(key, rates[key])
        for key in values.keys() - {*self._optional, *CONDITIONS}:
            if key in self.ids.names or key in self.ids.groups:
                raise ValueError(f"{key!r} cannot be given: it follows from the concentrations")
        return values

    def form(self, values: Mapping[str, Any], request: Request) -> Form:
        for key in request.tables - self.parameters.keys():
            raise ValueError(f"{key!r} cannot be a table over time; only a rate parameter can")
        for key in request.tables & values.keys():
            raise ValueError(f"{key!r} is given both as a value and as a table")
        return Form(request.tables, "air_density" in values or "air_density" in request.sensitivities)

    def equations(self, form: Form) -> Equations:
        helpers = {"inverse_T": "1 / T"}
        if not form.has_air_density:
            helpers["air_density"] = f"P / ({number(_micm_rates.GAS_CONSTANT)} * T)"
        helpers |= {self.parameters[key]: f"{table_name(self.ids, key)}(t)" for key in sorted(form.tables)}
        # The corners of tables must be found, so the rates that read one stay outside smooth().
        steady: dict[str, list[tuple[float, str]]] = {name: [] for name in self._states.values()}
        timed: dict[str, list[tuple[float, str]]] = {name: [] for name in self._states.values()}
        for index, rate in enumerate(self.rates):
            helpers[f"k{index}"] = rate.constant
            helpers[f"q{index}"] = product(f"k{index}", rate.concentrations) + comment(rate.equation)
            for name, change in rate.changes.items():
                (timed if form.tables.intersection(rate.parameters) else steady)[name].append(
                    (change, f"q{index}")
                )
        states = []
        for name, terms in steady.items():
            helpers[f"production{name[1:]}"] = weighted_sum([(1, smooth(weighted_sum(terms))), *timed[name]])
            states.append(f"{name}' = production{name[1:]}")
        body = "\n".join([*states, "", *used_helpers(helpers, self.ids.names.values())])
        return Equations(body, defaults={self.ids.names[key]: 0.0 for key in self._optional})

    def inputs(self, values: Mapping[str, Any], form: Form, equations: Equations) -> dict[str, Any]:
        if "T" not in values or "P" not in values:
            raise ValueError("give the temperature T in K, and the pressure P in Pa")
        names = self.ids.names
        return {names[key]: value for key, value in values.items() if key in names}

    def _rate(self, process: _micm_rates.Process, parameters: Sequence[str]) -> Rate:
        held, orders, changes = [], dict[str, float](), dict[str, float]()
        for one in (*process.reactants, *process.products):
            if one.name not in self._held and one.name not in self._states:
                raise ValueError(f"{one.name!r} is no species of the gas phase")
            number(one.coefficient)
        for one in process.reactants:
            if one.coefficient != round(one.coefficient) or one.coefficient < 0:
                raise UnsupportedError(
                    f"the reactant {one.name!r} has the coefficient {one.coefficient}, which is not whole"
                )
            if one.name in self._held:
                held.append(power(f"({self._held[one.name]})", one.coefficient))
            else:
                name = self._states[one.name]
                orders[name] = orders.get(name, 0) + one.coefficient
                changes[name] = -orders[name]
        for one in process.products:
            if one.name in self._states:
                changes[self._states[one.name]] = changes.get(self._states[one.name], 0) + one.coefficient
        return Rate(
            f"{_side(process.reactants)} => {_side(process.products)}".strip(),
            product(f"({process.constant})", *held) if held else process.constant,
            product(*(power(name, order) for name, order in orders.items())),
            changes,
            parameters,
        )


def _held_concentration(species: Any) -> str | None:
    """The text of it, for a species that is no state."""
    if species.is_third_body:
        return "air_density"
    if species.constant_mixing_ratio_mol_mol is not None:
        return product(number(species.constant_mixing_ratio_mol_mol), "air_density")
    return (
        None
        if species.constant_concentration_mol_m3 is None
        else number(species.constant_concentration_mol_m3)
    )


def _side(components: Sequence[Any]) -> str:
    return " + ".join(
        one.name if one.coefficient == 1 else f"{one.coefficient:g} {one.name}" for one in components
    )
