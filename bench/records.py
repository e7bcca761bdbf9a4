"""Subjects with their own doses, beside a shared schedule and rxode2. Run scripts/bench-records."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from events import Run, answer_of_r, compare_with_rxode2, deck_of
from figures import duration, number, publish
from typed import medians

import covey

SUBJECTS, DOSES, OBSERVATIONS = 2000, 365, 26
FEW = 50
EQUATIONS = deck_of("dosing")["model"]["equations"]
STARTS = {"depot": 0, "centr": 0, "peri": 0, "eff": 1}


def trial_of(subjects: int) -> dict[str, Any]:
    """A year of daily doses and fortnightly observations. No two subjects share a time or an amount."""
    rng = np.random.default_rng(1)
    shape = (SUBJECTS, DOSES + OBSERVATIONS)
    planned = np.concatenate([24 * np.arange(DOSES), 336 * np.arange(1, OBSERVATIONS + 1) + 8])
    order = np.argsort(planned)
    is_dose = order < DOSES
    columns: dict[str, Any] = {
        "ID": np.arange(1, SUBJECTS + 1)[:, None],
        "TIME": planned[order] + rng.uniform(0, 4, shape),
        "EVID": is_dose,
        "AMT": is_dose * rng.uniform(5000, 15000, shape),
        "CMT": 1,
        "CL": rng.lognormal(np.log(7), 0.3, (SUBJECTS, 1)),
        "V": rng.lognormal(np.log(40), 0.5, (SUBJECTS, 1)),
    }
    return {title: np.broadcast_to(cells, shape)[:subjects].ravel() * 1.0 for title, cells in columns.items()}


def options(rtol: float) -> dict[str, Any]:
    return {"method": "dopri5", "rtol": rtol, "atol": rtol / 1000, "accuracy": False, "outputs": ["C"]}


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def beside_a_shared_schedule() -> None:
    """On the shared schedule, everyone has the first subject's doses and is saved at its observations."""
    table, first = trial_of(SUBJECTS), trial_of(1)
    is_dose = first["EVID"] == 1
    values = STARTS | {name: table[name][:: len(is_dose)] for name in ("CL", "V")}
    values |= {"t0": first["TIME"][0], "t_end": first["TIME"][-1]}

    def shared() -> covey.Plan:
        amounts = {"amount": first["AMT"][is_dose]}
        dose = covey.event("dose", at=first["TIME"][is_dose], columns=amounts, do="depot = depot + amount")
        return covey.Plan(EQUATIONS, events=[dose], times=first["TIME"][~is_dose], **options(1e-6))

    def own() -> covey.Plan:
        return covey.Plan(EQUATIONS, records=covey.records(table), **options(1e-6))

    calls: dict[str, tuple[Callable[[], object], ...]] = {
        "a run of a plan": (partial(shared().run, values), partial(own().run, STARTS)),
        "the whole call, from the table's columns": (lambda: shared().run(values), lambda: own().run(STARTS)),
    }
    rows = []
    for name, pair in calls.items():
        together, apart = medians(*(partial(seconds_of, call) for call in pair))
        rows.append([name, duration(together), duration(apart), number(apart / together)])
    publish("own doses", ["what is timed", "a shared schedule", "records", "ratio"], rows)


def beside_rxode2(folder: Path) -> None:
    tables = {few: trial_of(FEW if few else SUBJECTS) for few in (True, False)}
    for few, table in tables.items():
        rows = np.stack(list(table.values()), 1)
        np.savetxt(folder / f"{few}.csv", rows, "%.17g", ",", header=",".join(table), comments="")

    def own(rtol: float, few: bool = False) -> Run:
        start = time.perf_counter()
        result = covey.solve(EQUATIONS, STARTS, records=covey.records(tables[few]), **options(rtol))
        observed = result.at_records["C"][tables[few]["EVID"] == 0, 0]
        return time.perf_counter() - start, observed

    def rxode2(rtol: float, few: bool = False) -> Run:
        return answer_of_r("rxode2_records.R", folder / f"{few}.csv", rtol)

    compare_with_rxode2("records", own, rxode2)


if __name__ == "__main__":
    beside_a_shared_schedule()
    with tempfile.TemporaryDirectory() as scratch:
        beside_rxode2(Path(scratch))
