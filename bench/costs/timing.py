"""Rows that are timed from Python, in the form of Google Benchmark's JSON."""

import os
import time
import timeit
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]
Call = Callable[[], Any]

OSCILLATOR = "x' = v; v' = -omega^2 * x - 2 * zeta * omega * v"
THREADS = "one-thread" if os.environ.get("OMP_NUM_THREADS") == "1" else "all-threads"


@dataclass(frozen=True)
class Loop:
    """A contender that times itself: `seconds(count)` is the time of so many calls."""

    seconds: Callable[[int], float]


@dataclass(frozen=True)
class Method:
    repetitions: int
    least_seconds: float
    pause: float = 0
    """Before each timing, for another library's threads to stop spinning."""

    def rows(self, case: str, contenders: Mapping[str, Call | Loop]) -> Iterator[Row]:
        """Times the contenders in turn. The caller has checked their results."""
        loops = {
            contender: work.seconds if isinstance(work, Loop) else timeit.Timer(work).timeit
            for contender, work in contenders.items()
        }
        counts = {contender: self._count_for(loop) for contender, loop in loops.items()}
        for _ in range(self.repetitions):
            for contender, loop in loops.items():
                time.sleep(self.pause)
                yield {
                    "name": f"{case}/{THREADS}/{contender}",
                    "run_type": "iteration",
                    "iterations": counts[contender],
                    "real_time": 1e9 * loop(counts[contender]) / counts[contender],
                    "time_unit": "ns",
                }

    def _count_for(self, loop: Callable[[int], float]) -> int:
        count = 1
        while (seconds := loop(count)) < self.least_seconds / 4:
            count *= 4
        return max(round(count * self.least_seconds / seconds), 1)
