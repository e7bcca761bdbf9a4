"""What the launcher started, and whether its ranks have the same work."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import DECK, PROGRAM, essence, launcher, messages, needs_hdf5, needs_mpi, settings

RUN = ["run", "deck.toml"]
STEP_OF_ONE = {"SLURM_STEP_NUM_TASKS": "1", "SLURM_PROCID": "0"}


def two_ranks(covey, first, second, status, folder="."):
    """The second has its own arguments and working folder."""
    command = [*launcher(1), PROGRAM, *first, ":", "-n", "1", "env", "-C", folder, PROGRAM, *second]
    done = subprocess.run(command, cwd=covey.folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture
def elsewhere(covey):
    (covey.folder / "node").mkdir()
    return "node"


@needs_mpi
@pytest.mark.parametrize(
    ("second", "words"),
    [
        (
            "run deck.toml --set ensemble.seed=2 --output b.csv",
            "rank 1 has 'ensemble.seed=2' where rank 0 has",
        ),
        ("run deck.toml --set ensemble.seed=1", "rank 1 has nothing where rank 0 has '--output'"),
        ("compare deck.toml --bad", "rank 1 has 'compare'"),
    ],
)
def test_ranks_with_different_arguments_are_refused(covey, second, words):
    first = [*RUN, *settings("ensemble.seed=1"), "--output", "a.csv"]
    (message,) = messages(two_ranks(covey, first, second.split(), 2))
    assert words in message and "COVEY_MPI=0" in message
    assert covey.files() == ["deck.toml"]


@needs_mpi
def test_each_rank_may_have_its_own_options_for_kokkos(covey):
    two_ranks(covey, [*RUN, "--kokkos-num-threads=1"], RUN, 0)


@needs_mpi
def test_ranks_with_different_decks_are_refused(covey, elsewhere):
    two_ranks(covey, RUN, RUN, 0, elsewhere)
    covey.write("node/deck.toml", DECK)
    two_ranks(covey, RUN, RUN, 0, elsewhere)
    covey.write("node/deck.toml", DECK.replace("0.1", "0.2"))
    (message,) = messages(two_ranks(covey, RUN, RUN, 2, elsewhere))
    assert "deck.toml: rank 1" in message and "COVEY_MPI=0" in message


@needs_mpi
@pytest.mark.parametrize("name", ["samples.csv", pytest.param("samples.h5", marks=needs_hdf5)])
def test_ranks_with_different_samples_are_refused(covey, elsewhere, name):
    covey(*RUN, "--output", name)
    covey.write("file.toml", f'[model]\nname="oscillator"\n[ensemble]\nfile="{name}"\n[solver]\ndt=0.01\n')
    deck = ["run", "file.toml"]
    absent = two_ranks(covey, deck, deck, 0 if name.endswith("csv") else 2, elsewhere)
    assert len(messages(absent)) == (absent.returncode != 0)
    shutil.copy(covey.folder / name, covey.folder / elsewhere)
    two_ranks(covey, deck, deck, 0, elsewhere)
    covey(*RUN, *settings("ensemble.seed=2"), "--output", f"{elsewhere}/{name}")
    (message,) = messages(two_ranks(covey, deck, deck, 2, elsewhere))
    assert f"{name}: rank 1" in message


@needs_mpi
def test_a_checkpoint_that_the_ranks_do_not_share_is_refused(covey, elsewhere):
    (covey.folder / elsewhere / "saved").mkdir()
    saving = [*RUN, "--checkpoint", "saved"]
    (message,) = messages(two_ranks(covey, saving, saving, 2, elsewhere))
    assert "all ranks must share it" in message


@pytest.mark.parametrize("option", ["--version", "--help"])
def test_help_and_the_version_need_no_other_rank(covey, option):
    step = os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    assert covey(option, env=step).stdout == covey(option).stdout != ""
    assert covey(option, env=step | {"SLURM_PROCID": "3"}).stdout == ""


@needs_mpi
@pytest.mark.parametrize("hidden", [[], ["-u", "OMPI_COMM_WORLD_SIZE"]], ids=["Open MPI", "any of PMIx"])
def test_a_launcher_within_a_slurm_step_of_one_task_shards(covey, hidden):
    inherited = [f"{name}={value}" for name, value in STEP_OF_ONE.items()]
    command = [*launcher(2), "env", *hidden, *inherited, PROGRAM, *RUN, "--report", "shared.json"]
    subprocess.run(command, cwd=covey.folder, check=True, timeout=120)
    shared = json.loads(covey.read("shared.json"))
    assert shared["ranks"] == 2
    assert essence(shared) == essence(covey.report(*RUN))


@pytest.mark.parametrize("variable", ["PALS_RANKID", "PMI_ID", "PMI_RANK"])
def test_a_later_rank_of_a_foreign_launcher_does_not_run_everything(covey, variable):
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "ASAN_OPTIONS": "detect_leaks=0"}
    done = covey(*RUN, env=os.environ | STEP_OF_ONE | alone | {variable: "1"}, status=2)
    assert "COVEY_MPI=0" in done.stderr


def test_a_lone_task_of_slurms_cray_plugin_starts_no_mpi(covey):
    # Without a launcher and with nothing on PATH, Open MPI cannot start.
    step = STEP_OF_ONE | {"SLURM_JOB_ID": "41", "PALS_APID": "41.0", "PALS_RANKID": "0", "PATH": ""}
    report = covey.report(*RUN, env=step)
    assert report["ranks"] == 1
    assert "COVEY_MPI" not in report["audit"]["environment"]  # which a launched covey sets for its children


@pytest.mark.parametrize(("application", "count"), [("41.0", "4"), ("41c07a52-5d0e-4c1b", "several")])
def test_the_tasks_of_pals_must_join_whoever_started_them(covey, application, count):
    step = {"SLURM_JOB_ID": "41", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    pals = {"PALS_APID": application, "PALS_RANKID": "0" if count == "4" else "1"}
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "ASAN_OPTIONS": "detect_leaks=0"}
    done = covey(*RUN, env=os.environ | step | pals | alone, status=2)
    assert f"the launcher started {count} processes" in done.stderr
