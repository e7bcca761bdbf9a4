"""A signal is answered in every phase, and status 75 means progress."""

import json
import os
import signal
import subprocess

import pytest
from conftest import long_case, messages, on_ranks, ranks_of, settings
from typed_decks import write_deck

SAVING = ["--checkpoint", "saved"]
# These tests tell an answer from none: the runs would take many minutes.
PATIENCE = 30


def stop(job, sent=signal.SIGTERM):
    try:
        os.kill(ranks_of(job)[0], sent)
        stderr = job.communicate(timeout=PATIENCE)[1]
    finally:
        job.kill()
    return subprocess.CompletedProcess(job.args, job.returncode, "", stderr.decode())


def await_line(job, opening):
    assert any(line.startswith(opening) for line in job.stdout)


def write_lorenz_96(covey, states):
    def slope(i):
        return f"x{i}' = (x{(i + 1) % states} - x{(i - 2) % states}) * x{(i - 1) % states} - x{i} + 8"

    equations = "\n".join(map(slope, range(states)))
    values = "\n".join(f"x{i} = {{ uniform = [7, 9] }}" for i in range(states))
    covey.write(
        "large.toml",
        f'[model]\nequations = """\n{equations}\n"""\n[ensemble]\nsamples = 200000\n'
        f'[values]\n{values}\nt_end = 1e4\n[solver]\nmethod = "rodas4"\n',
    )


@long_case
@pytest.mark.parametrize(
    "loop", ["variant=auto", "variant=graph launches_per_graph=1024", "variant=fused steps_per_launch=1e6"]
)
def test_a_signal_is_answered_whatever_a_step_costs(covey, loop):
    write_lorenz_96(covey, 100)
    choices = settings(*(f"loop.{key}" for key in loop.split()), "loop.batch_size=50000")
    with covey.start("run", "large.toml", *SAVING, *choices, stderr=subprocess.PIPE) as job:
        await_line(job, b"machine")
        assert stop(job).returncode == 75
    assert json.loads(covey.read("saved/manifest.json"))["paused"]


def test_a_signal_while_starting_up_is_answered_and_asks_for_no_requeue(covey):
    os.mkfifo(covey.folder / "slow.csv")
    deck = ["run", "deck.toml", *settings("ensemble.file=slow.csv"), *SAVING]
    with covey.start(*deck, stderr=subprocess.PIPE) as job, open(covey.folder / "slow.csv", "w"):
        done = stop(job, signal.SIGUSR1)
    assert done.returncode == 1
    assert "no progress" in done.stderr and "longer time limit" in done.stderr


@on_ranks(2)
@pytest.mark.parametrize("reads_on", [True, False], ids=["slow disk", "stuck disk"])
def test_a_write_that_outlasts_the_time_limit_is_not_requeued_for_ever(covey, ranks, reads_on):
    # A pipe is a disk whose speed the test chooses.
    os.mkfifo(covey.folder / "results")
    deck = ["run", "deck.toml", *settings("ensemble.samples=1e5"), *SAVING, "--output", "results"]

    def stopped_while_writing():
        with (
            covey.start(*deck, ranks=ranks, stderr=subprocess.PIPE) as job,
            open(covey.folder / "results") as disk,
        ):
            disk.read(1000)
            os.kill(ranks_of(job)[0], signal.SIGUSR1)
            assert not reads_on or disk.read().count("\n") < 1e5
            stderr = job.communicate(timeout=PATIENCE)[1].decode()
        return subprocess.CompletedProcess(job.args, job.returncode, "", stderr)

    assert stopped_while_writing().returncode == 75
    second = stopped_while_writing()
    (message,) = messages(second)
    assert second.returncode == 1
    assert "no progress" in message and "longer time limit" in message
    covey(*deck[:-1], "results.csv", ranks=ranks)
    assert covey.read("results.csv").count("\n") == 1e5 + 1


@long_case
@pytest.mark.parametrize("variant", ["auto", "plain", "fused"])
def test_a_signal_is_answered_where_a_stop_makes_each_step_costly(covey, variant):
    stop_condition = [{"name": "never", "crossing": "sin(1e12 * t) + 1.0001"}]
    deck = write_deck(
        covey, "x' = -x", {"x": 1, "t_end": 1e4}, "rk4", stop=stop_condition, ensemble={"samples": 5000}
    )
    with covey.start(*deck, *SAVING, *settings(f"loop.variant={variant}"), stderr=subprocess.PIPE) as job:
        await_line(job, b"machine")
        assert stop(job).returncode == 75
