"""The package on the simulated GPU. Its model is that of the C tests, so the two share one compilation."""

import numpy as np
import pytest
from conftest import OSCILLATOR, ROOT

import covey


def test_arrays_on_the_host_go_to_the_device_and_back():
    plan = covey.Plan(OSCILLATOR, dt=0.01)
    for omega in (np.linspace(1, 2, 70), np.linspace(2, 3, 70)):
        result = plan.run(x=1, v=0, omega=omega, zeta=0, steps=100)
        assert result.x == pytest.approx(np.cos(omega), abs=1e-7)
        assert result.statistics["x"]["max"] == result.x.max()
        assert result.accuracy.checked >= 32


def test_a_deck_gives_the_checksum_of_its_columns():
    result = covey.run(ROOT / "inputs/spread100.toml", set={"ensemble.samples": 300})
    assert result.full_report["verification"]["passed"]
    assert covey.Result(result.columns).checksum == result.checksum


def test_cells_on_the_host_go_to_the_device_and_back():
    block, omega = np.full((2, 9), -7.0), np.linspace(1, 2, 7)
    u = block[:, 7:0:-1].T
    u[...] = [1, 0]
    covey.Plan(OSCILLATOR, dt=0.01).advance(u, 0, 1, omega=omega, zeta=0, mask=omega > 1)
    assert u[:, 0] == pytest.approx([1, *np.cos(omega[1:])], abs=1e-7)
    assert (block == -7).sum() == 4
