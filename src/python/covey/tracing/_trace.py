import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from covey.tracing._graph import Untraceable, equations_text
from covey.tracing._namespace import with_stand_ins
from covey.tracing._symbols import Symbol, from_parts, parts_of, scalar, wrapped

Names = str | int | Sequence[str]
Shape = tuple[int, ...]

_NAME = re.compile(r"[^\W\d]\w*(\[\d+\])?")
_TAKEN = ("t", "pi", "t0", "t_end", "sample", "status", "steps", "rejected", "stop", "and", "or", "not")


def _is_shape(given: Names | Shape) -> bool:
    return isinstance(given, tuple) and len(given) > 0 and all(isinstance(size, int) for size in given)


def _names_of(argument: str, given: Any) -> list[str]:
    if isinstance(given, int | np.integer) or _is_shape(given):
        return [f"{argument}[{k}]" for k in range(np.prod(given))]
    return [given] if isinstance(given, str) else list(given)


def _check_names(names: list[str]) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot name a state or a parameter; use letters, digits and _")
        if name in _TAKEN:
            raise ValueError(
                f"the name {name!r} is taken; rename it, for an argument "
                f"as in parameters={{{name!r}: 'my_{name}'}}"
            )
        if name in seen:
            raise ValueError(f"{name!r} names two of the states and parameters")
        seen.add(name)


def _symbols(names: list[str]) -> Any:
    return wrapped(np.array([Symbol(name) for name in names], object))


def _parameters(
    arguments: list[inspect.Parameter], given: Mapping[str, Names | Shape]
) -> dict[str, Names | Shape]:
    known = [argument.name for argument in arguments]
    for name in given:
        if name not in known:
            raise ValueError(
                f"parameters has {name!r}, and after the time and the states the function "
                f"takes {', '.join(known) or 'nothing'}"
            )
    needed = [
        argument.name
        for argument in arguments
        if argument.default is argument.empty
        and argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
    ]
    return {name: given.get(name, name) for name in known if name in given or name in needed}


def _parts(name: str) -> list[str]:
    """The real states that stand for a complex one."""
    stem, bracket, index = name.partition("[")
    return [f"{stem}_{part}{bracket}{index}" for part in ("re", "im")]


def _states(names: list[str], *, is_complex: bool) -> Any:
    if not is_complex:
        return _symbols(names)
    return wrapped(np.array([from_parts(*map(Symbol, _parts(name))) for name in names], object))


def _derivatives(result: Any, states: list[str], *, is_complex: bool) -> dict[str, Symbol | float]:
    if result is None:
        raise TypeError("the function returned None; it must return the derivatives")
    pieces = result if isinstance(result, list | tuple) else [result]
    values = [value for piece in pieces for value in np.asarray(piece, object).flat]
    if len(values) != len(states):
        raise ValueError(f"the function returned {len(values)} derivatives for {len(states)} states")
    if not is_complex:
        return dict(zip(states, map(scalar, values), strict=True))
    return {
        _parts(name)[k]: parts_of(value)[k]
        for k in (0, 1)
        for name, value in zip(states, values, strict=True)
    }


def _takes_time_first(first: str, second: str, tfirst: bool | None) -> bool:
    """A wrong guess would give other equations without an error, so only the usual names decide."""
    if tfirst is not None:
        return tfirst
    is_time = [name.strip("_") in ("t", "time", "") for name in (first, second)]
    if not any(is_time):
        is_time = [second == "y", first == "y"]
    if is_time[0] == is_time[1]:
        raise TypeError(
            f"it is not clear whether {first} or {second} is the time; give tfirst=True for the order of "
            "solve_ivp, or tfirst=False for that of odeint"
        )
    return is_time[0]


def _argument(name: str, given: Names | Shape) -> Any:
    if isinstance(given, str):
        return Symbol(given)
    symbols = _symbols(_names_of(name, given))
    return symbols.reshape(given) if _is_shape(given) else symbols


def trace(
    function: Callable[..., Any],
    states: Names,
    *,
    parameters: Mapping[str, Names | Shape] | None = None,
    dtype: type = float,
    tfirst: bool | None = None,
) -> str:
    """The text of `function(t, y, ...)`, a right side as SciPy's `solve_ivp` takes it, for `covey.solve`.

    `states` names the elements of `y`, or counts them. Each further argument becomes a parameter of its own
    name, unless it has a default. `parameters` gives an argument a name, or names or counts its elements.
    With `dtype=complex`, a state `z` becomes `z_re` and `z_im`.
    """
    signature = inspect.signature(function)
    arguments = list(signature.parameters.values())
    if len(arguments) < 2 or arguments[1].kind is inspect.Parameter.VAR_POSITIONAL:
        raise TypeError(
            f"the function must take the time and the states first, as in f(t, y), and it takes {signature}"
        )
    first, second = (argument.name for argument in arguments[:2])
    time, state = (first, second) if _takes_time_first(first, second, tfirst) else (second, first)
    state_names = _names_of(state, states)
    if not state_names:
        raise ValueError("states must name or count one state or more")
    chosen = _parameters(arguments[2:], parameters or {})
    names = [
        *state_names,
        *(name for argument, given in chosen.items() for name in _names_of(argument, given)),
    ]
    _check_names(names)
    is_complex = np.dtype(dtype).kind == "c"
    if is_complex:
        names += [part for name in state_names for part in _parts(name)]
        _check_names(names)
    traceable = with_stand_ins(function)

    def text() -> str:
        call = signature.bind_partial()
        call.arguments.update({time: Symbol("t"), state: _states(state_names, is_complex=is_complex)})
        for argument, given in chosen.items():
            call.arguments[argument] = _argument(argument, given)
        call.apply_defaults()
        derivatives = _derivatives(traceable(*call.args, **call.kwargs), state_names, is_complex=is_complex)
        return equations_text(derivatives, {name.partition("[")[0] for name in names})

    try:
        equations, again = text(), text()
    except Untraceable as refusal:
        raise TypeError(str(refusal)).with_traceback(refusal.__traceback__) from None
    if equations != again:
        raise ValueError(
            "the function gave other equations at its second call, as random numbers would; "
            "for those, see noise in the manual"
        )
    return equations
