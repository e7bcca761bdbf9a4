import numpy as np
import pytest
from conftest import run_python
from numpy.testing import assert_allclose
from test_gradients import both_modes

import covey

DECAY = "A' = -k * A; C = A / V"
DOSE = covey.event("dose", at=[0, 2], do="A = A + 10")
TIMES = np.array([0.5, 2, 1, 3.5])
OBSERVED = np.array([3, 5.5, np.nan, 1])
K = np.linspace(0.3, 1.2, 50)
VALUES = {"A": 0, "k": K, "V": 2}


def closed_form(times, data, sigma):
    """The loss, and its gradient by k and V."""
    since = np.asarray(times)[:, None, None] - np.array([0, 2])[:, None]
    parts = np.where(since >= 0, 5 * np.exp(-K * since), 0)
    value, by_k = parts.sum(1), (-since * parts).sum(1)
    residual = (value - np.reshape(data, (len(times), -1))) / sigma
    return [
        np.nansum(each, 0) for each in (residual**2, 2 * residual * by_k / sigma, -residual * value / sigma)
    ]


def assert_matches(found, expected):
    loss, gradient = found
    assert_allclose([loss, gradient["k"], gradient["V"]], expected, rtol=1e-5, atol=1e-5)


@both_modes
@pytest.mark.parametrize("settings", [{"rtol": 1e-9}, {"rtol": 1e-9, "method": "rodas4"}, {"dt": 0.01}])
def test_against_a_closed_form(settings, mode):
    plan = covey.Plan(DECAY, events=[DOSE], gradient_mode=mode, **settings)
    found = plan.misfit(VALUES, times=TIMES, data={"C": OBSERVED}, sigma=0.1, by=["k", "V"])
    assert_matches(found, closed_form(TIMES, OBSERVED, 0.1))


def test_data_as_people_have_them():
    pandas = pytest.importorskip("pandas")
    plan = covey.Plan(DECAY, events=[DOSE], rtol=1e-9)
    expected = closed_form(TIMES, OBSERVED, 1)
    frame = pandas.DataFrame({"time": TIMES, "C": OBSERVED}, index=[7, 3, 5, 1])
    assert_matches(plan.misfit(VALUES, times=frame.time, data=frame[["C"]]), expected)
    for data in ([3, 5.5, None, 1], np.ma.masked_equal([3, 5.5, -99, 1], -99)):
        assert_matches(plan.misfit(VALUES, times=list(TIMES), data={"C": data}), expected)

    times, data, sigma = [1, 3, 1, 1], [2, 3, 2.5, np.nan], np.array([0.1, 0.2, 0.3, np.nan])
    found = plan.misfit(VALUES, times=times, data={"C": data}, sigma={"C": sigma})
    assert_matches(found, closed_form(times, data, sigma[:, None]))

    own = np.random.default_rng(1).uniform(1, 5, (4, 50))
    own[own > 4] = np.nan
    assert_matches(plan.misfit(VALUES, times=TIMES, data={"C": own}), closed_form(TIMES, own, 1))


def test_several_values_and_arrays_add_up():
    plan = covey.Plan("u[i in 0..1]' = -w[i] * u[i]; total = u[0] + u[1]", rtol=1e-9)
    loss, gradient = plan.misfit(u=1, w=[1, 2], times=[1], data={"u": [[0, 0]], "total": [0]})
    u = np.exp([-1, -2])
    assert loss == pytest.approx([u @ u + u.sum() ** 2])
    assert_allclose(gradient["w"], [-2 * u * (u + u.sum())], rtol=1e-6)


def test_a_name_of_the_equations_wins_over_an_argument():
    plan = covey.Plan("x' = sigma")
    arguments = {"x": 0, "times": [1], "data": {"x": [0]}}
    assert plan.misfit(sigma=3, **arguments)[0] == pytest.approx([9])
    assert plan.misfit({"sigma": 3}, sigma=0.5, **arguments)[0] == pytest.approx([36])


def test_distributions_and_no_gradient():
    plan = covey.Plan(DECAY, events=[DOSE], rtol=1e-9)
    loss, gradient = plan.misfit(
        A=0, V=2, k=covey.grid(0.3, 1.2, 50), times=TIMES, data={"C": OBSERVED}, by=[]
    )
    assert_allclose(loss, closed_form(TIMES, OBSERVED, 1)[0], rtol=1e-6)
    assert not gradient


@both_modes
def test_data_that_a_sample_does_not_reach_are_not_dropped(mode):
    plan = covey.Plan("x' = -k", stops=[covey.crossing("empty", "x")], gradient_mode=mode)
    with pytest.warns(covey.CoveyWarning, match="1 of 2 samples have no loss"):
        loss, gradient = plan.misfit(x=1, k=[0.25, 1], times=[2], data={"x": [0]})
    assert_allclose([loss, gradient["k"]], [[0.25, np.nan], [-2, np.nan]])


def test_no_trajectory_is_stored():
    # These saved values and their sensitivities would take 1.9 GB.
    done = run_python("""
import resource
times, omega = np.linspace(0, 0.1, 1000), np.linspace(1, 2, 60_000)
plan = covey.Plan("x' = v; v' = -omega^2 * x", accuracy=False)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
loss, gradient = plan.misfit(x=1, v=0, omega=omega, times=times, data={"x": np.ones(1000)})
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
assert np.allclose(loss[::997], ((np.cos(np.outer(omega[::997], times)) - 1) ** 2).sum(1), rtol=1e-3)
""")
    assert int(done.stdout) < 150_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": {"C": [1, 2]}}, "need a first axis of 4 times"),
        ({"data": {"C": [1, 2, 3, np.inf]}}, "infinite entry"),
        ({"data": {"V": OBSERVED}}, "no data of 'V': it is no state or helper"),
        ({"data": {"c": OBSERVED}}, "no data of 'c'"),
        ({"sigma": 0}, "sigma must be above 0"),
        ({"sigma": [1, 2]}, "one for each time"),
        ({"sigma": {"A": 1}}, "names of the data: C"),
        ({"times": [0, 1, np.nan, 2]}, "finite numbers"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        covey.Plan(DECAY).misfit(VALUES, **({"times": TIMES, "data": {"C": OBSERVED}} | arguments))
