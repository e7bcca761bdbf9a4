"""A copy of a function that sees stand-ins for `numpy` and `math`.

`math.sin` and `np.zeros` ask no argument what to do, so symbols alone cannot follow them. The caller's own
function and modules are left as they are.
"""

import builtins
import functools
import inspect
import math
from collections.abc import Callable
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from covey.tracing._graph import Untraceable
from covey.tracing._symbols import RULES, Symbol, has_symbols, scalar, wrapped


def _making_symbols(make: Callable[..., Any]) -> Callable[..., Any]:
    def stand_in(*arguments: Any, **options: Any) -> Any:
        if has_symbols(arguments):
            if np.dtype(options.get("dtype")).kind in "biu":
                raise Untraceable("an array of integers depends on the states; use np.floor or np.where")
            return wrapped(
                np.array(arguments[0], object) if make in (np.array, np.asarray) else make(*arguments)
            )
        array = np.zeros(*arguments, **options) if make is np.empty else make(*arguments, **options)
        return wrapped(array.astype(object)) if array.dtype.kind in "fc" else array

    return stand_in


def _from_math(function: Callable[..., Any], rule: Callable[..., Any]) -> Callable[..., Any]:
    return (
        lambda *arguments: rule(*map(scalar, arguments)) if has_symbols(arguments) else function(*arguments)
    )


def _extreme(function: Callable[..., Any], ufunc: np.ufunc) -> Callable[..., Any]:
    def stand_in(*arguments: Any, **options: Any) -> Any:
        values = list(arguments[0]) if len(arguments) == 1 else arguments
        return (
            functools.reduce(ufunc, values)
            if has_symbols(values) and not options
            else function(values, **options)
        )

    return stand_in


def _hypot(*sides: Any) -> Any:
    return functools.reduce(np.hypot, sides, 0.0)


def _log(value: Any, base: Any = None) -> Any:
    return np.log(value) if base is None else np.log(value) / np.log(base)


def _isinstance(value: Any, kinds: Any) -> bool:
    return isinstance(0.0 if isinstance(value, Symbol) else value, kinds)


_MATH_RULES = {name: RULES[name] for name in dir(math) if name in RULES and name != "remainder"}
_MATH_RULES |= {
    "a" + name.removeprefix("arc"): rule for name, rule in RULES.items() if name.startswith("arc")
}
_MATH_RULES |= {
    "pow": RULES["power"],
    "lgamma": RULES["gammaln"],
    "log": _log,
    "hypot": _hypot,
}
_MAKERS = (np.array, np.asarray, np.zeros, np.ones, np.empty, np.full, np.eye)
_BUILTINS = {"max": _extreme(max, np.maximum), "min": _extreme(min, np.minimum), "isinstance": _isinstance}

# By identity, since not every global can be hashed.
_STAND_INS: dict[int, Any] = {
    id(np.isscalar): lambda value: isinstance(value, Symbol) or np.isscalar(value),
    **{id(make): _making_symbols(make) for make in _MAKERS},
    **{id(getattr(math, name)): _from_math(getattr(math, name), rule) for name, rule in _MATH_RULES.items()},
}


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        return _STAND_INS.get(id(value), value)


_STAND_INS |= {id(module): _Module(module) for module in (np, math)}


class _Copier:
    """Copies a function, and those of its own module that it can reach."""

    def __init__(self, home: dict[str, Any]) -> None:
        self._home = home
        self._globals: dict[str, Any] = {"__builtins__": vars(builtins) | _BUILTINS}
        self._copies: dict[FunctionType, FunctionType] = {}
        self._globals |= {name: self.copy(value) for name, value in home.items() if name != "__builtins__"}

    def copy(self, value: Any) -> Any:
        if not isinstance(value, FunctionType) or value.__globals__ is not self._home:
            return _STAND_INS.get(id(value), value)
        if value not in self._copies:
            originals = value.__closure__ or ()
            cells = tuple(CellType() for _ in originals)
            copy = self._copies[value] = FunctionType(
                value.__code__, self._globals, value.__name__, value.__defaults__, cells
            )
            copy.__kwdefaults__ = value.__kwdefaults__
            copy.__dict__ = value.__dict__
            for cell, original in zip(cells, originals, strict=True):
                if original != CellType():
                    cell.cell_contents = self.copy(original.cell_contents)
        return self._copies[value]


def with_stand_ins(function: Callable[..., Any]) -> Callable[..., Any]:
    # Numba keeps the plain function beside the compiled one.
    function = getattr(function, "py_func", function)
    if isinstance(function, functools.partial):
        return functools.partial(with_stand_ins(function.func), *function.args, **function.keywords)
    if isinstance(function, MethodType):
        return MethodType(with_stand_ins(function.__func__), function.__self__)
    if isinstance(function, FunctionType):
        copy: FunctionType = _Copier(function.__globals__).copy(function)
        return copy
    call = inspect.getattr_static(function, "__call__")
    return with_stand_ins(MethodType(call, function)) if isinstance(call, FunctionType) else function
