from dataclasses import dataclass
from typing import Literal

# In the order of the C interface.
TRIGGERS = ("either", "rising", "falling", "when", "steady")


@dataclass(frozen=True)
class Stop:
    """A stop condition, from `crossing`, `when` or `steady`."""

    name: str
    trigger: str
    condition: str

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.condition, str):
            raise TypeError(
                'a stop takes a label and an expression as text, as in crossing("half", "x - 0.5")'
            )


def crossing(name: str, value: str, direction: Literal["either", "rising", "falling"] = "either") -> Stop:
    """Stops a sample where `value` passes zero, at the located time. A zero at t0 does not count."""
    if direction not in TRIGGERS[:3]:
        raise ValueError(f"direction is 'either', 'rising' or 'falling', not {direction!r}")
    return Stop(name, direction, value)


def when(name: str, comparison: str) -> Stop:
    """Stops a sample at the first time, t0 included, at which `comparison` holds."""
    return Stop(name, "when", comparison)


def steady(name: str, *, period: float | str | None = None) -> Stop:
    """Stops a sample at a stable steady state. With a `period` it waits for a cycle that repeats.

    The period is a number or an expression of parameters.
    """
    return Stop(
        name, "steady", "" if period is None else period if isinstance(period, str) else repr(float(period))
    )
