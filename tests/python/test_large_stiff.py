"""Stiff systems with the sparse LU: sums that touch every state, rates over many decades, and smooth()."""

import numpy as np
import pytest

import covey

TIGHT = {"rtol": 1e-9, "atol": 1e-12, "accuracy": False}


def crowded(n):
    """Two nested sums enter every right side, and would fill the Jacobian."""
    return f"""
    n = {n}
    density = 1 / sum(j in 0..n-1, c[j] / (1 + j / n))
    pressure = sum(j in 0..n-1, density * c[j]^2)
    flow[i in 0..n-1] = k * (1 + mod(i, 7))^3 * density * c[i] / (1 + pressure)
    c[i in 0..n-1]' = flow[mod(i - 1, n)] - flow[i] + a * sin(t) * (c[mod(i + 1, n)] - c[i])
    """


def starts(n, samples=5):
    return {"c": np.random.default_rng(n).uniform(0.5, 1.5, (samples, n)), "a": 0.5, "t_end": 2}


@pytest.mark.parametrize("method", ["rodas4", "rodas5p", "auto"])
def test_sums_over_all_states_keep_the_jacobian_exact(method):
    values = starts(24) | {"k": 3, "sensitivities": ["k", "c[2]"]}
    own = covey.solve(crowded(24), method=method, **values | TIGHT)
    truth = covey.solve(crowded(24), method="dop853", **values | TIGHT | {"rtol": 1e-12})
    for name in ("c", "dc[5]/dk", "dc[9]/dc[2]"):
        np.testing.assert_allclose(own[name], truth[name], rtol=1e-6, atol=1e-9, err_msg=name)
    # With a wrong entry the method would lose its order, and take many times the steps.
    assert own.steps.max() < 600


@pytest.mark.parametrize("method", ["rodas4", "auto"])
def test_sensitivities_leave_the_states_bits_as_they_are(method):
    values = starts(24) | {"k": 1e4, "method": method, "rtol": 1e-6, "atol": 1e-9}
    plain = covey.solve(crowded(24), **values)
    assert plain.steps.max() < 300
    np.testing.assert_array_equal(covey.solve(crowded(24), sensitivities=["a"], **values).c, plain.c)


def test_they_do_not_fill_the_factors():
    """A full Jacobian of so many states is beyond the limit."""
    values = starts(1000, 1) | {"k": 1e8}
    result = covey.solve(crowded(1000), method="rodas4", **values | TIGHT | {"rtol": 1e-4})
    assert result.status_counts == {"finished": 1}
    assert result.report.lu_fallbacks == 0
    assert result.c.sum() == pytest.approx(values["c"].sum(), rel=1e-12)


def test_a_sum_may_enter_an_algebraic_equation():
    equations = "s = sum(j in 0..11, x[j]); x[i in 0..11]' = z - x[i] * s; 0 = 24 * z - s^2; z(t0) = 1"
    result = covey.solve(equations, x=1, t_end=1, **TIGHT)
    assert result.x.sum() == pytest.approx(12 / 7, rel=1e-7)  # s' = -s^2 / 2


def test_rates_over_forty_decades_stay_on_the_vector_path():
    n = 40
    rng = np.random.default_rng(1)
    pairs = [rng.choice(n, 4, replace=False) for _ in range(60)]
    lines = [f"r[{k}] = k[{k}] * c[{a}] * c[{b}]" for k, (a, b, _, _) in enumerate(pairs)]
    for i in range(n):
        terms = [
            f"{'--++'[place]} r[{k}]" for k, one in enumerate(pairs) for place in np.flatnonzero(one == i)
        ]
        lines.append(f"c[{i}]' = 0 {' '.join(terms)}")
    start = 10 ** rng.uniform(-40, 0, (64, n))
    values = {"c": start, "k": 10 ** rng.uniform(-20, 20, 60), "t_end": 100}
    result = covey.solve("\n".join(lines), values, method="rodas4", rtol=1e-6, accuracy=False)
    assert result.status_counts == {"finished": 64}
    assert result.report.lu_fallbacks < 0.001 * result.report.sample_steps
    np.testing.assert_allclose(result.c.sum(1), start.sum(1), rtol=1e-12)


def test_the_report_counts_fallbacks():
    """Each pair has a diagonal that its elimination swamps, while its slow decay lets the steps grow."""
    equations = "x[i in 0..5]' = 1e6 * y[i]; y[i in 0..5]' = -1e6 * x[i] - 1e3 * y[i]"
    result = covey.solve(
        equations, x=1, y=0, t_end=1e3, method="rodas4", rtol=1e-2, atol=1e-2, accuracy=False
    )
    assert abs(result.x).max() < 1e-2
    assert result.report.lu_fallbacks > 0


def test_smooth_parts_are_not_watched():
    values = {"x": 0, "t_end": 1, "method": "tsit5", "rtol": 1e-8, "atol": 1e-8, "accuracy": False}
    watched, smooth = (covey.solve(f"x' = {form}(t < 0.3 ? 1 : 2)", **values) for form in ("", "smooth"))
    assert watched.x[0] == pytest.approx(1.7, abs=1e-14)
    assert smooth.x[0] == pytest.approx(1.7, abs=1e-5)
    assert watched.rejected[0] == 0 < smooth.rejected[0]
    # What stands beside it is still guarded.
    peak = covey.solve("x' = smooth(1 / (1 + t)) + exp(-((t - 0.7) / 1e-4)^2)", **values)
    assert peak.x[0] == pytest.approx(np.log(2) + 1e-4 * np.sqrt(np.pi), abs=1e-7)


def test_an_equal_expression_outside_smooth_is_still_watched():
    equations = "on = t > 50 and t < 50.01 ? 100 : 0; y' = on; x' = smooth(-1e-9 * on * x)"
    assert covey.solve(equations, x=1, y=0, t_end=100).y[0] == pytest.approx(1)


def test_smooth_is_no_reserved_name():
    assert covey.solve("x' = smooth", x=0, smooth=2, t_end=1).x[0] == pytest.approx(2)
    assert covey.solve("smooth(u) = 3 * u; x' = smooth(1)", x=0, t_end=1).x[0] == pytest.approx(3)
