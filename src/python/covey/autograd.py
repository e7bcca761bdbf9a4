"""A plan as a step of a PyTorch computation. Unlike the rest of covey, this module imports PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from covey import _differentiable, _elements
from covey._plan import Plan

__all__ = ["final_states", "solve"]


@dataclass(frozen=True)
class _Call:
    """The names of a function's tensors. It is no tuple, since torch.func would take that apart."""

    plan: Plan
    values: tuple[str, ...]
    results: tuple[str, ...]
    by: tuple[str, ...] = ()


class _Function(torch.autograd.Function):  # type: ignore[misc]
    """torch.func needs `setup_context` apart from `forward`, and PyTorch 1 knows only the two in one."""

    def __init_subclass__(cls) -> None:
        if hasattr(torch.autograd.Function, "setup_context"):
            return
        forward = cls.forward

        def forward_with_context(ctx: Any, *inputs: Any) -> Any:
            output = forward(*inputs)
            cls.setup_context(ctx, inputs, output)
            return output

        cls.forward = staticmethod(forward_with_context)


class _Integrate(_Function):
    """Only the values are kept for the backward pass, which integrates again in bounded memory."""

    @staticmethod
    def forward(call: _Call, *values: Any) -> tuple[Any, ...]:
        result = call.plan.run(dict(zip(call.values, values, strict=True)))
        arrays, has_failed = _differentiable.results(result, call.results)
        return tuple(
            torch.as_tensor(array).masked_fill(torch.as_tensor(has_failed), torch.nan) for array in arrays
        )

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.call = inputs[0]
        ctx.save_for_backward(*inputs[1:])
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *weights: Any) -> tuple[Any, ...]:
        values = dict(zip(ctx.call.values, ctx.saved_tensors, strict=True))
        by = [name for name, is_needed in zip(values, ctx.needs_input_grad[1:], strict=True) if is_needed]
        used = {name: one for name, one in zip(ctx.call.results, weights, strict=True) if one is not None}
        gradient = {}
        if used:
            call = replace(ctx.call, results=tuple(used), by=tuple(by))
            gradient = dict(zip(by, _Gradient.apply(call, *values.values(), *used.values()), strict=True))
        each = (
            gradient[name].sum_to_size(value.shape).to(value) if name in gradient else None
            for name, value in values.items()
        )
        return None, *each

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], call: _Call, *values: Any) -> tuple[Any, Any]:
        results = _Integrate.apply(call, *_batch_as_samples(call.values, values, in_dims[1:]))
        return results, tuple(map(_first_axis_of_samples, call.results))


class _Gradient(_Function):
    """It takes the values and then the weights. torch.func gives plain tensors only to a `forward`."""

    @staticmethod
    def forward(call: _Call, *tensors: Any) -> tuple[Any, ...]:
        values = dict(zip(call.values, tensors, strict=False))
        weights = dict(zip(call.results, tensors[len(values) :], strict=True))
        gradient = call.plan.gradient(values, weights=weights, by=call.by)
        return tuple(torch.as_tensor(gradient[name]) for name in call.by)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        """There is no backward pass to keep anything for."""

    @staticmethod
    def backward(ctx: Any, *weights: Any) -> tuple[Any, ...]:
        raise RuntimeError("covey has no second derivatives, so it cannot differentiate twice")

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], call: _Call, *tensors: Any) -> tuple[Any, Any]:
        batched = _batch_as_samples((*call.values, *call.results), tensors, in_dims[1:])
        return _Gradient.apply(call, *batched), (0,) * len(call.by)


def _first_axis_of_samples(name: str) -> int:
    """The saved times come before the samples."""
    return int(name.endswith("@t"))


def _batch_as_samples(names: Sequence[str], tensors: Sequence[Any], axes: Sequence[int | None]) -> list[Any]:
    """Makes vmap's axis the first axis of the samples, so that the whole batch is one run."""
    firsts = list(map(_first_axis_of_samples, names))
    ranks = [
        tensor.ndim - first - (axis is not None)
        for tensor, first, axis in zip(tensors, firsts, axes, strict=True)
    ]
    widest = max(1, *ranks)  # Values without dimensions give results with one.
    return [
        tensor
        if axis is None
        else tensor.movedim(axis, first)[(slice(None),) * (first + 1) + (None,) * (widest - rank)]
        for tensor, first, axis, rank in zip(tensors, firsts, axes, ranks, strict=True)
    ]


def _apply(plan: Plan, given: dict[str, Any], results: tuple[str, ...]) -> dict[str, Any]:
    tracked = [name for name, value in given.items() if getattr(value, "requires_grad", False)]
    if tracked and torch.is_grad_enabled():
        plan.check_gradient()
        if "steps" in tracked:
            raise ValueError("there is no gradient by 'steps': give t_end in its place")
    # PyTorch notices if a tensor is changed before the backward pass, and any other value is copied.
    tensors = (
        value if torch.is_tensor(value) else torch.tensor(value, dtype=torch.float64)
        for value in given.values()
    )
    return dict(zip(results, _Integrate.apply(_Call(plan, tuple(given), results), *tensors), strict=True))


def final_states(
    plan: Plan, values: Mapping[str, Any] | None = None, /, **more_values: Any
) -> dict[str, Any]:
    """Runs the plan, and gives each final state as a tensor through which gradients flow.

    They flow to any state or parameter, and to `t0` and `t_end`; a tensor without dimensions is shared by all
    samples. The states of a sample that fails are NaN.
    """
    given = _differentiable.values_of("final_states", plan, values, more_values)
    return _elements.ByName(_apply(plan, given, plan.states))


def solve(plan: Plan, values: Mapping[str, Any] | None = None, /, **more_values: Any) -> dict[str, Any]:
    """The same with the outputs, `t` if the plan has stops, and the saved values.

    One of those, such as "x@t", has a row for each of the plan's times.
    """
    given = _differentiable.values_of("solve", plan, values, more_values)
    results = _apply(plan, given, _differentiable.names_of_results(plan))
    for name, elements in _differentiable.whole_arrays(plan).items():
        results[name] = torch.stack([results[element] for element in elements], -1)
    return results
