"""A plan as a step of a PyTorch computation. Unlike the rest of covey, this module imports PyTorch."""

from collections.abc import Mapping
from typing import Any

import torch

from covey import _differentiable, _elements
from covey._plan import Plan

__all__ = ["Integrate", "final_states", "solve"]


class Integrate(torch.autograd.Function):  # type: ignore[misc]
    """`Integrate.apply(plan, names, *values)` gives the final states in the order of `plan.states`.

    Only the values are kept for the backward pass, which integrates again in bounded memory.
    """

    @staticmethod
    def forward(ctx: Any, plan: Plan, names: tuple[str, ...], *values: Any) -> tuple[Any, ...]:
        return _run(ctx, plan, names, values, plan.states)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, *weights: Any) -> tuple[Any, ...]:
        values = dict(zip(ctx.names, ctx.saved_tensors, strict=True))
        by = [name for name, is_needed in zip(values, ctx.needs_input_grad[2:], strict=True) if is_needed]
        used = {name: weight for name, weight in zip(ctx.results, weights, strict=True) if weight is not None}
        gradient = ctx.plan.gradient(values, weights=used, by=by) if used else {}
        each = (
            gradient[name].sum_to_size(value.shape).to(value) if name in gradient else None
            for name, value in values.items()
        )
        return None, None, *each


class _IntegrateAll(Integrate):
    @staticmethod
    def forward(ctx: Any, plan: Plan, names: tuple[str, ...], *values: Any) -> tuple[Any, ...]:
        return _run(ctx, plan, names, values, _differentiable.names_of_results(plan))


def _run(
    ctx: Any, plan: Plan, names: tuple[str, ...], values: tuple[Any, ...], results: tuple[str, ...]
) -> tuple[Any, ...]:
    # As tensors, so that PyTorch notices if one is changed before the backward pass.
    tensors = [
        value if torch.is_tensor(value) else torch.tensor(value, dtype=torch.float64) for value in values
    ]
    arrays, has_failed = _differentiable.results(plan.run(dict(zip(names, tensors, strict=True))), results)
    ctx.plan, ctx.names, ctx.results = plan, names, results
    ctx.save_for_backward(*tensors)
    ctx.set_materialize_grads(False)
    return tuple(
        torch.as_tensor(array).masked_fill(torch.as_tensor(has_failed), torch.nan) for array in arrays
    )


def _apply(function: Any, plan: Plan, given: dict[str, Any]) -> Any:
    tracked = [name for name, value in given.items() if getattr(value, "requires_grad", False)]
    if tracked and torch.is_grad_enabled():
        plan.check_gradient()
        if "steps" in tracked:
            raise ValueError("there is no gradient by 'steps': give t_end in its place")
    return function.apply(plan, tuple(given), *given.values())


def final_states(
    plan: Plan, values: Mapping[str, Any] | None = None, /, **more_values: Any
) -> dict[str, Any]:
    """Runs the plan, and gives each final state as a tensor through which gradients flow.

    They flow to any state or parameter, and to `t0` and `t_end`; a tensor without dimensions is shared by all
    samples. The states of a sample that fails are NaN.
    """
    given = _differentiable.values_of("final_states", plan, values, more_values)
    return _elements.ByName(zip(plan.states, _apply(Integrate, plan, given), strict=True))


def solve(plan: Plan, values: Mapping[str, Any] | None = None, /, **more_values: Any) -> dict[str, Any]:
    """The same with the outputs, `t` if the plan has stops, and the saved values.

    One of those, such as "x@t", has a row for each of the plan's times.
    """
    given = _differentiable.values_of("solve", plan, values, more_values)
    results = dict(
        zip(_differentiable.names_of_results(plan), _apply(_IntegrateAll, plan, given), strict=True)
    )
    for name, elements in _differentiable.whole_arrays(plan).items():
        results[name] = torch.stack([results[element] for element in elements], -1)
    return results
