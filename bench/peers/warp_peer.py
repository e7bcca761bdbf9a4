"""NVIDIA Warp: a thread a sample. On a CPU, Warp runs a launch on one thread."""

from collections.abc import Sequence

import warp as wp
from problem import Peer, Problem, Value


def make_kernel(real: Value, weights: Sequence[float]) -> Value:
    whole, half, third, sixth = map(real, weights)
    reals: Value = wp.array(dtype=real)
    counts: Value = wp.array(dtype=wp.int32)

    # Warp compiles only its own functions, so the step is spelt out again.
    def integrate_samples(
        x0: reals, v0: reals, a0: reals, b0: reals, steps: counts, x1: reals, v1: reals, taken: counts
    ) -> None:
        i = wp.tid()
        x = x0[i]
        v = v0[i]
        a = a0[i]
        b = b0[i]
        count = wp.int32(0)
        for _ in range(steps[i]):
            f1 = a * x + b * v
            v2 = v + half * f1
            f2 = a * (x + half * v) + b * v2
            v3 = v + half * f2
            f3 = a * (x + half * v2) + b * v3
            v4 = v + whole * f3
            f4 = a * (x + whole * v3) + b * v4
            x = x + third * (v2 + v3) + sixth * (v + v4)
            v = v + third * (f2 + f3) + sixth * (f1 + f4)
            count += 1
        x1[i] = x
        v1[i] = v
        taken[i] = count

    wp.set_module_options({"enable_backward": False, "fast_math": True, "optimization_level": 3})
    return wp.kernel(integrate_samples)


class Warp(Peer):
    version = f"warp {wp.__version__}"

    def __init__(self, problem: Problem) -> None:
        wp.config.log_level = wp.LOG_WARNING
        wp.init()
        if problem.gpu and not wp.is_cuda_available():
            raise RuntimeError("Warp finds no GPU")
        self.device = wp.get_device("cuda" if problem.gpu else "cpu")
        inputs = [wp.array(plane, device=self.device, copy=problem.gpu) for plane in problem.planes]
        x, v, _, _, steps = inputs
        self.outputs = [wp.zeros_like(plane) for plane in (x, v, steps)]
        self.arguments = inputs + self.outputs
        with self.compiling():
            kernel = make_kernel(x.dtype, problem.weights)
            # A recorded launch does not pack its arguments again.
            self.command = wp.launch(kernel, x.size, self.arguments, device=self.device, record_cmd=True)

    def integrate(self) -> None:
        self.command.launch()
        wp.synchronize_device(self.device)

    def results(self) -> Sequence[Value]:
        return [plane.numpy() for plane in self.outputs]
