"""PyTorch's rows beside elementwise.cpp."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from timing import Method, Row

# Each operation's value and derivatives, in NumPy.
TRUTHS = {
    "add": lambda a, b: (a + b, 1, 1),
    "sub": lambda a, b: (a - b, 1, -1),
    "mul": lambda a, b: (a * b, b, a),
    "div": lambda a, b: (a / b, 1 / b, -a / b**2),
    "abs": lambda a, _: (abs(a), np.sign(a)),
    "sin": lambda a, _: (np.sin(a), np.cos(a)),
    "cos": lambda a, _: (np.cos(a), -np.sin(a)),
}


def random_floats(*shape: int) -> Any:
    """As the C++ suites draw them."""
    return (0.5 + 1.5 * torch.rand(shape)) * (2.0 * torch.randint(2, shape) - 1)


def check(found: Any, expected: Any, scale: float = 1) -> None:
    np.testing.assert_allclose(found.detach().numpy(), expected, rtol=1e-6, atol=1e-6 * scale)


def operation_rows(method: Method, name: str, side: int) -> Iterator[Row]:
    a, b, weights, result = (random_floats(side, side) for _ in range(4))
    value, *slopes = TRUTHS[name](a.double().numpy(), b.double().numpy())  # type: ignore[no-untyped-call]
    function = getattr(torch, name)
    inputs = (a, b)[: len(slopes)]
    check(function(*inputs, out=result), value)
    yield from method.rows(
        f"elementwise/{name}/{side}", {"pytorch/python": lambda: function(*inputs, out=result)}
    )

    leaves = [tensor.clone().requires_grad_() for tensor in inputs]
    recorded = function(*leaves)

    def accumulated() -> None:
        recorded.backward(weights, retain_graph=True)

    def fresh() -> None:
        for leaf in leaves:
            leaf.grad = None
        accumulated()

    for times, backward in enumerate((fresh, accumulated), start=1):
        backward()
        for leaf, slope in zip(leaves, slopes, strict=True):
            check(leaf.grad, times * weights.double().numpy() * slope)
    contenders = {"pytorch/python/fresh": fresh, "pytorch/python/accumulated": accumulated}
    yield from method.rows(f"elementwise/{name}-backward/{side}", contenders)


def rows(method: Method) -> Iterator[Row]:
    for name in TRUTHS:
        for side in (128, 256, 1024):
            yield from operation_rows(method, name, side)
