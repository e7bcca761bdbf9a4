"""CuPy: an element-wise kernel that holds the whole loop, so a thread a sample."""

from collections.abc import Sequence

import cupy
import numpy as np
from problem import Peer, Problem, Value

INPUTS = "T x0, T v0, T a, T b, int32 steps, T whole, T half_step, T third, T sixth"
OUTPUTS = "T x1, T v1, int32 taken"
LOOP = """
T x = x0, v = v0;
int count = 0;
for (; count < steps; ++count) {
  const T f1 = a * x + b * v;
  const T v2 = v + half_step * f1;
  const T f2 = a * (x + half_step * v) + b * v2;
  const T v3 = v + half_step * f2;
  const T f3 = a * (x + half_step * v2) + b * v3;
  const T v4 = v + whole * f3;
  const T f4 = a * (x + whole * v3) + b * v4;
  x = x + third * (v2 + v3) + sixth * (v + v4);
  v = v + third * (f2 + f3) + sixth * (f1 + f4);
}
x1 = x;
v1 = v;
taken = count;
"""


class Cupy(Peer):
    version = f"cupy {cupy.__version__}"

    def __init__(self, problem: Problem) -> None:
        problem.require_gpu()
        try:
            cupy.cuda.runtime.getDeviceCount()
        except RuntimeError as error:
            raise RuntimeError(f"CuPy finds no GPU: {error}") from error
        self.inputs = [cupy.asarray(plane) for plane in problem.planes]
        self.weights = tuple(np.array(problem.weights, problem.precision))
        x, v, _, _, steps = self.inputs
        self.outputs = [cupy.empty_like(plane) for plane in (x, v, steps)]
        with self.compiling():
            self.kernel = cupy.ElementwiseKernel(INPUTS, OUTPUTS, LOOP, "oscillators")
            self.kernel(*(plane[:2] for plane in self.inputs), *self.weights)

    def integrate(self) -> None:
        self.kernel(*self.inputs, *self.weights, *self.outputs)
        cupy.cuda.Device().synchronize()

    def results(self) -> Sequence[Value]:
        return [plane.get() for plane in self.outputs]
