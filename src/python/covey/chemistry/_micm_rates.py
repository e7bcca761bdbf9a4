"""MICM's gas-phase rate constants, in mol, m and s. They read only parameters: T, P and air_density."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from covey.chemistry._text import number, product, weighted_sum
from covey.imported import UnsupportedError

AVOGADRO = 6.02214076e23
GAS_CONSTANT = 1.380649e-23 * AVOGADRO
# The prefix under which MICM knows the parameter of each kind of reaction whose rate the caller gives.
PREFIXES = {"Photolysis": "PHOTO", "Emission": "EMIS", "FirstOrderLoss": "LOSS", "UserDefined": "USER"}
SURFACE_PARAMETERS = ("effective radius [m]", "particle number concentration [# m-3]")


class Process(NamedTuple):
    """One rate constant. A branched reaction has two."""

    constant: str
    reactants: Sequence[Any]
    products: Sequence[Any]


def parameters_of(reaction: Any) -> list[str]:
    """Their ids, which are MICM's."""
    kind = type(reaction).__name__
    if kind == "Surface":
        return [f"SURF.{reaction.name}.{one}" for one in SURFACE_PARAMETERS]
    return [f"{PREFIXES[kind]}.{reaction.name}"] if kind in PREFIXES else []


def reactants_of(reaction: Any) -> Sequence[Any]:
    if type(reaction).__name__ == "Surface":
        return [reaction.gas_phase_species]
    return list(getattr(reaction, "reactants", ()))


def processes_of(
    reaction: Any, parameters: Sequence[str], masses: Mapping[str, Any], diffusion: Mapping[str, Any]
) -> list[Process]:
    """`parameters` are the names of `parameters_of` it. The mappings are by species."""
    kind, reactants = type(reaction).__name__, reactants_of(reaction)
    if kind == "Branched":
        alkoxy, nitrate = _branched(reaction)
        return [
            Process(alkoxy, reactants, reaction.alkoxy_products),
            Process(nitrate, reactants, reaction.nitrate_products),
        ]
    if kind == "Surface":
        name = reactants[0].name
        constant = _surface(reaction.reaction_probability, masses[name], diffusion.get(name), *parameters)
        return [Process(constant, reactants, reaction.gas_phase_products)]
    if kind in PREFIXES:
        return [Process(product(number(reaction.scaling_factor), *parameters), reactants, reaction.products)]
    if kind not in FORMULAS:
        raise UnsupportedError(f"covey has no rate of the type {kind!r}")
    return [Process(FORMULAS[kind](reaction), reactants, reaction.products)]


def _modified_arrhenius(a: float, b: float, c: float, d: float) -> str:
    """A exp(C / T) (T / D)^B, with one exponential at most."""
    argument = weighted_sum([(c, "inverse_T"), (b, f"log(T / {number(d)})")])
    return product(number(a), "1" if argument == "0" else f"exp({argument})")


def _arrhenius(one: Any) -> str:
    return product(
        _modified_arrhenius(one.A, one.B, one.C, one.D), f"(1 + {number(one.E)} * P)" if one.E else "1"
    )


def _taylor_series(one: Any) -> str:
    terms = (
        (value, f"T^{degree}" if degree else "1") for degree, value in enumerate(one.taylor_coefficients)
    )
    return product(f"({weighted_sum(terms)})", _arrhenius(one))


def _tunneling(one: Any) -> str:
    return product(number(one.A), f"exp({weighted_sum([(-one.B, 'inverse_T'), (one.C, 'inverse_T^3')])})")


def _limits(one: Any) -> tuple[str, str]:
    """At low and at high pressure. Only JPL 19's form has reference temperatures other than 300 K."""
    low = _modified_arrhenius(one.k0_A, one.k0_B, one.k0_C, getattr(one, "k0_D", 300))
    return low, _modified_arrhenius(one.kinf_A, one.kinf_B, one.kinf_C, getattr(one, "kinf_D", 300))


def _broadened(ratio: str, centre: float, width: float) -> str:
    """The factor by which a rate constant falls below its limit at low pressure."""
    return f"({number(centre)}^({number(width)} / ({number(width)} + log10({ratio})^2)) / (1 + {ratio}))"


def _ternary(one: Any) -> str:
    low, high = _limits(one)
    return product(low, _broadened(f"{low} * air_density / ({high})", one.Fc, one.N))


def _troe(one: Any) -> str:
    return product(_ternary(one), "air_density")


def _ternary_jpl19(one: Any) -> str:
    """Association, and chemical activation of the share that does not associate."""
    activation = _modified_arrhenius(one.kint_A, one.kint_B, one.kint_C, one.kint_D)
    return f"{_troe(one)} + {activation} * (1 - {_troe(one)} / ({_limits(one)[1]}))"


def _branched(one: Any) -> tuple[str, str]:
    """The alkoxy and the nitrate branch of Wennberg's RO2 + NO. His constants are in molecules and cm."""
    per_molecule = number(2e-22 * math.exp(one.n))

    def nitrate_weight(temperature: str, molecules: str) -> str:
        low = f"{per_molecule} * {molecules}"
        return product(low, _broadened(f"{low} / (0.43 * (298 / {temperature})^8)", 0.41, 1))

    nitrate = nitrate_weight("T", f"{number(1e-6 * AVOGADRO)} * air_density")
    alkoxy = product(number(1 - one.a0), nitrate_weight("293", "2.45e19"))
    nitrate = product(number(one.a0), nitrate)
    total = _modified_arrhenius(one.X, 0, -one.Y, 1)
    return f"{total} * {alkoxy} / ({alkoxy} + {nitrate})", f"{total} * {nitrate} / ({alkoxy} + {nitrate})"


def _surface(probability: float, mass: float | None, diffusion: float | None, radius: str, count: str) -> str:
    if not mass or not diffusion:
        raise ValueError("its species needs a molecular weight and a diffusion coefficient")
    speed = f"sqrt({number(8 * GAS_CONSTANT / (math.pi * mass))} * T)"
    resistance = f"{radius} / {number(diffusion)} + 4 / ({number(probability)} * {speed})"
    return f"4 * pi * {count} * {radius}^2 / ({resistance})" if probability else "0"


FORMULAS: dict[str, Callable[[Any], str]] = {
    "Arrhenius": _arrhenius,
    "TaylorSeries": _taylor_series,
    "TernaryChemicalActivation": _ternary,
    "TernaryChemicalActivationJPL19": _ternary_jpl19,
    "Troe": _troe,
    "Tunneling": _tunneling,
}
