"""The oscillator's derivatives beside JAX, and the one-step matrix beside the general stepper."""

import os
import statistics
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from figures import duration, number, publish
from timing import OSCILLATOR, Call, Method, Row

import covey

DT, STEPS = 0.01, 1000
NAMES = ("x", "v", "omega", "zeta")
SPANS = ((-1, 1), (-1, 1), (1, 10), (0.01, 0.2))
THREADS = len(os.sched_getaffinity(0))

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", THREADS)


def integrate(x: Any, v: Any, omega: Any, zeta: Any, checkpoints: int = 0) -> Any:
    """A scan, since JAX has no reverse mode for a while loop. `checkpoints` is their number of levels."""
    a, b = -omega * omega, -2 * zeta * omega

    def step(state: Any, _: None) -> Any:
        x, v = state
        a1 = a * x + b * v
        v2 = v + DT / 2 * a1
        a2 = a * (x + DT / 2 * v) + b * v2
        v3 = v + DT / 2 * a2
        a3 = a * (x + DT / 2 * v2) + b * v3
        v4 = v + DT * a3
        a4 = a * (x + DT * v3) + b * v4
        return (x + DT / 6 * (v + v4 + 2 * (v2 + v3)), v + DT / 6 * (a1 + a4 + 2 * (a2 + a3))), None

    def repeated(body: Any, count: int) -> Any:
        saving = jax.checkpoint(body, prevent_cse=False) if checkpoints else body
        return lambda state, _: (jax.lax.scan(saving, state, length=count)[0], None)

    whole = repeated(repeated(step, 25), STEPS // 25) if checkpoints == 2 else repeated(step, STEPS)
    return whole((x, v), None)[0]


def jax_forward(directions: tuple[str, ...], *planes: Any) -> Any:
    """The final states, and their tangents in each direction."""
    values = dict(zip(NAMES, planes, strict=True))

    def moved(*moving: Any) -> Any:
        return integrate(**values | dict(zip(directions, moving, strict=True)))

    def along(seeds: Any) -> Any:
        tangents = [seed * jax.numpy.ones_like(planes[0]) for seed in seeds]
        return jax.jvp(moved, [values[name] for name in directions], tangents)

    states, results = jax.vmap(along, out_axes=(None, 0))(jax.numpy.eye(len(directions)))
    return *(result[d] for d in range(len(directions)) for result in results), *states


def jax_reverse(checkpoints: int, *planes: Any) -> Any:
    def total(x: Any, v: Any, omega: Any, zeta: Any) -> Any:
        return integrate(x, v, omega, zeta, checkpoints)[0].sum()

    return jax.grad(total, argnums=(0, 1, 2, 3))(*planes)


def on_all_cores(function: Callable[..., Any], values: dict[str, Any]) -> Call:
    mesh = jax.sharding.Mesh(jax.devices("cpu"), ("samples",))
    split = jax.sharding.PartitionSpec("samples")
    planes = [jax.device_put(values[name], jax.sharding.NamedSharding(mesh, split)) for name in NAMES]
    compiled = jax.jit(jax.shard_map(function, mesh=mesh, in_specs=split, out_specs=split))
    return lambda: jax.block_until_ready(compiled(*planes))


def covey_contenders(values: dict[str, Any]) -> dict[str, Call]:
    def forward(directions: tuple[str, ...]) -> Call:
        bound = covey.Plan(OSCILLATOR, dt=DT, sensitivities=directions).bind(values)
        names = [f"d{state}/d{name}" for name in directions for state in "xv"] + ["x", "v"]
        return lambda: list(map(bound.run().__getitem__, names))

    plan = covey.Plan(OSCILLATOR, dt=DT)
    contenders = {"plain": forward(()), "forward-1": forward(("omega",)), "forward-4": forward(NAMES)}
    contenders["reverse"] = lambda: list(plan.gradient(values, weights={"x": 1}).values())
    np.testing.assert_allclose(contenders["reverse"](), contenders["forward-4"]()[0:8:2], rtol=0, atol=1e-10)
    return contenders


def oscillator_rows(method: Method, samples: int, longest: int | None) -> Iterator[Row]:
    """Equal step counts are JAX's best case, and the only one that it runs here."""
    random = np.random.default_rng(1)
    count = samples // THREADS * THREADS
    values: dict[str, Any] = {
        name: random.uniform(*span, count) for name, span in zip(NAMES, SPANS, strict=True)
    }
    values["steps"] = np.ceil(longest * 100 ** -random.random(count)).astype("int32") if longest else STEPS
    ours = covey_contenders(values)
    contenders = {f"covey/{mode}": contender for mode, contender in ours.items()}
    peers: dict[str, Callable[..., Any]] = {
        "plain": integrate,
        "forward-1": partial(jax_forward, ("omega",)),
        "forward-4": partial(jax_forward, NAMES),
        "reverse/one-level": partial(jax_reverse, 1),
        "reverse/two-levels": partial(jax_reverse, 2),
    }
    for mode, function in {} if longest else peers.items():
        contenders[f"jax/{mode}"] = on_all_cores(function, values)
        np.testing.assert_allclose(
            contenders[f"jax/{mode}"](), ours[mode.split("/")[0]](), rtol=0, atol=1e-10
        )
    yield from method.rows(
        f"derivatives/{f'spread{longest}' if longest else 'uniform1000'}/{samples}", contenders
    )


def linear_rows(method: Method, samples: int, steps: int) -> Iterator[Row]:
    deck = tomllib.loads((Path(__file__).parents[2] / "inputs/coupled.toml").read_text())
    random = np.random.default_rng(1)
    values = deck["values"] | {"steps": steps}
    for name, value in values.items():
        if isinstance(value, dict):
            low, high = value["uniform"]
            values[name] = random.uniform(low, high, samples)
    linear, general = (
        covey.Plan(deck["model"]["equations"], dt=deck["solver"]["dt"], linear=choice).bind(values)
        for choice in (True, False)
    )
    np.testing.assert_allclose(linear.run().x2, general.run().x2, rtol=0, atol=1e-13)
    contenders = {"covey/one-step-matrix": linear.run, "covey/general": general.run}
    yield from method.rows(f"linear/coupled{steps}/{samples}", contenders)


def rows(method: Method) -> Iterator[Row]:
    method = Method(method.repetitions, 4 * method.least_seconds, pause=0.05)
    for samples, longest in ((10_000, None), (100_000, None), (1_000_000, 1000), (1_000_000, 100)):
        yield from oscillator_rows(method, samples, longest)
    for steps in (1000, 100):
        yield from linear_rows(method, 200_000, steps)


def main() -> None:
    timings: dict[tuple[str, str, str], dict[str, list[float]]] = {}
    for row in rows(Method(repetitions=5, least_seconds=0.05)):
        _, case, samples, _, library, mode = row["name"].split("/", 5)
        timings.setdefault((case, samples, library), {}).setdefault(mode, []).append(1e-9 * row["real_time"])
    derivatives, linear = [], []
    for (case, samples, library), by_mode in timings.items():
        times = list(map(statistics.median, by_mode.values()))
        if "general" in by_mode:
            linear.append(
                [case.removeprefix("coupled"), *map(duration, times), number(times[1] / times[0], 2)]
            )
        else:
            # JAX has two forms of reverse mode.
            figures = map(duration, [*times[:3], min(times[3:])])
            derivatives.append([f"`{case}`", f"{int(samples):,}", library, *figures])
    modes = ["plain", "1 direction", "4 directions", "reverse"]
    publish("rk4 derivatives", ["configuration", "samples", "library", *modes], derivatives)
    publish("linear", ["steps", "one-step matrix", "general stepper", "gain"], linear)


if __name__ == "__main__":
    main()
