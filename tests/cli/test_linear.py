import pytest
from conftest import INPUTS, settings

COUPLED = ["run", INPUTS / "coupled.toml", *settings("ensemble.samples=200")]


def test_coupled_oscillators_agree_with_the_general_stepper_to_rounding(covey):
    linear = covey.rows(*COUPLED)
    general = covey.rows(*COUPLED, *settings("solver.linear=false"))
    assert linear != general
    for ours, theirs in zip(linear, general, strict=True):
        for name in ("x1", "v1", "x2", "v2", "t"):
            assert float(ours[name]) == pytest.approx(float(theirs[name]), abs=1e-13)


def test_the_report_names_the_option(covey):
    assert covey.report(*COUPLED)["deck"]["solver"]["linear"] is True
    assert "typed by its one-step matrix" in covey("report", "report.json").stdout


@pytest.mark.parametrize(
    ("deck", "setting", "cause"),
    [
        ("pendulum", "solver.linear=true", "rate' is not linear"),
        ("lorenz", "solver.linear=true", "y' is not linear"),
        ("typed_projectile", "solver.linear=true", "it is for rk4, not dopri5"),
        ("coupled", "output.times=[1]", "saved times"),
        ("coupled", 'output.sensitivities=["zeta"]', "sensitivities"),
        ("coupled", "solver.linear=1", "true or false"),
    ],
)
def test_what_it_cannot_do_is_refused(covey, deck, setting, cause):
    message = covey.refusal("run", INPUTS / f"{deck}.toml", *settings(setting))
    assert "solver.linear" in message
    assert cause in message
