import json
import math
import os
import pty
import select
import statistics
import struct

import pytest
from conftest import HAS_CUDA, INPUTS, ROOT, settings

VARIANTS = [
    "plain",
    "per-step",
    "masked",
    "graph",
    *(["graph-while"] if HAS_CUDA else []),
    "fused",
    "compacted",
    "reordered",
    "per-sample",
    "persistent",
    "binned",
    "auto",
]


def complaints(done):
    """Standard error, less the warning that a Kokkos built for a lesser CPU rightly gets."""
    return [line for line in done.stderr.splitlines() if "this CPU has vectors" not in line]


def test_headline_is_verified_and_quiet(covey):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OMP_")}
    done = covey(env=environment)
    for words in (
        "1,000,000 finished",
        "passed",
        "picked by auto",
        "sample-steps/s",
        "of the measured ceiling",
    ):
        assert words in done.stdout
    assert complaints(done) == []
    assert covey.files() == ["deck.toml"]


def test_help_and_version(covey):
    assert "compare" in covey("--help").stdout
    assert "--variant" in covey("run", "--help").stdout
    assert "DECK" in covey("compare", "--help").stdout
    assert "Kokkos" in covey("--version").stdout


@pytest.mark.parametrize(
    ("deck", "mean_steps"), [("spread100", 22), ("spread1000", 215), ("uniform1000", 1000)]
)
def test_shipped_configurations(covey, deck, mean_steps):
    report = covey.report("run", INPUTS / f"{deck}.toml", *settings("ensemble.samples=2e4"))
    assert report["verification"]["passed"] is True
    assert report["sample_steps"] / 20_000 == pytest.approx(mean_steps, rel=0.03)


def test_cap_deck_in_every_variant(covey):
    report = covey.report("compare", INPUTS / "cap.toml")
    assert [(run["requested_variant"], run["policy"]) for run in report["runs"]] == [
        (variant, policy) for variant in VARIANTS for policy in ("range", "team")
    ]
    assert len({run["checksum"] for run in report["runs"]}) == 1
    for run in report["runs"]:
        assert (run["status_counts"]["finished"], run["status_counts"]["max_steps"]) == (4088, 8)


def test_lorenz_deck_settles_on_its_fixed_points(covey):
    rows = covey.rows("run", INPUTS / "lorenz.toml", *settings("ensemble.first=25000", "ensemble.samples=3"))
    for row in rows:
        assert float(row["z"]) == pytest.approx(float(row["rho"]) - 1, abs=0.01)
    assert covey.report("run", INPUTS / "lorenz.toml", *settings("ensemble.samples=1"))["verification"] == {
        "passed": None,
        "checked": 0,
    }


def test_csv_deck_ends_at_each_t_end(covey):
    rows = covey.rows("run", INPUTS / "from_csv.toml")
    assert list(rows[0]) == ["sample", "x", "v", "t", "steps", "status", "omega", "zeta"]
    assert [(row["t"], row["steps"]) for row in rows] == [
        ("1", "100"), ("10", "1000"), ("2.5", "250"), ("0.125", "13"), ("-0.5", "50"),
    ]  # fmt: skip
    assert float(rows[2]["x"]) == pytest.approx(0.5 * (1 + 5) * math.exp(-5), rel=1e-7)


def test_report_agrees_with_the_results(covey):
    rows = covey.rows("run", "deck.toml")
    report = covey.report("run", "deck.toml", "--repeat", "3", "--variant", "fused", "--policy=team")
    assert (report["format"], report["ranks"], report["resumed_sample_steps"]) == (1, 1, 0)
    assert (report["variant"], report["policy"], report["samples"]) == ("fused", "team", 100)
    assert report["sample_steps"] == sum(int(row["steps"]) for row in rows)
    assert report["launches"] == math.ceil(max(int(row["steps"]) for row in rows) / 16)
    assert 0 < report["slot_fill"] <= 1 <= report["threads"]
    x = [float(row["x"]) for row in rows]
    expected = {
        "count": 100,
        "mean": statistics.mean(x),
        "std": statistics.stdev(x),
        "min": min(x),
        "max": max(x),
    }
    assert {key: report["statistics"]["x"][key] for key in expected} == pytest.approx(expected, rel=1e-15)
    seconds = report["seconds"]
    assert seconds["integrate"] == statistics.median(seconds["repeats"])
    assert seconds["total"] > seconds["setup"] + seconds["integrate"]
    assert report["deck"]["solver"] == {
        "method": "rk4",
        "dt": 0.01,
        "max_steps": 10**9,
        "precision": "float64",
    }
    assert {"revision", "compiler", "flags", "kokkos_version", "backend", "simd_width", "device"} < set(
        report["build"]
    )
    assert "-ffp-contract=off" in report["build"]["flags"]


