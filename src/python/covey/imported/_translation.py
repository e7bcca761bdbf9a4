"""What a kind of imported model must provide. Everything else follows from it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from covey.imported._ids import Ids

FormT = TypeVar("FormT", bound=Hashable)


@dataclass(frozen=True)
class Request:
    """What a plan's settings ask of the equations."""

    sensitivities: tuple[str, ...] = ()  # by id
    tables: frozenset[str] = frozenset()  # by id
    words: frozenset[str] = frozenset()  # the names in its stops, events and outputs
    precision: str = "float64"


@dataclass(frozen=True)
class Equations:
    body: str
    starts: str = ""  # the lines such as "x(t0) = ...", without which the states can be given
    inputs: Mapping[str, str] = field(default_factory=dict)  # by id, the parameter that such a start reads

    @property
    def text(self) -> str:
        return f"{self.body}\n{self.starts}".rstrip()


class Translation(ABC, Generic[FormT]):
    """A model as equations. Their text depends on what is given and asked for, and a form says on what.

    It holds no object of another package, so that it pickles.
    """

    ids: Ids
    source: Path | None
    default_method = "rodas5p"
    defaults: Mapping[str, float] = MappingProxyType({})  # by id, for the values that may be left out

    @abstractmethod
    def by_id(self, given: dict[str, Any]) -> dict[str, Any]:
        """The caller's values, with one entry for each id. Those that are not the model's stay."""

    @abstractmethod
    def form(self, values: Mapping[str, Any], request: Request) -> FormT:
        """It is found at each run, and so must cost little."""

    @abstractmethod
    def equations(self, form: FormT) -> Equations: ...

    @abstractmethod
    def inputs(self, values: Mapping[str, Any], form: FormT) -> dict[str, Any]:
        """The values by the names of the equations, with defaults for those that are left out."""
