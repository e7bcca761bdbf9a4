"""covey flame, and the flame under compare, report and the card."""

import csv
import json

import pytest
from conftest import HAS_CUDA, long_case, needs_mpi, settings

# The sides are odd and unequal, and the front crosses the periodic edges and those of every block.
SMALL = ["flame", *settings("grid.cells=[19,23]", "steps=12")]
PHASES = ("chemistry", "diffusion", "halos", "balancing")


def results(report):
    return {key: report[key] for key in ("checksum", "statistics", "sample_steps", "rejected_steps")}


def test_the_report_is_verified_and_its_figures_agree(covey):
    done = covey(*SMALL, "--repeat", "3", "--report", "flame.json")
    report = json.loads(covey.read("flame.json"))
    check, seconds = report["verification"], report["seconds"]
    assert (report["kind"], check["passed"], check["symmetric"]) == ("flame", True, True)
    assert check["element_drift"] < 1e-12
    assert seconds["integrate"] == sorted(seconds["repeats"])[1]
    assert seconds["integrate"] == pytest.approx(sum(seconds[phase] for phase in PHASES))
    assert report["figure_of_merit"] == pytest.approx(19 * 23 * 12 / seconds["integrate"])
    assert report["sample_steps"] > 19 * 23 * 12
    assert report["run_rules"]["conforms"] is False
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("FOM"))
    assert float(line.split()[1]) == pytest.approx(report["figure_of_merit"], rel=1e-6)
    assert line.endswith("outside the run rules: " + "; ".join(report["run_rules"]["broken"]))
    assert len(report["run_rules"]["broken"]) == 2


def test_the_settings_reach_the_run(covey):
    given = settings("solver.rtol=1e-6", "solver.atol=1e-13", "loop.chunk_size=32", "balance=false")
    report = covey.report(*SMALL, *given, "--variant", "persistent", "--policy", "range")
    deck = report["deck"]
    assert (deck["solver"]["rtol"], deck["solver"]["atol"], deck["balance"]) == (1e-6, 1e-13, False)
    assert (report["variant"], report["policy"], deck["loop"]["chunk_size"]) == ("persistent", "range", 32)
    assert report["sample_steps"] > covey.report(*SMALL)["sample_steps"]


def test_the_front_travels(covey):
    def burnt_cells(steps):
        water = covey.report("flame", *settings("grid.cells=[32,32]", f"steps={steps}"))["statistics"]["H2O"]
        return 32 * 32 * water["mean"] / water["max"]

    assert burnt_cells(60) > 2 * burnt_cells(10) > 2 * 50


@needs_mpi
@pytest.mark.parametrize(("ranks", "balance"), [(2, "true"), (3, "false"), (6, "true")])
def test_any_ranks_give_the_same_bits(covey, ranks, balance):
    shared = covey.report(*SMALL, *settings(f"balance={balance}"), ranks=ranks)
    assert results(shared) == results(covey.report(*SMALL, "--kokkos-num-threads=1"))
    each = shared["per_rank"]
    assert sum(rank["samples"] for rank in each) == 19 * 23
    assert len({tuple(rank["block"]["first"]) for rank in each}) == ranks
    sent = sum(rank["cells_sent"] for rank in each)
    assert sent == sum(rank["cells_received"] for rank in each)
    assert (sent > 0) == (balance == "true")
    assert shared["imbalance"] == pytest.approx(
        ranks * max(rank["seconds"] for rank in each) / sum(rank["seconds"] for rank in each)
    )


@long_case
def test_compare_runs_every_variant_and_policy_to_the_same_bits(covey):
    report = covey.report("compare", *SMALL, "--csv", "table.csv")
    assert report["passed"]
    assert len({(run["requested_variant"], run["policy"]) for run in report["runs"]}) == 20 + 2 * HAS_CUDA
    assert {run["checksum"] for run in report["runs"]} == {covey.report(*SMALL)["checksum"]}
    rows = csv.DictReader(covey.read("table.csv").splitlines())
    best = max(float(row["figure_of_merit"]) for row in rows)
    assert report["runs"][report["best"]]["figure_of_merit"] == best


def test_a_sweep_may_change_the_work(covey):
    sweeps = ["--sweep", "grid.cells=[16,16],[16,24]", "--sweep", "loop.steps_per_launch=2,8"]
    runs = covey.report("compare", *SMALL, "--variant", "fused", "--policy", "range", *sweeps)["runs"]
    assert [run["samples"] for run in runs] == [256, 256, 384, 384]
    assert runs[0]["checksum"] == runs[1]["checksum"] != runs[2]["checksum"]
    assert runs[0]["launches"] > runs[1]["launches"]


