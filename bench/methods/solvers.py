"""covey and its peers on one problem. Each takes rtol, and gives the seconds of a sample and its end.

All run on one thread, and none is timed while it compiles. SciPy and CVODE have a right side and an exact
Jacobian that Numba compiles, and heyoka has its batch mode.
"""

import ctypes
import math
import os
import statistics
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import heyoka
import numba
import numpy as np
import sympy
from problems import PROBLEMS, Problem
from scipy.integrate import solve_ivp

import covey

Solver = Callable[[float], tuple[float, Any]]
SAMPLES = 128
MOST_STEPS = 1_000_000


def seconds_of(call: Callable[[], object]) -> float:
    """The median of up to five calls, which stop after a tenth of a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.1:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def own(problem: Problem, method: str, is_watched: bool = False) -> Solver:
    """The time is that of the whole call, without the check of accuracy."""
    states = covey.Plan(problem.equations).states
    settings: dict[str, Any] = {"method": method, "accuracy": False}
    if is_watched:
        settings["times"] = np.linspace(0, problem.t_end, 200)
        settings["events"] = [covey.event("half", crossing=f"{states[0]} - 0.5")]

    def solve(rtol: float) -> tuple[float, Any]:
        plan = covey.Plan(problem.equations, rtol=rtol, atol=rtol * problem.atol_share, **settings)
        run = partial(
            plan.run, dict(zip(states, problem.start, strict=True)), t_end=np.full(SAMPLES, problem.t_end)
        )
        result = run()
        return seconds_of(run) / SAMPLES, [result[state][0] for state in states]

    return solve


@cache
def compiled(name: str) -> tuple[Any, Any]:
    """Functions that write the slopes, and the Jacobian by columns, into their second argument."""
    states = sympy.symbols(f"y:{len(PROBLEMS[name].start)}")
    slopes = sympy.Matrix(PROBLEMS[name].slopes(*states))

    def writer(expressions: Any) -> Any:
        common, reduced = sympy.cse(list(expressions))
        lines = [f"{state} = y[{k}]" for k, state in enumerate(states)]
        lines += [f"{symbol} = {value}" for symbol, value in common]
        lines += [f"out[{k}] = {value}" for k, value in enumerate(reduced)]
        scope: dict[str, Any] = {}
        exec("def write(y, out):\n " + "\n ".join(lines), scope)
        # Reordering would spoil Robertson's conservation of mass, and so the peers' accuracy.
        return numba.njit(fastmath=not PROBLEMS[name].is_stiff)(scope["write"])

    return writer(slopes), writer(slopes.jacobian(states).T) if PROBLEMS[name].is_stiff else None


def scipy(name: str, method: str) -> Solver:
    problem, (write_slopes, write_jacobian) = PROBLEMS[name], compiled(name)
    size = len(problem.start)

    @numba.njit
    def slopes(_: float, y: Any) -> Any:
        out = np.empty(size)
        write_slopes(y, out)
        return out

    @numba.njit
    def jacobian(_: float, y: Any) -> Any:
        out = np.empty(size * size)
        write_jacobian(y, out)
        return out.reshape(size, size).T

    def solve(rtol: float) -> tuple[float, Any]:
        ends = []
        settings = {"rtol": rtol, "atol": rtol * problem.atol_share} | (
            {"jac": jacobian} if problem.is_stiff else {}
        )

        def run() -> None:
            found = solve_ivp(slopes, (0, problem.t_end), np.array(problem.start, float), method, **settings)
            ends.append(found.y[:, -1] if found.success else math.nan)

        return seconds_of(run), ends[0]

    solve(1e-2)
    return solve


def cvode(name: str) -> Solver:
    """BDF with a dense Newton iteration if the problem is stiff, and otherwise Adams with a fixed point."""
    problem, (write_slopes, write_jacobian) = PROBLEMS[name], compiled(name)
    size, pointer, real = len(problem.start), ctypes.c_void_p, ctypes.c_double
    folder = Path(os.environ.get("SUNDIALS_ROOT", "/usr")) / "lib"
    library = ctypes.CDLL(str(next(folder.rglob("libsundials_cvode.so"))))

    def call(function: str, *arguments: Any) -> Any:
        getattr(library, function).restype = pointer
        return pointer(getattr(library, function)(*arguments))

    data_of = ctypes.CFUNCTYPE(ctypes.POINTER(real), pointer)
    vector_data, matrix_data = (
        data_of(("N_VGetArrayPointer", library)),
        data_of(("SUNDenseMatrix_Data", library)),
    )

    def slopes(_: float, y: Any, out: Any, data: Any) -> int:
        write_slopes(vector_data(y), vector_data(out))
        return 0

    def jacobian(
        _: float, y: Any, slope: Any, out: Any, data: Any, work1: Any, work2: Any, work3: Any
    ) -> int:
        write_jacobian(vector_data(y), matrix_data(out))
        return 0

    def callback(function: Any, pointers: int) -> Any:
        return numba.cfunc(numba.intc(numba.double, *[numba.types.voidptr] * pointers))(function).ctypes

    context, state = pointer(), np.array(problem.start, float)
    library.SUNContext_Create(0, ctypes.byref(context))
    vector = call("N_VMake_Serial", ctypes.c_int64(size), pointer(state.ctypes.data), context)
    memory = call("CVodeCreate", 2 if problem.is_stiff else 1, context)
    library.CVodeInit(memory, callback(slopes, 3), real(0), vector)
    library.CVodeSetMaxNumSteps(memory, ctypes.c_long(MOST_STEPS))
    if problem.is_stiff:
        matrix = call("SUNDenseMatrix", ctypes.c_int64(size), ctypes.c_int64(size), context)
        library.CVodeSetLinearSolver(memory, call("SUNLinSol_Dense", vector, matrix, context), matrix)
        library.CVodeSetJacFn(memory, callback(jacobian, 7))
    else:
        library.CVodeSetNonlinearSolver(memory, call("SUNNonlinSol_FixedPoint", vector, 0, context))

    def run() -> None:
        state[:] = problem.start
        library.CVodeReInit(memory, real(0), vector)
        if library.CVode(memory, real(problem.t_end), vector, ctypes.byref(real()), 1) < 0:
            state[:] = math.nan

    def solve(rtol: float) -> tuple[float, Any]:
        library.CVodeSStolerances(memory, real(rtol), real(rtol * problem.atol_share))
        return seconds_of(run), state.copy()

    return solve


def taylor(problem: Problem) -> Solver:
    states = heyoka.make_vars(*(f"y{k}" for k in range(len(problem.start))))
    system = list(zip(states, problem.slopes(*states), strict=True))
    lanes = heyoka.recommended_simd_size()
    start = np.repeat(np.array(problem.start, float)[:, None], lanes, 1)

    def solve(rtol: float) -> tuple[float, Any]:
        integrator = heyoka.taylor_adaptive_batch(system, start, tol=rtol, fast_math=True)

        def run() -> None:
            integrator.set_time(0.0)
            integrator.state[:] = start
            integrator.propagate_until(problem.t_end, max_steps=MOST_STEPS)

        seconds = seconds_of(run) / lanes
        return seconds, integrator.state[:, 0] if integrator.time[0] == problem.t_end else math.nan

    return solve
