"""A species' heat capacity, enthalpy and Gibbs energy, from Cantera's polynomials."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from covey.chemistry._text import number, product
from covey.imported import UnsupportedError

# Every form is held as NASA's nine coefficients. These are their factors in cp / R, in h / R and in g / RT.
HEAT_CAPACITY = ("inverse_T2", "inverse_T", "1", "T", "T2", "T3", "T4", "0", "0")
ENTHALPY = ("minus_inverse_T", "log_T", "T", "half_T2", "third_T3", "quarter_T4", "fifth_T5", "1", "0")
GIBBS_ENERGY = (*(f"gibbs{k}" for k in range(7)), "inverse_T", "-1")

FUNCTIONS_OF_T = {
    "inverse_T": "1 / T",
    "log_T": "log(T)",
    "T2": "T * T",
    "T3": "T2 * T",
    "T4": "T2 * T2",
    "inverse_T2": "inverse_T * inverse_T",
    "minus_inverse_T": "-inverse_T",
    "half_T2": "(1/2) * T2",
    "third_T3": "(1/3) * T3",
    "quarter_T4": "(1/4) * T4",
    "fifth_T5": "(1/5) * T4 * T",
    "gibbs0": "-(1/2) * inverse_T2",
    "gibbs1": "(1 + log_T) * inverse_T",
    "gibbs2": "1 - log_T",
    "gibbs3": "-(1/2) * T",
    "gibbs4": "-(1/6) * T2",
    "gibbs5": "-(1/12) * T3",
    "gibbs6": "-(1/20) * T4",
}


class Polynomials(NamedTuple):
    """`tests` are true below each boundary, and `ranges` have nine coefficients each, from the coldest up."""

    tests: Sequence[str]
    ranges: Sequence[Sequence[float]]


def helpers_of(species: Any, label: str, gas_constant: float) -> dict[str, str]:
    """cp_LABEL is cp / R, h_LABEL is h / R, and g_LABEL is g / RT at the reference pressure.

    The three share the coefficients, so choosing those costs less than computing each range's results.
    """
    tests, ranges = _polynomials(species, gas_constant)
    helpers, coefficients = {}, []
    for position, values in enumerate(zip(*ranges, strict=True)):
        if len(set(values)) == 1:
            coefficients.append(number(values[0]))
            continue
        coefficients.append(f"a{position}_{label}")
        choices = (f"{test} ? {number(value)} : " for test, value in zip(tests, values, strict=False))
        helpers[coefficients[-1]] = "".join(choices) + number(values[-1])
    for prefix, factors in (("cp", HEAT_CAPACITY), ("h", ENTHALPY), ("g", GIBBS_ENERGY)):
        # With the constant first, every other term is one FMA.
        pairs = sorted(zip(coefficients, factors, strict=True), key=lambda pair: pair[1] not in ("1", "-1"))
        terms = (f"-({one})" if factor == "-1" else product(one, factor) for one, factor in pairs)
        helpers[f"{prefix}_{label}"] = " + ".join(term for term in terms if term != "0") or "0"
    return helpers


def _polynomials(species: Any, gas_constant: float) -> Polynomials:
    kind, listed = type(species.thermo).__name__, species.thermo
    if kind == "NasaPoly2":
        middle, *both = listed.coeffs
        return Polynomials([f"T <= {number(middle)}"], [[0, 0, *both[7:]], [0, 0, *both[:7]]])
    if kind == "Nasa9PolyMultiTempRegion":
        rows = listed.coeffs[1:].reshape(-1, 11)  # Each starts with the ends of its range.
        return Polynomials([f"T < {number(row[0])}" for row in rows[1:]], [row[2:] for row in rows])
    if kind == "ConstantCp":
        reference, *properties = listed.coeffs
        enthalpy, entropy, capacity = (one / gas_constant for one in properties)
        constants = [enthalpy - capacity * reference, entropy - capacity * math.log(reference)]
        return Polynomials([], [[0, 0, capacity, 0, 0, 0, 0, *constants]])
    model = species.input_data.get("thermo", {}).get("model", kind)
    raise UnsupportedError(
        f"the species {species.name!r} has the thermo model {model!r}; covey has NASA7, NASA9 and constant-cp"
    )
