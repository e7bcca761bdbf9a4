"""Fits five problems of PEtab's collection with covey, and with pyPESTO, AMICI and Fides, on the same cores.

The five were chosen before any timing, among those of at most 15 parameters, on which the peer finds the best
fit often enough to be counted. Each problem's figures are kept in the cache, so they can be measured one at a
time.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from figures import duration, number, publish

import covey

PROBLEMS = (
    "Blasi_CellSystems2016",
    "Boehm_JProteomeRes2014",
    "Bruno_JExpBot2016",
    "Rahman_MBS2016",
    "Sneyd_PNAS2002",
)
# A start has reached the best fit if it is within this of the least that either side, or the nominal values,
# give.
SAME_NLLH = 0.1
# It is the tolerance of covey's own search, and gives the peer two to three times the starts of its default.
PEER_RTOL = 1e-5
CALLS = 200


def ask_peer(options: argparse.Namespace, task: str, path: Path, *more: object) -> Any:
    command = [options.peer, Path(__file__).with_name("pypesto_peer.py"), task, path, options.cache, *more]
    # Its processes and AMICI's own threads fill the cores, so threads in BLAS would only get in their way.
    environment = os.environ | {
        "OPENBLAS_NUM_THREADS": "1",
        "AMICI_CXXFLAGS": "-march=native",
        "PYTHONPATH": "",
    }
    environment["PATH"] = f"{options.peer.parent}{os.pathsep}{environment['PATH']}"
    done = subprocess.run(
        list(map(str, command)), env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def median_seconds(call: Any) -> float:
    laps = []
    for _ in range(CALLS):
        began = time.perf_counter()
        call()
        laps.append(time.perf_counter() - began)
    return statistics.median(laps)


def measure_fits(options: argparse.Namespace, path: Path, problem: covey.Likelihood) -> dict[str, Any]:
    problem.fit(starts=8)  # This compiles the model.
    began = time.perf_counter()
    fit = problem.fit(starts=200_000, seed=1, max_seconds=options.seconds)
    ours = [{"losses": fit.nllh[fit.evaluations > 0], "seconds": time.perf_counter() - began}]
    theirs = ask_peer(options, "fit", path, "--seconds", options.seconds, "--rtol", PEER_RTOL)
    best = min(problem.nllh(), *(min(run["losses"]) for run in (*ours, *theirs)))

    def counts(runs: Any) -> dict[str, float]:
        reached = [int((np.array(run["losses"]) < best + SAME_NLLH).sum()) for run in runs]
        rate = sum(60 * count / run["seconds"] for count, run in zip(reached, runs, strict=True))
        return {"starts": sum(len(run["losses"]) for run in runs), "reached": sum(reached), "rate": rate}

    return {
        "parameters": len(problem.parameters),
        "best": fit.best_nllh,
        "covey": counts(ours),
        "peer": counts(theirs),
    }


def measure_gradient(options: argparse.Namespace, path: Path, problem: covey.Likelihood) -> dict[str, Any]:
    """Both sides have their default tolerances.

    The errors are against covey at 1e-12, and the gradient's are by logarithms.
    """
    nominal = problem.nominal
    exact_nllh, exact = problem.nllh_and_gradient(nominal, rtol=1e-12)
    nllh, gradient = problem.nllh_and_gradient(nominal)
    seconds = median_seconds(lambda: problem.nllh_and_gradient(nominal))
    theirs = ask_peer(options, "gradient", path)
    by_name = [theirs["gradient"][name] for name in problem.parameters]
    method = min(theirs["seconds"], key=theirs["seconds"].get)
    return {
        "covey": {
            "seconds": seconds,
            "error": max(abs(nllh - exact_nllh), *abs((gradient - exact) * nominal)),
        },
        "peer": {
            "seconds": theirs["seconds"][method],
            "error": max(abs(theirs["nllh"] - exact_nllh), *abs((by_name - exact) * nominal)),
            "method": method,
        },
    }


def publish_fits(found: dict[str, Any]) -> None:
    rows, ratios = [], []
    for name, one in found.items():
        ours, theirs = one["covey"], one["peer"]
        # A peer that never arrives is counted as if it had once a minute.
        ratios.append(ours["rate"] / (theirs["rate"] or 1))
        sides = [
            cell
            for side in (ours, theirs)
            for cell in (f"{side['reached']:,} of {side['starts']:,}", number(side["rate"]))
        ]
        rows.append([name, one["parameters"], f"{one['best']:.3f}", *sides, number(ratios[-1], 2)])
    header = [
        "problem",
        "parameters",
        "covey's best",
        "its starts that reach it",
        "in a minute",
        "pyPESTO's",
        "in a minute",
    ]
    mean = ["geometric mean", *[""] * 6, number(statistics.geometric_mean(ratios) if all(ratios) else 0, 2)]
    publish("estimation", [*header, "covey's lead"], [*rows, mean])


def publish_gradients(found: dict[str, Any]) -> None:
    rows, ratios = [], []
    for name, one in found.items():
        ours, theirs = one["covey"], one["peer"]
        ratios.append(theirs["seconds"] / ours["seconds"])
        sides = [
            cell for side in (ours, theirs) for cell in (duration(side["seconds"]), number(side["error"], 1))
        ]
        rows.append([name, *sides, theirs["method"], number(ratios[-1], 2)])
    mean = ["geometric mean", *[""] * 5, number(statistics.geometric_mean(ratios), 2)]
    publish(
        "one likelihood",
        ["problem", "covey", "error", "AMICI", "error", "its method", "over covey's"],
        [*rows, mean],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Benchmark-Models of the collection")
    parser.add_argument(
        "problems", nargs="*", help="the beginnings of the names of those to measure; by default all"
    )
    parser.add_argument("--peer", type=Path, required=True, help="the Python that has pyPESTO")
    parser.add_argument(
        "--cache", type=Path, required=True, help="the folder for AMICI's models and the figures"
    )
    parser.add_argument("--seconds", type=float, default=45, help="of each side's search")
    parser.add_argument("--only", choices=("fits", "gradient"))
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    kinds = {"fits": (measure_fits, publish_fits), "gradient": (measure_gradient, publish_gradients)}
    kinds = {kind: pair for kind, pair in kinds.items() if options.only in (None, kind)}
    for name in (name for name in PROBLEMS if name.startswith(tuple(options.problems or [""]))):
        path = options.folder / name / f"{name}.yaml"
        if not (options.cache / name).exists():
            print(ask_peer(options, "prepare", path), flush=True)
        problem = covey.from_petab(path)
        for kind, (measure, _) in kinds.items():
            figures = json.dumps(measure(options, path, problem))
            print(name, figures, flush=True)
            (options.cache / f"{name}.{kind}.json").write_text(figures)
    for kind, (_, publish_all) in kinds.items():
        files = {name.partition("_")[0]: options.cache / f"{name}.{kind}.json" for name in PROBLEMS}
        if all(file.exists() for file in files.values()):
            publish_all({name: json.loads(file.read_text()) for name, file in files.items()})


if __name__ == "__main__":
    main()
