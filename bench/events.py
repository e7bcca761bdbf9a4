"""What watching steps costs, and four studies beside their peers. Run scripts/bench-events.

Each time is a median of rounds in which the contenders take turns; one of over 15 s is timed once. A peer
runs at the loosest tolerance at which its error is within twice covey's, and its results are checked against
covey's.
"""

import os
import sys
import time
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from figures import duration, number, publish
from typed import PROGRAMS, ROOT, medians, output_of

import covey

Run = tuple[float, Any]  # the seconds, and the results
THREADS = len(os.sched_getaffinity(0))


def deck_of(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / f"inputs/{name}.toml").read_text())


def solve(deck: dict[str, Any], rtol: float, atol: float, **arguments: Any) -> tuple[float, covey.Result]:
    """The whole call, from the text of the equations to the arrays of results."""
    start = time.perf_counter()
    result = covey.solve(
        deck["model"]["equations"],
        deck["values"] | arguments.pop("values"),
        method=deck["solver"]["method"],
        rtol=rtol,
        atol=atol,
        max_steps=10**9,
        accuracy=False,  # no peer repeats its samples
        events=[covey.event(**keys) for keys in deck.get("event", [])],
        stops=[covey.when(stop["name"], stop["when"]) for stop in deck.get("stop", [])],
        **arguments,
    )
    return time.perf_counter() - start, result


def watching() -> None:
    deck = deck_of("typed_oscillator")
    equations = deck["model"]["equations"]
    rows = []
    for name, steps in (("1000", 1000), ("10 to 1000", deck["values"]["steps"])):
        drawn = covey.solve(equations, deck["values"] | {"steps": 0}, dt=0.01, samples=10**6)
        values = {key: drawn[key] for key in ("x", "v", "omega", "zeta")}
        values["steps"] = covey.solve("x' = 0", x=0, steps=steps, dt=1, samples=10**6).steps

        def contender(values: dict[str, Any] = values, **options: Any) -> Callable[[], float]:
            bound = covey.Plan(equations, dt=0.01, **options).bind(values)

            def seconds() -> float:
                bound.run()
                assert bound.report is not None
                assert bound.report.sample_steps == values["steps"].sum()
                return bound.report.seconds

            return seconds

        plain, saved, crossing = medians(
            contender(), contender(times=[0.505]), contender(stops=[covey.crossing("far", "x - 100")])
        )
        rows.append([name, duration(plain), number(saved / plain), number(crossing / plain)])
    header = ["steps of a sample", "plain", "with one saved time, over plain", "with a crossing, over plain"]
    publish("watching", header, rows)


def compare(
    title: str,
    tolerance: float,
    contenders: dict[str, Callable[..., Run]],
    error_of: Callable[[Any], float],
    check: Callable[[Any, Any], str],
) -> None:
    """A contender takes a tolerance, and `few=True` for the samples on which errors are measured."""
    own_error = error_of(contenders["covey"](tolerance, few=True)[1])
    tolerances = {"covey": tolerance}
    for name in list(contenders)[1:]:
        # Rounding may keep a peer from that error. It then runs at the last of these.
        for tried in tolerance * np.logspace(2, -2, 9):
            tolerances[name] = tried
            if error_of(contenders[name](tried, few=True)[1]) <= 2 * own_error:
                break
    rounds = [{name: contender(tolerances[name]) for name, contender in contenders.items()}]
    quick = [name for name in contenders if rounds[0][name][0] < 15]
    rounds += [{name: contenders[name](tolerances[name]) for name in quick} for _ in range(2)]
    seconds = {name: float(np.median([one[name][0] for one in rounds if name in one])) for name in contenders}
    rows = []
    for name, contender in contenders.items():
        agreement = check(rounds[0]["covey"][1], rounds[0][name][1])
        error = error_of(contender(tolerances[name], few=True)[1])
        timing = [duration(seconds[name]), number(seconds[name] / seconds["covey"], 2)]
        rows.append([name, number(tolerances[name], 2), number(error, 2), *timing, agreement])
    publish(title, ["solver", "tolerance", "error", "time", "over covey's", "agreement with covey"], rows)