def test_a_deck_called_flame_is_still_compared(covey):
    covey.write("flame", covey.read("deck.toml"))
    assert covey.report("compare", "flame", "--variant", "plain")["deck"]["model"]["name"] == "oscillator"


def test_a_wrong_flame_has_no_figure_and_replaces_no_file(covey):
    covey.write("flame.json", "older")
    loose = settings("solver.rtol=0.1", "solver.atol=1e-3")
    done = covey(*SMALL, *loose, "--report", "flame.json", "--plot", "flame.html", status=1)
    assert "of the reference flame" in done.stderr and "FOM" not in done.stdout
    assert covey.read("flame.json") == "older" and "flame.html" not in covey.files()
    report = json.loads(covey.read("flame.failed.json"))
    assert (report["verification"]["passed"], report["figure_of_merit"]) == (False, None)


def test_the_plot_maps_the_temperature_and_the_cost(covey):
    report = covey.report("flame", *settings("grid.cells=[130,16]", "steps=3"), "--plot", "flame.html")
    page = covey.read("flame.html")
    assert f"from 300 (dark blue) to {report['statistics']['T']['max']:.4g} (yellow)" in page
    assert "Cost" in page and "from 1 (dark blue)" in page and "2 x 2 cells" in page


@needs_mpi
def test_reports_of_several_rank_counts_give_a_scaling_table_and_one_plot(covey):
    for ranks in (1, 2):
        options = ["--kokkos-num-threads=1", "--report", f"{ranks}.json", "--plot", f"{ranks}.html"]
        covey(*SMALL, *options, ranks=ranks)
    assert covey.read("1.html") == covey.read("2.html")
    done = covey("report", "1.json", "2.json")
    assert "Strong scaling: 437 samples" in done.stdout and "different work" not in done.stderr


def test_a_report_of_both_benchmarks_warns_of_no_difference(covey):
    covey(*SMALL, "--report", "flame.json")
    covey("run", "spread1000", *settings("ensemble.samples=100"), "--report", "oscillators.json")
    done = covey("report", "oscillators.json", "flame.json")
    assert "Flame, 437 cells" in done.stdout and "different work" not in done.stderr


def test_the_card_has_the_flame(covey):
    covey(
        "card",
        "--quick",
        "--sizes",
        "300",
        "--section",
        "flame",
        "--variant",
        "plain,auto",
        "--policy",
        "range",
    )
    (case,) = json.loads(covey.read("card.json"))["cells"]
    assert case["checksum"] == covey.report("flame", *settings("grid.cells=[17,17]", "steps=10"))["checksum"]
    assert [row["arm"] for row in case["rows"]] == ["plain, range", "auto, range"]
    for row in case["rows"]:
        assert row["figure_of_merit"] == pytest.approx(17 * 17 * 10 / row["seconds"])
    assert "flame, N = 289" in covey("report", "card.json").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (settings("grid.cells=64"), "grid.cells = 64: it must be two whole numbers from 8"),
        (settings("grid.cells=[64,7]"), "grid.cells = [64, 7]: it must be two whole numbers"),
        (settings("grid.cells=[64,64,64]"), "it must be two whole numbers"),
        (settings("grid.cells=[1e6,1e6]"), "beyond the limit of 1,073,741,824 cells a rank"),
        (settings("grid.cells=[32768,32768]"), "memory on a rank"),
        (settings("grid.cell=[8,8]"), "did you mean 'cells'"),
        (settings("side=16"), "grid.cells"),
        (settings("step=5"), "did you mean 'steps'"),
        (settings("steps=0"), "steps = 0: it must be a whole number from 1"),
        (settings("balance=1"), "true or false"),
        (settings("solver.rtol=-1"), "solver.rtol = -1"),
        (settings("solver.method=rk4"), "unknown key 'method'"),
        (settings("loop.batch_size=8"), "unknown key 'batch_size'"),
        (["--variant", "binned"], "loop.variant = 'binned'"),
        (["--report", "a", "--plot", "a"], "--plot"),
        (["--output", "flame.csv"], "unknown option '--output'"),
    ],
)
def test_bad_input_is_refused(covey, arguments, message):
    assert message in covey.refusal("flame", *arguments)
    assert covey.files() == ["deck.toml"]
