"""What watching steps costs, and three studies with events beside their peers. Run scripts/bench-events.

Each time is a median of rounds in which the arms take turns; one of over 15 s is timed once. A peer runs at
the loosest tolerance at which its error is within twice covey's, and its results are checked against covey's.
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
    for name, steps in (("1000 steps", 1000), ("10 to 1000 steps", deck["values"]["steps"])):
        drawn = covey.solve(equations, deck["values"] | {"steps": 0}, dt=0.01, samples=10**6)
        values = {key: drawn[key] for key in ("x", "v", "omega", "zeta")}
        values["steps"] = covey.solve("x' = 0", x=0, steps=steps, dt=1, samples=10**6).steps

        def arm(values: dict[str, Any] = values, **options: Any) -> Callable[[], float]:
            bound = covey.Plan(equations, dt=0.01, **options).bind(values)

            def seconds() -> float:
                bound.run()
                assert bound.report is not None
                assert bound.report.sample_steps == values["steps"].sum()
                return bound.report.seconds

            return seconds

        plain, saved, crossing = medians(
            arm(), arm(times=[0.505]), arm(stops=[covey.crossing("far", "x - 100")])
        )
        print(
            f"rk4, {name}: {1e3 * plain:.0f} ms; one time {saved / plain:.2f}, a stop {crossing / plain:.2f}"
        )


def compare(
    title: str,
    tolerance: float,
    arms: dict[str, Callable[..., Run]],
    error_of: Callable[[Any], float],
    check: Callable[[Any, Any], str],
) -> None:
    """An arm takes a tolerance, and `few=True` for the samples on which errors are measured."""
    own_error = error_of(arms["covey"](tolerance, few=True)[1])
    tolerances = {"covey": tolerance}
    for name in list(arms)[1:]:
        # Rounding may keep a peer from that error. It then runs at the last of these.
        for tried in tolerance * np.logspace(1, -2, 7):
            tolerances[name] = tried
            if error_of(arms[name](tried, few=True)[1]) <= 2 * own_error:
                break
    rounds = [{name: arm(tolerances[name]) for name, arm in arms.items()}]
    quick = [name for name in arms if rounds[0][name][0] < 15]
    rounds += [{name: arms[name](tolerances[name]) for name in quick} for _ in range(2)]
    seconds = {name: float(np.median([one[name][0] for one in rounds if name in one])) for name in arms}
    for name, arm in arms.items():
        agreement = check(rounds[0]["covey"][1], rounds[0][name][1])
        error = error_of(arm(tolerances[name], few=True)[1])
        print(
            f"{title}, {name} at {tolerances[name]:.1e}: {seconds[name]:.3g} s, "
            f"{seconds[name] / seconds['covey']:.2f} times covey's; error {error:.1e}; {agreement}",
            flush=True,
        )


def dosing() -> None:
    deck = deck_of("dosing")
    subjects = covey.run(deck, set={"output.times": [], "values.t_end": 0})
    prefix = Path(os.environ["COVEY_R_PREFIX"]) / "bin"

    def own(rtol: float, few: bool = False) -> Run:
        values = {name: subjects[name][: 100 if few else None] for name in ("CL", "V")}
        seconds, result = solve(deck, rtol, rtol / 1000, values=values, times=np.arange(241), outputs=["C"])
        return seconds, np.concatenate([result.saved[name][:, :100].T.ravel() for name in ("C", "eff")])

    def rxode2(rtol: float, few: bool = False) -> Run:
        rows = np.stack([subjects.CL, subjects.V], 1)[: 100 if few else None]
        command = [prefix / "Rscript", ROOT / "bench/peers/rxode2_dosing.R", "liblsoda", rtol, THREADS]
        environment = os.environ | {"PATH": f"{prefix}:{os.environ['PATH']}"}
        answer = output_of(*command, input=" ".join(map(str, rows.ravel())), env=environment)
        seconds, *results = map(float, answer.split())
        return seconds, np.array(results)

    def difference(first: Any, second: Any) -> float:
        return float(np.max(abs(first - second) / (1 + abs(first))))

    def check(first: Any, second: Any) -> str:
        assert difference(first, second) < 1e-4
        return f"within {difference(first, second):.1e} of covey"

    compare(
        "dosing", 1e-6, {"covey": own, "rxode2": rxode2}, partial(difference, own(1e-13, few=True)[1]), check
    )


def sweep(title: str, name: str, values: Any, own: Callable[[float, Any], Run]) -> None:
    """Some samples are chaotic, and no two solvers agree on them. So the error is the median."""
    few_values = values[:: len(values) // 32]

    def peer(program: str, tolerance: float, given: Any) -> Run:
        request = " ".join(map(str, [name, tolerance, *given]))
        seconds, *results = map(
            float, output_of(PROGRAMS / f"covey_peer_{program}_events", input=request).split()
        )
        return seconds, np.array(results)

    def arm(solver: Callable[[float, Any], Run]) -> Callable[..., Run]:
        return lambda tolerance, few=False: solver(tolerance, few_values if few else values)

    def check(first: Any, second: Any) -> str:
        share = np.mean(abs(first - second) < 1e-5)
        assert share > 0.75
        return f"{100 * share:.0f}% within 1e-5 of covey"

    exact = peer("heyoka", 1e-16, few_values)[1]
    arms = {"covey": arm(own), "heyoka": arm(partial(peer, "heyoka")), "Odeint": arm(partial(peer, "odeint"))}
    compare(title, 1e-10, arms, lambda results: float(np.median(abs(results - exact))), check)


def bubble() -> None:
    def own(tolerance: float, values: Any) -> Run:
        options = {"values": {"f": values}, "outputs": ["max(y)"], "outputs_from": 1024}
        seconds, result = solve(deck_of("keller_miksis"), tolerance, tolerance, **options)
        return seconds, result["max(y)"]

    sweep("Keller-Miksis", "bubble", np.geomspace(20e3, 1000e3, 256), own)


def valve() -> None:
    def own(tolerance: float, values: Any) -> Run:
        seconds, result = solve(deck_of("relief_valve"), tolerance, tolerance, values={"q": values})
        return seconds, result.y

    sweep("relief valve", "valve", np.linspace(0.2, 10, 7680), own)


if __name__ == "__main__":
    by_name = {section.__name__: section for section in (watching, dosing, bubble, valve)}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
