"""eagle: a hawk kernel of one step, which eagle fuses and schedules as it sees fit."""

import importlib
from collections.abc import Sequence
from importlib.metadata import version

import eagle
import hawk
import numpy as np
from hawk import Mutable, Param, Scalar, Terminated
from problem import Peer, Problem, Value, rk4_step


def oscillator(
    a: Scalar,
    b: Scalar,
    limit: Scalar,
    whole: Param,
    half: Param,
    third: Param,
    sixth: Param,
    terminated: Terminated,
    x: Mutable[Scalar],
    v: Mutable[Scalar],
    taken: Mutable[Scalar],
) -> None:
    # hawk turns an assignment to a parameter into a store.
    x, v = rk4_step(x, v, a, b, (whole, half, third, sixth))
    taken += 1.0
    terminated = taken >= limit  # noqa: F841


class Eagle(Peer):
    version = f"eagle {version('raptor-eagle')}, hawk {version('raptor-hawk')}"

    def __init__(self, problem: Problem) -> None:
        if problem.steps.min() < 1:
            raise ValueError("eagle takes at least one step of every sample")
        self.gpu = problem.gpu
        self.arrays = importlib.import_module("cupy" if problem.gpu else "numpy")
        self.x0, self.v0, a, b, limit = (
            self.arrays.asarray(plane, problem.precision) for plane in problem.planes
        )
        self.x, self.v, self.taken = (self.arrays.zeros_like(self.x0) for _ in range(3))
        with self.compiling():
            # Left to choose, eagle imports CuPy to look for a GPU, which would count as compile time.
            targets = None if problem.gpu else ("host",)
            plan = eagle.deploy(hawk.kernel(oscillator), targets=targets, scalar_type=problem.precision)
        arguments = dict(zip(("whole", "half", "third", "sixth"), problem.weights, strict=True))
        arguments.update(a=a, b=b, limit=limit, x=self.x, v=self.v, taken=self.taken)
        # eagle.simulate is simulation(...).run(); keeping the two apart leaves binding out of the timing.
        self.simulation = eagle.simulation(plan, max_steps=problem.max_steps, **arguments)

    def restore(self) -> None:
        self.x[:], self.v[:], self.taken[:] = self.x0, self.v0, 0
        self.simulation.reset()
        if self.gpu:
            self.arrays.cuda.Device().synchronize()

    def integrate(self) -> None:
        self.simulation.run()

    def results(self) -> Sequence[Value]:
        to_host = self.arrays.asnumpy if self.gpu else np.asarray
        return [to_host(plane) for plane in (self.x, self.v, self.taken)]
