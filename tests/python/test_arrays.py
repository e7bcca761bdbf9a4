"""Indexed states and parameters, which have an axis more, and the code that ran."""

import os

import numpy as np
import pytest
from conftest import needs_cpu, run_python

import covey

DECAY = "x[i in 0..2]' = -k[i] * x[i]"
RATES = np.arange(1, 13).reshape(4, 3) / 10


def test_an_array_has_its_elements_on_the_last_axis():
    result = covey.solve(DECAY, x=[1, 2, 3], k=RATES, t_end=1, times=[0.5], dt=0.01)
    np.testing.assert_allclose(result.x, [1, 2, 3] * np.exp(-RATES))
    np.testing.assert_allclose(result.saved["x"][0], [1, 2, 3] * np.exp(-RATES / 2))
    assert (result["x[1]"] == result.x[:, 1]).all()


def test_one_value_serves_every_element_that_has_none():
    result = covey.solve(DECAY, {"x[1]": 5}, x=1, k=covey.uniform(0, 1), t_end=1, dt=0.01, samples=7)
    assert len(np.unique(result.k)) == 21
    np.testing.assert_allclose(result.x, [1, 5, 1] * np.exp(-result.k))


def test_a_wrong_last_axis_is_refused():
    with pytest.raises(ValueError, match="3"):
        covey.solve(DECAY, x=1, k=RATES.T, t_end=1, dt=0.01)


def test_both_modes_reach_through_a_start():
    equations, values = f"{DECAY}; x[i in 0..2](t0) = dose * k[i]", {"k": RATES, "dose": 2, "t_end": 1}
    expected = 2 * (1 - RATES) * np.exp(-RATES)
    gradient = covey.Plan(equations, dt=0.01).gradient(values, weights={"x": 1})
    np.testing.assert_allclose(gradient["k"], expected, atol=1e-8)
    np.testing.assert_allclose(gradient["dose"], (RATES * np.exp(-RATES)).sum(axis=1), atol=1e-8)
    forward = covey.solve(equations, values, dt=0.01, sensitivities=["k"])
    np.testing.assert_allclose(forward["dx[2]/dk[2]"], expected[:, 2], atol=1e-8)


@needs_cpu
@pytest.mark.parametrize("size", [3, 300])
def test_a_gradient_has_the_same_bits_interpreted_and_compiled(monkeypatch, size):
    equations = f"x[i in 0..{size - 1}]' = tanh(k * x[mod(i + 1, {size})]) - max(x[i], t) / k"
    start = np.random.default_rng(1).uniform(size=(30, size))
    gradients = []
    for mode, code in (("never", "interpreted"), ("always", "compiled")):
        monkeypatch.setenv("COVEY_COMPILE", mode)
        plan = covey.Plan(equations, dt=0.1)
        assert plan.run(x=start, k=2, steps=1).report.model_code == code
        gradients.append(plan.gradient(x=start, k=2, steps=np.arange(30), weights={"x": start}))
    for name in ("x", "k"):
        np.testing.assert_array_equal(gradients[0][name], gradients[1][name])


@needs_cpu
def test_a_missing_compiler_warns_once(tmp_path):
    variables = {"COVEY_COMPILE": "always", "COVEY_CC": "/no/cc", "COVEY_CACHE_DIR": str(tmp_path / "cache")}
    code = "for _ in range(2): print(plan.run(x=1, v=0, omega=1, zeta=0, steps=1).report.model_code)"
    done = run_python(code, env=os.environ | variables)
    assert done.stdout == "interpreted\n" * 2
    assert done.stderr.count("no C compiler") == 1


class OnDevice:
    """As JAX's array on a GPU, it copies itself to the host for NumPy and has no `get`."""

    __cuda_array_interface__ = None
    shape = (2,)

    def __dlpack_device__(self):
        return 2, 0

    def __array__(self, dtype=None, copy=None):
        return np.array([0.5, 1.0])


class OnDeviceWithGet:
    """As CuPy's array on an AMD GPU, it has no CUDA interface and copies itself only when told to."""

    shape = (2,)

    def __dlpack_device__(self):
        return 10, 0

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def get(self):
        return np.array([0.5, 1.0])


@pytest.mark.parametrize("array", [OnDevice(), OnDeviceWithGet()])
def test_an_array_on_a_device_is_brought_to_the_host(array):
    assert covey.Plan("x' = 1", times=array).times == (0.5, 1.0)


def test_distributions_and_events_keep_what_they_were_given():
    given = np.array([1.0, 2.0])
    event = covey.event("dose", at=given, columns={"amount": given}, do="x = x + amount")
    values = {"x": covey.uniform(given[0, ...], given[1, ...]), "k": covey.normal(0, 1, within=given)}
    given += 10
    result = covey.solve("x' = k", values, events=[event], t_end=3, samples=50)
    assert ((result.k >= 1) & (result.k <= 2)).all()
    assert abs(result.x - 3 * result.k - 4.5).max() <= 0.5
