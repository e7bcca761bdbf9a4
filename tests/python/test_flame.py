"""The flame's chemistry and its stored reference values, against Cantera."""

import json

import numpy as np
import pytest
from conftest import PROGRAM, run

ct = pytest.importorskip("cantera")

FOURIER_NUMBER = 2e-4 * 1e-6 / 50e-6**2


def flame_by_cantera(gas, cells, steps):
    """The same split steps, written from the manual. Gives the states as (x, y, state)."""
    gas.TPX = 300, ct.one_atm, "H2:2, O2:1, N2:3.76"
    u = np.tile([300.0, *gas.Y], (*cells, 1))
    x, y = np.indices(cells) + 0.5
    u[np.hypot(x - cells[0] / 4, y - cells[1] / 4) <= min(cells) / 8, 0] = 2000
    reactor = ct.IdealGasConstPressureReactor(gas, clone=False)
    network = ct.ReactorNet([reactor])
    network.rtol, network.atol = 1e-10, 1e-18

    def react(state):
        gas.TPY = state[0], ct.one_atm, state[1:]
        reactor.syncState()
        network.initial_time = 0
        network.advance(1e-6)
        return [reactor.T, *gas.Y]

    for _ in range(steps):
        around = sum(np.roll(u, 1, axis) + np.roll(u, -1, axis) for axis in (0, 1))
        u += FOURIER_NUMBER * (around - 4 * u)
        # By symmetry, most states stand in eight cells.
        distinct, where = np.unique(u.reshape(-1, u.shape[-1]), axis=0, return_inverse=True)
        u = np.array([react(state) for state in distinct])[where].reshape(u.shape)
    return u


def figures_of(gas, u):
    return {
        f"{kind}({name})": reduce(u[..., k])
        for k, name in enumerate(["T", *gas.species_names])
        for kind, reduce in (("mean", np.mean), ("max", np.max))
    }


def flame_report(folder, *settings):
    run(PROGRAM, "flame", *(f"--set={setting}" for setting in settings), "--report", folder / "flame.json")
    return json.loads((folder / "flame.json").read_text())


def test_cantera_confirms_the_reference_values_and_a_flame_at_tight_tolerances(tmp_path):
    settings = ["grid.cells=[32,32]", "steps=30", "solver.rtol=1e-9", "solver.atol=1e-16"]
    report = flame_report(tmp_path, *settings)
    reference = report["verification"]["reference"]
    gas = ct.Solution("h2o2.yaml")
    truth = figures_of(gas, flame_by_cantera(gas, reference["cells"], reference["steps"]))
    stored = {name: value["expected"] for name, value in reference["values"].items()}
    assert len(stored) == 12
    assert stored == pytest.approx({name: truth[name] for name in stored}, rel=1e-7, abs=0)
    found = {
        f"{kind}({name})": value
        for name, both in report["statistics"].items()
        for kind, value in both.items()
    }
    assert found == pytest.approx(truth, rel=1e-7, abs=0)


def test_the_rates_are_canteras():
    """Random mixtures of every species reach each reaction in both directions, and argon's efficiencies."""
    gas = ct.Solution("h2o2.yaml")
    random = np.random.default_rng(1)
    inputs, rates, scales = [], [], []
    for _ in range(200):
        gas.TPY = random.uniform(250, 3500), 10 ** random.uniform(3, 7), 10 ** random.uniform(-6, 0, 10)
        inputs.append([gas.P, gas.T, *gas.Y])
        heating = gas.partial_molar_enthalpies / gas.cp_mass
        production = gas.net_production_rates / gas.density
        traffic = (gas.creation_rates + gas.destruction_rates) / gas.density
        rates.append([-heating @ production, *(gas.molecular_weights * production)])
        scales.append([abs(heating) @ traffic, *(gas.molecular_weights * traffic)])
    lines = "\n".join(" ".join(map(str, row)) for row in inputs)
    program = PROGRAM.with_name("covey_hydrogen_rates")
    if not program.exists():
        pytest.skip("covey was built without its tests")
    found = np.loadtxt(run(program, input=lines).stdout.splitlines())
    assert np.all(abs(found - rates) <= 1e-11 * np.array(scales))
