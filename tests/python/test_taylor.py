"""The Taylor method, against closed forms and against other methods."""

import numpy as np
import pytest

import covey

TIGHT = {"rtol": 1e-12, "atol": 1e-12, "accuracy": False}
PENDULUM = "x' = v; v' = -sin(x) - 0.1 * v + a * cos(w * t)"
SWINGS = {"x": np.linspace(0.1, 3, 37), "v": 0, "a": 0.3, "w": np.linspace(0.5, 2, 37), "t_end": 20}
UNARY = "sqrt cbrt exp expm1 erf gamma lgamma log log2 log10 log1p"
UNARY += " sin cos tan asin acos atan sinh cosh tanh asinh atanh"
CALLS = [f"{name}(u)" for name in UNARY.split()]
CALLS += ["acosh(1 + u)", "u^p", "p^u", "u^(u + t)", "atan2(u, t)", "hypot(u, t)", "t / u", "u^3 / (1 + u^2)"]


def both(equations, values, **options):
    return [
        covey.solve(equations, values, method=method, **TIGHT | options) for method in ("taylor", "dop853")
    ]


def test_every_function_has_a_series_of_the_full_order():
    sums = "".join(f"s[{k}]' = {call}; s[{k}](t0) = 0\n" for k, call in enumerate(CALLS))
    own, other = both(
        "u' = 0.3 * cos(3 * t) * (1 - u^2)\n" + sums, {"u": 0.5, "p": 1.7, "t0": 0.5, "t_end": 5}
    )
    np.testing.assert_allclose(own.s, other.s, rtol=1e-10)
    # A wrong coefficient would only shorten the steps, since the defect controls them too.
    assert own.steps[0] < 0.7 * other.steps[0]
    assert own.rejected[0] <= 3


@pytest.mark.parametrize("tolerance", [1e-4, 1e-8, 1e-12, 1e-15])
def test_the_order_follows_the_tolerance(tolerance):
    result = covey.solve(
        "x' = v; v' = -x", x=1, v=0, t_end=50, method="taylor", rtol=tolerance, atol=tolerance
    )
    assert abs(result.x[0] - np.cos(50)) < 20 * tolerance
    assert result.steps[0] < 80


@pytest.mark.parametrize(("precision", "unit"), [("float64", 1e-40), ("float64", 1e15), ("float32", 1e-9)])
def test_the_unit_of_time_does_not_matter(precision, unit):
    result = covey.solve(
        "x' = -k * x^2", x=1, k=1 / unit, t_end=9 * unit, method="taylor", precision=precision
    )
    assert result.x[0] == pytest.approx(0.1, rel=1e-4)
    assert result.steps[0] < 100


def test_the_polynomial_gives_saved_times_outputs_and_sensitivities():
    options = {"times": [0.3, 7.7, 20], "outputs": ["max(v)", "mean(x)"], "sensitivities": ["a", "x"]}
    own, other = both(PENDULUM, SWINGS, **options)
    for name in ("x@0.3", "v@7.7", "x", "max(v)", "mean(x)", "dx/da", "dv/dx"):
        np.testing.assert_allclose(own[name], other[name], rtol=1e-6, atol=1e-8, err_msg=name)


def test_it_runs_backwards():
    result = covey.solve("x' = x * cos(t)", x=1, t_end=-7, times=[-2], method="taylor", **TIGHT)
    assert [result.x[0], result["x@-2"][0]] == pytest.approx(np.exp(np.sin([-7, -2])), rel=1e-11)


def test_events_and_stops_are_located():
    bounce = covey.event("bounce", crossing="h", direction="falling", do="v = -0.5 * v", stop_after=3)
    height = np.linspace(1, 2, 20)
    result = covey.solve(
        "h' = v; v' = -2", h=height, v=0, t_end=np.inf, events=[bounce], method="taylor", **TIGHT
    )
    np.testing.assert_allclose(result.t, 2.5 * np.sqrt(height), rtol=1e-12)
    stop = covey.crossing("half", "x - 0.5")
    result = covey.solve(
        "x' = -k * x", x=1, k=2, t_end=9, stops=[stop], sensitivities=["k"], method="taylor", **TIGHT
    )
    assert [result.t[0], result["dt/dk"][0]] == pytest.approx([np.log(2) / 2, -np.log(2) / 4], rel=1e-10)


