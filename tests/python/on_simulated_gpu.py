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
