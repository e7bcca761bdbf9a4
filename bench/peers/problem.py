"""The damped oscillators, their RK4 step, and what a peer provides."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

# A number, or an array or traced value of any of the libraries.
Value = Any


@dataclass(frozen=True)
class Problem:
    """x' = v, v' = a x + b v, for `steps` steps of each sample."""

    x: Value
    v: Value
    a: Value  # -omega^2
    b: Value  # -2 zeta omega
    steps: Value  # int32, already capped
    dt: float
    max_steps: int
    precision: str
    threads: int
    gpu: bool

    @classmethod
    def read(cls, request: dict[str, Any]) -> Self:
        samples, precision, max_steps = request["samples"], request["precision"], request["max_steps"]
        if precision not in ("float64", "float32"):
            raise ValueError(f"there is no precision {precision!r}")
        with open(request["inputs"], "rb") as file:

            def next_plane(dtype: str) -> Value:
                plane = np.fromfile(file, np.float64, samples)
                if plane.size != samples:
                    raise ValueError(f"the inputs do not hold {samples} samples")
                return plane.astype(dtype, copy=False)

            x, v, a, b = (next_plane(precision) for _ in range(4))
            steps = next_plane("float64")
        # In place, as temporaries would count against the peer's memory.
        b *= a
        b *= -2
        a *= a
        a *= -1
        steps = np.minimum(steps, max_steps, out=steps).astype(np.int32)
        gpu = request.get("gpu", False)
        return cls(x, v, a, b, steps, request["dt"], max_steps, precision, request["threads"], gpu)

    @property
    def planes(self) -> tuple[Value, Value, Value, Value, Value]:
        return self.x, self.v, self.a, self.b, self.steps

    @property
    def weights(self) -> tuple[float, float, float, float]:
        return self.dt, self.dt / 2, self.dt / 3, self.dt / 6

    def require_cpu(self) -> None:
        if self.gpu:
            raise RuntimeError("does not run on a GPU")

    def require_gpu(self) -> None:
        if not self.gpu:
            raise RuntimeError("needs a GPU")


def rk4_step(x: Value, v: Value, a: Value, b: Value, weights: Sequence[Value]) -> tuple[Value, Value]:
    # There is no literal here, as Numba would widen float32 to match it.
    whole, half, third, sixth = weights
    f1 = a * x + b * v
    v2 = v + half * f1
    f2 = a * (x + half * v) + b * v2
    v3 = v + half * f2
    f3 = a * (x + half * v2) + b * v3
    v4 = v + whole * f3
    f4 = a * (x + whole * v3) + b * v4
    return x + third * (v2 + v3) + sixth * (v + v4), v + third * (f2 + f3) + sixth * (f1 + f4)


class Peer(ABC):
    """Constructed from its problem, at which point it makes the inputs resident and compiles."""

    version: str
    compile_seconds: float | None = None
    is_one_process = True

    def set_tolerances(self, rtol: float, atol: float) -> None:
        """Applies to later runs, and does any compiling that they need."""
        raise RuntimeError("has no tolerances")

    def restore(self) -> None:  # noqa: B027
        """Puts back whatever integrate overwrote. It is not timed."""

    @abstractmethod
    def integrate(self) -> None:
        """Integrates every sample, and waits for the end."""

    @abstractmethod
    def results(self) -> Sequence[Value]:
        """The final states, and for the oscillators the steps taken, in host memory."""

    def close(self) -> None:  # noqa: B027
        """Ends the processes that the peer started."""

    def write_results(self, path: str) -> None:
        with open(path, "wb") as file:
            for plane in self.results():
                np.asarray(plane, np.float64).tofile(file)

    @contextmanager
    def compiling(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.compile_seconds = time.perf_counter() - start
