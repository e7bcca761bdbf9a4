"""Diffrax: vmap of diffeqsolve, over small chunks that are dealt to a host device for each thread."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import diffrax
import jax
import jax.numpy as jnp
import numpy as np
from adaptive import AdaptivePeer, AdaptiveProblem, closest_first, gravity
from cramer import Cramer
from jax.sharding import PartitionSpec
from problem import Value

# The fastest size with AVX2. Larger chunks are slower, and wait longer for their slowest sample.
CHUNK = 4
# XLA compiles a loop under this size into one function; otherwise it dispatches each operation in it.
WHOLE_LOOPS = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"


class Diffrax(AdaptivePeer):
    version = f"diffrax {diffrax.__version__}, jax {jax.__version__}"
    gains: ClassVar[dict[str, float]] = {}  # of the controller, where they are not Diffrax's defaults

    def __init__(self, problem: AdaptiveProblem) -> None:
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        if not problem.gpu:
            os.environ["XLA_FLAGS"] = f"{WHOLE_LOOPS} {os.environ.get('XLA_FLAGS', '')}"
            jax.config.update("jax_platforms", "cpu")
            jax.config.update("jax_num_cpu_devices", problem.threads)
        self.problem = problem
        self.set_tolerances(problem.rtol, problem.atol)
        devices = jax.devices("gpu")[:1] if problem.gpu else jax.devices("cpu")
        samples = problem.states.shape[1]
        self.shape = (-1, len(devices), samples if problem.gpu else min(CHUNK, samples))
        self.final = np.zeros_like(problem.states)

        def solve_shard(states: Value, parameters: Value, tolerances: Value) -> Value:
            solve_chunk = jax.vmap(partial(self.solve, tolerances))
            return jax.lax.map(lambda chunk: solve_chunk(*chunk), (states, parameters))

        # Under shard_map each device tests its own loop condition, so none waits for another.
        mesh, split = jax.sharding.Mesh(devices, ("chunks",)), PartitionSpec("chunks")
        specs = (split, split, PartitionSpec())
        function = jax.shard_map(solve_shard, mesh=mesh, in_specs=specs, out_specs=split, check_vma=False)
        with self.compiling():
            self.compiled = jax.jit(function).lower(*self.arguments(self.deal())).compile()

    @abstractmethod
    def derivative(self, t: Value, y: Value, parameters: Value) -> Value: ...

    @abstractmethod
    def solver(self) -> Value: ...

    def order(self) -> Value:
        return np.arange(self.final.shape[1])

    def solve(self, tolerances: Value, y: Value, parameters: Value) -> Value:
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(self.derivative),
            self.solver(),
            t0=0.0,
            t1=self.problem.t_end,
            dt0=None,
            y0=y,
            args=parameters,
            stepsize_controller=diffrax.PIDController(rtol=tolerances[0], atol=tolerances[1], **self.gains),
            adjoint=diffrax.ForwardMode(),  # a plain while_loop, without checkpoints
            max_steps=self.problem.max_steps,
            throw=False,
        )
        return solution.ys[0]

    def deal(self) -> Value:
        """The samples of each chunk. Chunks go to the devices in turn, which evens out their work."""
        order, (_, devices, chunk) = self.order(), self.shape
        padded = np.pad(order, (0, -order.size % (devices * chunk)), "edge")
        return padded.reshape(self.shape).swapaxes(0, 1).reshape(-1, chunk)

    def arguments(self, chunks: Value) -> tuple[Value, Value, Value]:
        return self.problem.states.T[chunks], self.problem.parameters.T[chunks], self.tolerances

    def prepare(self, rtol: float, atol: float) -> None:
        self.tolerances = np.array([rtol, atol])  # an argument, so nothing is compiled again

    def integrate(self) -> None:
        chunks = self.deal()
        self.final.T[chunks] = np.asarray(self.compiled(*self.arguments(chunks)))

    def results(self) -> Sequence[Value]:
        return list(self.final)


class Dopri8(Diffrax):
    def derivative(self, t: Value, y: Value, parameters: Value) -> Value:
        return jnp.stack(gravity(y, parameters[0], jnp.sqrt))

    def solver(self) -> Value:
        return diffrax.Dopri8()

    def order(self) -> Value:
        return closest_first(self.problem.states)


class Kvaerno5(Diffrax):
    gains: ClassVar = {"pcoeff": 0.3, "icoeff": 0.4}  # fewer rejected steps on a stiff problem

    def derivative(self, t: Value, y: Value, parameters: Value) -> Value:
        (a, b, c), (k1, k2, k3) = y, parameters
        into_a, into_c = k3 * b * c - k1 * a, k2 * b * b
        return jnp.stack((into_a, -into_a - into_c, into_c))

    def solver(self) -> Value:
        chord = diffrax.with_stepsize_controller_tols(diffrax.VeryChord)
        return diffrax.Kvaerno5(root_finder=chord(linear_solver=Cramer()))
