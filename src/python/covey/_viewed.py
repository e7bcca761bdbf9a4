"""What the tables and the plots read of a result."""

from collections.abc import Iterator
from typing import Any, Protocol


class Viewed(Protocol):
    columns: dict[str, Any]
    times: tuple[float, ...]
    saved: dict[str, Any]
    stop_names: tuple[str, ...]
    _axes: dict[str, Any] | None
    _records: Any

    @property
    def status_counts(self) -> dict[str, int]: ...
    def __getitem__(self, name: str) -> Any: ...
    def __iter__(self) -> Iterator[str]: ...
    def _roles(self) -> dict[str, str]: ...
    def _first_index(self) -> int: ...
    def _summarised(self) -> dict[str, Any]: ...
