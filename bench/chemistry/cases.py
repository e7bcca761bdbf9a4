"""The cells of the chemistry benchmark, and the measure of their error."""

import csv
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cantera
import musica
import numpy as np

import covey

PRESSURE = 101325.0
TS1 = Path(musica.__file__).parent / "configs/v1/ts1/ts1.json"


class Ignition(NamedTuple):
    """A cell is a row of T and Y."""

    title: str
    mechanism: str
    fuel: str
    temperature: float
    span: float
    floor: float = 1e-6
    error: float = 1e-4
    cells: int = 512


class Atmosphere(NamedTuple):
    """A cell's result is a row of concentrations. The floor is some 600 molecules in a cm³."""

    title: str
    span: float
    floor: float = 1e-15
    error: float = 1e-3
    cells: int = 64  # MICM takes over 10 ms for each.


class AirCells(NamedTuple):
    """Each value has an entry for each cell."""

    temperature: Any
    pressure: Any
    concentrations: dict[str, Any]
    rates: dict[str, Any]


Case = Ignition | Atmosphere
CASES: dict[str, Case] = {
    "hydrogen": Ignition("hydrogen, 1 µs", "h2o2.yaml", "H2", 1100, 1e-6),
    "gri-short": Ignition("GRI-Mech 3.0, 1 µs", "gri30.yaml", "CH4", 1400, 1e-6),
    "gri-long": Ignition("GRI-Mech 3.0, 100 µs", "gri30.yaml", "CH4", 1400, 1e-4),
    "ts1": Atmosphere("MOZART-TS1, 30 s", 30.0),
}


def error_of(found: Any, truth: Any, floor: float) -> float:
    return float(np.nan_to_num(abs(found - truth) / (abs(truth) + floor), nan=np.inf).max())


@cache
def ignition_cells(case: Ignition) -> Any:
    """They are spread evenly over Cantera's own steps through 10 ms of a stoichiometric mixture."""
    gas = cantera.Solution(case.mechanism, transport_model=None)
    gas.TP = case.temperature, PRESSURE
    gas.set_equivalence_ratio(1, case.fuel, "O2:1, N2:3.76")
    network = cantera.ReactorNet([cantera.IdealGasConstPressureReactor(gas, clone=False)])
    rows = []
    while network.time < 0.01:
        rows.append([gas.T, *gas.Y])
        network.step()
    # Cantera clips and normalises what it is given, so this gives every solver the same start.
    cells = np.maximum(np.array(rows)[np.linspace(0, len(rows) - 1, case.cells).round().astype(int)], 0)
    cells[:, 1:] /= cells[:, 1:].sum(1, keepdims=True)
    return cells


@cache
def air_cells(case: Atmosphere) -> AirCells:
    """MUSICA's own start for TS1. Each value of each cell differs from it by up to 10%."""
    values: dict[str, float] = {}
    with TS1.with_name("initial_conditions.csv").open() as file:
        for key, first, *rest in csv.reader(file):
            if key.startswith("SURF."):
                values[f"{key}.effective radius [m]"] = float(first)
                values[f"{key}.particle number concentration [# m-3]"] = float(rest[0])
            else:
                values[key] = float(first)
    air, random = covey.from_musica(TS1), np.random.default_rng(1)

    def varied(key: str) -> Any:
        return values.get(key, 0.0) * random.uniform(0.9, 1.1, case.cells)

    return AirCells(
        varied("ENV.temperature"),
        varied("ENV.pressure"),
        {name: varied(f"CONC.{name}") for name in air.species},
        {key: varied(key) for key in air.rate_parameters},
    )
