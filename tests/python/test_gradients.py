"""Gradients of real models, in both modes. Forward mode is held to closed forms by the command's tests."""

import random

import numpy as np
import pytest
from conftest import OSCILLATOR, needs_cpu, run_python
from numpy.testing import assert_allclose

import covey

METHODS = ["dopri5", "rkf78", "rodas4", "tsit5", "dop853", "rodas5p"]
both_modes = pytest.mark.parametrize("mode", ["forward", pytest.param("reverse", marks=needs_cpu)])


@both_modes
@pytest.mark.parametrize("method", METHODS)
def test_at_rest(method, mode):
    plan = covey.Plan("R' = kin - kout * R", method=method, gradient_mode=mode)
    gradient = plan.gradient(R=100, kin=50, kout=0.5, t_end=168, weights={"R": 1})
    assert_allclose([gradient[name][0] for name in ("kin", "kout", "R")], [2, -200, 0], rtol=1e-4, atol=1e-4)


@both_modes
@pytest.mark.parametrize("settings", [{"rtol": 1e-9}, {"rtol": 0, "atol": 1e-9}, {"dt": 0.01}])
def test_saved_times_in_both_directions(settings, mode):
    plan = covey.Plan(OSCILLATOR, times=[-0.7, 0, 0.333, 1], gradient_mode=mode, **settings)
    omega, end = np.linspace(1, 3, 40), np.resize([1, -1], 40)
    weights = {"x@t": [end < 0, np.full(40, 7), 2 * (end > 0), 3 * (end > 0)]}
    gradient = plan.gradient(x=1, v=0, omega=omega, zeta=0, t_end=end, weights=weights, by="omega")
    forward = -0.666 * np.sin(0.333 * omega) - 3 * np.sin(omega)
    assert_allclose(gradient["omega"], np.where(end > 0, forward, -0.7 * np.sin(0.7 * omega)), atol=1e-6)


def random_model(seed):
    rng = random.Random(seed)
    terms = [
        "(t > a and t < a + b ? c : 0)",
        "(mod(t, 1 + a) < b ? c : 0)",
        "c * sign(x - b + 0.5)",
        "steps(x + a) + ramp(t * b)",
        "(x * v > a - 0.5 ? b * x : c)",
    ]
    events = [
        covey.event("kick", at={"first": "a", "every": "1 + b"}, do="v = v + c * cos(t) * x"),
        covey.event("pair", at=[0.05, "2 + a * c", 4.3], do="x = x + b; z = z * c"),
        covey.event(
            "wall", crossing="x + b - 0.1 * t", direction="rising", do="z = z + v * t; v = (1 + c) * v"
        ),
        covey.event("last", at="5 + b", do="v = v * a", stop_after=1),
    ]
    first, second = rng.sample(terms, 2)
    equations = f"""x' = v; v' = -3 * x + {rng.choice(terms[:2])}; z' = {first} + {second} - 0.1 * z
        z(t0) = a * b; E = x^2 + a * v + 0.1 * t"""
    settings = {
        "events": rng.sample(events, 3),
        "stops": [covey.when("late", "t + 0.1 * x > 5 + 4 * a * b * c")],
        "tables": {"steps": ([-1, 0.3, 1], [0, 1, 3], "previous"), "ramp": ([0, 0.7, 2], [0, 1, 0])},
        "outputs": ["E"],
        "times": [1.1, 1.11, 4.3],
    }
    return equations, settings


def random_problem(seed, samples=21):
    rng = np.random.default_rng(seed)
    values = {name: rng.uniform(0.2, 0.8, samples) for name in "abcx"} | {"v": 2, "t0": 0.05, "t_end": 5.7}
    weights = {name: rng.normal(size=samples) for name in ("x", "z", "t", "E", "v@4.3")}
    return values, weights | {"E@t": rng.normal(size=(3, samples))}


INPUTS = ["a", "b", "c", "x", "v", "z", "t0", "t_end"]


@needs_cpu
@pytest.mark.parametrize("seed", range(12))
def test_the_modes_agree_on_random_models(seed):
    equations, settings = random_model(seed)
    values, weights = random_problem(seed)
    settings |= {"method": METHODS[seed % 6], "rtol": 1e-9, "atol": 1e-11, "accuracy": False}
    forward, reverse = (
        covey.Plan(equations, gradient_mode=mode, **settings).gradient(values, weights=weights, by=INPUTS)
        for mode in ("forward", "reverse")
    )
    for name in INPUTS:
        assert np.isfinite(forward[name]).all()
        assert_allclose(reverse[name], forward[name], rtol=1e-5, atol=1e-5, err_msg=name)


@needs_cpu
def test_a_gradient_does_not_depend_on_the_neighbours():
    equations, settings = random_model(3)
    values, weights = random_problem(3, 70)
    plan = covey.Plan(equations, gradient_mode="reverse", **settings)
    whole = plan.gradient(values, weights=weights, by=INPUTS)
    values, weights = (
        {name: array[..., 5::7] if np.ndim(array) else array for name, array in each.items()}
        for each in (values, weights)
    )
    part = plan.gradient(values, weights=weights, by=INPUTS)
    for name in INPUTS:
        assert part[name].tolist() == whole[name][5::7].tolist()


