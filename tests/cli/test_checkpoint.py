"""Runs that are really signalled and killed."""

import contextlib
import csv
import itertools
import json
import math
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
from conftest import (
    FIXTURES,
    HAS_HDF5,
    INPUTS,
    SANITIZED,
    essence,
    long_case,
    needs_mpi,
    on_ranks,
    ranks_of,
    settings,
    wait_until,
)
from test_events import everything
from test_records import TRIAL, settling

SAVING = ["--checkpoint", "saved"]
OFTEN = [*SAVING, "--checkpoint-every", "0.001"]
# `fused` pauses every 16 steps, so these are slow under it and quick under `auto`.
SLOWLY = ["--variant", "fused"]
# A run must outlast all its interruptions, on a quick machine too. The sanitizers slow it enough.
STRETCH = 1 if SANITIZED else 20
LONG_SAMPLES = ["run", "deck.toml", *settings("ensemble.samples=5", "values.zeta=0", "values.steps=2e6")]
MANY_ROUNDS = ["run", "deck.toml", *settings("ensemble.samples=30000", "loop.batch_size=1500")]
MANY_ROUNDS += settings(f"values.steps={{uniform=[1,{500 * STRETCH}]}}")


def manifest(covey):
    with contextlib.suppress(FileNotFoundError):
        return json.loads(covey.read("saved/manifest.json"))
    return {"next_serial": 0, "next_sample": 0, "paused": []}


def contents(covey):
    return {path.name: path.read_bytes() for path in (covey.folder / "saved").iterdir() if path.is_file()}


@contextlib.contextmanager
def running(covey, *arguments, ranks=None, until=lambda saved: saved["paused"], **options):
    """A run that has made a save of its own which `until` accepts."""
    before = manifest(covey)["next_serial"]

    def has_saved():
        assert job.poll() is None, "the run ended first"
        saved = manifest(covey)
        return saved["next_serial"] > before and until(saved)

    with covey.start(*arguments, *OFTEN, *SLOWLY, ranks=ranks, **options) as job:
        try:
            wait_until(has_saved)
            yield job
            job.wait(timeout=60)
        finally:
            job.terminate()


def interrupt(covey, *arguments, sent=signal.SIGUSR1, **options):
    with running(covey, *arguments, **options) as job:
        os.kill(ranks_of(job)[-1], sent)
    assert job.returncode == 75


def assert_resumes_to_the_same(covey, deck, *changes, output="results.csv", ranks=None):
    whole = covey.report(*deck, "--output", f"whole-{output}")
    resumed = covey.report(*deck, *SAVING, *changes, "--output", output, ranks=ranks)
    assert essence(resumed) == essence(whole)
    assert covey.read_bytes(output) == covey.read_bytes(f"whole-{output}")
    assert resumed["resumed_sample_steps"] > 0
    done_now = sum(rank["sample_steps"] for rank in resumed["per_rank"])
    assert resumed["resumed_sample_steps"] + done_now == whole["sample_steps"]
    return resumed


@pytest.mark.parametrize("sent", [signal.SIGUSR1, signal.SIGTERM])
def test_a_signal_stops_in_the_middle_of_long_samples(covey, sent):
    covey.write("results.csv", "older")
    interrupt(covey, *LONG_SAMPLES, "--output", "results.csv", "--report", "report.json", sent=sent)
    assert (covey.read("results.csv"), covey.files()) == ("older", ["deck.toml", "results.csv", "saved"])
    assert_resumes_to_the_same(covey, LONG_SAMPLES)


@on_ranks(2)
def test_a_signal_alone_saves_a_variant_of_one_launch(covey, ranks):
    with covey.start(*LONG_SAMPLES, *settings("values.steps=1e9"), *SAVING, ranks=ranks) as job:
        job.stdout.readline()
        os.kill(ranks_of(job)[-1], signal.SIGUSR1)
        assert job.wait(timeout=60) == 75
    assert manifest(covey)["paused"]


@needs_mpi
def test_ranks_and_variant_may_change_at_every_restart(covey):
    output = "results.h5" if HAS_HDF5 else "results.csv"
    deck = [*MANY_ROUNDS, "--output", output]
    interrupt(covey, *deck, *settings("loop.batch_size=4000"), ranks=3)
    interrupt(covey, *deck, until=lambda saved: len(saved["paused"]) == 2 and saved["next_sample"] > 0)
    interrupt(covey, *deck, ranks=2, until=lambda saved: saved["paused"] and saved["next_sample"] > 12000)
    assert_resumes_to_the_same(covey, MANY_ROUNDS, "--variant", "reordered", output=output, ranks=4)


