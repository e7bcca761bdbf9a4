"""eagle: Kepler orbits by a hawk kernel of one RKF7(8) attempt, as eagle brings no solver of its own."""

import importlib
from collections.abc import Sequence
from functools import reduce
from importlib.metadata import version
from pathlib import Path

import eagle
import hawk
from adaptive import AdaptivePeer, AdaptiveProblem, closest_first, gravity
from fehlberg import fehlberg_step
from hawk import Mutable, Param, Scalar, Terminated
from hawk import math as hm
from hawk.artifact import build_bundle, plugins
from problem import Value

FIRST_STEP = 0.01


def try_step(before: Sequence[Value], mu: Value, h: Value, rtol: Value, atol: Value) -> tuple[Value, ...]:
    """Returns the error as a multiple of the tolerance, then the states, unmoved if it exceeds 1."""
    after, errors = fehlberg_step(lambda y: gravity(y, mu, hm.sqrt), before, h)
    scales = (atol + rtol * hm.maximum(abs(a), abs(b)) for a, b in zip(before, after, strict=True))
    error = reduce(hm.maximum, (abs(e) / s for e, s in zip(errors, scales, strict=True)))
    return error, *(hm.where(error <= 1.0, new, old) for new, old in zip(after, before, strict=True))


# The states are scalars, as a select between two Vectors stops GCC from vectorising over samples.
def attempt(
    mu: Scalar,
    t_end: Param,
    rtol: Param,
    atol: Param,
    terminated: Terminated,
    x: Mutable[Scalar],
    y: Mutable[Scalar],
    z: Mutable[Scalar],
    vx: Mutable[Scalar],
    vy: Mutable[Scalar],
    vz: Mutable[Scalar],
    t: Mutable[Scalar],
    h: Mutable[Scalar],
) -> None:
    remaining = t_end - t
    step = hm.minimum(h, remaining)
    # hawk turns an assignment to a parameter into a store.
    error, x, y, z, vx, vy, vz = try_step((x, y, z, vx, vy, vz), mu, step, rtol, atol)
    t = hm.where(error <= 1.0, hm.where(step < remaining, t + step, t_end), t)
    # Three square roots cost less than a power.
    h = step * hm.minimum(5.0, hm.maximum(0.2, 0.9 / hm.sqrt(hm.sqrt(hm.sqrt(error)))))
    terminated = t >= t_end  # noqa: F841


def build_for_host(kernel: Value, cache: Path) -> Value:
    # hawk leaves its vector loop off before GCC 14, but GCC 12 compiles this one well.
    defines = ("HAWK_HOST_INTERCHANGE=1",)
    bundle = build_bundle([kernel], cache / "hawk" / "rkf78", targets=("host",), defines=defines)
    return plugins(bundle)[kernel.name]


class EagleRkf78(AdaptivePeer):
    version = f"eagle {version('raptor-eagle')}, hawk {version('raptor-hawk')}"

    def __init__(self, problem: AdaptiveProblem) -> None:
        self.problem = problem
        self.arrays = importlib.import_module("cupy" if problem.gpu else "numpy")
        self.y0, self.mu0 = self.arrays.asarray(problem.states), self.arrays.asarray(problem.parameters[0])
        self.y, self.final = (self.arrays.zeros_like(self.y0) for _ in range(2))
        self.mu, self.t, self.h = (self.arrays.zeros_like(self.mu0) for _ in range(3))
        with self.compiling():
            kernel = hawk.kernel(attempt)
            self.plan = eagle.deploy(kernel if problem.gpu else build_for_host(kernel, problem.cache))
        self.set_tolerances(problem.rtol, problem.atol)

    def prepare(self, rtol: float, atol: float) -> None:
        arguments = dict(zip(("x", "y", "z", "vx", "vy", "vz"), self.y, strict=True))
        arguments.update(mu=self.mu, t_end=self.problem.t_end, rtol=rtol, atol=atol, t=self.t, h=self.h)
        # eagle.simulate is simulation(...).run(); keeping the two apart leaves binding out of the timing.
        self.simulation = eagle.simulation(self.plan, max_steps=self.problem.max_steps, **arguments)

    def restore(self) -> None:
        self.t[:], self.h[:] = 0, FIRST_STEP
        self.simulation.reset()
        self.wait()

    def integrate(self) -> None:
        order = closest_first(self.y0)
        self.y[:], self.mu[:] = self.y0[:, order], self.mu0[order]
        self.simulation.run()
        self.final[:, order] = self.y
        self.wait()

    def wait(self) -> None:
        if self.problem.gpu:
            self.arrays.cuda.Device().synchronize()

    def results(self) -> Sequence[Value]:
        return list(self.final.get() if self.problem.gpu else self.final)
