"""NumPy: masked array steps, in one process or in a pool of them."""

import mmap
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import ClassVar

import numpy as np
from problem import Peer, Problem, Value, rk4_step

# The temporaries of a block stay in cache, and are too small for malloc to map afresh.
BLOCK_SAMPLES = 8192


def split(samples: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, samples, size)]


def integrate_block(problem: Problem, outputs: Sequence[Value], block: slice) -> None:
    x, v, a, b, steps = (plane[block] for plane in problem.planes)
    weights = problem.weights
    taken = np.zeros_like(steps)
    all_running = steps.min()
    for _ in range(all_running):
        x, v = rk4_step(x, v, a, b, weights)
        taken += 1
    for _ in range(all_running, steps.max()):
        running = taken < steps
        next_x, next_v = rk4_step(x, v, a, b, weights)
        x, v = np.where(running, next_x, x), np.where(running, next_v, v)
        taken += running
    for output, plane in zip(outputs, (x, v, taken), strict=True):
        output[block] = plane


class Numpy(Peer):
    version = f"numpy {np.__version__}"

    def __init__(self, problem: Problem) -> None:
        problem.require_cpu()
        self.problem = problem
        # Anonymous maps are shared with forked workers.
        self.outputs = [
            np.frombuffer(mmap.mmap(-1, plane.nbytes), plane.dtype)
            for plane in (problem.x, problem.v, problem.steps)
        ]

    def integrate(self) -> None:
        for block in split(self.problem.x.size, BLOCK_SAMPLES):
            integrate_block(self.problem, self.outputs, block)

    def results(self) -> Sequence[Value]:
        return self.outputs


class MultiprocessingNumpy(Numpy):
    is_one_process = False
    inherited: ClassVar[Numpy]  # how workers reach the arrays without pickling them

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        MultiprocessingNumpy.inherited = self
        samples = problem.x.size
        rounds = -(-samples // (BLOCK_SAMPLES * problem.threads))
        self.blocks = split(samples, -(-samples // (rounds * problem.threads)))
        self.pool = ProcessPoolExecutor(problem.threads, multiprocessing.get_context("fork"))
        self.pool.submit(self.work, slice(1)).result()  # the first task starts the workers

    @classmethod
    def work(cls, block: slice) -> None:
        integrate_block(cls.inherited.problem, cls.inherited.outputs, block)

    def integrate(self) -> None:
        list(self.pool.map(self.work, self.blocks))

    def close(self) -> None:
        self.pool.shutdown()
