"""What a buyer reads: the verdict of the run rules, the top of a card, and known machines beside it."""

import json
import os
import re
import subprocess

import pytest
from conftest import INPUTS, ON_CPU, cached, long_case, on_ranks, settings

SMALL = settings("ensemble.samples=100")
TOO_FEW = "there are fewer than 1,000,000 samples"
ONE_CASE = ["card", "--quick", "--sizes", "100", "--section", "main", "--configuration", "spread100"]
needs_cpu = pytest.mark.skipif(not ON_CPU, reason="a GPU does not wait for cores")


def rules_of(covey, *arguments, **options):
    done = covey(*arguments, "--report", "run.json", **options)
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("FOM"))
    rules = json.loads(covey.read("run.json"))["run_rules"]
    verdict = "conforms to the run rules" if rules["conforms"] else "outside the run rules: "
    assert line.endswith(verdict + "; ".join(rules["broken"]))
    assert rules["conforms"] == (rules["broken"] == [])
    return rules["broken"]


@long_case
@on_ranks(2)
def test_the_benchmark_conforms_under_any_loop(covey, ranks):
    assert (
        rules_of(
            covey, "--repeat", 5, "--variant", "persistent", *settings("loop.batch_size=300000"), ranks=ranks
        )
        == []
    )


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("solver.precision=float32", "solver.precision is float32, not float64"),
        ("solver.dt=0.005", "solver.dt is 0.005, not 0.01"),
        ("solver.max_steps=500", "solver.max_steps is 500, not 1000"),
        ("ensemble.seed=2", "ensemble.seed is 2, not 1"),
        ("values.steps=1000", "values.steps is changed"),
        ("verification.tolerance_factor=10", "verification.tolerance_factor"),
    ],
)
def test_a_changed_problem_is_named(covey, setting, reason):
    changed, few = rules_of(covey, "--repeat", 5, *SMALL, *settings(setting))
    assert (changed.startswith(reason), few) == (True, TOO_FEW)


def test_the_one_step_matrix_is_outside_the_rules(covey):
    assert "solver.linear" in rules_of(covey, "--repeat", 5, *SMALL, *settings("solver.linear=true"))[0]


def test_so_are_few_repeats_a_checkpoint_and_another_model(covey):
    assert rules_of(covey, *SMALL, "--checkpoint", "saved") == [
        TOO_FEW,
        "it has a checkpoint",
        "--repeat is below 5",
    ]
    assert "not the built-in oscillator" in rules_of(covey, "run", "kepler", *SMALL)[0]


@pytest.fixture
def card(covey):
    """It has the times of a quiet machine, whatever this one does."""
    covey(*ONE_CASE, "--variant", "plain,fused,auto", "--policy", "range")
    card = json.loads(covey.read("card.json"))
    (case,) = card["cells"]
    case["waiting_share"] = 0
    for row, seconds in zip(case["rows"], (9.0, 5.0, 4.0, 2.0), strict=True):
        row.update(seconds=seconds, timings=[seconds - 0.25, seconds, seconds + 0.5])
    return card


def test_a_report_gives_ranges_and_warns_of_a_busy_card(covey, card):
    covey.write("quiet.json", json.dumps(card))
    card["cells"][0]["waiting_share"] = 0.3
    covey.write("busy.json", json.dumps(card))
    text = covey("report", "quiet.json", "busy.json").stdout
    assert "9.00 s (8.75 to 9.50)" in text
    assert re.findall(r"(\S+) was measured on a busy machine", text) == ["busy.json"]


def beside_a_busy_loop(covey, *arguments):
    def on_one_core():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    with subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=on_one_core) as rival:
        try:
            return covey(*arguments, "--kokkos-num-threads=1", preexec_fn=on_one_core)
        finally:
            rival.kill()


