"""Noise, algebraic states and the change of method, from Python."""

import numpy as np
import pytest

import covey

GEOMETRIC = "x' = mu * x + sigma * x * noise(1)"


def test_noise_has_the_paths_of_the_same_deck():
    values = {"x": 1, "mu": 0.1, "sigma": 0.2, "t_end": 1}
    result = covey.solve(GEOMETRIC, values, dt=0.01, samples=500, seed=3)
    deck = {"model": {"equations": GEOMETRIC}, "values": values, "solver": {"dt": 0.01}}
    assert result.checksum == covey.run(deck | {"ensemble": {"samples": 500, "seed": 3}}).checksum
    assert len(set(result.x)) == 500
    from_arrays = covey.solve(GEOMETRIC, values | {"x": np.ones(100)}, dt=0.01, seed=3, first=400)
    assert np.array_equal(from_arrays.x, result.x[400:])


def test_the_gradient_of_a_noisy_run_follows_its_paths():
    plan = covey.Plan(GEOMETRIC, dt=0.01)
    values = {"x": np.linspace(1, 2, 50), "mu": 0.1, "sigma": 0.2, "t_end": 1}
    gradient = plan.gradient(values, weights={"x": 1})
    above, below = (plan.run(values | {"sigma": 0.2 + step}).x for step in (1e-6, -1e-6))
    assert gradient["sigma"] == pytest.approx((above - below) / 2e-6, abs=1e-6)
    with pytest.raises(ValueError, match="only forward mode"):
        covey.Plan(GEOMETRIC, dt=0.01, gradient_mode="reverse").gradient(values, weights={"x": 1})


def test_the_method_suits_the_equations():
    texts = (GEOMETRIC, "x' = z; 0 = z + x", "noise(k) = k; x' = noise(1)")
    assert [covey.Plan(text, dt=0.1).method for text in texts] == ["milstein", "rodas5p", "rk4"]
    assert covey.Plan("x' = -x").method == covey.Plan("x' = -x", dt=0.1, rtol=1e-8).method == "auto"


def test_an_inconsistent_sample_has_its_status():
    with pytest.warns(covey.CoveyWarning, match="inconsistent"):
        result = covey.solve("x' = 0; 0 = exp(z) - x", x=[2, -1], t_end=1)
    assert list(result.status) == [covey.Status.FINISHED, covey.Status.INCONSISTENT]
    assert result.z[0] == pytest.approx(np.log(2))


@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_auto_has_gradients(mode):
    plan = covey.Plan("x' = -c * x; y' = k * (x - y)", method="auto", rtol=1e-8, gradient_mode=mode)
    values = {"x": 1, "y": 0, "c": 0.5, "k": np.array([2, 1e6]), "t_end": 1}
    k = values["k"]
    exact = k / (k - 0.5) * (np.exp(-0.5) - np.exp(-k))
    assert plan.gradient(values, weights={"y": 1})["x"] == pytest.approx(exact, rel=1e-6)
