"""covey and its peers, each in the forms that could be its quickest. atol is rtol times the case's floor."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

import cantera
import musica
import numpy as np
from cases import PRESSURE, TS1, Atmosphere, Case, Ignition, air_cells, ignition_cells
from cvode_reactor import library_of

import covey

MOST_STEPS = 100_000
# The amounts in a reactor of moles are then about as large as its mass fractions, and suit the same atol.
VOLUME = 50.0


class Integrator(Protocol):
    def load(self, rtol: float, cells: Any) -> None:
        """Takes the starts of the cells with these indices. It is not timed."""

    def advance(self) -> None: ...

    def results(self) -> Any:
        """A row for each cell, with NaN if it did not finish."""


class Form(NamedTuple):
    program: str
    title: str
    make: Callable[..., Integrator]
    options: tuple[Any, ...]


class Covey:
    def __init__(self, case: Case, method: str) -> None:
        self.case, self.method = case, method
        self.model = (
            covey.from_cantera(case.mechanism) if isinstance(case, Ignition) else covey.from_musica(TS1)
        )
        self.plan_for = cache(self._plan)

    def _plan(self, rtol: float) -> Any:
        return self.model.plan(method=self.method, rtol=rtol, atol=rtol * self.case.floor, accuracy=False)

    def load(self, rtol: float, cells: Any) -> None:
        self.plan = self.plan_for(rtol)
        if isinstance(self.case, Ignition):
            rows = ignition_cells(self.case)[cells]
            self.values = {"T": rows[:, 0], "P": PRESSURE, "Y": rows[:, 1:]}
            return
        air = air_cells(self.case)
        self.values = {
            "T": air.temperature[cells],
            "P": air.pressure[cells],
            "concentrations": {name: column[cells] for name, column in air.concentrations.items()},
            "rates": {key: column[cells] for key, column in air.rates.items()},
        }

    def advance(self) -> None:
        self.result = result = self.plan.run(self.values, t_end=self.case.span)
        self.rows = np.column_stack([result.T, result.Y]) if "Y" in self.values else result.concentrations

    def results(self) -> Any:
        return np.where((self.result.status == covey.Status.FINISHED)[:, None], self.rows, np.nan)


class Cantera:
    """One reactor and one network serve all the cells."""

    def __init__(self, case: Ignition, kind: str, is_preconditioned: bool) -> None:
        self.case, self.gas = case, cantera.Solution(case.mechanism, transport_model=None)
        self.reactor = getattr(cantera, kind)(self.gas, clone=False, volume=VOLUME)
        self.network = cantera.ReactorNet([self.reactor])
        self.network.max_steps = MOST_STEPS
        if is_preconditioned:
            self.network.preconditioner = cantera.AdaptivePreconditioner()
            self.network.derivative_settings = {"skip-third-bodies": True, "skip-falloff": True}

    def load(self, rtol: float, cells: Any) -> None:
        self.network.rtol, self.network.atol = rtol, rtol * self.case.floor
        self.rows = ignition_cells(self.case)[cells]

    def advance(self) -> None:
        gas, reactor, network, span = self.gas, self.reactor, self.network, self.case.span
        for row in self.rows:
            gas.TPY = row[0], PRESSURE, row[1:]
            reactor.volume = VOLUME
            reactor.syncState()
            network.initial_time = 0
            try:
                network.advance(span)
                row[0], row[1:] = gas.T, gas.Y
            except cantera.CanteraError:
                row[:] = np.nan

    def results(self) -> Any:
        return self.rows


class Cvode:
    def __init__(self, case: Ignition, uses_lapack: bool) -> None:
        self.case, self.uses_lapack = case, uses_lapack
        self.library = ctypes.CDLL(str(library_of(case.mechanism)))

    def load(self, rtol: float, cells: Any) -> None:
        self.rtol, self.rows = rtol, ignition_cells(self.case)[cells]

    def advance(self) -> None:
        numbers = map(ctypes.c_double, (PRESSURE, self.case.span, self.rtol, self.rtol * self.case.floor))
        rows = ctypes.c_void_p(self.rows.ctypes.data)
        self.library.advance_cells(rows, len(self.rows), *numbers, int(self.uses_lapack), None)

    def results(self) -> Any:
        return self.rows


class Micm:
    """The cells of a state share their steps and its memory, so the size of a state is part of the form."""

    def __init__(self, case: Atmosphere, kind: str, block: int) -> None:
        self.case, self.block = case, block
        self.solver = musica.MICM(config_path=str(TS1), solver_type=getattr(musica.SolverType, kind))

    def load(self, rtol: float, cells: Any) -> None:
        air, settings = air_cells(self.case), self.solver.get_solver_parameters()
        settings.relative_tolerance, settings.max_number_of_steps = rtol, MOST_STEPS
        settings.absolute_tolerances = [rtol * self.case.floor] * len(air.concentrations)
        self.solver.set_solver_parameters(settings)
        self.states = []
        for first in range(0, len(cells), self.block):
            own = cells[first : first + self.block]
            state = self.solver.create_state(len(own))
            state.set_conditions(air.temperature[own].tolist(), air.pressure[own].tolist())
            state.set_concentrations({key: one[own].tolist() for key, one in air.concentrations.items()})
            state.set_user_defined_rate_parameters({key: one[own].tolist() for key, one in air.rates.items()})
            self.states.append(state)

    def advance(self) -> None:
        self.outcomes = [self.solver.solve(state, self.case.span) for state in self.states]

    def results(self) -> Any:
        blocks = []
        for state, outcome in zip(self.states, self.outcomes, strict=True):
            found = state.get_concentrations()
            rows = np.array([found[name] for name in air_cells(self.case).concentrations]).T
            has_finished = abs(outcome.stats.final_time / self.case.span - 1) < 1e-12
            blocks.append(rows if has_finished else rows * np.nan)
        return np.concatenate(blocks)


OWN_FORMS = [Form("covey", f"`{method}`", Covey, (method,)) for method in ("rodas4", "rodas5p")]
CANTERA_FORMS = [
    Form("Cantera", f"`{kind}`" + ", preconditioned" * is_preconditioned, Cantera, (kind, is_preconditioned))
    for kind, is_preconditioned in (
        ("IdealGasConstPressureReactor", False),
        ("ConstPressureReactor", False),
        ("IdealGasConstPressureMoleReactor", False),
        ("IdealGasConstPressureMoleReactor", True),
    )
]
CVODE_FORMS = [
    Form("CVODE", title, Cvode, (index,)) for index, title in enumerate(("its own LU", "LAPACK's LU"))
]
# The first of these is the truth. Backward Euler is left out, since it has no control of its error.
MICM_FORMS = [
    Form("MICM", f"`{method}{order}`, {block} to a state", Micm, (method + order, block))
    for method in ("rosenbrock_dae6", "rosenbrock_dae4", "rosenbrock")
    for order, block in (("", 4), ("", 16), ("", 64), ("_standard_order", 1))
]
