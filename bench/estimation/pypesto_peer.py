"""pyPESTO with AMICI and Fides on one PEtab problem, in a Python of its own. It prints one line of JSON.

The model is compiled and the problem loaded before any clock starts.
"""

import argparse
import itertools
import json
import logging
import multiprocessing
import os
import statistics
import time
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import amici.sim.sundials as amici
import numpy as np
import pypesto.optimize
import pypesto.petab

CALLS = 200


def load(options: argparse.Namespace) -> Any:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    # Without its conserved sums a model is smaller, and Newton's method finds its steady state.
    os.environ["AMICI_EXPERIMENTAL_SBML_NONCONST_CLS"] = "1"
    importer = pypesto.petab.PetabImporter.from_yaml(
        str(options.problem), output_folder=str(options.cache / options.problem.stem)
    )
    problem = importer.create_problem(verbose=False)
    model, solver = problem.objective.amici_model, problem.objective.amici_solver
    model.set_steady_state_computation_mode(amici.SteadyStateComputationMode.integrateIfNewtonFails)
    model.set_steady_state_sensitivity_mode(amici.SteadyStateSensitivityMode.integrateIfNewtonFails)
    solver.set_newton_max_steps(40)
    if options.rtol:
        solver.set_relative_tolerance(options.rtol)
        solver.set_absolute_tolerance(options.rtol * 1e-4)
    problem.nominal = np.array(importer.petab_problem.x_nominal_free_scaled)
    return problem


def search(options: argparse.Namespace, seed: int, ready: Any, results: Any) -> None:
    """One start after another. The last may end after the time is up, and the whole time counts."""
    problem, random = load(options), np.random.default_rng(seed)
    optimizer = pypesto.optimize.FidesOptimizer(verbose=logging.CRITICAL)
    settings = pypesto.optimize.OptimizeOptions(allow_failed_starts=True)
    ready.wait()
    began, losses = time.perf_counter(), []
    while time.perf_counter() - began < options.seconds:
        found = optimizer.minimize(problem, random.uniform(problem.lb, problem.ub), "0", None, settings)
        losses.append(float("inf") if found.fval is None else float(found.fval))
    results.put({"losses": losses, "seconds": time.perf_counter() - began})


def fit(options: argparse.Namespace) -> Any:
    """A process on each core."""
    cores = options.processes or len(os.sched_getaffinity(0))
    ready, results = multiprocessing.Barrier(cores), multiprocessing.SimpleQueue()  # type: Any, Any
    workers = [
        multiprocessing.Process(target=search, args=(options, seed, ready, results)) for seed in range(cores)
    ]
    for worker in workers:
        worker.start()
    return [results.get() for _ in workers]


def gradient(options: argparse.Namespace) -> Any:
    """AMICI alone, on conditions that pyPESTO has filled in, by its quickest method and number of threads."""
    problem = load(options)
    objective = problem.objective
    nllh, derivatives = objective(problem.nominal, sensi_orders=(0, 1))
    solver, seconds = objective.amici_solver, dict[str, float]()
    solver.set_return_data_reporting_mode(amici.RDataReporting.likelihood)
    methods = amici.SensitivityMethod.forward, amici.SensitivityMethod.adjoint
    for method, threads in itertools.product(methods, {1, len(os.sched_getaffinity(0))}):
        solver.set_sensitivity_method(method)
        laps = []
        for _ in range(CALLS):
            began = time.perf_counter()
            results = amici.run_simulations(
                objective.amici_model, solver, objective.edatas, num_threads=threads
            )
            laps.append(time.perf_counter() - began)
            if sum(laps) > options.seconds:
                break
        if all(one.status == amici.AMICI_SUCCESS for one in results):
            seconds[method.name] = min(statistics.median(laps), seconds.get(method.name, np.inf))
    names, scales = (
        [listed[place] for place in problem.x_free_indices] for listed in (problem.x_names, problem.x_scales)
    )
    by_name = {
        name: derivative / {"lin": 1, "log": np.exp(value), "log10": 10**value * np.log(10)}[scale]
        for name, scale, value, derivative in zip(names, scales, problem.nominal, derivatives, strict=True)
    }
    return {"nllh": float(nllh), "gradient": by_name, "seconds": seconds}


def prepare(options: argparse.Namespace) -> Any:
    load(options)
    return {name: version(name) for name in ("pypesto", "amici", "fides")}


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (prepare, fit, gradient)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("problem", type=Path)
    parser.add_argument("cache", type=Path, help="the folder for AMICI's compiled models")
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--rtol", type=float, help="in place of AMICI's default")
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    print(json.dumps(tasks[arguments.task](arguments)))