@long_case
@needs_cpu
def test_a_figure_of_merit_from_a_busy_machine_is_marked(covey):
    assert "the machine was busy" in beside_a_busy_loop(covey, "--repeat", 5, "--report", "busy.json").stderr
    assert "busy.json was measured on a busy machine" in covey("report", "busy.json").stdout
    quiet = json.loads(covey.read("busy.json")) | {"waiting_share": 0.01}
    covey.write("quiet.json", json.dumps(quiet))
    assert "busy machine" not in covey("report", "quiet.json").stdout


@needs_cpu
def test_a_card_on_a_busy_machine_names_no_winner(covey):
    text = beside_a_busy_loop(covey, *ONE_CASE, "--variant", "plain,auto").stdout
    assert "the machine was busy during 1 of 1 measurements" in text
    assert "not named: the machine was busy" in text
    assert "not named" in covey.read("card.html")


def test_a_sweep_is_a_curve(covey):
    sweep = ["--sweep", "loop.chunk_size=32,64,256"]
    covey(
        "compare", "deck.toml", "--variant=plain,binned", "--policy=range", *sweep, "--report", "sweep.json"
    )
    covey("report", "sweep.json", "--output", "page.html")
    points = re.findall(r"<title>(\w+), range at (\d+):", covey.read("page.html"))
    assert sorted(points) == [
        (variant, size) for variant in ("binned", "plain") for size in ("256", "32", "64")
    ]


def test_a_run_stands_beside_the_reference_results_of_its_size(covey):
    report = covey.report(*SMALL)
    assert "no figure of merit of a size" in covey("report", "report.json", "--reference").stderr
    known = [json.loads(path.read_text()) for path in sorted((INPUTS / "reference").glob("*.json"))]
    figures = [
        merit["figure_of_merit"] for card in known for merit in card["merit"] if merit["samples"] == 10**6
    ]
    seconds = 4 * report["sample_steps"] / figures[0]
    mine = report | {
        "samples": 10**6,
        "figure_of_merit": figures[0] / 4,
        "run_rules": {"conforms": True, "broken": []},
    }
    mine["seconds"] = {"integrate": seconds, "repeats": [seconds] * 5}
    covey.write("forged.json", json.dumps(mine | {"figure_of_merit": 9e12}))
    assert "broken: the file contradicts itself" in covey("report", "forged.json").stdout
    covey.write("mine.json", json.dumps(mine))
    done = covey("report", "mine.json", "--reference")
    rows = [line for line in done.stdout.splitlines() if line.startswith("reference")]
    assert (len(rows), rows[0].split()[-1], done.stderr) == (len(figures), "4.00x", "")
    assert "cell-steps a second" in covey("report", "--reference", "--csv", "known.csv").stdout
    assert covey.read("known.csv").count(",kept\n") == sum(len(card["merit"]) for card in known)
    assert ".html" in covey.refusal("report", "mine.json", "--output", "report.json")
    assert all(
        card["audit"] is None and merit["run_rules"]["conforms"] for card in known for merit in card["merit"]
    )


TOOL = r"""
#include <stdio.h>
void kokkosp_declare_metadata(const char* key, const char* value) { fprintf(stderr, "%s=%s\n", key, value); }
void kokkosp_push_profile_region(const char* name) { fprintf(stderr, "region %s\n", name); }
"""


def test_kokkos_tools_get_the_run_s_metadata_and_the_check_s_region(covey):
    covey.write("tool.c", TOOL)
    subprocess.run(
        [cached("CMAKE_C_COMPILER"), "-shared", "-fPIC", "tool.c", "-o", "tool.so"],
        cwd=covey.folder,
        check=True,
    )
    tool = f"--kokkos-tools-libs={covey.folder}/tool.so"
    lines = covey(
        "run", "robertson", *SMALL, "--variant=plain", "--report=run.json", tool
    ).stderr.splitlines()
    checksum = json.loads(covey.read("run.json"))["checksum"]
    assert {
        "covey.variant=plain",
        "covey.samples=100",
        "covey.deck.solver.method=rodas4",
        f"covey.checksum={checksum}",
    } <= set(lines)
    assert lines.index("region covey::loops::plain") < lines.index("region covey::check")