@long_case
@on_ranks(2)
def test_kills_at_any_moment_lose_only_the_work_since_the_last_save(covey, ranks):
    delays = random.Random(1)
    covey.write("results.csv", "older")
    for _ in range(10 if ranks is None else 4):
        with running(covey, *MANY_ROUNDS, "--output", "results.csv", ranks=ranks) as job:
            time.sleep(delays.uniform(0, 0.02))
            os.kill(delays.choice(ranks_of(job)), signal.SIGKILL)
        assert job.returncode != 0
        assert covey.read("results.csv") == "older"
    assert_resumes_to_the_same(covey, MANY_ROUNDS, ranks=ranks)
    assert not [name for name in contents(covey) if name.endswith(".tmp")]


@on_ranks(2)
def test_adaptive_samples_resume_with_their_stops_and_saved_times(covey, ranks):
    deck = ["run", INPUTS / "projectile.toml", *settings("ensemble.samples=60", "loop.batch_size=10")]
    deck += settings("solver.method=rodas4", f"solver.max_dt={2e-3 / STRETCH}")
    interrupt(
        covey, *deck, "--output", "results.csv", until=lambda saved: saved["paused"] and saved["finished"]
    )
    assert_resumes_to_the_same(covey, deck, ranks=ranks)


@on_ranks(2)
@pytest.mark.parametrize("method", ["dopri5", "rk4"])
def test_events_switches_and_outputs_resume(covey, ranks, method):
    deck = everything(covey, method) + settings("loop.batch_size=12")
    deck += settings(f"solver.{'dt' if method == 'rk4' else 'max_dt'}={5e-4 / STRETCH}")
    interrupt(
        covey, *deck, "--output", "results.csv", until=lambda saved: saved["paused"] and saved["finished"]
    )
    assert_resumes_to_the_same(covey, deck, ranks=ranks)
    assert "tables.drag" in covey.refusal(*deck, *SAVING, *settings("tables.drag.y=[0, 0, 0]"))


@pytest.mark.parametrize("make", [lambda covey: TRIAL, settling], ids=["records", "steady"])
def test_records_and_steady_states_resume(covey, make):
    deck = make(covey) + settings(
        "loop.batch_size=12", f"solver.max_dt={1e-2 / STRETCH}", "solver.max_steps=1e8"
    )
    interrupt(
        covey, *deck, "--output", "results.csv", until=lambda saved: saved["paused"] and saved["finished"]
    )
    assert_resumes_to_the_same(covey, deck)


def test_a_finished_checkpoint_gives_the_results_again(covey):
    covey("run", "deck.toml", *SAVING, "--output", "first.csv")
    resumed = assert_resumes_to_the_same(covey, ["run", "deck.toml"])
    assert resumed["resumed_sample_steps"] == resumed["sample_steps"]


def test_no_samples(covey):
    for _ in range(2):
        report = covey.report(
            "run", "deck.toml", *SAVING, *settings("ensemble.samples=0"), "--output", "out.csv"
        )
        assert report["statistics"]["x"]["count"] == 0


def test_a_failed_verification_is_remembered(covey):
    strict = ["run", "deck.toml", *SAVING, *settings("verification.tolerance_factor=1e-6")]
    assert covey(*strict, status=1).stderr == covey(*strict, status=1).stderr


def test_a_failed_write_leaves_the_last_save(covey):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    deck = [*MANY_ROUNDS, "--output", "results.csv"]
    interrupt(covey, *deck)
    before = contents(covey)
    assert "File too large" in covey(*deck, *OFTEN, status=1, preexec_fn=limit_file_size).stderr
    assert contents(covey) == before
    assert_resumes_to_the_same(covey, MANY_ROUNDS)


def test_a_full_disk_leaves_the_last_save(covey):
    disk = covey.folder / "saved"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "covey", disk], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        deck = [*MANY_ROUNDS, "--output", "results.csv"]
        with running(covey, *deck) as job, open(disk / "ballast", "wb", buffering=0) as ballast:
            while job.poll() is None:
                with contextlib.suppress(OSError):
                    ballast.write(bytes(1 << 20))
        assert job.returncode == 1
        (disk / "ballast").unlink()
        assert_resumes_to_the_same(covey, MANY_ROUNDS)
    finally:
        subprocess.run(["umount", disk], check=True)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["manifest.json", "round-0.0"])
