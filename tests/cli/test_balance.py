"""Samples move from busy ranks to idle ones, and no result shows it."""

import json
import os
import signal

import pytest
from conftest import HAS_HDF5, essence, long_case, needs_mpi, ranks_of, settings, wait_until
from test_checkpoint import SAVING, assert_resumes_to_the_same, manifest

pytestmark = needs_mpi

SAMPLES = 480
RUN = ["run", "uneven.toml"]
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}
SPRING = "x' = v; v' = -w^2 * x"
OSCILLATOR = """[model]
name = "oscillator"
[values]
x = { uniform = [-1, 1] }
v = 0
omega = 2
zeta = 0
[solver]
dt = 1e-4
"""


def typed(equations, solver, rest=""):
    values = "x = 1\nv = 0\nw = { uniform = [5, 6] }"
    return f'[model]\nequations = "{equations}"\n[values]\n{values}\n[solver]\n{solver}\n{rest}\n'


def write_uneven(covey, deck, t_end):
    """So few samples are dealt out one by one. On two or four ranks, all the long ones go to rank 0."""
    covey.write("ends.csv", "t_end\n" + "".join(f"{0.01 if i % 4 else t_end}\n" for i in range(SAMPLES)))
    covey.write("uneven.toml", f'{deck}[ensemble]\nfile = "ends.csv"\n[accuracy]\ncheck = false\n')


def of_ranks(report, field):
    return [rank[field] for rank in report["per_rank"]]


CASES = {
    "fixed steps": (OSCILLATOR, 600, []),
    "swapped samples": (OSCILLATOR, 100, settings("loop.variant=reordered")),
    "refined, with sensitivities": (
        typed(SPRING, 'method = "tsit5"', '[output]\ntimes = [0.005, 500]\nsensitivities = ["w"]'),
        1000,
        [],
    ),
    "noise in float32": (typed(f"{SPRING} - v + noise(1)", 'dt = 1e-3\nprecision = "float32"'), 600, []),
}


@pytest.mark.parametrize("case", CASES)
def test_moved_samples_give_the_same_bits(covey, case):
    deck, t_end, options = CASES[case]
    write_uneven(covey, deck, t_end)
    alone = covey.report(*RUN, "--output", "alone.csv")
    shared = covey.report(*RUN, *options, "--output", "shared.csv", ranks=4, env=ONE_THREAD)
    assert essence(shared) == essence(alone)
    assert covey.read("shared.csv") == covey.read("alone.csv")
    assert sum(of_ranks(shared, "borrowed_samples")) > 0
    assert of_ranks(shared, "samples") == [SAMPLES // 4] * 4
    assert sum(of_ranks(shared, "sample_steps")) == alone["sample_steps"]


def test_it_can_be_turned_off(covey):
    write_uneven(covey, OSCILLATOR, 100)
    report = covey.report(*RUN, *settings("loop.balance=false"), ranks=2, env=ONE_THREAD)
    assert of_ranks(report, "borrowed_samples") == [0, 0]
    assert of_ranks(report, "sample_steps")[0] > 0.99 * report["sample_steps"]


@long_case
def test_a_checkpoint_has_the_samples_that_were_away(covey):
    write_uneven(covey, OSCILLATOR, 2000)
    output = "results.h5" if HAS_HDF5 else "results.csv"
    saving = [*SAVING, "--checkpoint-every", "0.1", "--output", output]
    with covey.start(*RUN, *saving, ranks=2, env=ONE_THREAD) as job:
        wait_until(lambda: manifest(covey)["paused"] or job.poll() is not None)
        os.kill(ranks_of(job)[-1], signal.SIGUSR1)
        assert job.wait(timeout=60) == 75
    assert_resumes_to_the_same(covey, RUN, "--checkpoint-every", "0.1", output=output, ranks=4)
    assert sum(of_ranks(json.loads(covey.read("report.json")), "borrowed_samples")) > 0