@pytest.mark.parametrize(
    ("equations", "exact"),
    [
        ("y' = x > 0 ? 1 : 0", np.pi),
        ("y' = abs(x)", 4),
        ("y' = max(x - 0.5, 0)", np.sqrt(3) - np.pi / 3),
        ("y' = floor(t)", 15 + 6 * (2 * np.pi - 6)),
        ("y' = smooth(abs(x))", 4),
    ],
)
def test_switches_and_corners_are_passed(equations, exact):
    result = covey.solve(
        "x' = v; v' = -x;" + equations, x=0, v=1, y=0, t_end=2 * np.pi, method="taylor", **TIGHT
    )
    assert result.y[0] == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize(
    ("equations", "start", "exact"),
    [
        ("x' = -sqrt(x)", 1, 0),  # Its series would fill the tank again.
        ("x' = sqrt(t)", 0, 18),
        ("x' = t^-0.5", 0, 6),
        ("x' = (t / 9)^40", 0, 9 / 41),  # All its terms at the start are 0.
        ("x' = 1 + sqrt(z) + z^1.3; z' = -z; z(t0) = 0", 0, 9),
        ("x' = exp(-((t - 5) / 0.01)^2)", 0, 0.01 * np.sqrt(np.pi)),
    ],
)
def test_places_without_a_series_give_no_wrong_result(equations, start, exact):
    result = covey.solve(equations, x=start, t_end=9, method="taylor")
    assert result.status_counts == {"finished": 1}
    assert result.x[0] == pytest.approx(exact, rel=1e-4, abs=1e-6)


def test_a_branch_point_is_passed():
    result = covey.solve("x' = cbrt(t - 1)", x=0, t_end=5, method="taylor", precision="float32")
    assert result.status_counts == {"finished": 1}
    assert result.x[0] == pytest.approx(0.75 * (4 ** (4 / 3) - 1), rel=1e-4)


def test_a_place_that_only_a_series_cannot_pass_is_not_called_stiff():
    with pytest.warns(covey.CoveyWarning, match="have no series there, and .*rodas5p.* ends it"):
        covey.solve("x' = acos(cos(t))", x=0, t_end=5, method="taylor")


def test_a_blow_up_ends_with_a_status():
    with pytest.warns(covey.CoveyWarning):
        result = covey.solve("x' = x^2", x=[1, -1], t_end=2, method="taylor", **TIGHT)
    assert result.status[0] in (covey.Status.STEP_UNDERFLOW, covey.Status.NON_FINITE)
    assert [result.t[0], result.x[1]] == pytest.approx([1, -1 / 3], rel=1e-9)


@pytest.mark.parametrize("tolerances", [{}, {"rtol": 1e-9, "atol": 1e-9}])
def test_the_bits_do_not_depend_on_the_loop(tolerances):
    kick = covey.event("kick", crossing="x - 0.2", direction="rising", do="v = 0.9 * v")
    options = {"method": "taylor", "events": [kick], "times": [3], "outputs": ["max(v)"]} | tolerances
    checksums = {
        covey.solve(PENDULUM, SWINGS, variant=variant, **options).checksum
        for variant in ("persistent", "per-step", "compacted", "plain")
    }
    assert len(checksums) == 1


def test_gradients_are_by_forward_mode():
    plan = covey.Plan("x' = -k * x", method="taylor", **TIGHT)
    assert plan.gradient(x=1, k=2, t_end=1, weights={"x": 1})["k"][0] == pytest.approx(-np.exp(-2), rel=1e-10)
    with pytest.raises(ValueError, match="taylor has only forward mode"):
        covey.Plan("x' = -k * x", method="taylor", gradient_mode="reverse").gradient(
            x=1, k=2, t_end=1, weights={"x": 1}
        )


@pytest.mark.parametrize(
    ("equations", "method"), [("x' = noise(1)", "sra1"), ("x' = z; 0 = z + x", "rodas5p")]
)
def test_what_has_no_series_is_refused_with_a_method_that_serves(equations, method):
    with pytest.raises(ValueError, match=f"taylor .*{method}"):
        covey.solve(equations, x=1, t_end=1, method="taylor")
