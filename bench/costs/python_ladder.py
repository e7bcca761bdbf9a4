"""The rungs of the ladder that ladder.cpp cannot time: covey's from Python, and all of PyTorch's."""

import ctypes
import math
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.utils.cpp_extension
from timing import OSCILLATOR, Call, Loop, Method, Row
from torch_elementwise import check, random_floats

import covey

BUILD = Path(os.environ["COVEY_BUILD"])
STEPPED = [math.cos(0.02), -2 * math.sin(0.02)]


def step(y: torch.Tensor, matrix: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
    """The oscillator's RK4 step, in as few of PyTorch's calls as it allows."""
    dt = 0.01
    first = torch.mv(matrix, y)
    second = torch.mv(matrix, torch.add(y, first, alpha=dt / 2))
    third = torch.mv(matrix, torch.add(y, second, alpha=dt / 2))
    fourth = torch.mv(matrix, torch.add(y, third, alpha=dt))
    total = torch.add(first + fourth, second + third, alpha=2)
    return torch.add(y, total, alpha=dt / 6) if out is None else torch.add(y, total, alpha=dt / 6, out=out)


def add(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.add(a, b)


def product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.mm(a, b)


def torch_contenders(operation: str, a: Any, b: Any, verify: Callable[[Any], None]) -> dict[str, Call | Loop]:
    forms: dict[str, Any] = {"add": (torch.add, add), "product": (torch.mm, product), "run": (step, step)}
    eager, whole = forms[operation]
    compiled = torch.compile(whole, dynamic=False, fullgraph=True)
    # TorchScript has left PyTorch's public interface, but a small call still costs far less under it.
    with warnings.catch_warnings(action="ignore"):
        scripted = torch.jit._script.script(whole)
    result, weights = torch.empty_like(a), torch.ones_like(a)
    leaves = a.clone().requires_grad_(), b.clone().requires_grad_()

    def with_backward() -> Any:
        recorded = eager(*leaves)
        torch.autograd.grad(recorded, leaves, weights)
        return recorded

    calls: dict[str, Call] = {
        "given": lambda: eager(a, b, out=result),
        "new": lambda: eager(a, b),
        "new/recording": lambda: eager(leaves[0], leaves[1]),
        "new/backward": with_backward,
        "new/scripted": lambda: scripted(a, b),
        "new/compiled": lambda: compiled(a, b),
    }
    for call in calls.values():
        verify(call())
    contenders: dict[str, Call | Loop] = {f"pytorch/python/{rung}": call for rung, call in calls.items()}

    def from_cpp(rung: str) -> Loop:
        operands = leaves if rung.startswith("new/") else (a, b)
        verify(torch.ops.ladder.time_rung(operation, rung, 1, *operands)[1])
        return Loop(lambda count: torch.ops.ladder.time_rung(operation, rung, count, *operands)[0])

    rungs = ["bare"] * (operation != "run") + ["given", "new", "new/recording", "new/backward"]
    return contenders | {f"pytorch/c++/{rung}": from_cpp(rung) for rung in rungs}


def covey_contenders(
    function: Any, size: int, a: Any, b: Any, verify: Callable[[Any], None]
) -> dict[str, Call]:
    function.argtypes = [ctypes.c_int64, *[ctypes.c_void_p] * 3]
    result = torch.empty_like(a)

    def into(array: Any) -> Any:
        return function(size, a.data_ptr(), b.data_ptr(), array.data_ptr()) or array

    contenders: dict[str, Call] = {
        "covey/python/given": lambda: into(result),
        "covey/python/new": lambda: into(torch.empty_like(a)),
    }
    for contender in contenders.values():
        verify(contender())
    return contenders


def plan_contenders() -> dict[str, Call]:
    values = {"x": np.ones(1), "v": np.zeros(1), "omega": np.full(1, 2.0), "zeta": np.zeros(1), "steps": 1}
    plan = covey.Plan(OSCILLATOR, accuracy=False, dt=0.01)
    other = covey.Plan(OSCILLATOR, accuracy=False, dt=0.01)
    result = other.run(values)
    contenders: dict[str, Call] = {
        "covey/python/given": plan.bind(values).run,
        "covey/python/given/sensitivities": covey.Plan(
            OSCILLATOR, accuracy=False, dt=0.01, sensitivities=["omega"]
        )
        .bind(values)
        .run,
        "covey/python/given/unbound": lambda: other.run(values, out=result),
        "covey/python/new/unbound": lambda: plan.run(values),
    }
    for contender in contenders.values():
        stepped = contender()
        np.testing.assert_allclose([*stepped.x, *stepped.v], STEPPED, rtol=1e-8)
    return contenders


def array_rows(method: Method, calls: Any, operation: str, size: int) -> Iterator[Row]:
    a, b = (random_floats(size, size) for _ in range(2))
    expected = (np.add if operation == "add" else np.matmul)(a.double().numpy(), b.double().numpy())

    def verify(found: Any) -> None:
        check(found, expected, size)

    contenders = covey_contenders(getattr(calls, f"cost_{operation}"), size, a, b, verify) | torch_contenders(
        operation, a, b, verify
    )
    yield from method.rows(f"ladder/{operation}/{size}", contenders)


def rows(method: Method) -> Iterator[Row]:
    folder = BUILD / "bench/costs/torch_ladder"
    folder.mkdir(exist_ok=True)
    source = str(Path(__file__).with_name("torch_ladder.cpp"))
    torch.utils.cpp_extension.load(
        "torch_ladder", [source], extra_cflags=["-O2"], build_directory=str(folder), is_python_module=False
    )
    start = torch.tensor([1, 0], dtype=torch.float64)
    matrix = torch.tensor([[0, 1], [-4, 0]], dtype=torch.float64)
    yield from method.rows(
        "ladder/run/1",
        plan_contenders() | torch_contenders("run", start, matrix, lambda y: check(y, STEPPED)),
    )

    calls = ctypes.CDLL(str(BUILD / "lib/libcovey_cost_module.so"))
    if calls.cost_start() != 0:
        raise RuntimeError("the ladder's rows from Python need a build for a CPU")
    for operation, size in (("add", 1), ("product", 64), ("product", 256)):
        yield from array_rows(method, calls, operation, size)
