"""The check of accuracy and the causes of failures, from Python."""

import numpy as np
import pytest
from pytest import approx

import covey

EPIDEMIC = "S' = -0.5 * S * I; I' = 0.5 * S * I - 0.1 * I"


@pytest.mark.parametrize("in_place", [False, True])
def test_doubt_is_a_warning(in_place):
    with pytest.warns(covey.CoveyWarning, match="1 of 2 checked samples is in doubt.*solver.atol"):
        result = covey.solve(
            EPIDEMIC, S=np.ones(2), I=np.array([0.1, 1e-10]), t_end=60, atol=1e-9, in_place=in_place
        )
    assert result.accuracy[:2] == (2, 1)
    assert result.accuracy.worst > 0.01


def test_atol_by_state_mends_it():
    result = covey.solve(EPIDEMIC, S=1, I=1e-10, t_end=60, atol={"default": 1e-9, "I": 1e-20})
    assert (result.S, result.accuracy.doubtful) == (approx([0.28285], rel=1e-4), 0)


@pytest.mark.filterwarnings("error")
def test_it_can_be_switched_off_or_loosened():
    assert covey.solve(EPIDEMIC, S=1, I=1e-10, t_end=60, atol=1e-9, accuracy=False).accuracy.checked == 0
    assert (
        covey.solve(EPIDEMIC, S=1, I=1e-10, t_end=60, atol=1e-9, accuracy={"tolerance": 0.5}).accuracy.checked
        == 1
    )


@pytest.mark.parametrize("in_place", [False, True])
def test_without_tolerances_each_sample_answers_for_itself(in_place):
    result = covey.solve(EPIDEMIC, S=np.ones(2), I=np.array([0.1, 1e-10]), t_end=60, in_place=in_place)
    assert result.S[1] == approx(0.28285, rel=1e-4)
    assert (result.accuracy.checked, result.accuracy.worst) == (2, result.global_error.max())
    assert "global-error" not in result.statistics


def test_a_plan_warns_of_unmended_samples_whenever_its_values_change():
    plan = covey.Plan("x' = 10 * (y - x); y' = x * (r - z) - y; z' = x * y - 8 / 3 * z")
    values = {"x": 1, "y": 1, "z": 1, "t_end": 60}
    assert plan.run(values, r=np.array([0.5, 10])).accuracy.doubtful == 0
    with pytest.warns(covey.CoveyWarning, match="1 of 2 samples is in doubt"):
        result = plan.run(values, r=np.array([0.5, 28]))
    assert list(result.global_error > 1e-3) == [False, True]


def test_a_failure_is_one_warning_with_its_cause():
    with pytest.warns(covey.CoveyWarning) as caught:
        covey.solve("x' = log(k)", x=0, k=np.array([1, -2, -3]), t_end=1)
    (message,) = (str(one.message) for one in caught)
    assert "2 of 3 samples" in message
    assert "sample 1 (k = -2, " in message
    assert "log(-2) gives NaN" in message


def test_a_gradient_through_a_switch_is_a_warning():
    with pytest.warns(covey.CoveyWarning, match="lacks that shift"):
        covey.Plan("x' = t < T ? 1 : 0", dt=0.1).gradient(x=0, T=1, t_end=2, weights={"x": 1})
