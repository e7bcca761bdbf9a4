"""Plain Python: a loop over floats for each sample."""

import platform
from collections.abc import Sequence

from problem import Peer, Problem, Value, rk4_step

MAX_SAMPLES = 10_000


class Python(Peer):
    version = f"{platform.python_implementation()} {platform.python_version()}"

    def __init__(self, problem: Problem) -> None:
        problem.require_cpu()
        if problem.precision != "float64":
            raise ValueError("plain Python has only float64")
        if problem.x.size > MAX_SAMPLES:
            raise ValueError(f"too slow above {MAX_SAMPLES} samples")
        self.weights = problem.weights
        self.samples = list(zip(*(plane.tolist() for plane in problem.planes), strict=True))
        self.finals: list[tuple[float, float, int]] = []

    def restore(self) -> None:
        self.finals.clear()

    def integrate(self) -> None:
        weights = self.weights
        for x, v, a, b, steps in self.samples:
            taken = 0
            while taken < steps:
                x, v = rk4_step(x, v, a, b, weights)
                taken += 1
            self.finals.append((x, v, taken))

    def results(self) -> Sequence[Value]:
        return list(zip(*self.finals, strict=True))
