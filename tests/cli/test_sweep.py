"""The launch settings, and `compare` over a sweep of any key."""

import csv

import pytest
from conftest import HAS_CUDA, ON_CPU, needs_mpi, settings

ONE_ARM = ["compare", "deck.toml", "--variant", "fused", "--policy", "range"]
SHAPE = ("team_size", "vector_length", "chunk_size", "schedule")


def test_the_report_says_what_shape_was_used(covey):
    shape = settings("loop.vector_length=4", "loop.chunk_size=64", "loop.schedule=dynamic")
    report = covey.report("run", "deck.toml", "--variant", "plain", "--policy", "team", *shape)
    assert [report[key] for key in SHAPE[1:]] == [4, 64, "dynamic" if ON_CPU else None]
    assert report["team_size"] >= 1
    assert report["deck"]["loop"]["schedule"] == "dynamic"
    assert report["checksum"] == covey.report("run", "deck.toml")["checksum"]


def test_a_setting_without_meaning_gets_a_warning(covey):
    shape = settings("loop.vector_length=4", "loop.schedule=dynamic", "loop.team_size=1")
    done = covey("run", "deck.toml", "--variant", "graph", "--policy", "range", *shape)
    for key in ("vector_length", "schedule", "team_size"):
        assert f"loop.{key} is not used by variant graph with policy range" in done.stderr


@pytest.mark.skipif(HAS_CUDA, reason="this build has graph-while")
@pytest.mark.parametrize("command", ["run deck.toml", "compare deck.toml", "card"])
def test_graph_while_is_refused_with_the_reason(covey, command):
    assert "needs CUDA 12.4" in covey.refusal(*command.split(), "--variant", "graph-while")


def test_speed_ups_are_over_the_faster_plain(covey):
    runs = covey.report("compare", "deck.toml", "--variant", "binned,plain")["runs"]
    plain = min(run["seconds"]["integrate"] for run in runs if run["variant"] == "plain")
    for run in runs:
        assert run["speedup_over_plain"] == pytest.approx(plain / run["seconds"]["integrate"])
    assert covey.report(*ONE_ARM)["runs"][0]["speedup_over_plain"] is None


def test_two_sweeps_give_every_combination_and_the_best_row(covey):
    sweeps = ["--sweep", "loop.steps_per_launch=10, 50,auto", "--sweep", "loop.chunk_size=384,768"]
    report = covey.report(*ONE_ARM, *sweeps, "--csv", "table.csv")
    runs = report["runs"]
    assert [list(run["sweep"].values()) for run in runs] == [
        [steps, chunk] for steps in ("10", "50", "auto") for chunk in ("384", "768")
    ]
    assert [run["launches"] for run in runs[:4]] == [10, 10, 2, 2]
    assert [run["chunk_size"] for run in runs] == [384, 768] * 3
    assert runs[report["best"]] == min(runs, key=lambda run: run["seconds"]["integrate"])
    rows = list(csv.DictReader(covey.read("table.csv").splitlines()))
    assert [row["loop.chunk_size"] for row in rows] == ["384", "768"] * 3
    assert [float(row["seconds"]) for row in rows] == [run["seconds"]["integrate"] for run in runs]

    lines = covey(*ONE_ARM, *sweeps).stdout.splitlines()
    assert lines.count(lines[lines.index("The best row:") + 1]) == 2


def test_a_sweep_may_change_the_work(covey):
    sweep = ["--sweep", "values.x={uniform=[-1,0]},-1", "--sweep", "solver.precision=float32,float64"]
    done = covey("compare", "deck.toml", "--variant", "plain,binned", *sweep, "--csv", "table.csv")
    assert "The sweep changes the work" in done.stdout
    rows = list(csv.DictReader(covey.read("table.csv").splitlines()))
    assert len(rows) == 16
    assert len({row["checksum"] for row in rows}) == 4
    assert {row["values.x"] for row in rows} == {"{uniform=[-1,0]}", "-1"}


def test_variant_and_policy_can_be_swept(covey):
    sweeps = ["--sweep", "loop.variant=plain,binned", "--sweep", "loop.policy=team"]
    runs = covey.report("compare", "deck.toml", *sweeps)["runs"]
    assert [(run["variant"], run["policy"]) for run in runs] == [("plain", "team"), ("binned", "team")]


@pytest.mark.parametrize("ranks", [None, pytest.param(2, marks=needs_mpi)])
def test_a_team_that_cannot_launch_is_a_row_of_a_sweep(covey, ranks):
    sizes = f"loop.team_size={1 if ON_CPU else 64},1000"
    report = covey.report(
        "compare", "deck.toml", "--variant=fused", "--policy=team", "--sweep", sizes, ranks=ranks
    )
    assert len(report["runs"]) == 1
    assert "1000" in report["refused"][0]["reason"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--sweep loop.chunk_size", "KEY=a,b,c"),
        ("--sweep loop.chunk_size=1,,2", "empty"),
        ("--sweep loop.chunk_siz=1", "did you mean 'chunk_size'"),
        ("--sweep loop.chunk_size=8,-1", "-1"),
        ("--sweep loop.vector_length=2,3", "power of two"),
        ("--sweep loop.schedule=static,guided", "guided"),
        ("--sweep solver.dt=1 --sweep solver.dt=2", "twice"),
        ("--sweep loop.variant=plain --variant fused", "give one"),
        ("--csv deck.toml", "--csv"),
    ],
)
def test_bad_sweeps_are_refused_before_any_run(covey, arguments, words):
    assert words in covey.refusal("compare", "deck.toml", *arguments.split())
