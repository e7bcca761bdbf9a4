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
from figures import duration, number, publish

import covey

TIMES = np.linspace(0, 100, 101)
THREADS = len(os.sched_getaffinity(0))
SETS = 10_000
# Each model is the first by number that has so many species, or up to a fifth more, and that both can run.
SPECIES = (3, 5, 8, 12, 18, 26, 36, 50, 65, 84)


def error_of(found: Any, truth: Any, is_species: Any) -> float:
    """By time and id. No range is below 1e-6 of its curve's size, nor a species' below 1e-12 of any other."""
    largest = abs(truth).max(0)
    floors = np.maximum(1e-6 * largest, 1e-12 * (largest * is_species).max() * is_species)
    ranges = np.maximum(np.ptp(truth, axis=0), floors)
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
        if runner.model.getNumEvents() > 0:
            runner.resetAll()  # they may have changed parameters
        runner.model.setGlobalParameterValues(indices, values)
        runner.reset()
        curve[:] = runner.simulate(TIMES[0], TIMES[-1], len(TIMES))
    return curves.transpose(1, 2, 0)


def peer_run(*arguments: Any) -> None:
    """The curves stay in their process, since sending them would count against the peer."""
    peer_curves(*arguments)


def peer_truth(path: Path, keys: list[str], names: list[str], sets: Any) -> Any:
    try:
        return peer_curves(path, keys, names, 1e-12, 1e-20, sets)
    except RuntimeError:
        return peer_curves(path, keys, names, 1e-10, 1e-14, sets)


def own_curves(model: covey.sbml.Model, keys: list[str], values: dict[str, Any], **settings: Any) -> Any:
    result = model.solve(values, times=TIMES, **settings)
    return np.stack([result.saved[key] for key in keys], 1)


def states_of(model: covey.sbml.Model) -> list[str]:
    return [key for key in model.plan().states if key.strip("[]") in model.ids] or list(model.ids)


def are_species(model: covey.sbml.Model, keys: list[str]) -> Any:
    return np.isin([key.strip("[]") for key in keys], model.species)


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
        error_there = error_of(
            found[..., 0], peer_truth(path, keys, [], np.empty((1, 0)))[..., 0], are_species(model, keys)
        )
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


def race(path: Path, pool: ProcessPoolExecutor) -> tuple[float, list[object]]:
    """The peer has a process on each core, at the loosest tolerance whose error is within twice covey's."""
    model = covey.from_sbml(path)
    keys = states_of(model)
    names = [name for name in peer(path).model.getGlobalParameterIds() if model.defaults.get(name)]
    names = [name for name in names if name not in keys]
    if not names:
        raise ValueError("it has no global parameter to vary")
    factors = np.random.default_rng(1).lognormal(0, 0.1, (SETS, len(names)))
    sets = factors * [model.defaults[name] for name in names]
    few = sets[:32]
    truth = peer_truth(path, keys, names, few)

    def error_among(curves: Any) -> float:
        return statistics.median(
            error_of(curves[..., k], truth[..., k], are_species(model, keys)) for k in range(len(few))
        )

    error = error_among(own_curves(model, keys, dict(zip(names, few.T, strict=True))))
    if not error < 1e-3:
        raise ValueError(f"the two disagree by {error:.2g}")

    def is_as_good(tolerances: tuple[float, float]) -> bool:
        return error_among(peer_curves(path, keys, names, *tolerances, few)) <= 2 * error

    ladder = [(rtol, rtol * share) for rtol in np.logspace(-4, -11, 15) for share in (1e-2, 1e-6)]
    tolerances = next(filter(is_as_good, ladder), ladder[-1])
    run_share = partial(peer_run, path, keys, names, *tolerances)
    list(pool.map(run_share, np.array_split(sets[:256], 8 * THREADS)))
    rounds: list[list[float]] = []
    while len(rounds) < 3 and np.sum(rounds) < 10:
        own = seconds_of(partial(model.solve, dict(zip(names, sets.T, strict=True)), times=TIMES))
        rounds.append([own, seconds_of(lambda: list(pool.map(run_share, np.array_split(sets, 8 * THREADS))))])
    own, theirs = map(float, np.median(rounds, 0))
    row = [int(path.stem[5:]), len(model.species), number(error, 2), duration(own), duration(theirs)]
    return theirs / own, [*row, number(theirs / own, 2)]


def seconds_of(call: Any) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def speed(paths: list[Path]) -> None:
    @cache
    def species_in(path: Path) -> int:
        document = libsbml.readSBMLFromFile(str(path))
        return int(document.getModel().getNumSpecies()) if document.getModel() else 0

    races = []
    with ProcessPoolExecutor(THREADS) as pool:
        pool.submit(int).result()  # the workers must be forked before covey has threads
        for least in SPECIES:
            for path in (path for path in paths if least <= species_in(path) <= 1.2 * least):
                try:
                    races.append(race(path, pool))
                    break
                except (ValueError, RuntimeError) as error:
                    print(f"{path.stem} is passed over: {str(error)[:100]}", flush=True)
    ratios, rows = zip(*races, strict=True)
    mean = ["geometric mean", "", "", "", "", number(statistics.geometric_mean(ratios), 2)]
    publish("sbml", ["BioModel", "species", "error", "covey", "libRoadRunner", "over covey's"], [*rows, mean])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("agreement", "speed"))
    parser.add_argument("folder", type=Path, help="with files named as BIOMD0000000001.xml")
    options = parser.parse_args()
    warnings.simplefilter("ignore", covey.CoveyWarning)
    (agreement if options.what == "agreement" else speed)(sorted(options.folder.glob("BIOMD*.xml")))