def test_resolved_deck_reruns_to_the_same_bits(covey):
    first = covey.report(
        "run", "deck.toml", *settings("values.v.normal=[0, 2]", "values.zeta={grid=[0,1,3]}")
    )
    lines = [
        f"{section}.{key} = {json.dumps(value, separators=(', ', ' = '))}"
        for section, keys in first["deck"].items()
        for key, value in keys.items()
    ]
    covey.write("resolved.toml", "\n".join(lines))
    assert covey.report("run", "resolved.toml")["checksum"] == first["checksum"]


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_same_bits_on_any_threads_and_batches(covey, precision):
    def outcome(*options):
        report = covey.report(
            "run", "deck.toml", "--output", "results.csv",
            *settings("ensemble.samples=9001", f"solver.precision={precision}"), *options,
        )  # fmt: skip
        return report["checksum"], report["statistics"], covey.read("results.csv")

    expected = outcome("--kokkos-num-threads=1")
    assert outcome(*settings("loop.batch_size=777")) == expected
    for variant in VARIANTS:
        for threads, policy in ((2, "range"), (3, "range"), (3, "team")):
            assert (
                outcome("--variant", variant, "--policy", policy, f"--kokkos-num-threads={threads}")
                == expected
            )


def test_a_slice_repeats_its_part_of_the_whole(covey):
    whole = covey.rows("run", "deck.toml")
    assert (
        covey.rows("run", "deck.toml", *settings("ensemble.first=40", "ensemble.samples=7")) == whole[40:47]
    )
    far = covey.rows("run", "deck.toml", *settings("ensemble.first=4294967296", "ensemble.samples=5"))
    assert [int(row["sample"]) for row in far] == list(range(2**32, 2**32 + 5))
    assert far[0]["omega"] != whole[0]["omega"]


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_results_read_back_to_the_same_bits(covey, precision):
    options = settings(f"solver.precision={precision}")
    first = covey.rows("run", "deck.toml", *options)
    covey.write("first.csv", covey.read("results.csv"))
    covey.write("again.toml", '[model]\nname="oscillator"\n[ensemble]\nfile="first.csv"\n[solver]\ndt=0.01\n')
    again = covey.rows("run", "again.toml", *options, *settings("values.steps=0"))
    assert [(row["x"], row["v"]) for row in again] == [(row["x"], row["v"]) for row in first]
    largest = covey.report("run", "deck.toml", *options)["statistics"]["x"]["max"]
    code = "d" if precision == "float64" else "f"
    assert struct.pack(code, max(float(row["x"]) for row in first)) == struct.pack(code, largest)


def test_no_samples(covey):
    assert covey.rows("run", "deck.toml", *settings("ensemble.samples=0")) == []
    report = covey.report("run", "deck.toml", *settings("ensemble.samples=0"))
    x = report["statistics"]["x"]
    assert (x["count"], x["histogram"]) == (0, {"edges": [], "counts": []})
    assert {x["mean"], x["std"], x["min"], x["max"], *x["quantiles"].values()} == {None}


def test_failed_samples_are_counted_and_leave_the_status_at_zero(covey):
    done = covey("run", "deck.toml", *settings("values.v=nan"))
    assert "100 of 100 samples ended with status non_finite" in done.stderr


def test_a_loop_setting_that_the_variant_ignores_is_pointed_out(covey):
    options = settings("loop.steps_per_launch=auto")
    assert "steps_per_launch" in covey("run", "deck.toml", "--variant", "binned", *options).stderr
    assert complaints(covey("run", "deck.toml", "--variant", "fused", *options)) == []


@pytest.mark.parametrize("command", ["run", "compare"])
def test_failed_verification_gives_no_rate(covey, command):
    strict = settings("verification.tolerance_factor=1e-6")
    done = covey(command, "deck.toml", *strict, "--report", "report.json", status=1)
    assert "FAILED" in done.stdout
    assert "of the measured ceiling" not in done.stdout
    assert "Fastest" not in done.stdout
    assert "beyond the tolerance" in done.stderr
    report = json.loads(covey.read("report.json"))
    run = report if command == "run" else report["runs"][0]
    assert run["verification"]["passed"] is False
    assert run["sample_steps_per_second"] is None


def test_one_long_sample_shows_progress_on_a_terminal(covey):
    ours, theirs = pty.openpty()
    endless = settings("ensemble.samples=1", "values.steps=1e9")
    with covey.start("run", "deck.toml", *endless, stderr=theirs) as process:
        shown = b""
        while b"%" not in shown and select.select([ours], [], [], 60)[0]:
            shown += os.read(ours, 1000)
        process.terminate()
    assert b"integrating [" in shown


def test_the_library_page_shows_the_compiled_example():
    example = (ROOT / "tests/examples/pendulum.cpp").read_text()
    assert example[example.index("#include") :] in (ROOT / "docs/guide/library.md").read_text()
