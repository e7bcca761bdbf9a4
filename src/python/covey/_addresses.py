"""Notices arrays whose memory has moved since the library was given its address."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from covey import _arrays


class Addresses:
    """A reference keeps an array alive, but not in place: `share_memory_` frees its old memory."""

    __slots__ = ("_resizable", "_tensors")

    def __init__(self, arrays: Iterable[tuple[str, Any]]) -> None:
        self._tensors: list[tuple[str, Any, int, int]] = []
        self._resizable: list[tuple[str, Any, int]] = []
        for name, array in arrays:
            owner = _arrays.owner_of(array)
            if _arrays.is_tensor(owner):
                self._tensors.append((name, owner, owner.data_ptr(), owner.numel()))
            elif isinstance(owner, np.ndarray):
                self._resizable.append((name, owner, owner.size))

    def check(self) -> None:
        for name, tensor, address, size in self._tensors:
            if tensor.data_ptr() != address or tensor.numel() != size:
                raise _moved(name)
        for name, array, size in self._resizable:
            if array.size != size:
                raise _moved(name)


def _moved(name: str) -> ValueError:
    return ValueError(
        f"the memory of {name!r} has moved since covey was given it, as after share_memory_() or a resize; "
        "do that first, and then bind or run again"
    )
