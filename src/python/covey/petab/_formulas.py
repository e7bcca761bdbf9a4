"""PEtab's formulas as functions of NumPy's arrays, and as the text of covey's equations."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from covey.imported import UnsupportedError
from covey.petab._tables import import_sympy, names_in, substituted

JOINED = {"Add": " + ", "Mul": " * ", "Pow": "^", "And": " and ", "Or": " or "}
CALLED = {"Abs": "abs", "Min": "min", "Max": "max"} | {
    name: name for name in "exp log sign sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split()
}


class Formulas:
    """Some formulas, with their derivatives by the `names` that they read."""

    def __init__(self, *formulas: Any) -> None:
        sympy = import_sympy()
        self.names = names_in(*formulas)
        # SymPy writes and runs Python's source. With these symbols, no text of a file enters that.
        self._symbols = [sympy.Dummy(real=True) for _ in self.names]
        by_name = dict(zip(self.names, self._symbols, strict=True))
        # Older versions print Min and Max in a form that cannot mix arrays and numbers.
        self._formulas = [
            substituted(one, by_name).rewrite((sympy.Min, sympy.Max), sympy.Piecewise) for one in formulas
        ]
        # These are the pairs of a formula and a name whose derivative may be other than 0.
        self.pairs = [
            (row, column)
            for row, formula in enumerate(self._formulas)
            for column, symbol in enumerate(self._symbols)
            if symbol in formula.free_symbols
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("values", "derivatives")}

    @functools.cached_property
    def values(self) -> Any:
        """A function of one array for each name."""
        return self._function(self._formulas)

    @functools.cached_property
    def derivatives(self) -> Any:
        """It gives one for each of `pairs`."""
        sympy = import_sympy()
        found = (self._formulas[row].diff(self._symbols[column]) for row, column in self.pairs)
        return self._function([one.replace(sympy.DiracDelta, lambda *_: sympy.S.Zero) for one in found])

    def _function(self, formulas: Sequence[Any]) -> Any:
        return import_sympy().lambdify(self._symbols, list(formulas), "numpy")


def text_of(formula: Any, name_of: Callable[[str], str]) -> str:
    """The formula in covey's equations."""
    kind = type(formula).__name__
    if formula.is_Symbol:
        return name_of(formula.name)
    if kind in ("BooleanTrue", "BooleanFalse"):
        return "(1 > 0)" if formula else "(0 > 1)"
    if formula.is_Atom and formula.is_finite and formula.is_real:
        return f"({float(formula)!r})"
    if kind == "Piecewise":
        pieces = (f"{text_of(test, name_of)} ? {text_of(value, name_of)} : " for value, test in formula.args)
        return f"({''.join(pieces)}0 / 0)"
    parts = [text_of(part, name_of) for part in formula.args]
    if formula.is_Relational:
        return f"({parts[0]} {formula.rel_op} {parts[1]})"
    if kind == "Not":
        return f"(not {parts[0]})"
    if kind in JOINED:
        return f"({JOINED[kind].join(parts)})"
    if kind in CALLED:
        return f"{CALLED[kind]}({', '.join(parts)})"
    raise UnsupportedError(f"{formula} is not supported in a condition that reads the model's state")
