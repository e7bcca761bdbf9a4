"""JAX: vmap of a while_loop, on one device or sharded over host devices."""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import numpy as np
from problem import Peer, Problem, Value, rk4_step

State = tuple[Value, Value, Value]


def integrate_sample(weights: Sequence[float], x: Value, v: Value, a: Value, b: Value, steps: Value) -> Value:
    def advance(state: State) -> State:
        x, v, taken = state
        return *rk4_step(x, v, a, b, weights), taken + 1

    return jax.lax.while_loop(lambda state: state[2] < steps, advance, (x, v, jax.numpy.zeros_like(steps)))


class Jax(Peer):
    version = f"jax {jax.__version__}"

    def __init__(self, problem: Problem) -> None:
        jax.config.update("jax_enable_x64", problem.precision == "float64")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        if not problem.gpu:
            jax.config.update("jax_platforms", "cpu")
        self.samples = problem.x.size
        self.outputs: Sequence[Value] = ()
        function, self.inputs = self.place(problem, jax.vmap(partial(integrate_sample, problem.weights)))
        jax.block_until_ready(self.inputs)
        with self.compiling():
            self.compiled = jax.jit(function).lower(*self.inputs).compile()

    def place(self, problem: Problem, function: Callable[..., Value]) -> tuple[Value, Value]:
        """Returns the function to compile and its inputs, on their devices."""
        return function, jax.device_put(problem.planes, jax.devices("gpu" if problem.gpu else "cpu")[0])

    def restore(self) -> None:
        self.outputs = ()

    def integrate(self) -> None:
        self.outputs = jax.block_until_ready(self.compiled(*self.inputs))

    def results(self) -> Sequence[Value]:
        return [np.asarray(plane)[: self.samples] for plane in self.outputs]


class ShardedJax(Jax):
    def place(self, problem: Problem, function: Callable[..., Value]) -> tuple[Value, Value]:
        problem.require_cpu()
        jax.config.update("jax_num_cpu_devices", problem.threads)
        mesh = jax.sharding.Mesh(jax.devices("cpu"), ("samples",))
        split = jax.sharding.PartitionSpec("samples")
        sharding = jax.sharding.NamedSharding(mesh, split)
        # Shards must be equal; the padding takes no steps.
        padding = (0, -self.samples % problem.threads)
        inputs = [jax.device_put(np.pad(plane, padding), sharding) for plane in problem.planes]
        # Under shard_map each device tests its own loop condition, so none waits for another.
        return jax.shard_map(function, mesh=mesh, in_specs=split, out_specs=split), inputs
