"""heyoka: Kepler orbits by a Taylor integrator in batch mode, one for each thread."""

import copy
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import heyoka
import numpy as np
from adaptive import AdaptivePeer, AdaptiveProblem, closest_first
from problem import Value

# Several vectors a batch hide the latency of one, and share Python's overhead.
BATCH = 4 * heyoka.recommended_simd_size()


def kepler_system() -> list[tuple[Value, Value]]:
    position, velocity = heyoka.make_vars("x", "y", "z"), heyoka.make_vars("vx", "vy", "vz")
    # heyoka has single recurrences for a sum of squares and for a power.
    pull = -heyoka.par[0] * heyoka.sum([q**2 for q in position]) ** -1.5
    return list(zip(position + velocity, velocity + [pull * q for q in position], strict=True))


class Heyoka(AdaptivePeer):
    version = f"heyoka {heyoka.__version__}"

    def __init__(self, problem: AdaptiveProblem) -> None:
        if problem.gpu:
            raise RuntimeError("does not run on a GPU")
        heyoka.set_nthreads(problem.threads)
        heyoka.llvm_state.set_diskcache_path(problem.cache / "heyoka")
        heyoka.llvm_state.set_diskcache_enabled(True)
        self.problem = problem
        self.final = np.zeros_like(problem.states)
        self.pool = ThreadPoolExecutor(problem.threads)
        with self.compiling():
            self.set_tolerances(problem.rtol, problem.atol)

    def prepare(self, rtol: float, atol: float) -> None:
        # The one tolerance is absolute for a small state and relative for a large one. It fixes the order.
        integrator = heyoka.taylor_adaptive_batch(
            kepler_system(), np.ones((6, BATCH)), tol=rtol, fast_math=True
        )
        self.integrators = [copy.copy(integrator) for _ in range(self.problem.threads)]

    def integrate(self) -> None:
        problem = self.problem
        order = closest_first(problem.states)
        batches = np.pad(order, (0, -order.size % BATCH), "edge").reshape(-1, BATCH)
        # Gathering all the batches at once leaves little to do under the GIL for each.
        states, mu = problem.states[:, batches], problem.parameters[:, batches]
        queue = iter(range(len(batches)))

        def drain(integrator: Value) -> None:
            state, parameters = integrator.state, integrator.pars
            for batch in queue:
                state[:], parameters[:] = states[:, batch], mu[:, batch]
                integrator.set_time(0.0)
                integrator.propagate_until(problem.t_end, max_steps=problem.max_steps)
                states[:, batch] = state

        list(self.pool.map(drain, self.integrators))
        self.final[:, batches] = states

    def results(self) -> Sequence[Value]:
        return list(self.final)

    def close(self) -> None:
        self.pool.shutdown()
