import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from covey import _arrays, _elements, _plots, _statistics, _tables, _warnings
from covey._records import AtRecords, Records


class Status(IntEnum):
    """The values of `Result.status`."""

    RUNNING = 0
    FINISHED = 1
    STOPPED = 2
    MAX_STEPS = 3
    NON_FINITE = 4
    STEP_UNDERFLOW = 5
    CHATTERING = 6
    INCONSISTENT = 7
    UNSTEADY = 8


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
    model_code: str = "compiled"
    """Whether the equations were "interpreted", "compiled" or "both", or the model is "built-in"."""
    lu_fallbacks: int = 0
    """How many sparse factorisations had unsafe pivots, and took the slow way."""


FAILURES = {
    Status.MAX_STEPS: "they need more than max_steps",
    Status.NON_FINITE: "an input was NaN, or the state overflowed or left the model's domain",
    Status.STEP_UNDERFLOW: "their step became too small to move the time, as it does at a singularity",
    Status.CHATTERING: "their events or switches piled up at one time, as when a ball comes to rest",
    Status.INCONSISTENT: "no solution of their algebraic equations was found from the first guess",
    Status.UNSTEADY: "they reach no stable steady state",
}


class Accuracy(NamedTuple):
    """What solving samples again has shown. See docs/guide/accuracy.md."""

    checked: int = 0
    doubtful: int = 0
    worst: float = 0
    unchecked: int = 0


def warn_of_failures(status: Any, warnings: list[str]) -> None:
    """Unless the library has reviewed the run, and these `warnings` have them."""
    if (
        any("samples ended with status" in warning for warning in warnings)
        or not (status > int(Status.STOPPED)).any()
    ):
        return
    codes = _arrays.to_numpy(status).ravel()
    _warnings.warn(
        f"{count:,} of {codes.size:,} samples ended with status {failure.name.lower()}: {cause}"
        for failure, cause in FAILURES.items()
        if (count := np.count_nonzero(codes == failure))
    )


class _UnlessColumn:
    """A member that gives way to a column of its name, so that a state may be called `plot`."""

    def __init__(self, member: Any) -> None:
        self.member = member
        functools.update_wrapper(self, member)  # type: ignore[arg-type]

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: "Result | None", owner: type) -> Any:
        if result is not None and self.name in result.columns:
            return result.columns[self.name]
        return self.member.__get__(result, owner)


def _member(function: Callable[..., Any]) -> Any:
    return _UnlessColumn(function)


def _property(function: Callable[..., Any]) -> Any:
    return _UnlessColumn(property(function))


