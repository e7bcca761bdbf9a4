"""A plan as a step of a PyTorch computation. Unlike the rest of covey, this module imports PyTorch."""

from collections.abc import Mapping
from typing import Any

import torch

from covey import _elements
from covey._plan import Plan
from covey._result import Status

__all__ = ["Integrate", "final_states"]


class Integrate(torch.autograd.Function):  # type: ignore[misc]
    """`Integrate.apply(plan, names, *values)` gives the final states in the order of `plan.states`.

    Only the values are kept for the backward pass, which integrates again under checkpoints.
    """

    @staticmethod
    def forward(ctx: Any, plan: Plan, names: tuple[str, ...], *values: Any) -> tuple[Any, ...]:
        # As tensors, so that PyTorch notices if one is changed before the backward pass.
        tensors = [value if torch.is_tensor(value) else _as_tensor(value) for value in values]
        result = plan.run(dict(zip(names, tensors, strict=True)))
        ctx.plan, ctx.names = plan, names
        ctx.save_for_backward(*tensors)
        status = torch.as_tensor(result["status"])
        has_failed = (status != int(Status.FINISHED)) & (status != int(Status.STOPPED))
        return tuple(torch.as_tensor(result[name]).masked_fill(has_failed, torch.nan) for name in plan.states)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, *weights: Any) -> tuple[Any, ...]:
        values = dict(zip(ctx.names, ctx.saved_tensors, strict=True))
        gradient = ctx.plan.gradient(values, weights=dict(zip(ctx.plan.states, weights, strict=True)))
        each = (
            gradient[name].sum_to_size(value.shape).to(value) if is_needed else None
            for (name, value), is_needed in zip(values.items(), ctx.needs_input_grad[2:], strict=True)
        )
        return None, None, *each


def _as_tensor(value: Any) -> Any:
    return torch.tensor(value, dtype=torch.float64)


def final_states(
    plan: Plan, values: Mapping[str, Any] | None = None, /, **more_values: Any
) -> dict[str, Any]:
    """Runs the plan, and gives each final state as a tensor through which gradients flow.

    They flow to any state or parameter; a tensor without dimensions is shared by all samples. The states
    of a sample that fails are NaN.
    """
    if not isinstance(plan, Plan):
        raise TypeError("final_states takes a covey.Plan first")
    given = _elements.split(dict(**(values or {}), **more_values), plan._arrays)
    tracked = [name for name, value in given.items() if getattr(value, "requires_grad", False)]
    if tracked and torch.is_grad_enabled():
        plan.check_gradient()
        for name in {"t0", "t_end", "steps"}.intersection(tracked):
            raise ValueError(f"there is no gradient by {name!r}, only by states and parameters")
    return _elements.ByName(
        zip(plan.states, Integrate.apply(plan, tuple(given), *given.values()), strict=True)
    )
