"""Steady states, as a stop and as a start."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import covey
from covey import Status

pytestmark = pytest.mark.filterwarnings("error::covey.CoveyWarning")
REST = [covey.steady("rest")]
TURNOVER = "x' = kin * (1 + drug) - kout * x"
BINDING = "a' = off * c - on * a * b; b' = off * c - on * a * b; c' = on * a * b - off * c"
DOSES = [covey.event("dose", at={"first": 0, "every": "tau"}, do="x = x + 100")]


def failing(equations, **arguments):
    with pytest.warns(covey.CoveyWarning, match="unsteady"):
        return covey.solve(equations, **arguments)


@pytest.mark.parametrize(
    "settings", [{}, {"rtol": 1e-9}, {"method": "tsit5"}, {"method": "rodas4", "atol": 1e-12}]
)
def test_a_stop_at_rest_at_any_pace(settings):
    kout = np.logspace(-3 if settings.get("method") == "tsit5" else -9, 6, 16)
    result = covey.solve(TURNOVER, x=2, kin=5 * kout, drug=0, kout=kout, t_end=np.inf, stops=REST, **settings)
    assert (result.status == Status.STOPPED).all()
    np.testing.assert_allclose(result.x, 5, rtol=1e-5)
    assert ((result.t * kout > 10) & (result.t * kout < 100)).all()


def test_a_stop_has_the_derivatives_of_the_steady_state():
    kout = np.array([0.01, 1, 100])
    # The first sample starts at its steady state, so only its tangents move.
    result = covey.solve(
        TURNOVER, x=300, kin=3, drug=0, kout=kout, t_end=np.inf, stops=REST, sensitivities=["kout", "x"]
    )
    np.testing.assert_allclose(result["dx/dkout"], -3 / kout**2, rtol=1e-4)
    np.testing.assert_allclose(result["dx/dx"], 0, atol=1e-6)


def test_conserved_sums_stay():
    on = np.logspace(-2, 4, 7)
    result = covey.solve(BINDING, a=1, b=2, c=0, on=on, off=on / 2, t_end=np.inf, stops=REST, rtol=1e-9)
    np.testing.assert_allclose(result.c, (3.5 - np.sqrt(3.5**2 - 8)) / 2, rtol=1e-7)
    again = covey.solve(
        BINDING, a=result.a, b=result.b, c=result.c, on=on / 100, off=on / 200, t_end=np.inf, stops=REST
    )
    np.testing.assert_allclose(again.c, result.c, rtol=1e-6)


def test_a_slow_drift_behind_a_quick_motion_is_followed():
    result = covey.solve("x' = y - x; y' = 1e-6 * (3 - y)", x=0, y=1, t_end=np.inf, stops=REST)
    np.testing.assert_allclose([result.x, result.y], 3, rtol=1e-5)


def test_a_stop_waits_for_the_last_event_and_saves_on_its_way():
    kick = covey.event("kick", at=1000, do="drug = 1")
    result = covey.solve(
        TURNOVER + "; drug' = 0",
        x=1,
        drug=0,
        kin=1,
        kout=1,
        t_end=1e5,
        stops=REST,
        events=[kick],
        times=[500, 1001, 9e4],
    )
    np.testing.assert_allclose(result.saved["x"][:, 0], [1, 2 - np.exp(-1), np.nan], rtol=1e-4)
    assert (result.x.round(5), result.status) == (2, Status.STOPPED)


def test_a_run_that_ends_before_its_steady_state_finishes():
    result = covey.solve("x' = v; v' = -x", x=1, v=0, t_end=20, stops=REST, outputs=["integral(x)"])
    assert result.status == Status.FINISHED
    np.testing.assert_allclose([result.x[0], result["integral(x)"][0]], [np.cos(20), np.sin(20)], atol=1e-4)


@pytest.mark.parametrize("use", [{"stops": REST, "t_end": np.inf}, {"steady_start": True, "t_end": 1}])
@pytest.mark.parametrize(
    ("equations", "start"),
    [
        ("x' = 1e-7", {"x": 1}),
        ("x' = v; v' = -x", {"x": 1, "v": 0}),
        ("x' = x * (1 - x)", {"x": 0}),
        ("x' = (x - 1) * (2 - x)", {"x": 1}),
        ("x' = -x; y' = 0.001 * y * (1 - y)", {"x": 1, "y": 0}),
        ("x' = v; v' = 0.3 * (1 - x^2) * v - x", {"x": 0, "v": 0}),
        ("x' = 1 - 3.1 * x + x^2 * y; y' = 2.1 * x - x^2 * y", {"x": 1, "y": 2.1}),
    ],
)
def test_none_and_an_unstable_one_are_not_reached(equations, start, use):
    assert failing(equations, **start, **use, max_steps=50_000).status == Status.UNSTEADY


def test_the_test_of_stability_can_be_left_out():
    result = covey.solve("x' = x * (1 - x)", x=0, t_end=1, steady_start={"stability": False})
    assert (result.x, result.status) == (0, Status.FINISHED)


def test_a_sample_without_one_harms_no_other():
    result = failing(TURNOVER, x=0, kin=1, drug=0, kout=[1, 0, 2], t_end=1, times=[0], steady_start=True)
    assert result.status_counts == {"finished": 2, "unsteady": 1}
    np.testing.assert_allclose(result.saved["x"][0], [1, np.nan, 0.5], rtol=1e-5)
    assert result.statistics["x"]["count"] == 2


def test_a_start_from_the_steady_state_of_other_values():
    kout, times = np.array([0.1, 1, 10]), np.array([0, 0.5, 3])
    result = covey.solve(
        TURNOVER, x=0, kin=2, drug=3, before=1, kout=kout, t_end=3, times=times, outputs=["min(x)"],
        steady_start={"values": {"drug": "before"}}, sensitivities=["before", "drug"],
    )  # fmt: skip
    decay = np.exp(-np.outer(times, kout))
    np.testing.assert_allclose(result.saved["x"], (8 - 4 * decay) / kout, rtol=1e-4)
    np.testing.assert_allclose(result["min(x)"], 4 / kout, rtol=1e-4)
    np.testing.assert_allclose(result["dx@0.5/dbefore"], 2 * decay[1] / kout, rtol=1e-3)
    np.testing.assert_allclose(result["dx@0.5/ddrug"], 2 * (1 - decay[1]) / kout, rtol=1e-3)


def test_on_the_way_to_a_start_the_time_stands_still_and_nothing_fires():
    result = covey.solve(
        "x' = (t > 5 ? 3 : 1) - x", x=0, t0=2, t_end=6, times=[2, 5], steady_start=True,
        events=[covey.event("dose", at=[2], do="x = x + 1")], stops=[covey.when("low", "x < 0.5")],
    )  # fmt: skip
    np.testing.assert_allclose(result.saved["x"][:, 0], [2, 1 + np.exp(-3)], rtol=1e-4)
    assert (result["count(dose)"], result.status) == (1, Status.FINISHED)


def test_a_gradient_and_a_misfit_pass_through_a_start():
    plan = covey.Plan(TURNOVER, steady_start=True)
    loss, gradient = plan.misfit(x=0, kin=2, drug=0, kout=4, times=[0], data={"x": [1.0]}, by=["kin"])
    np.testing.assert_allclose([loss, gradient["kin"]], [[0.25], [-0.25]], rtol=1e-4)


@pytest.mark.parametrize("settings", [{}, {"rtol": 1e-8}])
def test_a_cycle_of_doses(settings):
    k, tau = np.array([0.002, 0.05, 1]), np.array([12, 24, 7.7])
    peak = 100 / (1 - np.exp(-k * tau))
    arguments = {"x": 0, "k": k, "tau": tau, "events": DOSES, "sensitivities": ["k"], **settings}
    stopped = covey.solve(
        "x' = -k * x", t_end=np.inf, stops=[covey.steady("cycle", period="tau")], **arguments
    )
    started = covey.solve("x' = -k * x", t_end=0, steady_start={"period": "tau"}, **arguments)
    for result in (stopped, started):
        np.testing.assert_allclose(result.x, peak, rtol=1e-4)
        np.testing.assert_allclose(result["dx/dk"], -peak * tau / np.expm1(k * tau), rtol=1e-3)
    np.testing.assert_allclose(stopped.t / tau, stopped["count(dose)"] - 1)


def test_a_forced_cycle():
    w = np.array([0.5, 1, 3])
    result = covey.solve(
        "x' = v; v' = cos(w * t) - x - 0.2 * v",
        x=0,
        v=0,
        w=w,
        t_end=1e4,
        stops=[covey.steady("cycle", period="2 * pi / w")],
    )
    response = 1 / (1 - w**2 + 0.2j * w)
    assert (result.status == Status.STOPPED).all()
    assert (abs(result.x - response.real) < 1e-3 * abs(response)).all()


def test_a_doubled_period_is_no_cycle_of_the_single_one():
    flip = covey.event("flip", at={"first": 1, "every": 1}, do="x = 3.2 * x * (1 - x)")
    arguments = {"x": 0.3, "events": [flip], "t_end": 300}
    assert (
        covey.solve("x' = 0", stops=[covey.steady("cycle", period=1)], **arguments).status == Status.FINISHED
    )
    assert (
        covey.solve("x' = 0", stops=[covey.steady("cycle", period=2)], **arguments).status == Status.STOPPED
    )


def test_a_stiff_network_against_scipy():
    def rates(_, y):
        return [
            1 - 1e4 * y[0] * y[1] - 0.01 * y[0],
            0.5 - 1e4 * y[0] * y[1] - y[1],
            1e4 * y[0] * y[1] - 1e-3 * y[2],
        ]

    truth = solve_ivp(rates, (0, 1e5), [0, 0, 0], method="Radau", rtol=1e-9, atol=1e-14).y[:, -1]
    text = "r = 1e4 * a * b; a' = 1 - r - 0.01 * a; b' = 0.5 - r - b; c' = r - 1e-3 * c"
    result = covey.solve(text, a=0, b=0, c=0, t_end=0, steady_start=True)
    np.testing.assert_allclose([result.a[0], result.b[0], result.c[0]], truth, rtol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"stops": REST, "dt": 0.1}, "need an adaptive method"),
        ({"stops": [*REST, covey.steady("again")]}, "only one stop"),
        ({"stops": [covey.steady("cycle", period=0)]}, "above 0"),
        ({"steady_start": {"values": {"kot": 1}}}, "did you mean 'kout'"),
        ({"steady_start": True, "sensitivities": ["t_end"]}, "none by t0 or t_end"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(ValueError, match=words):
        covey.solve(TURNOVER, x=0, kin=1, drug=0, kout=1, t_end=1, **arguments)