@dataclass(eq=False, repr=False)
class Result:
    """One array for each column of a results file, as `result.x` or `result["x@0.5"]`.

    Indexed states have a column each, as `result["th[3]"]`. `result.th` copies them to a last axis.
    """

    columns: dict[str, Any]
    times: tuple[float, ...] = ()
    saved: dict[str, Any] = field(default_factory=dict)
    """Each state and helper, with a row for each of `times`; NaN where a sample was not present."""
    stop_names: tuple[str, ...] = ("none",)
    """What the numbers in `stop` stand for."""
    report: Report | None = None
    deck: dict[str, Any] | None = None
    """The resolved deck, where the run had one or drew its values."""

    _summary: dict[str, Any] | None = field(default=None, init=False)
    _axes: dict[str, Any] | None = field(default=None, init=False)
    _accuracy: Accuracy = field(default=Accuracy(), init=False)
    _outputs: frozenset[str] = field(default=frozenset(), init=False)
    _records: Records | None = field(default=None, init=False)
    _has_own_bits: bool = field(default=True, init=False)

    def __post_init__(self) -> None:
        self.saved = _elements.ByName(self.saved)

    def __getstate__(self) -> dict[str, Any]:
        """A column such as x@0.5 is a view of `saved`, and pickle would make it a copy."""
        return vars(self) | {"columns": self.columns | dict.fromkeys(self._saved_rows())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for column, (name, row) in self._saved_rows().items():
            self.columns[column] = self.saved[name][row]

    def _saved_rows(self) -> dict[str, tuple[str, int]]:
        """By column, its name and row in `saved`."""
        rows: dict[float | None, int] = {time: row for row, time in enumerate(self.times)}
        return {
            column: (name, rows[time])
            for column in self.columns
            if (name := column.partition("@")[0]) in self.saved
            and (time := _elements.saved_time(column)) in rows
        }

    def __getitem__(self, name: str) -> Any:
        if name in self.columns:
            return self.columns[name]
        if name in _elements.elements_by_array(self.columns):
            return _elements.stacked(name, self.columns)
        return self.columns[_elements.saved_column(name, self.columns)]

    def __getattr__(self, name: str) -> Any:
        columns = vars(self).get("columns", {})  # there are none yet while it is unpickled
        if name not in columns and name not in _elements.elements_by_array(columns):
            listed = ", ".join(name for name in columns if "@" not in name) or "no columns"
            raise AttributeError(
                f"the result has no {name!r}; it has {listed}. A helper is kept if `outputs` names it"
            )
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self.columns)]

    def keys(self) -> list[str]:
        return list(self.columns)

    @property
    def status_counts(self) -> dict[str, int]:
        if "status" not in self.columns:
            return {name: count for name, count in self._summarised()["status_counts"].items() if count > 0}
        counts = {status.name.lower(): int((self["status"] == int(status)).sum()) for status in Status}
        return {name: count for name, count in counts.items() if count > 0}

    @_property
    def statistics(self) -> Mapping[str, dict[str, Any]]:
        """For each state, saved value, output and sensitivity, what docs/reference/reports.md lists."""
        statistics = self._summarised()["statistics"]
        return statistics if isinstance(statistics, _statistics.OnDemand) else _statistics.Kept(statistics)

    @_property
    def at_records(self) -> Mapping[str, Any]:
        """Each state and helper among the outputs, as an array of (rows of the records, draws)."""
        if self._records is None:
            raise AttributeError
        return AtRecords(self._records, self.saved)

    @_property
    def accuracy(self) -> Accuracy:
        """How many samples were `checked` and are `doubtful`, and the `worst` relative error."""
        return self._accuracy

    @_property
    def global_error(self) -> Any:
        """Each sample's estimate of its error, as a share of its size, in a run that gives no tolerance."""
        if "global-error" not in self.columns:
            raise AttributeError
        return self.columns["global-error"]

    @_property
    def checksum(self) -> str | None:
        """That of the command's report. It is None for a CSV file, which does not say all that enters it."""
        return str(self._summarised()["checksum"]) if self._has_own_bits else None

    @_property
    def full_report(self) -> dict[str, Any]:
        """After `covey.run`, the fields of the command's report that do not describe the machine."""
        return self._summarised()

    @_member
    def to_pandas(self) -> Any:
        """A DataFrame with a row for each sample."""
        return _tables.to_pandas(self)

    @_member
    def to_xarray(self) -> Any:
        """A Dataset, whose dimensions are the grid's axes where there is one."""
        return _tables.to_xarray(self)

    @_member
    def plot(
        self,
        names: str | Iterable[str] | None = None,
        *,
        kind: str | None = None,
        by: Any = None,
        over: Any = None,
    ) -> Any:
        """A Matplotlib figure of these columns or arrays, or of the first states. It names those left out.

        `kind` is "histogram", "bands" of quantiles over the saved times, or a "map" over a grid. Without it,
        the figure has each that the result allows. The kind "mean" has the mean and its standard error,
        `over` "t" or an axis. `by` splits the samples by the levels of an axis, a column or an array.
        """
        return _plots.plot(self, names, kind, by, over)

    def __repr__(self) -> str:
        return _tables.overview(self)

    def _roles(self) -> dict[str, str]:
        """The library's name for what each column is. The states are those that stand before `t`."""
        roles = {}
        for name in self.columns:
            if name in ("sample", "t", "steps", "status", "rejected", "stop", "global-error"):
                roles[name] = name
            elif name in self._outputs:
                roles[name] = "output"
            elif name.startswith("gradient(") or (name == "loss" and "objective" in (self.deck or {})):
                roles[name] = "objective"
            elif "/" in name or "@" in name:
                roles[name] = "sensitivity" if "/" in name else "saved"
            else:
                roles[name] = "parameter" if "t" in roles else "state"
        return roles

    def _first_index(self) -> int:
        if len(indices := self.columns.get("sample", ())):
            return int(indices[0])
        return int(self.deck["ensemble"]["first"]) if self.deck else 0

    def _summarised(self) -> dict[str, Any]:
        if self._summary is None:
            roles = {
                name: role for name, role in self._roles().items() if role not in ("sample", "parameter")
            }
            columns = self.columns
            self._summary = _statistics.summary_of(
                roles,
                lambda name: np.ascontiguousarray(_arrays.to_numpy(columns[name])).ravel(),
                self._first_index(),
            )
            _warnings.warn(self._summary["warnings"])
        return self._summary
