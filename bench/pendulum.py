"""The pendulums of inputs/pendulum.toml: typed into covey, beside Numba's prange. Needs the covey package."""

import math
import statistics
import time
from collections.abc import Callable

import numba
import numpy as np
from figures import duration, number, publish
from numpy.typing import NDArray

import covey

Array = NDArray[np.float64]
SAMPLES, STEPS, DT, GRAVITY, ROUNDS = 100_000, 1000, 0.01, 9.81, 5
EQUATIONS = "angle' = rate; rate' = -g / length * sin(angle) - damping * rate"


def swing(start: Array, length: Array, damping: Array, end: Array) -> None:
    for i in numba.prange(len(start)):
        x, v, pull, drag = start[i], 0.0, -GRAVITY / length[i], damping[i]
        for _ in range(STEPS):
            a1 = pull * math.sin(x) - drag * v
            v2 = v + DT / 2 * a1
            a2 = pull * math.sin(x + DT / 2 * v) - drag * v2
            v3 = v + DT / 2 * a2
            a3 = pull * math.sin(x + DT / 2 * v2) - drag * v3
            v4 = v + DT * a3
            a4 = pull * math.sin(x + DT * v3) - drag * v4
            x += DT / 6 * (v + 2 * v2 + 2 * v3 + v4)
            v += DT / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        end[i] = x


def seconds_of(run: Callable[[], object]) -> float:
    time.sleep(0.2)  # for the other contender's threads to stop spinning
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def main() -> None:
    random = np.random.default_rng(1)
    start, length, damping = (random.uniform(*span, SAMPLES) for span in [(-3, 3), (0.5, 2), (0.01, 0.2)])
    values = {"angle": start, "rate": 0, "g": GRAVITY, "length": length, "damping": damping, "steps": STEPS}
    plan = covey.Plan(EQUATIONS, dt=DT)
    result = plan.run(values)
    end = np.empty(SAMPLES)
    peer = numba.njit(parallel=True, fastmath=True)(swing)
    peer(start, length, damping, end)
    np.testing.assert_allclose(end, result.angle, rtol=0, atol=1e-9)

    contenders = [lambda: plan.run(values, out=result), lambda: peer(start, length, damping, end)]
    rounds = [[seconds_of(contender) for contender in contenders] for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    row = [duration(ours), duration(theirs), number(theirs / ours, 2)]
    publish("pendulum", ["covey", f"Numba {numba.__version__} with `prange`", "over covey's"], [row])


if __name__ == "__main__":
    main()
