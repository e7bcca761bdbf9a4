"""A plan as a JAX function with a custom derivative. Unlike the rest of covey, this module imports JAX."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from covey import _arrays, _differentiable, _snapshots
from covey._plan import Plan

__all__ = ["solve"]

Arrays = dict[str, Any]


def solve(plan: Plan, values: Mapping[str, Any] | None = None, /, **more_values: Any) -> Arrays:
    """Runs the plan, and gives its final states, its outputs, `t` if it has stops, and its saved values.

    One of those, such as "x@t", has a row for each of the plan's times. All are NaN for a sample that fails.
    It works under `jit`, `vmap`, `grad` and `vjp`.
    """
    given = _differentiable.values_of("solve", plan, values, more_values)
    shape = np.broadcast_shapes(*map(np.shape, given.values()))
    dtype = jax.dtypes.canonicalize_dtype(plan.precision)
    # The others stay on the host, where they keep their precision.
    traced = {
        name: jnp.broadcast_to(value, shape).astype(jnp.result_type(float))
        for name, value in given.items()
        if isinstance(value, jax.Array)
    }
    # JAX calls back later, as in the backward pass, when the caller may have reused its arrays.
    fixed = {name: _copy_of(value) for name, value in given.items() if name not in traced}
    host = _Host(plan, fixed, shape, dtype)
    results = {
        name: jnp.moveaxis(array, -1, 0) if name.endswith("@t") else array
        for name, array in host.differentiable()(traced).items()
    }
    for name, elements in _differentiable.whole_arrays(plan).items():
        results[name] = jnp.stack([results[element] for element in elements], -1)
    return results


def _copy_of(value: Any) -> Any:
    """What is no array stays as it is, for the plan to read or refuse."""
    if isinstance(value, np.ndarray):
        return value.copy()  # Unlike a conversion, this keeps a mask.
    return _arrays.copy_of(value) if hasattr(value, "shape") or np.ndim(value) else _snapshots.plain(value)


class _Host:
    """The calls that leave JAX. Saved times are the last axis here, since `vmap` adds its own in front."""

    def __init__(self, plan: Plan, fixed: Arrays, shape: tuple[int, ...], dtype: Any) -> None:
        self.plan, self.fixed, self.shape, self.dtype = plan, fixed, shape, dtype
        self.names = _differentiable.names_of_results(plan)

    def differentiable(self) -> Any:
        function = jax.custom_vjp(self._forward)
        function.defvjp(self._forward_for_gradient, self._backward, symbolic_zeros=True)
        return function

    def _shape_of(self, name: str, samples: tuple[int, ...]) -> tuple[int, ...]:
        return (*samples, len(self.plan.times)) if name.endswith("@t") else samples

    def _call(self, function: Callable[..., Arrays], types: Arrays, *arguments: Arrays) -> Arrays:
        def on_host(*arrays: Arrays) -> Arrays:
            return function(*({name: np.asarray(array) for name, array in each.items()} for each in arrays))

        return dict(jax.pure_callback(on_host, types, *arguments, vmap_method="broadcast_all"))

    def _forward(self, traced: Arrays) -> Arrays:
        def run(values: Arrays) -> Arrays:
            samples = next((array.shape for array in values.values()), self.shape)
            arrays, has_failed = _differentiable.results(self.plan.run(self.fixed | values), self.names)
            results = {}
            for name, array in zip(self.names, arrays, strict=True):
                masked = np.where(has_failed, np.nan, array).astype(self.dtype)
                masked = np.moveaxis(masked, 0, -1) if name.endswith("@t") else masked
                results[name] = masked.reshape(self._shape_of(name, samples))
            return results

        types = {
            name: jax.ShapeDtypeStruct(self._shape_of(name, self.shape), self.dtype) for name in self.names
        }
        return self._call(run, types, traced)

    def _forward_for_gradient(self, primals: Arrays) -> tuple[Arrays, tuple[Arrays, Arrays]]:
        self.plan.check_gradient()
        traced = {name: primal.value for name, primal in primals.items()}
        # Keys are all that JAX lets a residual keep of what is no array.
        perturbed = dict.fromkeys((name for name, primal in primals.items() if primal.perturbed), ())
        return self._forward(traced), (traced, perturbed)

    def _backward(self, residuals: tuple[Arrays, Arrays], cotangents: Arrays) -> tuple[Arrays]:
        traced, perturbed = residuals

        def differentiate(values: Arrays, weights: Arrays) -> Arrays:
            weights = {
                name: np.moveaxis(weight, -1, 0) if name.endswith("@t") else weight
                for name, weight in weights.items()
            }
            found = self.plan.gradient(self.fixed | values, weights=weights, by=list(perturbed))
            return {
                name: found[name].astype(values[name].dtype).reshape(values[name].shape) for name in perturbed
            }

        used = {name: weight for name, weight in cotangents.items() if not isinstance(weight, SymbolicZero)}
        types = {name: jax.ShapeDtypeStruct(self.shape, traced[name].dtype) for name in perturbed}
        gradient = self._call(differentiate, types, traced, used) if used else {}
        return ({name: gradient.get(name, jnp.zeros_like(value)) for name, value in traced.items()},)
