"""Stand-ins for numbers and arrays, which record what Python's operators and NumPy do with them."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from covey.tracing._complex import COMPLEX_RULES, Parts
from covey.tracing._graph import INFIX, Binding, Node, Untraceable


def _operator(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Symbol", *others: Any) -> Any:
        return _call_ufunc(ufunc, "__call__", (*others, self) if reflected else (self, *others))

    return method


class Symbol(Node):
    """A number that depends on the time, the states or the parameters."""

    __add__, __radd__ = _operator(np.add), _operator(np.add, reflected=True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, reflected=True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, reflected=True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, reflected=True)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _operator(np.floor_divide, reflected=True)
    __mod__, __rmod__ = _operator(np.remainder), _operator(np.remainder, reflected=True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, reflected=True)
    __and__ = __rand__ = _operator(np.logical_and)
    __or__ = __ror__ = _operator(np.logical_or)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)
    __neg__, __pos__, __abs__ = _operator(np.negative), _operator(np.positive), _operator(np.absolute)
    __invert__ = _operator(np.logical_not)

    def __hash__(self) -> NoReturn:
        raise Untraceable(
            f"{self._origin()} is looked up in a dictionary or a set; write np.where(test, yes, no)"
        )

    conjugate = conj = _operator(np.conjugate)

    @property
    def real(self) -> Any:
        return parts_of(self)[0]

    @property
    def imag(self) -> Any:
        return parts_of(self)[1]

    def __bool__(self) -> NoReturn:
        raise Untraceable(
            f"a Python `if`, `while`, `and` or `or` depends on {self._origin()}, which has no value "
            "while the function is traced; write np.where(test, yes, no), and join tests with & and |"
        )

    def __float__(self) -> NoReturn:
        raise Untraceable(
            f"a plain number is needed where {self._origin()} is used, which has no value while the function "
            "is traced; leave out float() and int(), use NumPy's functions, and "
            "make arrays within the function, as by np.zeros_like(y)"
        )

    def __index__(self) -> NoReturn:
        raise Untraceable(f"a count or an index depends on {self._origin()}; fix it with functools.partial")

    def __getitem__(self, index: Any) -> NoReturn:
        name = self._origin()
        if name == "t":
            raise Untraceable(
                "the time is used as an array; if the function takes the states first, give tfirst=False"
            )
        raise Untraceable(
            f"{name} is one number; for an array, give its names or its shape, "
            f"as in parameters={{'{name}': 3}}. Fix a dictionary or an object with functools.partial"
        )

    def __iter__(self) -> Iterator[Any]:
        return iter(self[0])

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        # Without this NumPy would take an object with __getitem__ for a sequence.
        array = np.empty((), object)
        array.fill(self)
        return array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _call_ufunc(ufunc, method, inputs, **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return _call_function(function, arguments, options)

    def __repr__(self) -> str:
        return f"<traced value of {self._origin()}>"

    def _origin(self) -> str:
        node: Node = self
        while node.operands:
            node = next(operand for operand in node.operands if isinstance(operand, Node))
        return node.operator


def _fixed(index: Any) -> Any:
    """An index of the function's own making is an array of objects, even where it holds only numbers."""
    if has_symbols(index):
        raise Untraceable("a mask or an index depends on the states; write y = np.where(test, yes, y)")
    if isinstance(index, tuple):
        return tuple(map(_fixed, index))
    return np.array(index.tolist()) if isinstance(index, SymbolArray) else index


