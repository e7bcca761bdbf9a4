"""Stochastic equations. Their orders are in library/methods_test.cpp."""

import math

import pytest
from conftest import INPUTS, essence, long_case, needs_cpu, on_ranks, settings
from test_run import VARIANTS
from test_typed_code import environment
from typed_decks import refusal, solve, solve_all, warnings, write_deck


def stepping(dt, samples=1, **keys):
    return {"solver": {"dt": dt, **keys}, "ensemble": {"samples": samples}}


def statistics(covey, *deck, **sections):
    report = covey.report(*write_deck(covey, *deck, **sections))
    assert report["warnings"] == []
    return report["statistics"]


@long_case
@pytest.mark.parametrize(
    ("equations", "stop"),
    [
        ("x' = 1 + noise(1)", {"crossing": "x - 1"}),
        ("x' = 1 + 0.6 * noise(1) - 0.8 * noise(2)", {"when": "exp(x) >= exp(1)"}),
    ],
)
def test_the_mean_passage_time_has_no_bias(covey, equations, stop):
    deck = (f"{equations}; clock' = 1", {"x": 0, "clock": 0, "t_end": 100}, "euler")
    found = statistics(covey, *deck, stop=[{"name": "level"} | stop], **stepping(0.01, 200_000))
    assert found["clock"]["mean"] == pytest.approx(1, rel=0.01)
    assert (found["x"]["min"], found["x"]["max"]) == pytest.approx((1, 1))


def test_a_state_without_drift_is_watched(covey):
    stop = [{"name": "out", "when": "x > 1 or x < -1"}]
    deck = ("x' = noise(1); clock' = 1", {"x": 0, "clock": 0, "t_end": 100}, "euler")
    found = statistics(covey, *deck, stop=stop, **stepping(0.02, 10_000))
    assert found["clock"]["mean"] == pytest.approx(1, rel=0.03)


def test_events_within_steps_leave_the_noise_ito(covey):
    ticks = [{"name": "tick", "at": {"first": 0.025, "every": 0.05}}]
    found = statistics(
        covey, "x' = x * noise(1)", {"x": 1, "t_end": 0.5}, "euler", event=ticks, **stepping(0.05, 20_000)
    )
    assert found["x"]["mean"] == pytest.approx(1, abs=0.02)
    assert found["x"]["std"] == pytest.approx(math.sqrt(math.expm1(0.5)), rel=0.06)


def test_saved_times_and_outputs_follow_the_path(covey):
    output = {"times": [0.25], "values": ["integral(x)"]}
    found = statistics(
        covey, "x' = noise(1)", {"x": 0, "t_end": 1}, "euler", output=output, **stepping(0.05, 10_000)
    )
    assert found["x@0.25"]["std"] == pytest.approx(0.5, rel=0.03)
    assert found["integral(x)"]["std"] == pytest.approx(3**-0.5, rel=0.03)


def test_milstein_ends_where_geometric_brownian_motion_does(covey):
    equations = "x[i in 0..1]' = x[i] * (1 + noise(i) / 2); w[i in 0..1]' = noise(i)"
    for row in solve_all(covey, equations, {"x": 1, "w": 0, "t_end": 1}, "milstein", **stepping(1e-4, 8)):
        for i in (0, 1):
            assert row[f"x[{i}]"] == pytest.approx(math.exp(0.875 + row[f"w[{i}]"] / 2), rel=5e-4)


def neurons(covey, method, precision="float64"):
    values = {"v": 0, "u": 0, "drive": {"uniform": [0.5, 2]}, "t_end": {"uniform": [0, 3]}}
    events = [
        {
            "name": "spike",
            "crossing": "v - 1",
            "direction": "rising",
            "do": "v = 0; u = u + 1",
            "stop_after": 3,
        },
        {"name": "kick", "at": [0.333], "do": "v = v + 0.1"},
    ]
    equations = f"v' = drive - v + 0.5 * noise(1); u' = -u + {'t' if method == 'sra1' else 'u'} * noise(7)"
    output = {"times": [0.5, 0.777], "values": ["mean(v)"] if method == "sra1" else []}
    return write_deck(
        covey,
        equations,
        values,
        method,
        event=events,
        output=output,
        **stepping(0.01, 70, precision=precision),
    )


@pytest.mark.parametrize(
    ("method", "precision"), [("euler", "float32"), ("milstein", "float64"), ("sra1", "float64")]
)
def test_every_variant_gives_the_same_bits(covey, method, precision):
    deck = [*neurons(covey, method, precision), *settings("accuracy.check=false")]
    expected = essence(covey.report(*deck))
    for variant in VARIANTS:
        assert essence(covey.report(*deck, "--variant", variant)) == expected, variant
    assert essence(covey.report(*deck, *settings("ensemble.seed=1"))) != expected


