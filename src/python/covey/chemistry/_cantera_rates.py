"""The forward rate constant of each of Cantera's kinds of reaction, in kmol, m and s."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from covey.chemistry._text import number, power, product, weighted_sum
from covey.imported import UnsupportedError

LN10 = math.log(10)
# These keep logarithms finite. The first is within float32, and far below any reduced pressure that matters.
LEAST_RATIO = "1e-30"
LEAST_RATE = "1e-300"
# exp(-T / x) is 0 in float64 for x below the first at any T above 10 K, and 1 for x beyond the second.
VANISHING_SCALE, FLAT_SCALE = 0.01, 1e22
MOST_MULTIPLIED_POWER = 4
# A factor further from 1 than this would leave float32 no room, so it goes into the exponential.
LARGEST_FACTOR = 1e25


class RateConstants:
    """Writes them into `helpers`, as functions of T, P and the concentrations."""

    def __init__(self, helpers: dict[str, str], labels: Mapping[str, str], gas_constant: float) -> None:
        self._helpers, self._labels, self._gas_constant = helpers, labels, gas_constant
        self._third_bodies: dict[str, str] = {}
        helpers["log_P"] = "log(P)"

    def text(self, index: int, reaction: Any) -> str:
        """With the concentration of any third body."""
        rate, kind = reaction.rate, type(reaction.rate).__name__
        body = "1" if reaction.third_body is None else self._third_body(reaction.third_body)
        if kind in ("LindemannRate", "TroeRate", "SriRate", "TsangRate"):
            return self._falloff(index, rate, body)
        if kind == "ArrheniusRate":
            return product(_arrhenius(*self._parameters(rate)), body)
        if kind == "PlogRate":
            return product(self._plog(rate), body)
        if kind == "ChebyshevRate":
            return product(self._chebyshev(index, rate), body)
        raise UnsupportedError(f"covey has no rate of the type {rate.type!r}")

    def _parameters(self, rate: Any) -> tuple[float, float, float]:
        """A, b and the activation temperature."""
        temperature = rate.activation_energy / self._gas_constant
        return rate.pre_exponential_factor, rate.temperature_exponent, temperature

    def _third_body(self, body: Any) -> str:
        """The total needs no sum, so only the species whose efficiency is not the default have a term."""
        default, listed = body.default_efficiency, body.efficiencies
        terms = [
            (listed[key] - default, f"C_{label}") for key, label in self._labels.items() if key in listed
        ]
        text = weighted_sum([(default, "total_concentration"), *terms])
        name = self._third_bodies.setdefault(text, f"M{len(self._third_bodies)}")
        self._helpers[name] = text
        return name

    def _falloff(self, index: int, rate: Any, body: str) -> str:
        low, high = self._parameters(rate.low_rate), self._parameters(rate.high_rate)
        if low[0] == 0 or high[0] == 0:
            return "0"
        # The ratio of two Arrhenius rates is a third, which needs no division and cannot be 0 / 0.
        reduced = f"Pr{index}"
        self._helpers[reduced] = product(
            _arrhenius(low[0] / high[0], low[1] - high[1], low[2] - high[2]), body
        )
        limit = _arrhenius(*low) if rate.chemically_activated else product(_arrhenius(*high), reduced)
        return product(f"{limit} / (1 + {reduced})", self._broadening(index, rate))

    def _broadening(self, index: int, rate: Any) -> str:
        kind, listed = type(rate).__name__, list(rate.falloff_coeffs)
        if kind == "LindemannRate":
            return "1"
        log_reduced = f"log(max(Pr{index}, {LEAST_RATIO}))"
        if kind == "SriRate":
            a, b, c, d, e = [*listed, 1, 0][:5] if len(listed) == 3 else listed
            base = weighted_sum([(a, _arrhenius(1, 0, b)), (1, _decay(c))])
            exponent = f"log({base}) / (1 + ({number(1 / LN10)} * {log_reduced})^2)"
            return product(_arrhenius(d, e, 0), f"exp({exponent})")
        if kind == "TsangRate":
            centre = weighted_sum(zip(listed, ("1", "T"), strict=False))
        else:
            a, t3, t1, t2 = [*listed, 0][:4]
            last = _arrhenius(1, 0, t2) if t2 != 0 and t2 < FLAT_SCALE else "0"
            centre = weighted_sum([(1 - a, _decay(t3)), (a, _decay(t1)), (1, last)])
        # Troe's 1 / (1 + (x / n)^2) is written as n^2 / (n^2 + x^2), which has one division and no pole.
        log_centre, x, n = f"logFc{index}", f"troe_x{index}", f"troe_n{index}"
        self._helpers[log_centre] = f"log(max({centre}, {LEAST_RATIO}))"
        self._helpers[x] = weighted_sum([(-0.4, "1"), (-0.67 / LN10, log_centre), (1 / LN10, log_reduced)])
        self._helpers[n] = weighted_sum([(0.75, "1"), (-1.27 / LN10, log_centre), (-0.14, x)])
        return f"exp({log_centre} * {n}^2 / ({n}^2 + {x}^2))"

    def _plog(self, rate: Any) -> str:
        """log k is linear in log P between the levels, and is held beyond them.

        So each level has a weight. At constant pressure the weighted A, b and Ea are found once a sample.
        """
        levels: dict[float, list[tuple[float, float, float]]] = {}
        for pressure, one in sorted(rate.rates, key=lambda pair: pair[0]):
            levels.setdefault(math.log(pressure), []).append(self._parameters(one))
        ramps = [
            f"min(max((log_P - {number(low)}) * {number(1 / (high - low))}, 0), 1)"
            for low, high in itertools.pairwise(levels)
        ]
        plain: list[tuple[str, tuple[float, float, float]]] = []
        summed = []
        for (below, above), terms in zip(
            itertools.pairwise(["1", *ramps, "0"]), levels.values(), strict=True
        ):
            weight = f"({below} - {above})"
            if len(terms) == 1 and terms[0][0] > 0:
                plain.append((weight, (math.log(terms[0][0]), terms[0][1], -terms[0][2])))
            else:
                total = " + ".join(_arrhenius(*term) for term in terms)
                summed.append(f"{weight} * log(max({total}, {LEAST_RATE}))")
        parts = [
            product(f"({weighted_sum((level[position], weight) for weight, level in plain)})", factor)
            for position, factor in enumerate(("1", "log_T", "inverse_T"))
            if any(level[position] for _, level in plain)
        ]
        return f"exp({' + '.join(parts + summed) or 0})"

    def _chebyshev(self, index: int, rate: Any) -> str:
        rows = rate.data.tolist()
        inverses = [1 / one for one in rate.temperature_range]
        of_temperature = self._polynomials(f"chebT{index}", "inverse_T", inverses, len(rows))
        logarithms = [math.log(one) for one in rate.pressure_range]
        of_pressure = self._polynomials(f"chebP{index}", "log_P", logarithms, len(rows[0]))
        sums = (weighted_sum(zip((LN10 * one for one in row), of_pressure, strict=True)) for row in rows)
        terms = (product(f"({one})", factor) for one, factor in zip(sums, of_temperature, strict=True))
        return f"exp({' + '.join(terms)})"

    def _polynomials(self, stem: str, variable: str, ends: Sequence[float], count: int) -> list[str]:
        """Chebyshev's, of the variable as it goes from -1 at the first end to 1 at the second."""
        names = ["1", *(f"{stem}_{degree}" for degree in range(1, count))]
        for degree, name in enumerate(names[1:], 1):
            if degree == 1:
                shifted = weighted_sum([(-sum(ends) / 2, "1"), (1, variable)])
                self._helpers[name] = f"({shifted}) * {number(2 / (ends[1] - ends[0]))}"
            else:
                self._helpers[name] = f"2 * {names[1]} * {names[degree - 1]} - {names[degree - 2]}"
        return names


