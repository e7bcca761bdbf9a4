"""Tells PyTorch of the tensors that a run writes, so that a backward pass that needs their past raises."""

from collections.abc import Iterable
from typing import Any

from covey import _arrays


class VersionCounters:
    """An empty view shares its tensor's counter, and a write to it costs the same for any size.

    PyTorch has `increment_version` for this only from 2.1 on.
    """

    __slots__ = ("_views",)

    def __init__(self, written: Iterable[Any]) -> None:
        tensors = filter(_arrays.is_tensor, map(_arrays.owner_of, written))
        # A tensor that was made in inference mode has no counter.
        self._views = [tensor.detach()[None][:0] for tensor in tensors if not tensor.is_inference()]

    def increment(self) -> None:
        for view in self._views:
            view.zero_()
