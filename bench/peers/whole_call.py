"""The whole call, from equations to statistics: covey beside the fastest peers, with NumPy around them.

Each contender draws its own samples, integrates them, and gives the mean, deviation, extremes, seven
quantiles and a histogram of both states. Compiling is left out of every time. Needs the covey package.
"""

import math
import os
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from eagle_peer import Eagle
from figures import duration, publish
from jax_peer import ShardedJax
from numba_peer import Numba
from problem import Peer, Problem

import covey

SAMPLES, DT, ROUNDS = 1_000_000, 0.01, 5
CONFIGURATIONS = {"spread100": (1, 100), "spread1000": (10, 1000)}
SHARES = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99]
THREADS = len(os.sched_getaffinity(0))

Timing = tuple[float, float]  # the seconds, and the deviation of x


def with_covey(fewest: int, most: int) -> Timing:
    start = time.perf_counter()
    result = covey.solve(
        "x' = v; v' = -omega^2 * x - 2 * zeta * omega * v",
        x=covey.uniform(-1, 1),
        v=covey.uniform(-1, 1),
        omega=covey.uniform(1, 10),
        zeta=covey.uniform(0.01, 0.2),
        steps=covey.loguniform(fewest, most),
        samples=SAMPLES,
        dt=DT,
    )
    deviation = result.statistics["x"]["std"]
    return time.perf_counter() - start, deviation


def with_peer(make: Callable[[Problem], Peer], fewest: int, most: int) -> Timing:
    start = time.perf_counter()
    random = np.random.default_rng(1)
    x, v, omega, zeta = (random.uniform(*span, SAMPLES) for span in [(-1, 1), (-1, 1), (1, 10), (0.01, 0.2)])
    steps = np.ceil(np.exp(random.uniform(math.log(fewest), math.log(most), SAMPLES))).astype(np.int32)
    peer = make(Problem(x, v, -omega * omega, -2 * zeta * omega, steps, DT, most, "float64", THREADS, False))
    peer.restore()
    peer.integrate()
    figures = [
        (
            state.std(),
            state.mean(),
            state.min(),
            state.max(),
            np.quantile(state, SHARES),
            np.histogram(state, 32),
        )
        for state in map(np.asarray, peer.results()[:2])
    ]
    return time.perf_counter() - start - (peer.compile_seconds or 0), float(figures[0][0])


def after_a_rest(contender: Callable[[], Timing]) -> Timing:
    time.sleep(0.2)  # for the last contender's threads to stop spinning
    return contender()


def main() -> None:
    rows = []
    for configuration, span in CONFIGURATIONS.items():
        contenders: dict[str, Callable[[], Timing]] = {"covey": partial(with_covey, *span)}
        contenders |= {peer.version: partial(with_peer, peer, *span) for peer in (Numba, Eagle, ShardedJax)}
        deviations = [contender()[1] for contender in contenders.values()]
        np.testing.assert_allclose(deviations, deviations[0], rtol=0.01)
        rounds = [[after_a_rest(contender)[0] for contender in contenders.values()] for _ in range(ROUNDS)]
        medians = list(map(statistics.median, zip(*rounds, strict=True)))
        rows.append([f"`{configuration}`", *map(duration, medians)])
    publish("whole call", ["configuration", *contenders], rows)


if __name__ == "__main__":
    main()
