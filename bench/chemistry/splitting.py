"""Hydrogen's cells through 100 short calls, beside KokkosODE's BDF and CVODE. Run scripts/bench-cells.

All run on one thread. Each form of each program gets the loosest tolerance at which all cells meet the error
after the last call.
"""

import ctypes
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cantera
import numpy as np
from cases import CASES, PRESSURE, Ignition, error_of, ignition_cells
from cvode_reactor import library_of
from figures import ROOT, duration, number, publish

import covey

CALLS, SPAN, ERROR, FLOOR = 100, 1e-6, 1e-4, 1e-6
OWN_CELLS = 100_000
Solver = Callable[
    [Any, float], float
]  # It advances rows through all calls at an rtol, and returns the seconds.


def timed(call: Callable[[int], object]) -> float:
    start = time.perf_counter()
    for step in range(CALLS):
        call(step)
    return time.perf_counter() - start


def plan_of(method: Any, rtol: float, **more: Any) -> covey.Plan:
    equations = covey.from_cantera("h2o2.yaml").equations
    return covey.Plan(equations, method=method, rtol=rtol, atol=rtol * FLOOR, accuracy=False, **more)


def own(method: str, rows: Any, rtol: float) -> float:
    plan = plan_of(method, rtol)
    plan.advance(rows, 0, 0, P=PRESSURE)  # This compiles and allocates.
    plan.set_step_sizes(np.zeros(len(rows)))
    return timed(lambda step: plan.advance(rows, step * SPAN, SPAN, P=PRESSURE))


def peer(call: Callable[..., None], keeps_steps: bool, rows: Any, rtol: float) -> float:
    steps = np.zeros(len(rows))
    numbers = [*map(ctypes.c_double, (PRESSURE, SPAN, rtol, rtol * FLOOR))]
    kept = ctypes.c_void_p(steps.ctypes.data if keeps_steps else None)
    return timed(lambda _: call(ctypes.c_void_p(rows.ctypes.data), len(rows), *numbers, kept))


def programs() -> dict[str, dict[str, Solver]]:
    reactor = ctypes.CDLL(str(library_of("h2o2.yaml")))
    kokkos = ctypes.CDLL(str(ROOT / "build/lib/libcovey_peer_kokkos_bdf.so"))
    calls = {
        "KokkosODE's BDF": lambda *given: kokkos.advance_cells(*given, reactor.rates_at, reactor.jacobian_at),
        "CVODE": lambda *given: reactor.advance_cells(*given[:-1], 0, given[-1]),
    }
    forms = {"starts afresh": False, "keeps its step": True}
    return {"covey": {f"`{method}`": partial(own, method) for method in ("rodas4", "rodas5p")}} | {
        name: {form: partial(peer, call, keeps) for form, keeps in forms.items()}
        for name, call in calls.items()
    }


def truth_of(cells: Any) -> Any:
    gas = cantera.Solution("h2o2.yaml", transport_model=None)
    rows = []
    for cell in cells:
        gas.TPY = cell[0], PRESSURE, cell[1:]
        network = cantera.ReactorNet([cantera.IdealGasConstPressureReactor(gas, clone=False)])
        network.rtol, network.atol = 1e-11, 1e-20
        network.advance(CALLS * SPAN)
        rows.append([gas.T, *gas.Y])
    return np.array(rows)


def fitted(solver: Solver, cells: Any, truth: Any) -> tuple[float, float, float]:
    """The seconds, rtol and error at the loosest tolerance that serves. A few cells try it first."""
    for rtol in 10 ** -np.arange(2, 10.1, 0.5):
        for chosen in (slice(None, None, 16), slice(None)):
            rows = cells[chosen].copy()
            seconds, error = solver(rows, rtol), error_of(rows, truth[chosen], FLOOR)
            if error > ERROR:
                break
        else:
            return seconds, rtol, error
    return np.inf, np.nan, np.nan


def attempts_over_least(method: str, cells: Any, rtol: float) -> float:
    """The least is that of one run whose steps are no longer than a call."""
    plan, rows = plan_of(method, rtol), cells.copy()
    reports = [plan.advance(rows, step * SPAN, SPAN, P=PRESSURE) for step in range(CALLS)]
    starts = dict(zip(plan.states, cells.T, strict=True))
    whole = plan_of(method, rtol, max_dt=SPAN).run(starts, P=PRESSURE, t_end=CALLS * SPAN)
    return float(sum(one.steps + one.rejected for one in reports) / (whole.steps + whole.rejected).sum())


def main() -> None:
    case = CASES["hydrogen"]
    assert isinstance(case, Ignition)
    cells = ignition_cells(case)
    truth, many = truth_of(cells), np.resize(cells, (OWN_CELLS, cells.shape[1]))
    best = {}
    for name, forms in programs().items():
        (_, rtol, error), form = min((fitted(solver, cells, truth), form) for form, solver in forms.items())
        best[name] = (form, forms[form], rtol, error, many if name == "covey" else cells)
    rounds = [
        [solver(rows.copy(), rtol) / len(rows) for _, solver, rtol, _, rows in best.values()]
        for _ in range(3)
    ]
    seconds = [statistics.median(each) / CALLS for each in zip(*rounds, strict=True)]
    table = [
        [name, form, number(rtol, 2), number(error, 2), duration(time), number(time / seconds[0], 2)]
        for (name, (form, _, rtol, error, _)), time in zip(best.items(), seconds, strict=True)
    ]
    publish("splitting", ["program", "form", "rtol", "error", "a cell and a call", "over covey's"], table)

    form, solver, rtol, _, _ = best["covey"]
    rows = many[: OWN_CELLS // 10]
    layouts = [solver(rows.copy("C"), rtol) / solver(rows.copy("F"), rtol) for _ in range(5)]
    command = [ROOT / "build/bin/covey_bench_cells", "--benchmark_format=json"]
    results = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["benchmarks"]
    calls = {result["name"]: 1e-9 * result["real_time"] for result in results}
    figures = {
        "steps in those 100 calls, over those of one run whose steps are no longer than a call": number(
            attempts_over_least(form.strip("`"), cells, rtol)
        ),
        "a row-major array of hydrogen's cells, over a column-major one": number(statistics.median(layouts)),
        "the same for Robertson's three states, with one step a call": number(
            calls["row_major"] / calls["column_major"]
        ),
        "a call from C++ on one such cell": duration(calls["one_cell"]),
    }
    publish("calls", ["figure", "value"], [list(row) for row in figures.items()])


if __name__ == "__main__":
    main()
