"""From what a caller has to arrays that the library can use, with no copy where none is needed."""

import itertools
import math
import sys
from typing import Any

import numpy as np

DLPACK_HOST_DEVICES = (1, 3)  # the CPU, and memory pinned for a GPU
TYPES = ("float64", "float32", "int32", "uint8")  # by the C interface's numbers
MOST_STEPS = 2_000_000_000


def type_of_input(name: str, precision: str) -> str:
    if name == "steps":
        return "int32"
    return "float64" if name in ("t0", "t_end") else precision


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")  # covey never imports it
    return torch is not None and isinstance(value, torch.Tensor)


def _is_on_device(value: Any) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] not in DLPACK_HOST_DEVICES


def is_array_of_no_dimension(value: Any) -> bool:
    """Unlike a number, it can change."""
    return getattr(value, "shape", None) == () and not isinstance(value, np.generic)


def as_input(name: str, value: Any, dtype: str) -> Any:
    """A float, or an array of this type without gaps."""
    if is_tensor(value):
        array = _from_tensor(name, value.detach(), dtype)
    elif _is_on_device(value):
        array = value  # only its own library could convert it
    else:
        array = _from_host(name, value, dtype)
    return array if array.shape else float(array)


def _from_tensor(name: str, tensor: Any, dtype: str) -> Any:
    if tensor.device.type not in ("cpu", "cuda"):
        raise ValueError(f"{name!r} is on the device {tensor.device}, which covey cannot reach")
    if tensor.is_complex():
        raise TypeError(f"{name!r} must hold real numbers, not {tensor.dtype}")
    wanted = getattr(sys.modules["torch"], dtype)
    if dtype == "int32":
        _check_counts(tensor)
        tensor = tensor.ceil() if tensor.is_floating_point() else tensor
    return tensor.to(wanted).resolve_neg().contiguous()


def _as_numpy(value: Any) -> Any:
    has_only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    return np.from_dlpack(value) if has_only_dlpack else np.asarray(value)


def to_numpy(array: Any) -> Any:
    """On the host."""
    if is_tensor(array):
        return array.detach().cpu().resolve_neg().numpy()
    # CuPy refuses the implicit copy that JAX makes for NumPy. The `get` of pandas is something else.
    if hasattr(array, "get") and (_is_on_device(array) or hasattr(array, "__cuda_array_interface__")):
        return array.get()
    return _as_numpy(array)


def copy_of(value: Any) -> Any:
    """A number, list or array, in memory that its caller cannot change."""
    if isinstance(value, int | float):
        return value
    return value.detach().clone() if is_tensor(value) else np.array(to_numpy(value))


def owner_of(array: Any) -> Any:
    """What holds the memory of a NumPy view, which may be a tensor."""
    while isinstance(array, np.ndarray) and array.base is not None:
        array = array.base
    return array


def _from_host(name: str, value: Any, dtype: str) -> Any:
    # NumPy imports np.ma at its first use, which takes longer than a small solve.
    if hasattr(value, "_mask") and np.ma.is_masked(value):
        raise ValueError(f"{name!r} has masked entries; fill them, with NaN to leave those samples out")
    try:
        array = _as_numpy(value)
    except ValueError as error:
        raise ValueError(f"{name!r} is no array: its rows must be of one length") from error
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name!r} must hold real numbers, not {array.dtype} ({type(value).__name__})")
    if dtype == "int32":
        _check_counts(array)
        array = np.ceil(array) if array.dtype.kind == "f" else array
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def _check_counts(steps: Any) -> None:
    if 0 not in steps.shape and not 0 <= float(steps.min()) <= float(steps.max()) <= MOST_STEPS:
        raise ValueError(f"'steps' must be from 0 to {MOST_STEPS}")


def shares_memory(array: Any, value: Any) -> bool:
    """Whether `as_input` has made `array` from `value` without a copy."""
    if is_tensor(array):
        return bool(array.data_ptr() == value.data_ptr())
    if not isinstance(array, np.ndarray) or array.size == 0:
        return True
    return np.may_share_memory(array, _as_numpy(value))


def common_shape(inputs: dict[str, Any]) -> tuple[int, ...] | None:
    """The shape to which the arrays broadcast; None if all are scalars."""
    shapes: dict[tuple[int, ...], str] = {}  # The first name of each keeps the pairs few.
    for name, value in inputs.items():
        if not isinstance(value, float):
            shapes.setdefault(tuple(value.shape), name)
    if len(shapes) <= 1:
        return next(iter(shapes), None)
    for (one, first), (other, second) in itertools.combinations(shapes.items(), 2):
        if all(a == b or 1 in (a, b) for a, b in zip(one[::-1], other[::-1], strict=False)):
            continue
        if len(one) == len(other) == 1:
            raise ValueError(f"{second!r} has {other[0]} entries, and {first!r} has {one[0]}")
        raise ValueError(
            f"{first!r} has shape {one} and {second!r} has shape {other}, which do not broadcast"
        )
    return tuple(np.broadcast_shapes(*shapes))


def spread(value: Any, shape: tuple[int, ...]) -> Any:
    """An input with one entry for each sample, in one dimension. Only broadcasting makes a copy."""
    if isinstance(value, float):
        return value
    if tuple(value.shape) != shape:
        value = value.expand(shape).contiguous() if is_tensor(value) else np.broadcast_to(value, shape).copy()
    return value if len(shape) == 1 else value.reshape(math.prod(shape))


def flat_view(name: str, target: Any) -> Any:
    if len(target.shape) == 1:
        return target
    if not (target.is_contiguous() if is_tensor(target) else target.flags.c_contiguous):
        raise ValueError(f"cannot write into {name!r}: it must have no gaps, and be in C's order")
    return target.reshape(math.prod(target.shape))


def axes_of(inputs: dict[str, Any], shape: tuple[int, ...]) -> dict[str, Any]:
    """For each dimension, a value that varies along it alone; empty unless each has one."""
    axes = {}
    for dimension, length in enumerate(shape if len(shape) > 1 else ()):
        alone = tuple(length if k == dimension else 1 for k in range(len(shape)))
        for name, value in inputs.items():
            own = tuple(getattr(value, "shape", ()))
            if own and (1,) * (len(shape) - len(own)) + own == alone and name not in axes:
                axes[name] = to_numpy(value).ravel().copy()
                break
    return axes if len(axes) == len(shape) else {}


def empty(shape: tuple[int, ...], dtype: str, tensor: Any) -> Any:
    """A tensor beside `tensor`, or without one a NumPy array."""
    if tensor is None:
        return np.empty(shape, dtype)
    return tensor.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))


def real_numbers(name: str, value: Any) -> Any:
    """As float64, with NaN for what is missing. NumPy alone would take a duration for its nanoseconds."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind in ("m", "M"):
        raise TypeError(f"{name} must be plain numbers in the model's unit, and not dates or durations")
    if kind == "c":
        raise TypeError(f"{name} must be real numbers, and not complex ones")
    try:
        if hasattr(value, "isna"):
            return np.where(np.asarray(value.isna()), np.nan, np.asarray(value, object)).astype(float)
        if hasattr(value, "_mask"):
            return np.ma.filled(value.astype(float), np.nan)
        return np.asarray(to_numpy(value) if hasattr(value, "shape") else value, float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be numbers, with NaN or None for one that is missing") from error
