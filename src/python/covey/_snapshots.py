"""Copies of what a caller gives, for whatever reads it after the call has returned."""

from collections.abc import Iterable, Mapping
from typing import Any


def plain(value: Any) -> Any:
    """Arrays and other containers as new tuples and dictionaries of Python's own numbers."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return tuple(map(plain, value))
    return value
