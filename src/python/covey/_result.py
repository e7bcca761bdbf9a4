from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any


class Status(IntEnum):
    """The values of `Result.status`."""

    RUNNING = 0
    FINISHED = 1
    STOPPED = 2
    MAX_STEPS = 3
    NON_FINITE = 4
    STEP_UNDERFLOW = 5


@dataclass(frozen=True)
class Report:
    """What a run did. 0 or "auto" marks a launch setting that had no meaning for it."""

    sample_steps: int
    seconds: float
    variant: str
    policy: str
    team_size: int = 0
    vector_length: int = 0
    chunk_size: int = 0
    schedule: str = "auto"


@dataclass(eq=False, repr=False)
class Result:
    """One array for each column of a results file, as `result.x` or `result["x@0.5"]`."""

    columns: dict[str, Any]
    times: tuple[float, ...] = ()
    saved: dict[str, Any] = field(default_factory=dict)
    """Each state, with a row for each of `times`; NaN where a sample was not present."""
    stop_names: tuple[str, ...] = ("none",)
    """What the numbers in `stop` stand for."""
    report: Report | None = None
    deck: dict[str, Any] | None = None
    """The resolved deck of an HDF5 file."""

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def __getattr__(self, name: str) -> Any:
        columns = vars(self).get("columns", {})  # there are none yet while it is unpickled
        if name not in columns:
            raise AttributeError(f"the result has no {name!r}; it has {self._listed(columns)}")
        return columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self.columns)]

    def keys(self) -> list[str]:
        return list(self.columns)

    @property
    def status_counts(self) -> dict[str, int]:
        counts = {
            status.name.lower(): int((self.columns["status"] == int(status)).sum()) for status in Status
        }
        return {name: count for name, count in counts.items() if count > 0}

    def __repr__(self) -> str:
        return f"<covey.Result of {self._listed(self.columns)}: {self.status_counts}>"

    @staticmethod
    def _listed(columns: dict[str, Any]) -> str:
        return ", ".join(name for name in columns if "@" not in name)
