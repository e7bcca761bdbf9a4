"""Numba: a scalar loop for each sample, under prange."""

from collections.abc import Sequence

import numba
import numpy as np
from problem import Peer, Problem, Value, rk4_step

step = numba.njit(rk4_step, fastmath=True, inline="always")


def integrate_samples(
    x0: Value, v0: Value, a: Value, b: Value, steps: Value, weights: Value, x1: Value, v1: Value, taken: Value
) -> None:
    for i in numba.prange(x0.size):
        x, v, a_i, b_i = x0[i], v0[i], a[i], b[i]
        count = 0
        for _ in range(steps[i]):
            x, v = step(x, v, a_i, b_i, weights)
            count += 1
        x1[i], v1[i], taken[i] = x, v, count


class Numba(Peer):
    version = f"numba {numba.__version__}"

    def __init__(self, problem: Problem) -> None:
        problem.require_cpu()
        self.outputs = [np.zeros_like(plane) for plane in (problem.x, problem.v, problem.steps)]
        weights = tuple(np.array(problem.weights, problem.precision))
        self.arguments = (*problem.planes, weights, *self.outputs)
        self.kernel = numba.njit(integrate_samples, parallel=True, fastmath=True, cache=True)
        with self.compiling():
            self.kernel.compile(tuple(map(numba.typeof, self.arguments)))

    def integrate(self) -> None:
        self.kernel(*self.arguments)

    def results(self) -> Sequence[Value]:
        return self.outputs
