"""The loss and gradient of a dosing model beside diffrax's, and both modes' cost. Run scripts/bench-fitting.

Each time is a median of rounds in which the contenders take turns. diffrax runs in the fastest of several
forms, at the loosest tolerance at which its error is within twice covey's. No contender's compilation is
timed.
"""

import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import diffrax
import jax
import jax.numpy as jnp
import numpy as np
from diffrax_peer import WHOLE_LOOPS
from figures import duration, number, publish

import covey

THREADS = len(os.sched_getaffinity(0))
SETS = 10_000
EQUATIONS = """
C = centr / V
depot' = -ka * depot
centr' = ka * depot - CL * C - Q * (C - peri / 300)
peri' = Q * (C - peri / 300)
eff' = 0.2 - 0.2 * (1 - C / (EC50 + C)) * eff
"""
TRUE_VALUES = {"ka": 0.3, "CL": 7.0, "V": 40.0, "Q": 10.0, "EC50": 8.0}
START = {"depot": 0, "centr": 0, "peri": 0, "eff": 1}
# The doses of inputs/dosing.toml. Each period of 12 h opens with one, and has three observations.
DOSES = np.array([10_000.0] * 10 + [20_000.0, 0.0] * 5)
PERIOD, HOURS = 12.0, np.array([2.0, 6.0, 11.0])
TIMES = (PERIOD * np.arange(len(DOSES))[:, None] + HOURS).ravel()
SIGMA = {"C": 5.0, "eff": 0.3}


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def medians(rounds: int, *contenders: Callable[[], object]) -> list[float]:
    times = [[seconds_of(contender) for contender in contenders] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def dosing_plan(rtol: float, **settings: Any) -> covey.Plan:
    events = [
        covey.event("loading", at={"first": 0, "every": 12, "count": 10}, do="depot = depot + 10000"),
        covey.event("maintenance", at={"first": 120, "every": 24, "count": 5}, do="depot = depot + 20000"),
    ]
    return covey.Plan(EQUATIONS, events=events, rtol=rtol, atol=rtol / 1000, **settings)


def own_misfit(plan: covey.Plan, data: dict[str, Any], sets: Any) -> Any:
    """A row for each set: its loss, and then its gradient."""
    values = START | dict(zip(TRUE_VALUES, sets.T, strict=True))
    loss, gradient = plan.misfit(values, times=TIMES, data=data, sigma=SIGMA, by=list(TRUE_VALUES))
    return np.stack([loss, *gradient.values()], 1)


def slopes(_: Any, y: Any, parameters: Any) -> Any:
    (depot, centr, peri, eff), (ka, clearance, volume, flow, ec50) = y, parameters
    level = centr / volume
    exchange = flow * (level - peri / 300)
    uptake = ka * depot
    return jnp.stack(
        [
            -uptake,
            uptake - clearance * level - exchange,
            exchange,
            0.2 - 0.2 * (1 - level / (ec50 + level)) * eff,
        ]
    )


def diffrax_misfit(
    data: dict[str, Any], solver: Any, is_forward: bool, chunk: int
) -> Callable[[float, Any], Any]:
    observed = np.stack([data["C"], data["eff"]], 1).reshape(len(DOSES), len(HOURS), 2)

    def loss(rtol: Any, parameters: Any) -> Any:
        def period(y: Any, given: Any) -> Any:
            ys = diffrax.diffeqsolve(
                diffrax.ODETerm(slopes),
                solver,
                t0=0.0,
                t1=PERIOD,
                dt0=None,
                y0=y.at[0].add(given[0]),
                args=parameters,
                saveat=diffrax.SaveAt(ts=HOURS, t1=True),
                stepsize_controller=diffrax.PIDController(rtol=rtol, atol=rtol / 1000),
                adjoint=diffrax.ForwardMode() if is_forward else diffrax.RecursiveCheckpointAdjoint(32),
                throw=False,
            ).ys
            values = jnp.stack([ys[:-1, 1] / parameters[2], ys[:-1, 3]], 1)
            return ys[-1], (((values - given[1]) / np.array(list(SIGMA.values()))) ** 2).sum()

        return jax.lax.scan(period, jnp.array(list(START.values()), float), (DOSES, observed))[1].sum()

    def row(rtol: Any, parameters: Any) -> Any:
        if is_forward:
            gradient, value = jax.jacfwd(lambda each: (loss(rtol, each),) * 2, has_aux=True)(parameters)
        else:
            value, gradient = jax.value_and_grad(partial(loss, rtol))(parameters)
        return jnp.concatenate([value[None], gradient])

    compiled = jax.jit(lambda rtol, chunks: jax.lax.map(jax.vmap(partial(row, rtol)), chunks))

    # A thread for each device, since diffrax's reverse mode fails under shard_map.
    def call(rtol: float, sets: Any) -> Any:
        def share(device: Any, chunks: Any) -> Any:
            return np.asarray(compiled(rtol, jax.device_put(chunks, device)))

        padded = np.pad(sets, ((0, -len(sets) % (THREADS * chunk)), (0, 0)), "edge")
        with ThreadPoolExecutor(THREADS) as pool:
            rows = list(
                pool.map(share, jax.devices("cpu"), padded.reshape(THREADS, -1, chunk, sets.shape[1]))
            )
        return np.reshape(rows, (len(padded), -1))[: len(sets)]

    return call


def dosing() -> None:
    rng = np.random.default_rng(1)
    truth = dosing_plan(1e-10, times=TIMES, outputs=["C"]).run(START | TRUE_VALUES, t_end=TIMES[-1])
    data = {
        name: truth.saved[name][:, 0] + sigma * rng.normal(size=len(TIMES)) for name, sigma in SIGMA.items()
    }
    sets = np.array(list(TRUE_VALUES.values())) * rng.lognormal(0, 0.4, (SETS, len(TRUE_VALUES)))
    few = sets[:1024]
    exact = own_misfit(dosing_plan(1e-12, method="rkf78"), data, few)

    def error_of(rows: Any) -> float:
        """Of the loss, and of the gradient by the logarithms, against the largest entry of each."""
        scales = np.concatenate([np.ones((len(few), 1)), few], 1)
        apart, size = abs(rows[: len(few)] - exact) * scales, abs(exact) * scales
        return float(max((apart[:, 0] / size[:, 0]).max(), (apart[:, 1:].max(1) / size[:, 1:].max(1)).max()))

    plan = dosing_plan(1e-6)
    own_error = error_of(own_misfit(plan, data, sets))
    forms = {}
    for solver, is_forward, chunk in itertools.product(
        (diffrax.Tsit5(), diffrax.Dopri5()), (True, False), (4, 32, 256)
    ):
        if not isinstance(solver, diffrax.Tsit5) and (chunk != 32 or not is_forward):
            continue
        peer = diffrax_misfit(data, solver, is_forward, chunk)
        rtol = next(tried for tried in np.logspace(-4, -8, 17) if error_of(peer(tried, few)) <= 2 * own_error)
        mode = "forward" if is_forward else "reverse"
        name = f"{type(solver).__name__}, {mode}, chunks of {chunk}, rtol {rtol:.1e}"
        forms[name] = (medians(3, partial(peer, rtol, few))[0], partial(peer, rtol, sets))
        print(f"diffrax {name}: {1e6 * forms[name][0] / len(few):.0f} us a set", flush=True)
    name, (_, fastest) = min(forms.items(), key=lambda form: form[1][0])
    rows = fastest()
    assert np.allclose(rows[:, 0], own_misfit(plan, data, sets)[:, 0], rtol=1e-3)
    own, theirs = medians(5, partial(own_misfit, plan, data, sets), fastest)
    table = [
        ["covey `dopri5`, forward, rtol 1e-6, with its check", number(own_error, 2), duration(own), ""],
        [f"diffrax {name}", number(error_of(rows), 2), duration(theirs), number(theirs / own, 2)],
    ]
    publish("fitting", ["solver", "error", "time", "over covey's"], table)


def modes() -> None:
    """A ring of 32 states, each with a parameter of its own."""
    ring = "u[i in 0..31]' = w[i] * (u[mod(i + 1, 32)] - u[i]) + (u[mod(i - 1, 32)] - u[i]^3)"
    rng = np.random.default_rng(1)
    values = {"u": rng.uniform(-1, 1, (2000, 32)), "w": rng.uniform(1, 2, (2000, 32)), "t_end": 10}
    rows: dict[int, list[str]] = {}
    for method, count in itertools.product(("dopri5", "rodas4"), (2, 6, 32)):
        by = [f"w[{k}]" for k in range(count)]
        settings: Any = {"method": method, "times": [5], "accuracy": False}
        contenders = [partial(covey.Plan(ring, **settings).run, values)] + [
            partial(
                covey.Plan(ring, gradient_mode=mode, **settings).gradient,
                values,
                weights={"u": 1, "u@t": 1},
                by=by,
            )
            for mode in ("forward", "reverse")
        ]
        found: list[Any] = [contender() for contender in contenders]
        assert np.allclose(found[1][by[-1]], found[2][by[-1]], atol=1e-3)
        plain, forward, reverse = medians(5, *contenders)
        rows.setdefault(count, [str(count)]).extend(number(each / plain, 2) for each in (forward, reverse))
    publish("modes", ["inputs", "`dopri5` forward", "reverse", "`rodas4` forward", "reverse"], rows.values())


if __name__ == "__main__":
    os.environ["XLA_FLAGS"] = WHOLE_LOOPS
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", THREADS)
    by_name = {section.__name__: section for section in (dosing, modes)}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
