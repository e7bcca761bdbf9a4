"""PyTorch: masked tensor steps, run eagerly, replayed as a CUDA graph, or fused by torch.compile."""

from collections.abc import Callable, Sequence

import torch
from problem import Peer, Problem, Value


class Torch(Peer):
    version = f"torch {torch.__version__}"

    def __init__(self, problem: Problem) -> None:
        if problem.gpu and not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no GPU")
        torch.set_num_threads(problem.threads)
        torch.set_grad_enabled(False)
        self.gpu = problem.gpu
        self.weights = problem.weights
        self.x0, self.v0, self.a, self.b, self.steps = (
            torch.from_numpy(plane).to("cuda" if problem.gpu else "cpu") for plane in problem.planes
        )
        self.x, self.v, self.taken = self.x0.clone(), self.v0.clone(), torch.zeros_like(self.steps)
        # Knowing the longest sample spares a reduction, and a wait for it, at every step.
        self.longest = int(problem.steps.max())
        self.advance: Callable[[], None] = self.step
        self.steps_per_advance = 1

    def acceleration(self, x: Value, v: Value) -> Value:
        return (self.a * x).addcmul_(self.b, v)

    def step(self) -> None:
        # addcmul and alpha do two operations in one pass over memory.
        whole, half, _, sixth = self.weights
        x, v = self.x, self.v
        f1 = self.acceleration(x, v)
        v2 = v.add(f1, alpha=half)
        f2 = self.acceleration(x.add(v, alpha=half), v2)
        v3 = v.add(f2, alpha=half)
        f3 = self.acceleration(x.add(v2, alpha=half), v3)
        v4 = v.add(f3, alpha=whole)
        f4 = self.acceleration(x.add(v3, alpha=whole), v4)
        running = self.taken < self.steps
        mask = running.to(x.dtype)
        x.addcmul_(mask, v4.add_(v).add_(v2.add_(v3), alpha=2), value=sixth)
        v.addcmul_(mask, f4.add_(f1).add_(f2.add_(f3), alpha=2), value=sixth)
        self.taken.add_(running)

    def wait(self) -> None:
        if self.gpu:
            torch.cuda.synchronize()

    def restore(self) -> None:
        self.x.copy_(self.x0)
        self.v.copy_(self.v0)
        self.taken.zero_()
        self.wait()

    def integrate(self) -> None:
        for _ in range(0, self.longest, self.steps_per_advance):
            self.advance()
        self.wait()

    def results(self) -> Sequence[Value]:
        return [plane.cpu().numpy() for plane in (self.x, self.v, self.taken)]


class GraphTorch(Torch):
    def __init__(self, problem: Problem) -> None:
        problem.require_gpu()
        super().__init__(problem)
        self.steps_per_advance = 10  # the mask makes any surplus harmless
        with self.compiling():
            step = self.step_to_capture()
            step()  # kernels must be loaded before a capture
            self.wait()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                for _ in range(self.steps_per_advance):
                    step()
        self.advance = graph.replay

    def step_to_capture(self) -> Callable[[], None]:
        return self.step


class CompiledTorch(GraphTorch):
    def step_to_capture(self) -> Callable[[], None]:
        fused: Callable[[], None] = torch.compile(self.step, fullgraph=True, dynamic=False)
        return fused
