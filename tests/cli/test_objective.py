"""A deck's loss and its gradient."""

import json
import math
import os
import signal

import pytest
from conftest import INPUTS, essence, long_case, needs_cpu, needs_mpi, settings, wait_until

DECAY = """
model.equations = "x' = -k * x"
ensemble.samples = 300
values = { x = 2, k = { uniform = [0.5, 2] }, t_end = 2 }
output.times = [0.5, 1, 2]

[objective]
data.x = [1.2, nan, 0.3]
sigma = 0.1
"""


@pytest.fixture
def decay(covey):
    covey.write("decay.toml", DECAY)
    return ["run", "decay.toml"]


@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_a_misfit_and_its_gradient_match_the_closed_form(covey, decay, mode):
    options = settings(f"solver.gradient_mode={mode}", "solver.rtol=1e-10", 'objective.by=["k", "x"]')
    for row in covey.rows(*decay, *options):
        terms = [(t, 2 * math.exp(-float(row["k"]) * t), datum) for t, datum in [(0.5, 1.2), (2, 0.3)]]
        expected = [
            sum(100 * (x - datum) ** 2 for _, x, datum in terms),
            sum(200 * (x - datum) * -t * x for t, x, datum in terms),
            sum(200 * (x - datum) * x / 2 for _, x, datum in terms),
        ]
        found = [float(row[name]) for name in ("loss", "gradient(k)", "gradient(x)")]
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_a_built_in_model_has_the_gradient_of_its_sensitivities(covey):
    run = ["run", INPUTS / "projectile.toml", *settings("ensemble.samples=20")]
    weighted = covey.rows(*run, *settings("objective.weights={x=2, t=1}", 'objective.by=["c"]'))
    for row, other in zip(weighted, covey.rows(*run, *settings('output.sensitivities=["c"]')), strict=True):
        assert float(row["loss"]) == pytest.approx(2 * float(other["x"]) + float(other["t"]))
        assert float(row["gradient(c)"]) == pytest.approx(2 * float(other["dx/dc"]) + float(other["dt/dc"]))


@needs_mpi
@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_it_is_the_same_on_any_layout(covey, decay, mode):
    covey.write("rates.csv", "k\n" + "\n".join(str(0.5 + k / 1500) for k in range(3000)))
    covey.write(
        "decay.toml",
        DECAY.replace("samples = 300", 'file = "rates.csv"').replace("k = { uniform = [0.5, 2] },", ""),
    )
    run = [*decay, *settings(f"solver.gradient_mode={mode}")]
    alone = covey.report(*run, "--output", "alone.csv")
    shared = covey.report(*run, *settings("loop.batch_size=700"), "--output", "shared.csv", ranks=3)
    assert alone["statistics"]["gradient(k)"]["count"] == 3000
    assert essence(shared) == essence(alone)
    assert covey.read("shared.csv") == covey.read("alone.csv")


@long_case
def test_it_goes_on_from_a_checkpoint(covey, decay):
    run = [*decay, *settings("ensemble.samples=400000", "loop.batch_size=20000")]
    whole = covey.report(*run)
    started = covey.start(*run, "--checkpoint", "saved", "--checkpoint-every", "0.001")
    wait_until(lambda: any((covey.folder / "saved").glob("*.json")))
    started.send_signal(signal.SIGTERM)
    started.communicate()
    assert essence(covey.report(*run, "--checkpoint", "saved")) == essence(whole)
    assert "objective.sigma" in covey.refusal(*run, *settings("objective.sigma=1"), "--checkpoint", "saved")


def test_the_reports_deck_keeps_a_missing_datum(covey, decay):
    first = covey.report(*decay)
    data = json.dumps(first["deck"]["objective"]["data"]["x"])
    assert covey.report(*decay, *settings(f"objective.data.x={data}"))["checksum"] == first["checksum"]


@needs_cpu
@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_compile_leaves_nothing_for_the_run_to_compile(covey, mode):
    covey.write("decay.toml", DECAY)
    deck = ["decay.toml", *settings(f"solver.gradient_mode={mode}")]
    environment = os.environ | {"COVEY_CACHE_DIR": str(covey.folder / "cache"), "COVEY_COMPILE": "always"}
    covey("compile", *deck, env=environment)
    assert covey.report("run", *deck, env=environment | {"COVEY_CC": "false"})["warnings"] == []


def test_samples_that_end_before_a_datum_are_counted(covey, decay):
    warnings = covey.report(*decay, *settings("values.t_end={levels=[1, 2]}"))["warnings"]
    assert any("150 of 300 samples have no loss" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("objective.data.x=[1, 2]", "a number for each of the 3 times"),
        ("objective.data.y=[1, 2, 3]", "saved value"),
        ("objective.data.x=[1, inf, 3]", "finite number"),
        ("objective.sigma=0", "above 0"),
        ('objective.by=["q"]', "'q'"),
        ('objective.weights={"x@1"=1}', "has a weight too"),
        ("output.times=[1, 0.5, 2]", "they must rise"),
        ("output.times=[]", "give output.times"),
        ('output.sensitivities=["k"]', "sensitivities or a gradient"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(covey, decay, setting, cause):
    assert cause in covey.refusal(*decay, *settings(setting))