class SymbolArray(np.ndarray):
    """An array of symbols and numbers. A plain array of objects would turn each comparison into a bool."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _call_ufunc(ufunc, method, inputs, **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return _call_function(function, arguments, options)

    @property  # type: ignore[misc]
    def real(self) -> Any:
        return wrapped(np.frompyfunc(lambda value: parts_of(value)[0], 1, 1)(np.asarray(self)))

    @property  # type: ignore[misc]
    def imag(self) -> Any:
        return wrapped(np.frompyfunc(lambda value: parts_of(value)[1], 1, 1)(np.asarray(self)))

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(_fixed(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(_fixed(index), value)

    def astype(self, dtype: Any, *arguments: Any, **options: Any) -> Any:
        if np.dtype(dtype).kind in "fc":
            return self.copy()
        return np.asarray(self).astype(dtype, *arguments, **options)


def _is_complex(value: Any) -> bool:
    return isinstance(value, complex | np.complexfloating) or (
        isinstance(value, Symbol) and value.operator == "complex"
    )


def parts_of(value: Any) -> Parts:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Symbol):
        return float(value.real), float(value.imag)
    return (value.operands[0], value.operands[1]) if _is_complex(value) else (value, 0.0)


def from_parts(real: Any, imaginary: Any) -> Any:
    if _equals(imaginary, 0):
        return real
    return Symbol("complex", real, imaginary) if has_symbols((real, imaginary)) else complex(real, imaginary)


def scalar(value: Any) -> Symbol | float:
    real, imaginary = parts_of(value)
    if not _equals(imaginary, 0):
        raise Untraceable(
            "a complex number stands where a real one is needed; for complex states, give dtype=complex"
        )
    return real if isinstance(real, Symbol) else float(real)


def has_symbols(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype == object and any(isinstance(element, Symbol) for element in value.flat)
    return any(map(has_symbols, value)) if isinstance(value, list | tuple) else isinstance(value, Symbol)


def wrapped(result: Any) -> Any:
    if isinstance(result, list | tuple):
        return [wrapped(part) for part in result]
    if isinstance(result, np.ndarray) and result.dtype == object:
        return result.view(SymbolArray) if result.ndim > 0 else result.item()
    return result


def _unwrapped(value: Any, dtype: Any = object) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_unwrapped(part, dtype) for part in value)
    return np.asarray(value, dtype) if isinstance(value, Symbol | SymbolArray) else value


def _equals(value: Symbol | float, number: float) -> bool:
    return not isinstance(value, Symbol) and value == number


def _is_test(value: Any) -> bool:
    return isinstance(value, Symbol) and INFIX.get(value.operator, Binding.ATOM) <= Binding.COMPARISON


# Zeros are dropped, so that a product with a sparse matrix has a sparse Jacobian.
def _add(a: Any, b: Any) -> Any:
    if _is_test(a) and _is_test(b):
        raise Untraceable(
            "two tests are added, which NumPy takes for `or` and Python for a count; "
            "write a | b, or 1.0 * a + b"
        )
    return b if _equals(a, 0) else a if _equals(b, 0) else Symbol("+", a, b)


def _subtract(a: Any, b: Any) -> Any:
    return -b if _equals(a, 0) else a if _equals(b, 0) else Symbol("-", a, b)


def _multiply(a: Any, b: Any) -> Any:
    if _equals(a, 0) or _equals(b, 0):
        return 0.0
    if _is_test(a) or _is_test(b):
        return Symbol("*", a, b)
    return b if _equals(a, 1) else a if _equals(b, 1) else Symbol("*", a, b)


def _extreme(name: str, unbounded: float) -> Callable[[Any, Any], Any]:
    return lambda a, b: b if _equals(a, unbounded) else a if _equals(b, unbounded) else Symbol(name, a, b)


def _test(value: Any) -> Any:
    if not isinstance(value, Symbol):
        return bool(value)
    return value if _is_test(value) else Symbol("!=", scalar(value), 0.0)


def _junction(name: str, *, deciding: bool) -> Callable[[Any, Any], Any]:
    def join(a: Any, b: Any) -> Any:
        a, b = (_test(a), _test(b)) if isinstance(a, Symbol) else (_test(b), _test(a))
        return Symbol(name, a, b) if isinstance(b, Symbol) else deciding if b is deciding else a

    return join


def select(test: Any, yes: Any, no: Any) -> Any:
    if isinstance(test, Symbol):
        pairs = zip(parts_of(yes), parts_of(no), strict=True)
        return from_parts(
            *(0.0 if _equals(a, 0) and _equals(b, 0) else Symbol("if", _test(test), a, b) for a, b in pairs)
        )
    return yes if test else no


_SAME_NAME = (
    "sqrt cbrt exp expm1 erf log log2 log10 log1p sin cos tan sinh cosh tanh hypot sign floor ceil negative"
)
_OPERATORS = {name: name for name in _SAME_NAME.split()}
_OPERATORS |= {f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")}
_OPERATORS |= {"divide": "/", "power": "^", "float_power": "^", "remainder": "mod"}
_OPERATORS |= {"absolute": "abs", "fabs": "abs", "gamma": "tgamma", "gammaln": "lgamma"}
_OPERATORS |= {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}

# By the names of NumPy's and SciPy's ufuncs. Each takes scalars, of which one or more is a symbol.
RULES: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(Symbol, operator) for name, operator in _OPERATORS.items()},
    "add": _add,
    "subtract": _subtract,
    "multiply": _multiply,
    **dict.fromkeys(("maximum", "fmax"), _extreme("max", -math.inf)),
    **dict.fromkeys(("minimum", "fmin"), _extreme("min", math.inf)),
    **dict.fromkeys(("logical_and", "bitwise_and"), _junction("and", deciding=False)),
    **dict.fromkeys(("logical_or", "bitwise_or"), _junction("or", deciding=True)),
    **dict.fromkeys(("logical_not", "invert"), lambda a: Symbol("==", a, 0.0)),
    **dict.fromkeys(("positive", "conjugate"), lambda a: a),
    **dict.fromkeys(("deg2rad", "radians"), lambda a: a * (math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), lambda a: a * (180 / math.pi)),
    "square": lambda a: a**2,
    "reciprocal": lambda a: 1 / a,
    "exp2": lambda a: 2**a,
    "expit": lambda a: 1 / (1 + np.exp(-a)),
    "floor_divide": lambda a, b: np.floor(a / b),
    "heaviside": lambda a, at_zero: select(a == 0, at_zero, a > 0),
    "clip": lambda a, low, high: np.minimum(np.maximum(a, low), high),
}


def _call_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], out: Any = None, **options: Any
) -> Any:
    name = ufunc.__name__

    def on_scalars(*operands: Any) -> Any:
        if not has_symbols(operands):
            return ufunc(*operands)
        if any(map(_is_complex, operands)):
            if name not in COMPLEX_RULES:
                raise Untraceable(f"{name} of a complex number cannot be traced")
            return from_parts(*COMPLEX_RULES[name](*map(parts_of, operands)))
        if name not in RULES:
            raise Untraceable(f"{name} cannot be traced, since the equations have no such function")
        return RULES[name](*map(scalar, operands))

    if options.pop("where", True) is not True:
        raise Untraceable(f"{name} with where= cannot be traced; write np.where(test, yes, no)")
    options.pop("dtype", None)
    if name == "add" and method != "__call__":  # A sum counts its tests.
        inputs = (np.frompyfunc(lambda value: 1.0 * value, 1, 1)(_unwrapped(inputs[0])),)
    arrays = [np.asarray(_unwrapped(value), object) for value in inputs]
    if name == "matmul":
        result = np.matmul(*arrays)
    else:
        if method == "reduce" and options.get("axis", 0) is None:
            arrays, options = [arrays[0].ravel()], options | {"axis": 0}
        result = getattr(np.frompyfunc(on_scalars, ufunc.nin, 1), method)(*arrays, **options)
    if out is None:
        return wrapped(result)
    out[0][...] = result
    return out[0]


# By NumPy's function. _functions.py fills it, and needs this module to do so.
REPLACEMENTS: dict[Any, Callable[..., Any]] = {}


def _call_function(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Most of NumPy's functions only move elements or use Python's operators, and so serve as they are."""
    is_symbolic = has_symbols((arguments, tuple(options.values()))) or not function.__module__.endswith(
        "linalg"
    )
    dtype = object if is_symbolic else float
    call = REPLACEMENTS.get(function, function) if has_symbols(arguments) else function
    return wrapped(
        call(
            *_unwrapped(arguments, dtype), **{key: _unwrapped(value, dtype) for key, value in options.items()}
        )
    )
