"""The adaptive problems, Kepler orbits and Robertson's kinetics, and what their peers share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from problem import Peer, Value

# How many states and parameters a peer reads. The inputs may hold further parameters.
PLANES = {"kepler": (6, 1), "robertson": (3, 3)}


@dataclass(frozen=True)
class AdaptiveProblem:
    """Every sample runs from t = 0 to t_end, in float64."""

    states: Value  # a plane a row
    parameters: Value
    t_end: float
    rtol: float
    atol: float
    max_steps: int
    threads: int
    gpu: bool
    cache: Path

    @classmethod
    def read(cls, request: dict[str, Any], problem: str) -> Self:
        if request["problem"] != problem:
            raise ValueError(f"solves only {problem}")
        if request["precision"] != "float64":
            raise ValueError("runs only in float64")
        samples, (states, parameters) = request["samples"], PLANES[problem]
        values = np.fromfile(request["inputs"], np.float64, (states + parameters) * samples)
        if values.size != (states + parameters) * samples:
            raise ValueError(f"the inputs do not hold {samples} samples")
        planes = values.reshape(-1, samples)
        t_end, rtol, atol = (float(request[key]) for key in ("t_end", "rtol", "atol"))
        settings = request["max_steps"], request["threads"], request.get("gpu", False), Path(request["cache"])
        return cls(planes[:states], planes[states:], t_end, rtol, atol, *settings)


class AdaptivePeer(Peer):
    def set_tolerances(self, rtol: float, atol: float) -> None:
        if not (rtol > 0 and atol > 0):
            raise ValueError("rtol and atol must be positive")
        self.prepare(float(rtol), float(atol))

    @abstractmethod
    def prepare(self, rtol: float, atol: float) -> None:
        """Does all that a run at these tolerances needs beforehand."""


def gravity(y: Value, mu: Value, sqrt: Value) -> Sequence[Value]:
    r2 = y[0] * y[0] + y[1] * y[1] + y[2] * y[2]
    pull = -mu / (r2 * sqrt(r2))
    return y[3], y[4], y[5], pull * y[0], pull * y[1], pull * y[2]


def closest_first(states: Value) -> Value:
    """An order of the orbits in which neighbours take similar numbers of steps, as each starts at periapsis.

    A batch waits for its slowest sample, so the sort pays for itself. It belongs in the timed run.
    """
    return (states[:3] * states[:3]).sum(axis=0).argsort()