@needs_cpu
def test_interpreted_and_compiled_give_the_same_bits(covey):
    deck = neurons(covey, "milstein")
    reports = [covey.report(*deck, **environment(COMPILE=mode)) for mode in ("never", "always")]
    assert [report["model_code"] for report in reports] == ["interpreted", "compiled"]
    assert essence(reports[0]) == essence(reports[1])


@on_ranks(3)
def test_ranks_batches_and_slices_follow_the_same_paths(covey, ranks):
    deck = ["run", INPUTS / "double_well.toml", *settings("ensemble.samples=50")]
    whole = covey.rows(*deck)
    text = covey.read("results.csv")
    covey(*deck, *settings("loop.batch_size=7"), "--output", "parts.csv", ranks=ranks)
    assert covey.read("parts.csv") == text
    assert covey.rows(*deck, *settings("ensemble.first=41", "ensemble.samples=1")) == [whole[41]]


@pytest.mark.parametrize("method", ["euler", "milstein"])
def test_sensitivities_follow_the_path(covey, method):
    def row(s, by=()):
        dose = [{"name": "dose", "at": [0.205], "do": "x = x + s"}]
        output = {"times": [0.5], "values": ["integral(x)"], "sensitivities": list(by)}
        values = {"x": 1, "s": s, "t_end": 1}
        return solve(
            covey,
            "x' = -x^3 + s * sin(x) * noise(1)",
            values,
            method,
            event=dose,
            output=output,
            **stepping(0.01),
        )

    found, above, below = row(0.5, ["s"]), row(0.5 + 1e-6), row(0.5 - 1e-6)
    for name in ("x", "x@0.5", "integral(x)"):
        assert found[f"d{name}/ds"] == pytest.approx((above[name] - below[name]) / 2e-6, rel=1e-6)


@pytest.mark.parametrize(
    ("equations", "dt", "samples", "words"),
    [
        ("x' = -x + noise(1)", 1.0, 400_000, "the spread of 'x'"),
        ("x' = x + 0.1 * x * noise(1)", 0.1, 2000, "the mean of 'x'"),
        ("x' = 3 * x + noise(1)", 0.25, 1, "the path of 'x'"),
        ("x' = -x + noise(1)", 0.01, 2000, ""),
        ("x' = x - x^3 + noise(1)", 0.01, 2000, ""),
        ("x' = 0.3 * x * noise(1)", 0.01, 3, ""),
    ],
)
def test_the_check_tells_a_long_step_from_chance(covey, equations, dt, samples, words):
    found = warnings(covey, equations, {"x": 1, "t_end": 5}, "euler", **stepping(dt, samples))
    assert words in found
    assert ("smaller solver.dt" in found) == bool(words)


def test_a_failure_in_the_noise_is_named(covey):
    found = warnings(
        covey, "x' = -1 + sqrt(x) * noise(1)", {"x": 1, "t_end": 50}, "euler", **stepping(0.1, 5)
    )
    assert "sqrt(-" in found


def test_noise_is_no_reserved_word(covey):
    row = solve(covey, "noise(k) = 2 * k; x' = noise(1)", {"x": 0, "t_end": 1})
    assert row["x"] == pytest.approx(2)
    row = solve(
        covey, "x' = noise * noise(1) + 1", {"x": 0, "noise": 0, "t_end": 1}, "euler", **stepping(0.1)
    )
    assert row["x"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("equations", "method", "sections", "words"),
    [
        ("x' = 1\ny' = sin(noise(1))", "euler", {}, ":1:39: this is not linear"),
        ("x' = noise(1) * noise(2); y' = 0", "euler", {}, "not linear"),
        ("x' = 1 / noise(1); y' = 0", "euler", {}, "not linear"),
        ("x' = noise(1) > 0; y' = 0", "euler", {}, "not linear"),
        ("x' = noise(y); y' = 0", "euler", {}, "when the text is read"),
        ("x' = noise(70000); y' = 0", "euler", {}, "0 to 65535"),
        ("x' = noise(1); y' = 0", "rk4", {}, "takes no noise; take sra1 or euler"),
        ("x' = y * noise(1); y' = 0", "sra1", {}, "take milstein or euler"),
        ("x' = y * noise(1); y' = noise(2)", "milstein", {}, "take euler"),
        ("x' = noise(1); 0 = y - x", "euler", {}, "together with noise"),
        ("x' = f; f = noise(1); y' = 0", "euler", {"output": {"values": ["f"]}}, "only drive a state"),
        ("x' = noise(1); y' = 0", "euler", {"output": {"sensitivities": ["t_end"]}}, "by t0 or t_end"),
        (
            "x' = noise(1); y' = 0",
            "euler",
            {"stop": [{"name": "a", "crossing": "x"}], "output": {"sensitivities": ["x"]}},
            "no derivatives through stops",
        ),
    ],
)
def test_refusals(covey, equations, method, sections, words):
    assert words in refusal(
        covey, equations, {"x": 1, "y": 1, "t_end": 1}, method, **stepping(0.1), **sections
    )
