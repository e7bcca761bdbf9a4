"""What a kind of imported model must provide. Everything else follows from it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from covey._events import Event
from covey.imported._ids import Ids

FormT = TypeVar("FormT", bound=Hashable)
Assignments = list[tuple[str, str]]  # Each has a name, and the expression that an event sets it to.


@dataclass(frozen=True)
class Request:
    """What a plan's settings ask of the equations."""

    sensitivities: tuple[str, ...] = ()  # by id
    tables: frozenset[str] = frozenset()  # by id
    tolerances: frozenset[str] = frozenset()  # the ids that have an atol of their own
    words: frozenset[str] = frozenset()  # the names in its stops, events and outputs
    assigned: frozenset[str] = frozenset()  # the names that its events set
    supplied: frozenset[str] = frozenset()  # the ids that the records or a steady start give values
    outputs: frozenset[str] = frozenset()  # in the names of the equations
    precision: str = "float64"


@dataclass(frozen=True)
class Equations:
    """One form of a model, with its own events and tables."""

    body: str
    starts: str = ""  # the lines such as "x(t0) = ...", without which the states can be given
    inputs: Mapping[str, str] = field(default_factory=dict)  # by id, the parameter that takes its value
    defaults: Mapping[str, Any] = field(default_factory=dict)  # by name, for the values that may be left out
    unset: Mapping[str, str] = field(default_factory=dict)  # by name, what the file gives no value
    events: Sequence[Event] = ()
    tables: Mapping[str, Any] = field(default_factory=dict)
    overflows: Mapping[str, str] = field(default_factory=dict)  # by queue, the event that fires if it is full

    @property
    def text(self) -> str:
        return f"{self.body}\n{self.starts}".rstrip()

    def with_defaults(self, values: Mapping[str, Any], wanted: Collection[str]) -> dict[str, Any]:
        """The values of those `wanted` names that are given or have a default."""
        for name, element in self.unset.items():
            if name in wanted and name not in values:
                raise ValueError(f"{element} has no value in the file: give it one")
        return {name: value for name, value in {**self.defaults, **values}.items() if name in wanted}


class Translation(ABC, Generic[FormT]):
    """A model as equations. Their text depends on what is given and asked for, and a form says on what.

    It must pickle, since models, plans and results hold it.
    """

    ids: Ids
    source: Path | None
    default_method = "rodas5p"
    default_plot: str | None = None  # the kind of plot for a result with saved times

    @abstractmethod
    def by_id(self, given: dict[str, Any]) -> dict[str, Any]:
        """The caller's values, with one entry for each id. Those that are not the model's stay."""

    @abstractmethod
    def form(self, values: Mapping[str, Any], request: Request) -> FormT:
        """It is found at each run, and so must cost little."""

    @abstractmethod
    def equations(self, form: FormT) -> Equations: ...

    @abstractmethod
    def inputs(self, values: Mapping[str, Any], form: FormT, equations: Equations) -> dict[str, Any]:
        """The values by the names of the equations."""

    def defining(self, keys: Sequence[str], form: FormT, equations: Equations) -> Equations:
        """Equations whose body has these ids, given the states and parameters of a run of `equations`."""
        return equations

    def assignments(self, assignments: Assignments) -> Assignments:
        """What a caller's event must do to the states, to have the effect of these."""
        return assignments

    def tolerance(self, key: str, atol: float) -> tuple[str, float]:
        """The id of the state that holds this one, and the same tolerance in that state's unit."""
        return key, atol

    def lengthen(self, queues: Iterable[str], factor: int, *, are_full: bool) -> None:
        """Later forms have so much more room in these of `Equations.overflows`."""
        raise NotImplementedError