@pytest.mark.parametrize("harm", [flip_a_bit, os.unlink, lambda path: os.truncate(path, 10)])
def test_a_damaged_checkpoint_is_refused_and_left(covey, name, harm):
    deck = ["run", "deck.toml", *SAVING, "--output", "results.csv"]
    covey(*deck)
    harm(covey.folder / "saved" / name)
    before = contents(covey)
    message = covey.refusal(*deck)
    assert "checkpoint saved: it is damaged" in message and name in message
    assert contents(covey) == before


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("--set ensemble.seed=2", "another deck: ensemble.seed was 0, and is 2 here"),
        ("--set ensemble.samples=101", "ensemble.samples"),
        ("--set values.t_end=1", "values.steps"),
        ("--set solver.precision=float32", "solver.precision"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused_and_left(covey, change, words):
    covey("run", "deck.toml", *SAVING)
    before = contents(covey)
    assert words in covey.refusal("run", "deck.toml", *SAVING, *change.split())
    assert contents(covey) == before


def test_output_can_be_added_later_only_to_a_run_that_keeps_its_values(covey):
    covey("run", "deck.toml", *SAVING)
    assert covey.rows("run", "deck.toml", *SAVING) == covey.rows("run", "deck.toml")
    large = [
        "run",
        "deck.toml",
        *settings("ensemble.samples=2000", "statistics.subsample=1024"),
        "--checkpoint",
        "sums",
    ]
    covey(*large)
    assert "saved without --output" in covey.refusal(*large, "--output", "results.csv")


def test_a_file_of_samples_may_move_but_not_change(covey):
    covey.write("deck.toml", covey.read("deck.toml").replace("samples = 100", "").replace("v = 0", ""))
    for name, text in {"a.csv": "v\n1\n2\n", "b.csv": "V\r\n1.0\r\n2.0", "c.csv": "v\n2\n1\n"}.items():
        covey.write(name, text)
    covey("run", "deck.toml", *SAVING, *settings("ensemble.file=a.csv"))
    covey("run", "deck.toml", *SAVING, *settings("ensemble.file=b.csv"))
    assert "ensemble.file" in covey.refusal("run", "deck.toml", *SAVING, *settings("ensemble.file=c.csv"))


def test_other_files_are_not_taken_for_a_checkpoint(covey):
    assert "it is a file" in covey.refusal("run", "deck.toml", "--checkpoint", "deck.toml")
    assert "no checkpoint" in covey.refusal("run", "deck.toml", "--checkpoint", ".")
    (covey.folder / "saved").mkdir()
    covey.write("saved/manifest.json", '{"format": 99}')
    assert "its format is 99" in covey.refusal("run", "deck.toml", *SAVING)


def test_two_runs_do_not_share_a_checkpoint(covey):
    endless = [*LONG_SAMPLES, *settings("values.steps=1e9")]
    with running(covey, *endless) as job:
        assert f"another run is using it (process {job.pid} on " in covey.refusal(*endless, *SAVING)
        job.terminate()
    assert not (covey.folder / "saved/.covey-owner").exists()


def test_a_live_owner_on_another_node_is_respected_and_a_dead_one_is_not(covey):
    # All that one node sees of another's run is its file.
    covey("run", "deck.toml", *SAVING)
    before = contents(covey)
    pulse = covey.folder / "saved/.covey-owner/0123/pulse"
    pulse.parent.mkdir(parents=True)
    with covey.start("run", "deck.toml", *SAVING, stderr=subprocess.PIPE) as second:
        for beats in itertools.takewhile(lambda _: second.poll() is None, itertools.count()):
            pulse.write_text(f"{beats} 99999999\nanother kernel\nprocess 99999999 on far\n")
            time.sleep(0.05)
        assert b"another run is using it (process 99999999 on far)" in second.stderr.read()
    assert (second.returncode, contents(covey)) == (2, before)
    covey("run", "deck.toml", *SAVING)
    assert not pulse.parent.exists()


@long_case
def test_an_owner_that_was_suspended_changes_nothing_when_it_wakes(covey):
    deck = [*MANY_ROUNDS, "--output", "results.csv"]
    with running(covey, *deck, stderr=subprocess.PIPE) as job:
        job.send_signal(signal.SIGSTOP)
        try:
            assert_resumes_to_the_same(covey, MANY_ROUNDS)
            before = contents(covey)
        finally:
            job.send_signal(signal.SIGCONT)
        assert b"another run took it over" in job.stderr.read()
    assert (job.returncode, contents(covey)) == (1, before)


def test_of_runs_that_start_together_one_gets_the_checkpoint(covey):
    endless = [*LONG_SAMPLES, *settings("values.steps=1e9"), *SAVING]
    with running(covey, *endless[:-2]) as killed:
        killed.kill()
    jobs = [covey.start(*endless, "--kokkos-num-threads=1") for _ in range(4)]
    try:
        wait_until(lambda: sum(job.poll() is not None for job in jobs) >= 3)
    finally:
        for job in jobs:
            job.terminate()
            job.communicate()
    assert sorted(job.returncode for job in jobs) == [2, 2, 2, 75]


def test_a_stored_checkpoint_from_before_switches_were_held_resumes(covey):
    stored = FIXTURES / "format2-switch"
    shutil.copytree(stored / "checkpoint", covey.folder / "saved")
    report = covey.report("run", stored / "deck.toml", *SAVING, "--output", "results.csv")
    assert 0 < report["resumed_sample_steps"] < report["sample_steps"]
    rows = list(csv.DictReader(covey.read("results.csv").splitlines()))
    assert [float(row["t"]) for row in rows] == pytest.approx([1750, 1850, 1950, 2000, 2000, 2000], abs=0.01)


def test_a_stored_checkpoint_with_events_resumes(covey):
    stored = FIXTURES / "format3"
    shutil.copytree(stored / "checkpoint", covey.folder / "saved")
    report = covey.report("run", stored / "deck.toml", *SAVING, "--output", "results.csv")
    assert 0 < report["resumed_sample_steps"] < report["sample_steps"]
    rows, stored_rows = (
        [
            {name: float(cell) for name, cell in row.items() if name not in ("status", "steps", "rejected")}
            for row in csv.DictReader(text.splitlines())
        ]
        for text in (covey.read("results.csv"), (stored / "results.csv").read_text())
    )
    assert rows == [pytest.approx(row, abs=1e-6) for row in stored_rows]
    assert "typed" in covey("report", stored / "report.json").stdout


@pytest.mark.parametrize("version", ["format1", "format2"])
def test_a_stored_checkpoint_resumes(covey, version):
    stored = FIXTURES / version
    shutil.copytree(stored / "checkpoint", covey.folder / "saved")
    report = covey.report("run", stored / "deck.toml", *SAVING, "--output", "results.csv")
    expected = json.loads((stored / "report.json").read_text())
    assert 0 < report["resumed_sample_steps"] < report["sample_steps"] == expected["sample_steps"]
    assert report["verification"]["checked"] == expected["samples"]
    assert report["statistics"]["x"]["mean"] == pytest.approx(expected["statistics"]["x"]["mean"])
    assert report["warnings"] == [] or "was started by" in report["warnings"][0]
    fresh = covey.report("run", stored / "deck.toml")["statistics"]["x"]
    assert report["statistics"]["x"]["quantiles"] == pytest.approx(fresh["quantiles"])
    rows, stored_rows = (
        [float(row["x"]) for row in csv.DictReader(path.read_text().splitlines())]
        for path in (covey.folder / "results.csv", stored / "results.csv")
    )
    assert rows == pytest.approx(stored_rows)
    assert "oscillator" in covey("report", stored / "report.json").stdout


@pytest.mark.parametrize(("kind", "tolerance"), [("noise", 0), ("auto", 1e-11)])
def test_a_stored_checkpoint_goes_on_with_its_paths_and_methods(covey, kind, tolerance):
    """The step at which `auto` changes its method is no setting, and may move between versions."""
    stored = FIXTURES / "format5" / kind
    shutil.copytree(stored / "checkpoint", covey.folder / "saved")
    report = covey.report("run", stored / "deck.toml", *SAVING, "--output", "results.csv")
    assert 0 < report["resumed_sample_steps"] < report["sample_steps"]
    texts = (covey.read("results.csv"), (stored / "results.csv").read_text())
    for row, right in zip(*(csv.DictReader(text.splitlines()) for text in texts), strict=True):
        assert row.pop("status") == right.pop("status")
        numbers = {name: float(text) for name, text in right.items()}
        assert {name: float(text) for name, text in row.items()} == pytest.approx(
            numbers, rel=0, abs=tolerance
        )


@long_case
def test_a_stored_checkpoint_goes_on_with_its_kept_values(covey):
    stored = FIXTURES / "format6"
    shutil.copytree(stored / "checkpoint", covey.folder / "saved")
    report = covey.report("run", stored / "deck.toml", *SAVING)
    assert 0 < report["resumed_sample_steps"] < report["sample_steps"]
    assert report["statistics"] == json.loads((stored / "report.json").read_text())["statistics"]


def test_a_stored_checkpoint_goes_on_with_its_second_solutions(covey):
    stored = FIXTURES / "format7"
    shutil.copytree(stored / "checkpoint", covey.folder / "saved")
    report = covey.report("run", stored / "deck.toml", *SAVING, "--output", "results.csv")
    assert report["resumed_sample_steps"] > 0
    rows = list(csv.DictReader(covey.read("results.csv").splitlines()))
    assert [float(row["t"]) for row in rows] == [1, 2, 3, 30, 90, 150]
    for row in rows:
        t = float(row["t"])
        right = [math.cos(t), math.exp(-0.01 * t), math.cos(min(t, math.pi))]
        assert [float(row["x"]), 1e12 * float(row["c"]), float(row["min(x)"])] == pytest.approx(right)
        assert float(row["global-error"]) < 1e-9
    assert float(rows[-1]["x@2.5"]) == pytest.approx(math.cos(2.5))
