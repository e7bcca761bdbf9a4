"""covey beside Cantera, CVODE and MICM, at equal error and on the same cores. Run scripts/bench-chemistry.

Each form of each program gets the loosest tolerance at which all cells meet the error. The quickest form is
then timed: covey on all its threads, and a peer as a process on each core, each with all the cells.
"""

import argparse
import math
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pollu
from cases import CASES, Case, Ignition, error_of
from cvode_reactor import library_of
from figures import duration, number, publish
from integrators import CANTERA_FORMS, CVODE_FORMS, MICM_FORMS, OWN_FORMS, Form, Integrator

CORES = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))  # as many as covey takes
# Tolerances are tried in half decades from 0.1 down, and then a quarter above the first that serves.
QUARTER_DECADES = range(4, 41, 2)
CELLS_A_TRIAL = 64
LEAST_SECONDS = 0.2


class Trial(NamedTuple):
    seconds: float  # of a cell
    form: Form
    rtol: float
    error: float


@cache
def integrator_of(case: Case, form: Form) -> Integrator:
    return form.make(case, *form.options)


def load(case: Case, form: Form, rtol: float, cells: Any) -> None:
    integrator_of(case, form).load(rtol, cells)


def advance(case: Case, form: Form) -> None:
    integrator_of(case, form).advance()


def solved(case: Case, form: Form, rtol: float, cells: Any) -> tuple[Any, float]:
    load(case, form, rtol, cells)
    seconds = seconds_of(partial(advance, case, form))
    return integrator_of(case, form).results(), seconds


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def loosest(case: Case, truth: Any, form: Form) -> Trial:
    """A trial ends at the first cells that fail, and the next one starts with those."""
    batches = np.split(np.arange(case.cells), 1 if form in OWN_FORMS else case.cells // CELLS_A_TRIAL)

    def trial(quarters: int) -> Trial | None:
        rtol, total, worst = 10 ** (-quarters / 4), 0.0, 0.0
        for position, cells in enumerate(batches):
            found, seconds = solved(case, form, rtol, cells)
            total, worst = total + seconds, max(worst, error_of(found, truth[cells], case.floor))
            if worst > case.error:
                batches.insert(0, batches.pop(position))
                return None
        return Trial(total / case.cells, form, rtol, worst)

    for quarters in QUARTER_DECADES:
        if found := trial(quarters):
            return trial(quarters - 1) or found
    return Trial(math.inf, form, math.nan, math.inf)


def timed(case: Case, trial: Trial, workers: list[ProcessPoolExecutor]) -> Trial:
    """The median of three calls. A peer's results stay in its processes, since sending them would slow it."""
    form, is_own = trial.form, trial.form in OWN_FORMS
    if is_own:
        trial = trial._replace(seconds=solved(case, form, trial.rtol, np.arange(case.cells))[1] / case.cells)
    cells = np.tile(np.arange(case.cells), math.ceil(LEAST_SECONDS / (trial.seconds * case.cells)))

    def everywhere(*call: Any) -> None:
        for future in [worker.submit(*call) for worker in workers]:
            future.result()

    def once() -> float:
        if is_own:
            return solved(case, form, trial.rtol, cells)[1] / len(cells)
        everywhere(load, case, form, trial.rtol, cells)
        return seconds_of(partial(everywhere, advance, case, form)) / (len(cells) * len(workers))

    return trial._replace(seconds=statistics.median(once() for _ in range(3)))


def rows_of(case: Case, pool: ProcessPoolExecutor, workers: list[ProcessPoolExecutor]) -> Any:
    forms = CANTERA_FORMS + CVODE_FORMS if isinstance(case, Ignition) else MICM_FORMS
    if isinstance(case, Ignition):
        library_of(case.mechanism)  # The processes would otherwise all compile it at once.
    exact = partial(solved, case, forms[0], 1e-11 if isinstance(case, Ignition) else 1e-4 * case.error)
    truth = np.concatenate([rows for rows, _ in pool.map(exact, np.split(np.arange(case.cells), 16))])
    search = partial(loosest, case, truth)
    trials = list(pool.map(search, forms))
    trials = [*map(search, OWN_FORMS), *trials]
    for one in trials:
        print(f"  {one.form.program}, {one.form.title}: rtol {one.rtol:.2g}, {duration(one.seconds)} a cell")

    best = []
    for program in dict.fromkeys(one.form.program for one in trials):
        own = sorted((one for one in trials if one.form.program == program), key=lambda one: one.seconds)
        if math.isinf(own[0].seconds):
            raise RuntimeError(f"{case.title}: no form of {program} reaches an error of {case.error}")
        # The times of the search are rough, so the second form is timed too unless it is far behind.
        # Those of covey may include a compilation.
        slowest = math.inf if program == "covey" else 1.3 * own[0].seconds
        close = [one for one in own[:2] if one.seconds < slowest]
        best.append(min((timed(case, one, workers) for one in close), key=lambda one: one.seconds))
    return [
        [
            *(case.title if one is best[0] else "", one.form.program, one.form.title),
            *(number(one.rtol, 2), number(one.error, 2), duration(one.seconds)),
            number(one.seconds / best[0].seconds),
        ]
        for one in best
    ]


def main() -> None:
    names = [*CASES, "pollu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(names))
    parser.add_argument(
        "--error", type=float, help="the most that a cell may have, in place of each case's own"
    )
    arguments = parser.parse_args()
    for name in set(arguments.cases) - set(names):
        parser.error(f"there is no case {name!r}; the cases are {', '.join(names)}")
    chosen = arguments.cases or names

    rows = []
    with ExitStack() as stack:
        # A pool may give one process two tasks, so each core's timed process is a pool of its own.
        pool, *workers = (
            stack.enter_context(ProcessPoolExecutor(size, multiprocessing.get_context("spawn")))
            for size in (CORES, *[1] * CORES)
        )
        for case in (CASES[name] for name in chosen if name in CASES):
            print(case.title, flush=True)
            rows += rows_of(case._replace(error=arguments.error or case.error), pool, workers)
    if rows:
        publish(
            "chemistry", ["case", "program", "quickest form", "rtol", "error", "a cell", "over covey"], rows
        )
    if "pollu" in chosen:
        pollu.compare(CORES)


if __name__ == "__main__":
    main()
