"""Compares covey's methods with each other and with peers. Run scripts/bench-methods.

Each solver runs at many tolerances, and a straight line through the nearest of those runs, in logarithms,
gives its time at each error.
"""

import itertools
import math
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import solvers
from figures import number, publish
from matplotlib.figure import Figure
from problems import PROBLEMS

import covey

EXPLICIT = ("dopri5", "tsit5", "rkf78", "dop853")
STIFF = ("rodas4", "rodas5p", "auto")
ERRORS, STIFF_ERRORS = (1e-4, 1e-9), (1e-7, 1e-9)
CHART = Path(__file__).parents[2] / "docs/work-precision.svg"
Runs = list[tuple[float, float]]  # seconds and errors


def seconds_at(error: float, runs: Runs) -> float:
    """NaN if no run comes near that error."""
    if len(runs) < 3:
        return math.nan
    seconds, errors = np.log(runs).T
    nearest = np.argsort(abs(errors - math.log(error)))[:5]
    if not errors[nearest].min() - 1 < math.log(error) < errors[nearest].max() + 1:
        return math.nan
    return float(np.exp(np.polyval(np.polyfit(errors[nearest], seconds[nearest], 1), math.log(error))))


def measure(name: str, contenders: dict[str, solvers.Solver]) -> dict[str, Runs]:
    """They take turns at each tolerance. A run that fails, or is wrong by its whole size, is left out."""
    problem = PROBLEMS[name]
    runs: dict[str, Runs] = {contender: [] for contender in contenders}
    tolerances = np.logspace(-2, -11.75, 14) if problem.is_stiff else np.logspace(-3, -13.5, 15)
    for rtol, (contender, solve) in itertools.product(tolerances, contenders.items()):
        seconds, end = solve(rtol)
        runs[contender] += [(seconds, problem.error(end))] if problem.error(end) < 1 else []
    return runs


def publish_times(title: str, runs: dict[str, dict[str, Runs]], errors: tuple[float, ...]) -> None:
    """The runs are by problem, and then by contender."""
    rows = [
        [name, number(error, 1), *(number(1e6 * seconds_at(error, own), 2) for own in by_contender.values())]
        for name, by_contender in runs.items()
        for error in errors
    ]
    publish(title, ["problem", "error", *next(iter(runs.values()))], rows)


def precision() -> None:
    smooth: dict[str, dict[str, Runs]] = {}
    stiff: dict[str, dict[str, Runs]] = {}
    figure = Figure(figsize=(13, 10), layout="constrained")
    peer_colours = {"SciPy": "0.6", "CVODE": "black", "heyoka": "tab:brown"}
    for axes, (name, problem) in zip(figure.subplots(2, 3).flat, PROBLEMS.items(), strict=True):
        contenders = {
            method: solvers.own(problem, method) for method in (STIFF if problem.is_stiff else EXPLICIT)
        }
        for method in ("LSODA", "Radau") if problem.is_stiff else ("DOP853",):
            contenders[f"SciPy {method}"] = solvers.scipy(name, method)
        contenders |= {"CVODE": solvers.cvode(name), "heyoka": solvers.taylor(problem)}
        measured = (stiff if problem.is_stiff else smooth)[name] = measure(name, contenders)
        for contender, runs in measured.items():
            colour = peer_colours.get(contender.split()[0])
            style = ":" if "Radau" in contender else "--" if colour else "-"
            label = contender if runs else f"{contender}: does not finish"
            axes.loglog([run[1] for run in runs], [run[0] for run in runs], style, color=colour, label=label)
        axes.set(
            title=name, xlabel="relative error" if problem.is_stiff else "error", ylabel="seconds a sample"
        )
        axes.minorticks_off()
        axes.invert_xaxis()
        axes.legend(fontsize="small", ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.16), frameon=False)
    publish_times("explicit", smooth, ERRORS)
    publish_times("stiff", stiff, STIFF_ERRORS)
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(CHART, metadata={"Creator": None, "Date": None})


def watched() -> None:
    runs = {
        name: measure(name, {method: solvers.own(problem, method, True) for method in EXPLICIT})
        for name, problem in PROBLEMS.items()
        if not problem.is_stiff
    }
    publish_times("watched", runs, ERRORS[1:])


def auto() -> None:
    """Sweeps in which some samples are stiff and some are not, in random order."""
    sweeps: dict[str, tuple[str, dict[str, Any]]] = {
        "Van der Pol": ("x' = v; v' = mu * (1 - x^2) * v - x", {"x": 2, "v": 0}),
        "Prothero-Robinson": ("x' = -mu * (x - cos(t)) - sin(t)", {"x": 2}),
    }
    ratios: dict[tuple[str, str], list[str]] = {}
    for (name, (equations, start)), rtol, most in itertools.product(
        sweeps.items(), (1e-3, 1e-6, 1e-9), (30, 1e3, 1e4)
    ):
        values = start | {
            "mu": np.random.default_rng(0).permutation(np.geomspace(0.1, most, 512)),
            "t_end": 100,
        }
        seconds = {}
        for method in ("tsit5", "rodas5p", "auto"):
            plan = covey.Plan(equations, method=method, rtol=rtol, atol=rtol / 100, accuracy=False)
            plan.run(values)
            seconds[method] = solvers.seconds_of(partial(plan.run, values))
        ratio = seconds["auto"] / min(seconds["tsit5"], seconds["rodas5p"])
        ratios.setdefault((name, number(most, 2)), []).append(number(ratio, 2))
    publish(
        "auto",
        ["problem", "μ up to", "rtol 1e-3", "1e-6", "1e-9"],
        [[*key, *own] for key, own in ratios.items()],
    )


def energy() -> None:
    """Kepler's orbit of eccentricity 0.5, with 200 steps a period."""
    equations = """r = sqrt(x^2 + y^2); drift = abs((u^2 + v^2 - 2 / r) + 1)
    x' = u; y' = v; u' = -x / r^3; v' = -y / r^3"""
    rows = []
    for method in ("verlet", "symplectic4", "rk4"):
        # Each look is at another phase, over the periods up to 1e3 and up to 1e6.
        times = [2 * math.pi * (last - k * 1.005) for last in (1e3, 1e6) for k in reversed(range(200))]
        settings: dict[str, Any] = {"dt": math.pi / 100, "max_steps": 10**9, "accuracy": False}
        plan = covey.Plan(equations, method=method, times=times, outputs=["drift"], **settings)
        errors = (
            plan.run(x=0.5, y=0, u=0, v=math.sqrt(3), t_end=times[-1]).saved["drift"].reshape(2, -1).max(1)
        )
        rows.append([f"`{method}`", *(number(error, 2) for error in errors)])
    publish("energy", ["method", "after 1e3 periods", "after 1e6"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", covey.CoveyWarning)
    by_name = {section.__name__: section for section in (precision, watched, auto, energy)}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