def _arrhenius(factor: float, exponent: float, temperature: float) -> str:
    """A stays outside the exponential, so that rates which differ in it alone share that."""
    if factor != 0 and not 1 / LARGEST_FACTOR < abs(factor) < LARGEST_FACTOR:
        terms = [(math.log(abs(factor)), "1"), (exponent, "log_T"), (-temperature, "inverse_T")]
        return product(number(math.copysign(1, factor)), f"exp({weighted_sum(terms)})")
    is_whole = exponent == round(exponent)
    is_half = 2 * exponent == round(2 * exponent)
    multiplied = "1"
    if abs(exponent) <= MOST_MULTIPLIED_POWER and (is_whole or (is_half and temperature == 0)):
        multiplied, exponent = power("T" if exponent > 0 else "inverse_T", abs(exponent)), 0
    argument = weighted_sum([(exponent, "log_T"), (-temperature, "inverse_T")])
    return product(number(factor), multiplied, "1" if argument == "0" else f"exp({argument})")


def _decay(scale: float) -> str:
    """exp(-T / scale). Mechanisms switch such a term off with a scale of 1e-30 or 1e30."""
    if 0 <= scale < VANISHING_SCALE:
        return "0"
    return "1" if abs(scale) > FLAT_SCALE else f"exp({number(-1 / scale)} * T)"
