"""What typed equations cost. Each figure is a median of rounds in which the contenders take turns.

Needs the covey package, and the command and CVODE's peer in build/bin.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from figures import duration, number, publish

import covey

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "build/bin"
ROUNDS = 7
PENDULUM = "angle' = rate; rate' = -g / length * sin(angle) - damping * rate"
FIRST_SOLVE = f"""
import time, covey, numpy
start = time.perf_counter()
covey.solve({PENDULUM!r}, angle=numpy.linspace(-3, 3, 100), rate=0, g=9.81, length=1, damping=0.1, t_end=10)
print(time.perf_counter() - start)
"""
# A drug in the gut, the blood and the tissue, which is cleared in two ways.
THREE_STATES = """
gut' = -ka * gut
blood' = ka * gut - (ke + k12) * blood + k21 * tissue - vmax * blood / (km + blood)
tissue' = k12 * blood - k21 * tissue
"""


def lorenz96(states: int) -> str:
    return f"n = {states}; x[i in 0..n-1]' = (x[mod(i+1, n)] - x[mod(i-2, n)]) * x[mod(i-1, n)] - x[i] + F"


def medians(*contenders: Callable[[], float]) -> list[float]:
    rounds = [[contender() for contender in contenders] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def output_of(*command: object, **options: Any) -> str:
    done = subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE, **options)
    return str(done.stdout)


def with_empty_cache(*command: object) -> tuple[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        output = output_of(*command, env=os.environ | {"COVEY_CACHE_DIR": cache, "COVEY_COMPILE": "auto"})
        return output, time.perf_counter() - start


def timed(mode: str, equations: str, values: dict[str, Any], **options: Any) -> Callable[[], float]:
    def contender() -> float:
        os.environ["COVEY_COMPILE"] = mode
        report = covey.solve(equations, values, **options).report
        assert report is not None
        assert report.model_code == {"never": "interpreted", "always": "compiled"}[mode]
        return report.seconds

    return contender


def first_solve_and_oscillator() -> None:
    def seconds_of(deck: str) -> float:
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            command = [PROGRAMS / "covey", "run", ROOT / f"inputs/{deck}.toml", "--report", file.name]
            output_of(*command, "--repeat", 3, env=os.environ | {"COVEY_COMPILE": "always"})
            return float(json.loads(Path(file.name).read_text())["seconds"]["integrate"])

    (first,) = medians(lambda: float(with_empty_cache(sys.executable, "-c", FIRST_SOLVE)[0]))
    typed, built_in = medians(partial(seconds_of, "typed_oscillator"), partial(seconds_of, "spread1000"))
    rows = [
        ["a first `covey.solve` of 100 pendulums, after the import and with an empty cache", duration(first)],
        ["the typed oscillator on `spread1000`, compiled, over the built-in one", number(typed / built_in)],
    ]
    publish("typed", ["figure", "value"], rows)


def compiling() -> None:
    def seconds_of(deck: Path) -> float:
        return with_empty_cache(PROGRAMS / "covey", "compile", deck)[1]

    rows = []
    for states in (4, 30, 200):
        with tempfile.TemporaryDirectory() as folder:
            decks = [Path(folder, f"{method}.toml") for method in ("rk4", "dopri5", "rodas4")]
            for deck in decks:
                deck.write_text(
                    f'model.equations = "{lorenz96(states)}"\nensemble.samples = 1\n'
                    f'values = {{ x = 1, F = 8, t_end = 1 }}\nsolver = {{ method = "{deck.stem}", dt = 0.1 }}'
                )
            times = medians(*(partial(seconds_of, deck) for deck in decks))
        rows.append([states, *map(duration, times)])
    publish("compiling", ["states of Lorenz 96", "`rk4`", "`dopri5`", "`rodas4`"], rows)


def interpreting() -> None:
    swing = {"angle": covey.uniform(-3, 3), "rate": 0, "g": 9.81, "length": 1, "damping": 0.1, "t_end": 5}
    weather = {"x": covey.normal(0, 1), "F": 8, "t_end": 2}
    models: dict[str, tuple[str, dict[str, Any], int]] = {"a pendulum": (PENDULUM, swing, 20_000)}
    models |= {f"Lorenz 96 with {n} states": (lorenz96(n), weather, 400_000 // n) for n in (4, 30, 200)}
    rows = []
    for name, (equations, values, samples) in models.items():
        rows.append([name])
        for method in ("rk4", "dopri5"):
            options = {"method": method, "dt": 0.01, "samples": samples}
            slow, fast = medians(*(timed(mode, equations, values, **options) for mode in ("never", "always")))
            rows[-1].append(number(slow / fast, 2))
    publish("interpreting", ["model", "`rk4`", "`dopri5`"], rows)


def sensitivities() -> None:
    names = ["ka", "ke", "k12", "k21", "vmax", "km"]
    values = {"gut": 10, "blood": 0, "tissue": 0, "t_end": 10} | dict.fromkeys(names, covey.uniform(0.5, 2))
    ratios = {}
    for method in ("rk4", "dopri5", "rodas4"):
        options = {"method": method, "dt": 0.01, "samples": 20_000}
        plain, forward = medians(
            timed("always", THREE_STATES, values, **options),
            timed("always", THREE_STATES, values, sensitivities=names, **options),
        )
        ratios[f"`{method}`"] = number(forward / plain, 2)
    publish("sensitivities", list(ratios), [list(ratios.values())])


def brusselator() -> None:
    def run(**changes: Any) -> covey.Result:
        os.environ["COVEY_COMPILE"] = "always"
        return covey.run(ROOT / "inputs/brusselator.toml", set={f"solver.{k}": v for k, v in changes.items()})

    exact = run(method="rkf78", rtol=1e-13, atol=1e-13)

    def covey_contender() -> tuple[float, float]:
        result = run()
        assert result.report is not None
        return result.report.seconds, abs(result.u - exact.u).max()

    def cvode_contender(tolerance: float) -> tuple[float, float]:
        request = " ".join(map(str, [tolerance, *exact.B]))
        seconds, *u = map(float, output_of(PROGRAMS / "covey_peer_cvode_banded", input=request).split())
        return seconds, abs(np.reshape(u, exact.u.shape) - exact.u).max()

    error = covey_contender()[1]
    matched = next(
        tolerance for tolerance in np.logspace(-6, -12, 25) if cvode_contender(tolerance)[1] <= error
    )
    contenders: dict[str, Callable[[], tuple[float, float]]] = {"covey `rodas4` at 1e-6": covey_contender}
    for tolerance in (1e-6, matched):
        contenders[f"CVODE, banded, at {number(tolerance, 2)}"] = partial(cvode_contender, tolerance)
    times = medians(
        *(
            partial(lambda timed_contender: timed_contender()[0], contender)
            for contender in contenders.values()
        )
    )
    rows = [
        [name, duration(seconds / len(exact.B)), number(contender()[1], 2)]
        for (name, contender), seconds in zip(contenders.items(), times, strict=True)
    ]
    publish("brusselator", ["solver and tolerances", "a sample", "error"], rows)


SECTIONS = [first_solve_and_oscillator, compiling, interpreting, sensitivities, brusselator]

if __name__ == "__main__":
    by_name = {section.__name__: section for section in SECTIONS}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
