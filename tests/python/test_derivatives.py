import numpy as np
import pytest
from conftest import OSCILLATOR, PROGRAM, run

import covey

OMEGA = np.linspace(1, 3, 50)
UNDAMPED = {"x": 1, "v": 0, "omega": OMEGA, "zeta": 0, "t_end": 1.005}


def test_both_modes_match_the_closed_form():
    plan = covey.Plan(OSCILLATOR, dt=0.01)
    forward = covey.solve(OSCILLATOR, UNDAMPED, dt=0.01, sensitivities=["omega", "x"])
    assert (forward.x == plan.run(UNDAMPED).x).all()
    np.testing.assert_allclose(forward["dx/domega"], -1.005 * np.sin(1.005 * OMEGA), atol=1e-7)
    np.testing.assert_allclose(forward["dx/dx"], np.cos(1.005 * OMEGA), atol=1e-7)
    gradient = plan.gradient(UNDAMPED, weights={"x": 2, "v": OMEGA})
    assert list(gradient) == ["x", "v", "omega", "zeta"]
    for name in ("omega", "x"):
        expected = 2 * forward[f"dx/d{name}"] + OMEGA * forward[f"dv/d{name}"]
        np.testing.assert_allclose(gradient[name], expected, atol=1e-13)


def test_both_modes_agree_on_costly_functions_in_float32():
    equations = (
        "a' = if(a > 0, sqrt(a), 0) * cos(w * t) - tanh(b) / w; b' = exp(-a^2) - abs(k * b) + hypot(a, k)"
    )
    values = {"a": np.linspace(-1, 1, 70), "b": 0.5, "w": 2, "k": 0.3, "steps": np.arange(70)}
    options = {"dt": 0.01, "precision": "float32"}
    forward = covey.solve(equations, values, sensitivities=["a", "w", "k"], **options)
    gradient = covey.Plan(equations, **options).gradient(values, weights={"b": 1})
    for name in ("a", "w", "k"):
        assert gradient[name].dtype == np.float32
        scale = abs(gradient[name]).max()
        assert scale > 0
        np.testing.assert_allclose(gradient[name], forward[f"db/d{name}"], atol=1e-4 * scale)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dt": 0.1, "linear": True}, "one-step matrix"),
        ({"dt": 0.1, "sensitivities": "x"}, "not both"),
    ],
)
def test_a_plan_without_a_gradient_says_so(options, cause):
    with pytest.raises(ValueError, match=cause):
        covey.Plan(OSCILLATOR, **options).gradient(UNDAMPED, weights={"x": 1})


def test_unknown_names_are_refused():
    with pytest.raises(ValueError, match="did you mean 'omega'"):
        covey.Plan(OSCILLATOR, sensitivities=["omgea"])
    with pytest.raises(ValueError, match="'omega' can have no weight: the states are x, v"):
        covey.Plan(OSCILLATOR, dt=0.1).gradient(UNDAMPED, weights={"omega": 1})


def test_misplaced_arguments_are_named():
    plan = covey.Plan(OSCILLATOR, dt=0.1)
    for weights in ([1, 0], {}):
        with pytest.raises(TypeError, match="give weights by state"):
            plan.gradient(UNDAMPED, weights=weights)
    with pytest.raises(ValueError, match="'sensitivities' is a setting"):
        plan.run(UNDAMPED, sensitivities=["omega"])
    with pytest.raises(TypeError, match="names of states or parameters"):
        covey.Plan(OSCILLATOR, sensitivities=True)


def test_a_sample_that_is_cut_short_has_no_gradient():
    plan = covey.Plan(OSCILLATOR, dt=0.01, max_steps=10)
    gradient = plan.gradient(x=1, v=0, omega=1, zeta=0, steps=[10, 11, 11], weights={"x": [1, 1, 0]})
    np.testing.assert_allclose(gradient["omega"], [-0.1 * np.sin(0.1), np.nan, 0], atol=1e-9)


def test_linear_is_an_option_unless_it_is_a_value():
    general = covey.solve(OSCILLATOR, UNDAMPED, dt=0.01)
    linear = covey.solve(OSCILLATOR, UNDAMPED, dt=0.01, linear=True)
    assert (linear.x != general.x).any()
    np.testing.assert_allclose(linear.x, general.x, atol=1e-14)
    renamed = covey.solve(
        OSCILLATOR.replace("zeta", "linear"), x=1, v=0, omega=OMEGA, linear=0, t_end=1.005, dt=0.01
    )
    assert (renamed.x == general.x).all()
    with pytest.raises(ValueError, match="x' is not linear"):
        covey.solve("x' = x^2", x=1, steps=1, dt=0.1, linear=True)


@pytest.mark.parametrize("name", ["results.csv", "results.h5"])
def test_load_finds_sensitivities(tmp_path, name):
    if name.endswith(".h5") and "with HDF5" not in run(PROGRAM, "--version").stdout:
        pytest.skip("covey was built without HDF5")
    (tmp_path / "deck.toml").write_text(
        """
        model.equations = "x' = dx; dx' = -g"
        ensemble.samples = 2
        values = { x = 0, dx = 0, g = 10, steps = 4 }
        solver.dt = 0.5
        output = { sensitivities = ["g"], times = [1], values = ["min(x)"] }
        """
    )
    run(PROGRAM, "run", "deck.toml", "--output", name, cwd=tmp_path)
    loaded = covey.load(tmp_path / name)
    assert [loaded[column][1] for column in ("dx", "dx/dg", "ddx/dg")] == pytest.approx([-20, -2, -2])
    assert [loaded[column][1] for column in ("dx@1/dg", "dmin(x)/dg")] == pytest.approx([-0.5, -2])
