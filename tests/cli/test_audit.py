"""The figure of merit, and what lets a reader check and compare saved results."""

import copy
import csv
import json
import os
import re

import pytest
from conftest import HAS_MPI, INPUTS, ROOT, on_ranks, settings

CARD = ["card", "--quick", "--sizes", "100", "--section", "main", "--configuration", "spread100"]


def fom_lines(done):
    return [line for line in done.stdout.splitlines() if line.startswith("FOM")]


@on_ranks(2)
def test_a_verified_run_has_one_figure_of_merit(covey, ranks):
    (line,) = fom_lines(covey("run", "deck.toml", "--report", "run.json", ranks=ranks))
    report = json.loads(covey.read("run.json"))
    assert report["figure_of_merit"] == pytest.approx(report["sample_steps"] / report["seconds"]["integrate"])
    assert float(line.split()[1]) == pytest.approx(report["figure_of_merit"], rel=1e-6)
    assert [rank["rank"] for rank in report["audit"]["affinity"]] == list(range(ranks or 1))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([INPUTS / "lorenz.toml", *settings("ensemble.samples=10")], 0),
        (["deck.toml", *settings("verification.tolerance_factor=1e-6")], 1),
        (["deck.toml", *settings("ensemble.samples=0")], 0),
    ],
)
def test_an_unverified_run_has_none(covey, arguments, status):
    assert fom_lines(covey("run", *arguments, "--report", "run.json", status=status)) == []
    assert json.loads(covey.read("run.json"))["figure_of_merit"] is None


@on_ranks(2)
def test_a_variable_is_not_reported_for_its_prefix(covey, ranks):
    prefixes = "COVEY OMP GOMP KMP KOKKOS CUDA HIP HSA ROCR OMPI_MCA MPICH I_MPI UCX FI LD MALLOC SPACK_ENV"
    prefixes += " SLURM_JOB SLURM_CPU SLURM_GPU SLURM_MEM SLURM_NTASKS LOADEDMODULES OMP_NUM_THREADS"
    private = {f"{prefix}_PASS": "hunter2" for prefix in prefixes.split()}
    public = {"COVEY_COMPILE": "never", "CUDA_VISIBLE_DEVICES": "0", "OMP_WAIT_POLICY": "passive"}
    report = covey.report("run", "deck.toml", ranks=ranks, env=os.environ | private | public)
    assert "hunter2" not in covey.read("report.json")
    assert public.items() <= report["audit"]["environment"].items()


def test_every_variable_of_coveys_own_is_reported(covey):
    sources = [path.read_text() for top in ("src/covey", "miniapp") for path in (ROOT / top).rglob("*.cpp")]
    names = {name for text in sources if "getenv" in text for name in re.findall(r'"(COVEY_[A-Z_]+)"', text)}
    assert "COVEY_CACHE_DIR" in names
    report = covey.report("run", "deck.toml", env=os.environ | dict.fromkeys(names, ""))
    assert names <= set(report["audit"]["environment"])


@pytest.fixture
def card(covey):
    variables = {"SLURM_JOB_ID": "4711", "OMP_STACKSIZE": "16M", "COVEY_PASS": "hidden", "MAIL": "hidden"}
    covey(*CARD, "--variant", "plain,per-step,binned", "--policy", "range", env=os.environ | variables)
    return json.loads(covey.read("card.json"))


def test_a_card_can_be_audited(covey, card):
    audit = card["audit"]
    assert audit["job_id"] == "4711"
    assert audit["environment"]["OMP_STACKSIZE"] == "16M"
    assert "hidden" not in json.dumps(audit["environment"])
    assert audit["topology"]["hardware_threads"] >= len(os.sched_getaffinity(0))
    assert "Kokkos Version" in audit["kokkos_configuration"]
    assert (audit["mpi_library"] is not None) == HAS_MPI
    (cell,) = card["cells"]
    run = covey.report("run", INPUTS / "spread100.toml", *settings("ensemble.samples=100"))
    assert cell["checksum"] == run["checksum"]
    for row in cell["rows"]:
        assert row["figure_of_merit"] == row["sample_steps_per_second"]
        assert row["spread"] == pytest.approx((max(row["timings"]) - min(row["timings"])) / row["seconds"])
        assert row["speedup_over_plain"] == pytest.approx(cell["rows"][0]["seconds"] / row["seconds"])
    for page in (covey.read("card.md"), covey.read("card.html")):
        assert all(fact in page for fact in ("4711", "16M", cell["checksum"], "Raw timings"))
    assert "Roofline at N = 100" in covey.read("card.html")
    rows = list(csv.DictReader(covey.read("card.csv").splitlines()))
    assert [[*map(float, row["timings"].split())] for row in rows] == [row["timings"] for row in cell["rows"]]


def test_report_marks_noise_and_warns_of_other_work(covey, card):
    def against_first(change):
        other = copy.deepcopy(card)
        change(other["cells"][0])
        covey.write("=other.json", json.dumps(other))
        done = covey("report", "card.json", "=other.json", "--csv", "both.csv")
        ratio = next(line for line in done.stdout.splitlines() if line.startswith("plain, range")).split()[-1]
        return ratio, done.stderr, list(csv.DictReader(covey.read("both.csv").splitlines()))[-3]

    def timed(*timings):
        return lambda cell: cell["rows"][0].update(seconds=timings[0], timings=timings)

    timed(1.0, 0.9, 1.1)(card["cells"][0])
    covey.write("card.json", json.dumps(card))
    ratio, warnings, row = against_first(timed(0.8, 0.7, 0.95))
    assert (ratio, warnings, row["within_noise"], row["file"]) == ("~1.25x", "", "true", "'=other.json")
    ratio, warnings, row = against_first(timed(0.8, 0.7, 0.85))
    assert (ratio, warnings, row["within_noise"]) == ("1.25x", "", "false")
    assert against_first(timed(1.0))[0] == "1.00x"
    assert against_first(lambda cell: cell.pop("checksum"))[1] == ""

    ratio, warnings, row = against_first(lambda cell: cell.update(checksum="0" * 16))
    assert (ratio, row["same_work"]) == ("!1.00x", "false")
    assert "did different work in spread100, N = 100, float64: checksum 0000" in warnings
    assert "7 steps against" in against_first(lambda cell: cell.update(sample_steps=7))[1]
    assert "share 0 of their 2 cases" in against_first(lambda cell: cell.update(samples=7))[1]
