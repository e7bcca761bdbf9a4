"""covey beside libRoadRunner on curated BioModels. Run scripts/bench-sbml.

Each model runs from 0 to 100 in its own units, with 101 saved times. An error is the largest difference in
any state, as a share of that curve's range.
"""

import argparse
import math
import os
import statistics
import time
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import libsbml
import numpy as np
import roadrunner

import covey

TIMES = np.linspace(0, 100, 101)
THREADS = len(os.sched_getaffinity(0))
SETS = 10_000
# Each model is the first by number that has so many species, or up to a fifth more, and that both can run.
SPECIES = (3, 5, 8, 12, 18, 26, 36, 50, 65, 84)


def error_of(found: Any, truth: Any) -> float:
    """Time is the first axis. No range is below 1e-6 of its curve's size, or 1e-12 of the largest one's."""
    largest = abs(truth).max(0)
    ranges = np.maximum(np.ptp(truth, axis=0), np.maximum(1e-6 * largest, 1e-12 * largest.max()))
    return float(np.nan_to_num(abs(found - truth) / np.maximum(ranges, 1e-300), nan=math.inf).max())


@cache
def peer(path: Path) -> Any:
    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    runner = roadrunner.RoadRunner(str(path))
    runner.integrator.maximum_num_steps = 200_000
    return runner


def peer_curves(path: Path, keys: list[str], names: list[str], rtol: float, atol: float, sets: Any) -> Any:
    """By time, id and set. Its reset after the new values applies the initial assignments to them."""
    runner = peer(path)
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = rtol, atol
    runner.timeCourseSelections = keys
    indices = np.array([runner.model.getGlobalParameterIds().index(name) for name in names], np.int32)
    curves = np.empty((len(sets), len(TIMES), len(keys)))
    for curve, values in zip(curves, sets, strict=True):
        runner.model.setGlobalParameterValues(indices, values)
        runner.reset()
        curve[:] = runner.simulate(TIMES[0], TIMES[-1], len(TIMES))
    return curves.transpose(1, 2, 0)


def peer_truth(path: Path, keys: list[str], names: list[str], sets: Any) -> Any:
    try:
        return peer_curves(path, keys, names, 1e-12, 1e-20, sets)
    except RuntimeError:
        return peer_curves(path, keys, names, 1e-10, 1e-14, sets)


def own_curves(model: covey.sbml.Model, keys: list[str], values: dict[str, Any], **settings: Any) -> Any:
    result = model.solve(values, times=TIMES, **settings)
    return np.stack([result.saved[key] for key in keys], 1)


def states_of(model: covey.sbml.Model) -> list[str]:
    return list(model.solve(times=[0]).saved) or list(model.ids)


def judge(path: Path) -> tuple[str, str, float]:
    """The verdict, its reason, and the seconds that covey took to load the model."""
    start = time.perf_counter()
    try:
        model = covey.from_sbml(path)
        seconds, keys = time.perf_counter() - start, states_of(model)
        found = own_curves(model, keys, {}, rtol=1e-10, accuracy=False)
    except ValueError as error:
        return "refused", str(error), math.nan
    try:
        error_there = error_of(found, peer_truth(path, keys, [], np.empty((1, 0))))
    except RuntimeError as error:
        return (
            "peer fails",
            f"{str(error)[:100]}; covey {'ends' if np.isfinite(found).all() else 'too'}",
            seconds,
        )
    finally:
        peer.cache_clear()
    return "agrees" if error_there <= 1e-4 else "differs", f"{error_there:.2g}", seconds


def agreement(paths: list[Path]) -> None:
    """Of every model whose number is a multiple of four."""
    chosen = [path for path in paths if int(path.stem[5:15]) % 4 == 0]
    verdicts, loads = Counter[str](), []
    with ProcessPoolExecutor() as pool:
        for path, (verdict, reason, seconds) in zip(chosen, pool.map(judge, chosen), strict=True):
            verdicts[verdict] += 1
            loads.append(seconds)
            if verdict != "agrees":
                print(f"{path.stem} {verdict}: {reason}", flush=True)
    print(f"of {len(chosen)} models: {dict(verdicts)}")
    print(
        "seconds to load: median {:.2g}, nine in ten {:.2g}, most {:.2g}".format(
            *np.nanquantile(loads, [0.5, 0.9, 1])
        )
    )


def race(path: Path, pool: ProcessPoolExecutor) -> float:
    """The peer has a process on each core, at the loosest tolerance whose error is within twice covey's."""
    model = covey.from_sbml(path)
    keys = states_of(model)
    names = [
        name
        for name in peer(path).model.getGlobalParameterIds()
        if model.defaults.get(name) and name not in keys
    ]
    sets = np.array([model.defaults[name] for name in names]) * np.random.default_rng(1).lognormal(
        0, 0.1, (SETS, len(names))
    )
    few = sets[:32]
    truth = peer_truth(path, keys, names, few)

    def error_among(curves: Any) -> float:
        return statistics.median(error_of(curves[..., k], truth[..., k]) for k in range(len(few)))

    if (
        not names
        or not error_among(own_curves(model, keys, dict(zip(names, few.T, strict=True)), rtol=1e-10)) < 1e-4
    ):
        raise ValueError("it has no parameter to vary, or the two disagree")
    own = partial(own_curves, model, keys, dict(zip(names, sets.T, strict=True)))
    error = error_among(own())

    def is_as_good(tolerances: tuple[float, float]) -> bool:
        return error_among(peer_curves(path, keys, names, *tolerances, few)) <= 2 * error

    ladder = [(rtol, rtol * share) for rtol in np.logspace(-4, -11, 15) for share in (1e-2, 1e-6)]
    tolerances = next(filter(is_as_good, ladder), ladder[-1])

    def theirs(sets: Any = sets) -> None:
        list(
            pool.map(partial(peer_curves, path, keys, names, *tolerances), np.array_split(sets, 8 * THREADS))
        )

    theirs(sets[:256])
    own_seconds, their_seconds = np.median([[seconds_of(own), seconds_of(theirs)] for _ in range(3)], 0)
    ratio = float(their_seconds / own_seconds)
    print(
        f"{path.stem}: {len(model.species)} species, error {error:.1e}; covey {own_seconds:.3g} s, "
        f"libRoadRunner {their_seconds:.3g} s at rtol {tolerances[0]:.1e}: {ratio:.1f} times",
        flush=True,
    )
    return ratio


def seconds_of(call: Any) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def speed(paths: list[Path]) -> None:
    @cache
    def species_in(path: Path) -> int:
        document = libsbml.readSBMLFromFile(str(path))
        return int(document.getModel().getNumSpecies()) if document.getModel() else 0

    ratios = []
    with ProcessPoolExecutor(THREADS) as pool:
        pool.submit(int).result()  # the workers must be forked before covey has threads
        for least in SPECIES:
            for path in (path for path in paths if least <= species_in(path) <= 1.2 * least):
                try:
                    ratios.append(race(path, pool))
                    break
                except (ValueError, RuntimeError) as error:
                    print(f"{path.stem} is passed over: {str(error)[:100]}", flush=True)
    print(f"geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios):.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("agreement", "speed"))
    parser.add_argument("folder", type=Path, help="with files named as BIOMD0000000001.xml")
    options = parser.parse_args()
    warnings.simplefilter("ignore", covey.CoveyWarning)
    (agreement if options.what == "agreement" else speed)(sorted(options.folder.glob("BIOMD*.xml")))
