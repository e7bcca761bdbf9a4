"""Checks covey.from_petab against published cases, and counts those that pass, are refused and are wrong.

The folder is petabtests/cases of the PEtab test suite, whose cases in SBML are judged at their own
tolerances. Or it is Benchmark-Models of the collection, whose problems are compared with their simulated data
at the nominal values.
"""

import argparse
import math
import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import yaml

import covey

# A simulated datum of the collection may differ by this share of the largest of its observable.
COLLECTION_TOLERANCE = 1e-3
VERDICTS = ("passed", "different", "unchecked", "refused", "wrong")


def gradient_fault(problem: covey.Likelihood) -> str:
    """Compares the gradient with central differences. The suite has none of its own."""
    nominal = problem.nominal
    steps = 1e-5 * np.diag(np.maximum(abs(nominal), 1e-2))
    above, below = problem.nllh(nominal + np.array([steps, -steps]), rtol=1e-11)
    wanted, found = (above - below) / (2 * np.diag(steps)), problem.nllh_and_gradient()[1]
    is_right = np.allclose(found, wanted, 1e-3, 1e-4 * max(abs(wanted).max(), 1))
    return "" if is_right else f"the gradient is {found}, and differences give {wanted}"


def case_fault(path: Path) -> str:
    """Empty if there is none."""
    solution = yaml.safe_load(path.with_name(f"{path.stem}_solution.yaml").read_text())
    problem = covey.from_petab(path)
    simulated = pandas.concat(
        pandas.read_csv(path.parent / name, sep="\t") for name in solution["simulation_files"]
    )
    found = {
        "llh": -problem.nllh(),
        "chi2": (problem.residuals() ** 2).sum(),
        "simulations": problem.predictions(),
    }
    solution["simulations"] = simulated["simulation"].to_numpy()
    if "unnorm_log_posterior" in solution:
        # The suite gives a parameter without a prior a uniform one.
        flat = [
            high - low
            for name, low, high in zip(problem.parameters, *problem.bounds, strict=True)
            if name not in problem.priors
        ]
        found["unnorm_log_posterior"] = found["llh"] + problem.log_prior() - sum(map(math.log, flat))
    for key, value in found.items():
        if not np.all(abs(value - solution[key]) <= solution[f"tol_{key}"]):
            return f"{key} is {value}, not {solution[key]}"
    return gradient_fault(problem) if problem.parameters else ""


def judge_case(path: Path) -> tuple[str, str]:
    fault = case_fault(path)
    return "wrong" if fault else "passed", fault


def judge_problem(path: Path) -> tuple[str, str]:
    """Some simulated data are not those of the nominal values, so a difference is not counted as wrong."""
    problem = covey.from_petab(path)
    data, found, nllh = problem.data, problem.predictions(), f"nllh {problem.nllh():.10g}"
    if not np.isfinite(found).all():
        return "wrong", "it has no solution"
    if (file := min(path.parent.glob("simulat*.tsv"), default=None)) is None:
        return "unchecked", nllh
    # Some files have older titles, or the names of observables with their overrides appended.
    table = pandas.read_csv(file, sep="\t").rename(columns=lambda title: title.removesuffix("Id"))
    names = [name if name in data.names else name.partition("__")[0] for name in table["observable"]]
    before = (
        table.get("preequilibrationCondition", pandas.Series([""] * len(table))).astype(object).fillna("")
    )
    pairs = zip(before, table["simulationCondition"], strict=True)
    experiments = [f"{one}:{key}".removeprefix(":") for one, key in pairs]
    ours = _sorted(data.names, data.experiments, data.times, found)
    wanted = _sorted(names, experiments, table["time"], table["simulation"]).reindex(ours.index)
    errors = (abs(ours - wanted) / abs(wanted).groupby("name").transform("max")).mask(ours == wanted, 0)
    if errors.isna().any():
        return "unchecked", f"{nllh}; {file.name} lacks some of the measurements"
    if errors.max() > COLLECTION_TOLERANCE:
        return (
            "different",
            f"{nllh}; {errors.idxmax()[0]} is off {file.name} by {errors.max():.2g} of its size",
        )
    return "passed", nllh


def _sorted(*columns: Any) -> Any:
    """The values by name, experiment and time, and by their rank among the replicates there."""
    keys = ["name", "experiment", "time"]
    frame = pandas.DataFrame(dict(zip([*keys, "value"], map(list, columns), strict=True)))
    frame = frame.astype({"time": "float32"}).sort_values("value")
    return frame.assign(rank=frame.groupby(keys).cumcount()).set_index([*keys, "rank"])["value"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help="parts of the paths of those to run")
    options = parser.parse_args()
    cases = {path: path.parents[2].name for path in sorted(options.folder.glob("v*/sbml/*/_????.yaml"))}
    problems = sorted(options.folder.glob("*/*.yaml"))
    cases |= {path: "collection" for path in problems if path.stem in (path.parent.name, "problem")}
    cases = {
        path: kind for path, kind in cases.items() if any(part in str(path) for part in options.cases or [""])
    }
    if not cases:
        parser.error(f"{options.folder} has no such cases")
    warnings.simplefilter("ignore", covey.CoveyWarning)
    counts = Counter[tuple[str, str]]()
    for path, kind in cases.items():
        try:
            verdict, remark = judge_problem(path) if kind == "collection" else judge_case(path)
        except covey.UnsupportedError as error:
            verdict, remark = "refused", str(error)
        except (ValueError, OSError) as error:
            verdict, remark = "wrong", repr(error)
        counts[kind, verdict] += 1
        if remark:
            print(f"{kind} {path.parent.name} {verdict}: {remark}", flush=True)
    for kind in dict.fromkeys(cases.values()):
        print(f"{kind}: " + ", ".join(f"{counts[kind, one]} {one}" for one in VERDICTS))
    return int(any(verdict == "wrong" for _, verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
