"""A problem's tables in one form, whichever version of PEtab they came from. Formulas are SymPy's."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from covey._tables import optional
from covey.fitting._space import Estimated
from covey.petab._priors import Prior


def import_sympy() -> Any:
    return optional("sympy", "from_petab", "petab")


class Period(NamedTuple):
    """It begins by changing its targets. A time of minus infinity stands for pre-equilibration."""

    time: float
    changes: Mapping[str, Any]

    @property
    def is_equilibration(self) -> bool:
        return self.time == -math.inf


class Observable(NamedTuple):
    formula: Any
    sigma: Any
    placeholders: tuple[str, ...]
    noise_placeholders: tuple[str, ...]
    is_log: bool  # Then `sigma` is that of the natural logarithm.
    is_laplace: bool


class Measurement(NamedTuple):
    observable: str
    experiment: str
    time: float
    value: float
    overrides: Sequence[Any]  # for the observable's placeholders
    noise_overrides: Sequence[Any]
    place: str  # where it stands, for messages


@dataclass
class Tables:
    version: int
    estimated: list[Estimated]
    fixed: dict[str, float]
    priors: dict[str, Prior]
    experiments: dict[str, list[Period]]  # The periods are in the order of their times.
    observables: dict[str, Observable]
    measurements: list[Measurement]

    @functools.cached_property
    def parameters(self) -> frozenset[str]:
        return frozenset({*self.fixed, *(one.name for one in self.estimated)})


def names_in(*formulas: Any) -> list[str]:
    return sorted({symbol.name for formula in formulas for symbol in formula.free_symbols})


def substituted(formula: Any, by_name: Mapping[str, Any]) -> Any:
    """Symbols are matched by name alone, since their assumptions depend on who made them."""
    return formula.xreplace({one: by_name[one.name] for one in formula.free_symbols if one.name in by_name})


def unique(kind: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the {kind} {key!r} is defined twice")
        found[key] = value
    return found
