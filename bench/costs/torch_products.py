"""saxpy and 4x4 products through covey's C interface, on tensors' own memory, beside PyTorch."""

import ctypes
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from timing import Call, Method, Row
from torch_elementwise import check, random_floats

import covey

FACTOR, HOST = 0.375, -1


def load_covey() -> Any:
    library = ctypes.CDLL(str(Path(covey.__file__).with_name("libcovey_c.so")))
    address = ctypes.c_void_p
    library.covey_saxpy.argtypes = [ctypes.c_int64, ctypes.c_float, address, address, ctypes.c_int]
    library.covey_matvec4.argtypes = [ctypes.c_int64, address, address, address, ctypes.c_int]
    return library


def saxpy_rows(method: Method, library: Any, length: int) -> Iterator[Row]:
    offset = length % 2
    x, y = (random_floats(length + offset)[offset:] for _ in range(2))
    contenders: dict[str, Call] = {
        "covey/python": lambda: library.covey_saxpy(length, FACTOR, x.data_ptr(), y.data_ptr(), HOST) or y,
        "pytorch/python/expression": lambda: FACTOR * x + y,
        "pytorch/python/in-place": lambda: y.add_(x, alpha=FACTOR),
    }
    for contender in contenders.values():
        expected = FACTOR * x.double().numpy() + y.double().numpy()
        check(contender(), expected)
    yield from method.rows(f"products/saxpy{'-unaligned' * offset}/{length}", contenders)


def matvec_rows(method: Method, library: Any, count: int) -> Iterator[Row]:
    matrices, columns, products = (
        random_floats(count, 4, 4),
        random_floats(count, 4, 1),
        torch.empty(count, 4, 1),
    )
    matrix, vector, product = matrices[0], columns[0, :, 0], products[0, :, 0]
    rows_of_vectors = columns.transpose(1, 2)

    def ours() -> Any:
        code = library.covey_matvec4(
            count, matrices.data_ptr(), columns.data_ptr(), products.data_ptr(), HOST
        )
        return code or products

    contenders: dict[str, Call] = {"covey/python": ours}
    if count == 1:
        contenders["pytorch/python/mv"] = lambda: torch.mv(matrix, vector, out=product)
    else:
        contenders["pytorch/python/bmm"] = lambda: torch.bmm(matrices, columns, out=products)
        contenders["pytorch/python/sum"] = lambda: (matrices * rows_of_vectors).sum(2)
    for contender in contenders.values():
        products.zero_()
        check(contender().ravel(), (matrices.double().numpy() @ columns.double().numpy()).ravel(), 16)
    yield from method.rows(f"products/matvec4/{count}", contenders)


def rows(method: Method) -> Iterator[Row]:
    library = load_covey()
    for length in (1001, 800_000):
        yield from saxpy_rows(method, library, length)
    for count in (1, 100_000):
        yield from matvec_rows(method, library, count)
