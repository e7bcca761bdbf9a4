"""From what a caller has to arrays that the library can use, with no copy where none is needed."""

import sys
from typing import Any

import numpy as np

DLPACK_HOST_DEVICES = (1, 3)  # the CPU, and memory pinned for a GPU
MOST_STEPS = 2_000_000_000


def type_of(name: str, precision: str) -> str:
    if name in ("steps", "rejected"):
        return "int32"
    if name in ("status", "stop"):
        return "uint8"
    return "float64" if name in ("t", "t0", "t_end") else precision


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")  # covey never imports it
    return torch is not None and isinstance(value, torch.Tensor)


def is_array_of_no_dimension(value: Any) -> bool:
    """Unlike a number, it can change."""
    return getattr(value, "shape", None) == () and not isinstance(value, np.generic)


def as_input(name: str, value: Any, dtype: str) -> Any:
    """A float, or an array of one dimension and this type, without gaps."""
    if is_tensor(value):
        array = _from_tensor(name, value.detach(), dtype)
    elif hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] not in DLPACK_HOST_DEVICES:
        array = value  # only its own library could convert it
    else:
        array = _from_host(name, value, dtype)
    if len(array.shape) > 1:
        raise ValueError(f"{name!r} has shape {tuple(array.shape)}: give one entry a sample, as ravel() does")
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


def _from_host(name: str, value: Any, dtype: str) -> Any:
    if np.ma.is_masked(value):
        raise ValueError(f"{name!r} has masked entries; fill them, with NaN to leave those samples out")
    array = _as_numpy(value)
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


def count_samples(inputs: dict[str, Any]) -> int | None:
    """None if all are scalars."""
    lengths = [(name, value.shape[0]) for name, value in inputs.items() if not isinstance(value, float)]
    for name, length in lengths:
        if length != lengths[0][1]:
            raise ValueError(f"{name!r} has {length} entries, and {lengths[0][0]!r} has {lengths[0][1]}")
    return int(lengths[0][1]) if lengths else None


def empty(shape: tuple[int, ...], dtype: str, tensor: Any) -> Any:
    """A tensor beside `tensor`, or without one a NumPy array."""
    if tensor is None:
        return np.empty(shape, dtype)
    return tensor.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