def compare_with_rxode2(title: str, own: Callable[..., Run], rxode2: Callable[..., Run]) -> None:
    def difference(first: Any, second: Any) -> float:
        return float(np.max(abs(first - second) / (1 + abs(first))))

    def check(first: Any, second: Any) -> str:
        assert difference(first, second) < 1e-4
        return f"within {number(difference(first, second), 2)}"

    error_of = partial(difference, own(1e-13, few=True)[1])
    compare(title, 1e-6, {"covey": own, "rxode2": rxode2}, error_of, check)


def answer_of_r(script: str, *arguments: object, **options: Any) -> Run:
    """The script prints its seconds, and then its results."""
    prefix = Path(os.environ["COVEY_R_PREFIX"]) / "bin"
    environment = os.environ | {"PATH": f"{prefix}:{os.environ['PATH']}"}
    command = [prefix / "Rscript", ROOT / "bench/peers" / script, *arguments, THREADS]
    seconds, *results = map(float, output_of(*command, env=environment, **options).split())
    return seconds, np.array(results)


def dosing() -> None:
    deck = deck_of("dosing")
    subjects = covey.run(deck, set={"output.times": [], "values.t_end": 0})

    def own(rtol: float, few: bool = False) -> Run:
        values = {name: subjects[name][: 100 if few else None] for name in ("CL", "V")}
        seconds, result = solve(deck, rtol, rtol / 1000, values=values, times=np.arange(241), outputs=["C"])
        return seconds, np.concatenate([result.saved[name][:, :100].T.ravel() for name in ("C", "eff")])

    def rxode2(rtol: float, few: bool = False) -> Run:
        rows = np.stack([subjects.CL, subjects.V], 1)[: 100 if few else None]
        return answer_of_r("rxode2_dosing.R", "liblsoda", rtol, input=" ".join(map(str, rows.ravel())))

    compare_with_rxode2("dosing", own, rxode2)


def sweep(
    name: str,
    values: Any,
    own: Callable[[float, Any], Run],
    peers: tuple[str, ...] = ("heyoka", "Odeint"),
    tolerance: float = 1e-10,
) -> None:
    """Some samples are chaotic, and no two solvers agree on them. So the error is the median."""
    few_values = values[:: len(values) // 32]

    def peer(program: str, tolerance: float, given: Any) -> Run:
        request = " ".join(map(str, [name, tolerance, *given]))
        seconds, *results = map(
            float, output_of(PROGRAMS / f"covey_peer_{program}_events", input=request).split()
        )
        return seconds, np.array(results)

    def contender(solver: Callable[[float, Any], Run]) -> Callable[..., Run]:
        return lambda tolerance, few=False: solver(tolerance, few_values if few else values)

    def check(first: Any, second: Any) -> str:
        share = np.mean(abs(first - second) < 1e-5)
        assert share > 0.75
        return f"{100 * share:.0f}% within 1e-5"

    exact = peer("heyoka", 1e-16, few_values)[1]
    contenders = {"covey": contender(own)} | {one: contender(partial(peer, one.lower())) for one in peers}
    compare(name, tolerance, contenders, lambda results: float(np.median(abs(results - exact))), check)


def bubble() -> None:
    def own(tolerance: float, values: Any) -> Run:
        options = {"values": {"f": values}, "outputs": ["max(y)"], "outputs_from": 1024}
        seconds, result = solve(deck_of("keller_miksis"), tolerance, tolerance, **options)
        return seconds, result["max(y)"]

    sweep("bubble", np.geomspace(20e3, 1000e3, 256), own)


def valve() -> None:
    def own(tolerance: float, values: Any) -> Run:
        seconds, result = solve(deck_of("relief_valve"), tolerance, tolerance, values={"q": values})
        return seconds, result.y

    sweep("valve", np.linspace(0.2, 10, 7680), own)


def forced() -> None:
    deck = {
        "model": {"equations": "x' = v; v' = -sin(x) - 0.1 * v + 0.3 * cos(w * t)"},
        "values": {"x": 1, "v": 0, "t_end": 1000},
        "solver": {"method": "taylor"},
    }

    def own(tolerance: float, values: Any) -> Run:
        seconds, result = solve(deck, tolerance, tolerance, values={"w": values})
        return seconds, result.x

    sweep("forced", np.linspace(0.5, 2, 8192), own, ("heyoka",), 1e-12)


if __name__ == "__main__":
    by_name = {section.__name__: section for section in (watching, dosing, bubble, valve, forced)}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
