"""The numbers that follow from the parameter table alone. Inputs and placeholders know them by position."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from covey.petab._formulas import Formulas
from covey.petab._tables import Tables, import_sympy, names_in, substituted


class Quantities:
    """The estimated parameters come first. Constants and formulas follow, in the order of their first use."""

    def __init__(self, tables: Tables) -> None:
        self._estimated = {one.name: place for place, one in enumerate(tables.estimated)}
        self._fixed = {name: import_sympy().Float(value) for name, value in tables.fixed.items()}
        self._positions: dict[Any, int] = {}
        self._numbers = [np.nan] * len(self._estimated)
        self._formulas: dict[int, Formulas] = {}

    def position(self, formula: Any) -> int:
        """`formula` is a number, or reads only the table's parameters."""
        if formula not in self._positions:
            plain: Any = formula if isinstance(formula, float) else substituted(formula, self._fixed)
            if getattr(plain, "is_Symbol", False):
                self._positions[formula] = self._estimated[plain.name]
            else:
                self._positions[formula] = len(self._numbers)
                is_number = isinstance(plain, float) or not names_in(plain)
                self._numbers.append(_number(plain) if is_number else np.nan)
                self._formulas |= {} if is_number else {self._positions[formula]: Formulas(plain)}
        return self._positions[formula]

    def constants(self, positions: Sequence[int]) -> Any:
        """Their values, or None if any of them depends on an estimated parameter."""
        if any(position < len(self._estimated) or position in self._formulas for position in positions):
            return None
        return np.array([self._numbers[position] for position in positions])

    def columns(self) -> Any:
        """For each position its column in a derivative by the quantities that vary, or -1 for a constant."""
        varying = [*range(len(self._estimated)), *self._formulas]
        columns = np.full(len(self._numbers), -1)
        columns[varying] = np.arange(len(varying))
        return columns

    def values(self, sets: Any) -> Any:
        """An array of (positions, sets)."""
        values = np.repeat(np.array(self._numbers)[:, None], len(sets), 1)
        values[: sets.shape[1]] = sets.T
        for position, formulas in self._formulas.items():
            (values[position],) = formulas.values(
                *(sets[:, self._estimated[name]] for name in formulas.names)
            )
        return values

    def by_parameters(self, derivatives: Any, sets: Any) -> Any:
        """From derivatives by the quantities that vary, along the last axis, to those by the parameters."""
        found = derivatives[..., : sets.shape[1]]
        for column, formulas in enumerate(self._formulas.values(), sets.shape[1]):
            places = [self._estimated[name] for name in formulas.names]
            for (_, name), factor in zip(formulas.pairs, formulas.derivatives(*sets.T[places]), strict=True):
                found[..., places[name]] += derivatives[..., column] * np.reshape(factor, (-1, 1))
        return found


def _number(formula: Any) -> float:
    try:
        return float(formula)
    except TypeError:
        raise ValueError(f"{formula} is no real number") from None
