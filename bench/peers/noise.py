"""Euler-Maruyama beside a Numba loop and diffrax, on the same threads. Run scripts/bench-noise.

Each time is that of the whole call, and a median of rounds in which the contenders take turns. A peer runs in
the fastest of several forms. No contender's compilation is timed.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import diffrax
import jax
import jax.numpy as jnp
import numba
import numpy as np
from diffrax_peer import WHOLE_LOOPS
from figures import duration, number, publish
from fitting import THREADS, medians

import covey

Contender = Callable[[int], Any]  # from a number of samples to the end of their first state


class Problem(NamedTuple):
    equations: str
    drift: Callable[[Any], Any]
    diffusion: Callable[[Any], Any]
    states: int
    start: float
    dt: float
    steps: int
    samples: int
    precision: Any


F32 = np.float32
PROBLEMS = {
    "linear": Problem(
        "x[i in 0..2]' = 1.5 * x[i] + 0.01 * x[i] * noise(i + 1)",
        lambda x: F32(1.5) * x,
        lambda x: F32(0.01) * x,
        3, 0.1, 2**-8, 256, 2**21, "float32",
    ),
    "double well": Problem(
        "x[i in 0..0]' = x[i] - x[i]^3 + 0.5 * noise(1)",
        lambda x: x - x * x * x,
        lambda x: 0.5,
        1, 1.0, 0.01, 1000, 2**20, "float64",
    ),
}  # fmt: skip


def own(problem: Problem) -> Contender:
    plan = covey.Plan(problem.equations, method="euler", dt=problem.dt, precision=problem.precision)
    return lambda samples: plan.run(x=problem.start, steps=problem.steps, samples=samples)["x[0]"]


def numba_loop(problem: Problem, bits: Any, block: int) -> Contender:
    """A generator for each thread. The samples of a block take their steps together, which hides latency."""
    real = np.dtype(problem.precision).type
    drift, diffusion = (numba.njit(fastmath=True)(part) for part in (problem.drift, problem.diffusion))
    dt, root, steps = real(problem.dt), real(problem.dt**0.5), problem.steps

    def integrate(x: Any, generator: Any) -> None:
        for first in range(0, len(x), block):
            for _ in range(steps):
                for k in range(first, first + block):
                    x[k] += drift(x[k]) * dt + diffusion(x[k]) * root * real(generator.standard_normal())

    compiled = numba.njit(nogil=True, fastmath=True)(integrate)

    def run(samples: int) -> Any:
        x = np.full((THREADS, samples * problem.states // THREADS), problem.start, real)
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(compiled, x, (np.random.Generator(bits(seed)) for seed in range(THREADS))))
        return x.ravel()[:: problem.states]

    return run


def diffrax_euler(problem: Problem, chunk: int) -> Contender:
    """A chunk of samples is one system with diagonal noise, which is faster than a vmap of samples."""
    start = jnp.full(chunk * problem.states, problem.start, problem.precision)

    class Diagonal(diffrax.ControlTerm):  # type: ignore[misc]
        def prod(self, field: Any, control: Any) -> Any:
            return field * control

    def solve(key: Any) -> Any:
        path = diffrax.UnsafeBrownianPath(jax.ShapeDtypeStruct(start.shape, start.dtype), key)
        terms = diffrax.MultiTerm(
            diffrax.ODETerm(lambda _, x, __: problem.drift(x)),
            Diagonal(lambda _, x, __: jnp.broadcast_to(problem.diffusion(x), x.shape), path),
        )
        t_end, adjoint = problem.steps * problem.dt, diffrax.ForwardMode()
        return diffrax.diffeqsolve(terms, diffrax.Euler(), 0, t_end, problem.dt, start, adjoint=adjoint).ys

    compiled = jax.jit(partial(jax.lax.map, solve))

    def share(device: Any, keys: Any) -> Any:
        return np.asarray(compiled(jax.device_put(keys, device)))

    def run(samples: int) -> Any:
        keys = jax.random.split(jax.random.key(1), (THREADS, samples // chunk // THREADS))
        with ThreadPoolExecutor(THREADS) as pool:
            return np.ravel(list(pool.map(share, jax.devices("cpu"), keys)))[:: problem.states]

    return run


def fastest(forms: dict[str, Contender]) -> dict[str, Contender]:
    trials = {name: partial(form, 2**15) for name, form in forms.items()}
    for trial in trials.values():
        trial()
    _, name = min(zip(medians(3, *trials.values()), trials, strict=True))
    return {name: forms[name]}


def compare(title: str, problem: Problem) -> Iterator[list[str]]:
    contenders = {"covey": own(problem)}
    contenders |= fastest(
        {
            f"Numba, {bits.__name__}, blocks of {block}": numba_loop(problem, bits, block)
            for bits in (np.random.PCG64, np.random.SFC64)
            for block in (1, 16, 256)
        }
    )
    contenders |= fastest(
        {f"diffrax, chunks of {chunk}": diffrax_euler(problem, chunk) for chunk in (64, 1024, 8192)}
    )
    ends = [contender(problem.samples).astype(float) for contender in contenders.values()]
    times = medians(3, *(partial(contender, problem.samples) for contender in contenders.values()))
    for name, end, seconds in zip(contenders, ends, times, strict=True):
        assert (
            abs(end.mean() - ends[0].mean()) < 0.01 * end.std() and abs(end.std() / ends[0].std() - 1) < 0.01
        )
        yield [title, name, duration(seconds), number(seconds / times[0], 2)]


if __name__ == "__main__":
    os.environ["XLA_FLAGS"] = WHOLE_LOOPS
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", THREADS)
    rows = [row for named in PROBLEMS.items() for row in compare(*named)]
    publish("noise", ["problem", "solver", "time", "over covey's"], rows)
