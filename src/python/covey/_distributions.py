"""The forms of a deck's [values]. The library checks and draws them; see docs/reference/deck.md."""

from collections.abc import Iterable
from dataclasses import dataclass

from covey import _snapshots

__all__ = [
    "Distribution",
    "grid",
    "levels",
    "linspace",
    "loggrid",
    "lognormal",
    "loguniform",
    "normal",
    "uniform",
]

Range = tuple[float, float] | None


@dataclass(frozen=True)
class Distribution:
    """What a deck writes as `{ kind = numbers, within = range }`."""

    kind: str
    numbers: tuple[float, ...]
    within: Range = None

    def __post_init__(self) -> None:
        for name in ("numbers", "within"):
            object.__setattr__(self, name, _snapshots.plain(getattr(self, name)))

    def as_table(self) -> dict[str, object]:
        return {self.kind: self.numbers} | ({} if self.within is None else {"within": self.within})


def uniform(low: float, high: float) -> Distribution:
    return Distribution("uniform", (low, high))


def loguniform(low: float, high: float) -> Distribution:
    return Distribution("loguniform", (low, high))


def normal(mean: float, sd: float, within: Range = None) -> Distribution:
    return Distribution("normal", (mean, sd), within)


def lognormal(median: float, sigma: float, within: Range = None) -> Distribution:
    """`sigma` is the standard deviation of the logarithm."""
    return Distribution("lognormal", (median, sigma), within)


def linspace(first: float, last: float, count: int) -> Distribution:
    """Sample i gets point i mod count, so all linspaces move together."""
    return Distribution("linspace", (first, last, count))


def grid(first: float, last: float, count: int) -> Distribution:
    """An axis with even steps. The samples cover the product of all axes."""
    return Distribution("grid", (first, last, count))


def loggrid(first: float, last: float, count: int) -> Distribution:
    """An axis with even ratios."""
    return Distribution("loggrid", (first, last, count))


def levels(*values: float | Iterable[float]) -> Distribution:
    """An axis by its values, as in `levels(2, 3, 4)` or `levels([2, 3, 4])`."""
    listed = (one for value in values for one in (value if isinstance(value, Iterable) else (value,)))
    return Distribution("levels", tuple(listed))
