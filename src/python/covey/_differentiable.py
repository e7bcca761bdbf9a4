"""A plan as a function from values to named arrays, for PyTorch and JAX to differentiate."""

from collections.abc import Iterable, Mapping
from typing import Any

from covey import _elements
from covey._plan import Plan
from covey._result import Result, Status


def values_of(
    caller: str, plan: Any, values: Mapping[str, Any] | None, more: dict[str, Any]
) -> dict[str, Any]:
    if not isinstance(plan, Plan):
        raise TypeError(f"{caller} takes a covey.Plan first")
    return _elements.split(dict(**(values or {}), **more), plan._arrays)


def names_of_results(plan: Plan) -> tuple[str, ...]:
    """One such as x@t has a row for each saved time."""
    return (*plan._schema.final_values, *(f"{name}@t" for name in plan._schema.saved_values))


def results(result: Result, names: Iterable[str]) -> tuple[list[Any], Any]:
    """Those arrays, and where a sample has failed."""
    arrays = [result.saved[name[:-2]] if name.endswith("@t") else result[name] for name in names]
    return arrays, result["status"] > int(Status.STOPPED)


def whole_arrays(plan: Plan) -> dict[str, list[str]]:
    """The names of the results that are elements of each indexed state, at the end and over time."""
    arrays = _elements.elements_by_array(plan.states)
    over_time = {f"{name}@t": [f"{element}@t" for element in arrays[name]] for name in arrays}
    return arrays | (over_time if plan.times else {})