@needs_cpu
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_a_stiff_model_in_reverse(precision):
    equations = "a' = -k1*a + k3*b*c; b' = k1*a - k3*b*c - k2*b^2; c' = k2*b^2"
    values = {"a": 1, "b": 0, "c": 0, "k1": 0.04, "k2": 3e7, "k3": 1e4, "t_end": 1e5}
    settings = {"method": "rodas4", "rtol": 1e-5, "atol": 1e-12, "times": [40], "precision": precision}
    forward, reverse = (
        covey.Plan(equations, gradient_mode=mode, **settings).gradient(values, weights={"a": 1, "b@40": 1e4})
        for mode in ("forward", "reverse")
    )
    for name in forward:
        assert_allclose(reverse[name], forward[name], rtol=2e-3, err_msg=name)


@needs_cpu
def test_many_inputs_take_reverse_mode_and_few_take_forward():
    ring = "u[i in 0..39]' = w[i] * (u[mod(i + 1, 40)] - u[i]^3)"
    values = {"u": np.linspace(0, 1, 40), "w": np.linspace(1, 2, 40), "t_end": 1}
    for by, expected in (("w", "reverse"), ("w[3]", "forward")):
        found = {
            mode: covey.Plan(ring, gradient_mode=mode).gradient(values, weights={"u": 1}, by=by)["w[3]"][0]
            for mode in ("auto", "forward", "reverse")
        }
        assert found["auto"] == found[expected]
        assert 0 < abs(found["forward"] / found["reverse"] - 1) < 1e-4


@needs_cpu
def test_a_long_run_goes_back_in_bounded_memory():
    # Half a million steps would fill a tape of over a gigabyte.
    done = run_python("""
import resource
plan = covey.Plan("x' = v; v' = -omega^2 * x", max_dt=2e-5, gradient_mode="reverse", accuracy=False)
plan.gradient(x=1, v=0, omega=2, t_end=0.1, weights={"x": 1})
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(plan.gradient(x=1, v=0, omega=2, t_end=10, weights={"x": 1})["omega"][0])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
""")
    gradient, kilobytes = map(float, done.stdout.split())
    assert gradient == pytest.approx(-10 * np.sin(20))
    assert kilobytes < 30_000


@both_modes
def test_a_sample_that_fails_harms_no_other(mode):
    plan = covey.Plan("x' = k * x^2", gradient_mode=mode)
    with pytest.warns(covey.CoveyWarning, match="samples ended with status"):
        gradient = plan.gradient(x=1, k=[0.5, 2, 2, np.nan], t_end=1, weights={"x": [1, 1, 0, 1]})
    assert_allclose(gradient["k"], [4, np.nan, 0, np.nan], rtol=1e-4)


@both_modes
def test_one_that_is_not_finite_is_reported(mode):
    # A stiff method's matrix would spread the infinity to the sample's other derivatives.
    plan = covey.Plan("x' = sqrt(k) + c", method="tsit5", gradient_mode=mode)
    with pytest.warns(covey.CoveyWarning, match="1 of 2 samples have a gradient that is not finite"):
        gradient = plan.gradient(x=0, k=[0, 0.25], c=1, t_end=1, weights={"x": 1})
    assert not np.isfinite(gradient["k"][0])
    assert_allclose([gradient["k"][1], *gradient["c"]], 1)


@both_modes
def test_a_doubtful_gradient_is_reported(mode):
    # The state is exact at any step, and its derivative by w is not.
    plan = covey.Plan("x' = sin(w * cos(40 * t)) + 1", dt=0.1, times=[0.5], gradient_mode=mode)
    with pytest.warns(covey.CoveyWarning, match="in doubt.*solver.dt"):
        plan.gradient(x=0, w=0, t_end=1, weights={"x": 1}, by="w")


def test_a_reduction_takes_forward_mode():
    values = {"x": 0, "v": 1, "omega": 2, "zeta": 0, "t_end": 2}
    gradient = covey.Plan(OSCILLATOR, outputs=["max(x)"]).gradient(values, weights={"max(x)": 1})
    assert gradient["omega"] == pytest.approx(-0.25, abs=1e-5)
    with pytest.raises(ValueError, match=r"cannot weigh the reduction 'max\(x\)'"):
        covey.Plan(OSCILLATOR, outputs=["max(x)"], gradient_mode="reverse").gradient(
            values, weights={"max(x)": 1}
        )


def test_mistakes_are_named():
    plan, values = covey.Plan(OSCILLATOR, times=[1, 2]), {"x": 1, "v": 0, "omega": 1, "zeta": 0, "t_end": 2}
    for arguments, cause in [
        ({"weights": {"x@3": 1}}, "'x@3' can have no weight: the states are x, v, and there are also x@t"),
        ({"weights": {"x@t": [1, 2, 3]}}, "3 rows of weights for 2 times"),
        ({"weights": {"x": 1}, "by": ["omgea"]}, "no gradient by 'omgea', only by x, v, omega"),
    ]:
        with pytest.raises(ValueError, match=cause):
            plan.gradient(values, **arguments)
