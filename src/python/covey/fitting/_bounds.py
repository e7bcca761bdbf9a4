"""The bounds of a likelihood, in a form that every optimiser of SciPy reads rightly."""

from collections.abc import Iterator
from typing import Any

try:
    from scipy.optimize import Bounds as _Base
except ImportError:
    _Base = object


class Bounds(_Base):  # type: ignore[misc]
    """It unpacks as the array of lower bounds and that of upper ones, which are also `lb` and `ub`.

    A plain pair would not do: `minimize` takes a pair for each parameter, so with two parameters it would
    search the wrong box without a word.
    """

    def __init__(self, low: Any, high: Any) -> None:
        self.lb, self.ub, self.keep_feasible = low, high, False

    def __len__(self) -> int:
        return 2

    def __getitem__(self, side: int) -> Any:
        return (self.lb, self.ub)[side]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.lb, self.ub))

    def __repr__(self) -> str:
        return f"Bounds({self.lb!r}, {self.ub!r})"
