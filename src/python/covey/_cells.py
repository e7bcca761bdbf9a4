"""The cells of a simulation, which a plan advances call after call."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from covey import _arrays, _core, _warnings
from covey._versions import VersionCounters


class AdvanceReport(NamedTuple):
    cells: int  # within the mask
    steps: int
    rejected: int
    retried: int  # the cells that needed a second try
    failed: int  # the cells that keep their starting states
    doubtful: int  # without a tolerance, the cells whose solutions did not agree
    seconds: float


class Cells:
    def __init__(self, core: _core.Plan, parameters: Sequence[str], precision: str) -> None:
        self._core, self._parameters, self._precision = core, parameters, precision
        self._shape: tuple[int, ...] | None = None
        self._values: Any = None  # the parameters along a first axis, kept for the next call

    def advance(self, u: Any, t: float, dt: float, mask: Any, given: Mapping[str, Any]) -> AdvanceReport:
        if not getattr(u, "shape", ()):
            raise TypeError(f"u is advanced in place, so it must be an array, not {type(u).__name__}")
        if getattr(u, "requires_grad", False):
            raise ValueError("cannot write into 'u': give an array that needs no gradient")
        shape = tuple(u.shape[:-1])
        p = self._gathered(given, shape, u if _arrays.is_tensor(u) else None)
        VersionCounters([u]).increment()
        fields, failures = self._core.advance(
            u, p, t, dt, np.asarray(mask) if isinstance(mask, list) else mask
        )
        self._shape, report = shape, AdvanceReport(*fields)
        doubts = (
            f"the accuracy of {report.doubtful:,} of {report.cells:,} cells is in doubt; see global_errors()"
        )
        if messages := [*filter(None, [failures, doubts * (report.doubtful > 0)]), *self._core.warnings()]:
            _warnings.warn(messages)
        return report

    def statuses(self) -> Any:
        return self._of_each(self._core.get_statuses, "uint8")

    def global_errors(self) -> Any:
        return self._of_each(self._core.get_global_errors, "float64")

    def step_sizes(self) -> Any:
        return self._of_each(self._core.get_step_sizes, "float64")

    def set_step_sizes(self, sizes: Any) -> None:
        array = np.array(_arrays.to_numpy(sizes), "float64", order="C")
        self._core.set_step_sizes(array.ravel())
        self._shape = array.shape

    def kept(self) -> Any:
        """What a copy needs to go on to the same bits, or None."""
        return None if self._shape is None else self.step_sizes()

    def _of_each(self, get: Callable[[Any], None], dtype: str) -> Any:
        if self._shape is None:
            raise ValueError("no cells have been advanced yet")
        values = np.empty(self._shape, dtype)
        get(values.reshape(-1))
        return values

    def _gathered(self, given: Mapping[str, Any], cells: tuple[int, ...], tensor: Any) -> Any:
        """The parameters along a last axis, which is the only one if all cells share them."""
        for name in given.keys() - set(self._parameters):
            raise ValueError(f"{name!r} is no parameter; they are {', '.join(self._parameters) or 'none'}")
        for name in self._parameters:
            if name not in given:
                raise ValueError(f"{name!r} has no value")
        values = {name: _arrays.as_input(name, given[name], self._precision) for name in self._parameters}
        if all(isinstance(value, float) for value in values.values()):
            return np.array(list(values.values()), self._precision)
        shape = (len(values), *cells)
        kept = self._values
        if kept is None or tuple(kept.shape) != shape or _arrays.is_tensor(kept) != (tensor is not None):
            kept = self._values = _arrays.empty(shape, self._precision, tensor)
        for position, (name, value) in enumerate(values.items()):
            if not isinstance(value, float) and _arrays.common_shape({"u": kept[0], name: value}) != cells:
                raise ValueError(f"{name!r} has shape {tuple(value.shape)}, and the cells have {cells}")
            kept[position] = (
                _arrays.to_numpy(value)
                if tensor is None
                else sys.modules["torch"].as_tensor(value, dtype=kept.dtype)
            )
        return np.moveaxis(kept, 0, -1) if tensor is None else kept.movedim(0, -1)
