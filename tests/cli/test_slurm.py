"""The batch scripts, on a real two-node Slurm."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import HAS_MPI, INPUTS, PROGRAM, ROOT, VERSION, essence, launcher, needs_mpi, settings

# Waits until the job has saved some work, signals it as the time limit would, and waits for its end.
REQUEUE = """
job=$(sbatch --parsable --output=log "$@")
until grep -qs '"paused":\\[{' ./*.checkpoint/manifest.json; do sleep 0.05; done
scancel --signal=USR1 "$job"
until [[ -z $(squeue --noheader) ]]; do sleep 0.2; done
scontrol show job "$job"
"""

SUBMIT = """
sbatch --output=log "$@"
until [[ -z $(squeue --noheader) ]]; do sleep 0.2; done
scontrol show job
"""

# Kills rank 1 once the job has saved some work, and prints how long the job then holds its nodes.
KILL_A_RANK = """
job=$(sbatch --parsable --output=log "$@")
until grep -qs '"paused":\\[{' ./*.checkpoint/manifest.json; do sleep 0.05; done
kill -KILL "$(cat rank-1.pid)"
SECONDS=0
until [[ $(scontrol show job "$job") != *JobState=RUNNING* ]]; do sleep 0.1; done
echo "held for $SECONDS s"
until [[ -z $(squeue --noheader) ]]; do sleep 0.2; done
scontrol show job "$job"
"""

LONG_RUN = ["deck.toml", *settings("values.steps=3e7", "values.zeta=0", "ensemble.samples=48")]


def stand_in(covey, name, script):
    """Puts a script before the real program on the jobs' PATH."""
    (covey.folder / "bin").mkdir(exist_ok=True)
    covey.write(f"bin/{name}", f"#!/bin/bash\n{script}\n")
    (covey.folder / "bin" / name).chmod(0o755)


def batch_script(covey, name, change=lambda text: text):
    """A copy that asks for no GPU, since this Slurm has none."""
    covey.write(name, change(re.sub(r"#SBATCH --gpus.*\n", "", (INPUTS / "slurm" / name).read_text())))
    return name


def without_slurm(covey, name, *arguments, srun):
    """Runs a batch script in which the script `srun` stands in for srun, and a requeue is only printed."""
    stand_in(covey, "srun", srun)
    stand_in(covey, "scontrol", 'if [[ $1 == requeue ]]; then echo "requeued $2"; fi')
    job = {"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": "1", "SLURM_CPUS_ON_NODE": "1"}
    job["PATH"] = f"{covey.folder / 'bin'}:{Path(PROGRAM).parent}:{os.environ['PATH']}"
    command = ["bash", INPUTS / "slurm" / name, *arguments]
    return subprocess.run(command, cwd=covey.folder, capture_output=True, text=True, env=os.environ | job)


@pytest.fixture
def on_slurm(covey):
    if not HAS_MPI:
        pytest.skip("covey was built without MPI")
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "ip"])):
        pytest.skip("it needs the packages slurm-wlm, libpmix-dev and iproute2")
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("it needs root, for a network namespace")

    def run(script, *arguments, **variables):
        path = f"{covey.folder / 'bin'}:{Path(PROGRAM).parent}:{os.environ['PATH']}"
        command = [
            ROOT / "tests/support/with-slurm",
            "timeout",
            "200",
            "bash",
            "-ec",
            script,
            "bash",
            *arguments,
        ]
        done = subprocess.run(
            command,
            cwd=covey.folder,
            capture_output=True,
            text=True,
            env={**os.environ, "PATH": path, **variables},
        )
        log = covey.read("log") if "log" in covey.files() else ""
        assert done.returncode == 0, done.stdout + done.stderr + log
        return done.stdout + log

    return run


def test_the_cpu_script_requeues_itself_and_gives_the_same_bits(covey, on_slurm):
    deck = LONG_RUN
    outputs = ["--output", "results.csv", "--report", "job.json", "--checkpoint-every", "0.1"]
    log = on_slurm(REQUEUE, INPUTS / "slurm/cpu.sbatch", *deck, *outputs)
    assert "Restarts=1" in log and "JobState=COMPLETED" in log, log
    job = json.loads(covey.read("job.json"))
    assert job["ranks"] == 2
    assert 0 < job["resumed_sample_steps"] < job["sample_steps"]
    assert essence(job) == essence(covey.report("run", *deck, "--output", "alone.csv"))
    assert covey.read("results.csv") == covey.read("alone.csv")
    assert not list(covey.folder.glob("*.checkpoint"))


def test_a_killed_rank_ends_the_job_which_resumes_its_checkpoint(covey, on_slurm):
    stand_in(covey, "covey", f'echo $$ >"rank-$SLURM_PROCID.pid"; exec {PROGRAM} "$@"')
    outputs = ["--report", "job.json", "--checkpoint-every", "0.1"]
    log = on_slurm(KILL_A_RANK, INPUTS / "slurm/cpu.sbatch", *LONG_RUN, *outputs)
    assert int(re.search(r"held for (\d+) s", log)[1]) < 10
    assert "a rank died" in log and "retry 1 of 3" in log, log
    assert "Restarts=1" in log and "JobState=COMPLETED" in log, log
    job = json.loads(covey.read("job.json"))
    assert 0 < job["resumed_sample_steps"] < job["sample_steps"]
    assert essence(job) == essence(covey.report("run", *LONG_RUN))
    assert not list(covey.folder.glob(".covey-retries*"))


@pytest.mark.parametrize("name", ["cpu.sbatch", "gpu.sbatch"])
def test_bad_input_does_not_requeue(covey, on_slurm, name):
    log = on_slurm(SUBMIT, batch_script(covey, name), "deck.toml", *settings("solver.dtt=1"))
    assert "did you mean 'dt'" in log and "a rank died" not in log, log
    assert "Restarts=0" in log and "ExitCode=2:0" in log, log


def test_a_failure_that_aborts_the_ranks_does_not_requeue(covey, on_slurm):
    log = on_slurm(SUBMIT, INPUTS / "slurm/cpu.sbatch", "deck.toml", "--output", "/dev/full")
    assert "No space left" in log and "a rank died" not in log, log
    assert "Restarts=0" in log and "ExitCode=1:0" in log, log


@pytest.mark.parametrize("name", ["cpu.sbatch", "gpu.sbatch"])
@pytest.mark.parametrize(
    ("statuses", "options", "last_words"),
    [
        ([137, 139, 253, 137], [], "giving up after 3 retries"),
        ([137, 137, 137, 75, 137, 137, 137, 137], [], "giving up after 3 retries"),
        ([137], ["--repeat", "2"], "there is no checkpoint to resume"),
        ([127], [], ""),
    ],
)
def test_a_job_whose_ranks_keep_dying_stops_coming_back(covey, name, statuses, options, last_words):
    # Each real requeue takes over ten seconds, so scripts stand in for Slurm.
    runs = [without_slurm(covey, name, "deck.toml", *options, srun=f"exit {status}") for status in statuses]
    assert [run.returncode for run in runs] == statuses
    assert [run.stdout for run in runs] == ["requeued 7\n"] * (len(runs) - 1) + [""]
    assert last_words in runs[-1].stderr
    assert covey.files() == ["bin", "deck.toml"]


@needs_mpi
@pytest.mark.parametrize("name", ["cpu.sbatch", "gpu.sbatch"])
def test_an_abort_that_srun_reports_as_a_kill_does_not_requeue(covey, name):
    srun = f'while [[ $1 == --* ]]; do shift; done; {" ".join(launcher(2))} "$@"; exit 137'
    done = without_slurm(covey, name, "deck.toml", "--output", "/dev/full", srun=srun)
    assert "No space left" in done.stderr
    assert done.returncode == 1 and "requeued" not in done.stdout


@pytest.mark.parametrize("name", ["cpu.sbatch", "gpu.sbatch", "scaling.sbatch"])
def test_a_slurm_with_no_count_of_tasks_and_no_default_plugin(covey, on_slurm, name):
    def as_in_23_02(text):
        return text.replace("pipefail\n", "pipefail\nunset SLURM_NTASKS SLURM_NPROCS\n")

    job = [
        "--nodes=2",
        "--ntasks-per-node=2",
        "--exclusive",
        batch_script(covey, name, as_in_23_02),
        "deck.toml",
    ]
    rest = ["100"] if name == "scaling.sbatch" else ["--report", "4-ranks.json"]
    log = on_slurm(SUBMIT, *job, *rest, WITH_SLURM_MPI="none", OMP_NUM_THREADS="1")
    assert "JobState=COMPLETED" in log, log
    (report,) = covey.folder.rglob("4-ranks*.json")
    assert json.loads(report.read_text())["ranks"] == 4
    assert "different work" not in log, log


def test_the_scaling_study_ends_in_tables(covey, on_slurm):
    log = on_slurm(SUBMIT, "--cpus-per-task=1", INPUTS / "slurm/scaling.sbatch", "deck.toml", "1e4")
    assert "Strong scaling: 20,000 samples" in log and "Weak scaling: 10,000 samples a rank" in log, log
    assert "different work" not in log, log
    assert list(covey.folder.glob("scaling-*/scaling.html"))


def test_the_scaling_study_keeps_the_run_rules(covey):
    srun = 'while [[ $1 == --* ]]; do shift; done; exec "$@"'
    done = without_slurm(covey, "scaling.sbatch", "spread1000", "100", srun=srun)
    assert done.returncode == 0, done.stderr
    report = json.loads(covey.read("scaling-7/1-ranks-100-samples.json"))
    assert report["run_rules"]["broken"] == ["there are fewer than 1,000,000 samples"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["flame.sbatch", "core"], "SIDE is a number of cells"),
        (["scaling.sbatch", "spread1000", "--repeat", "5"], "DECK SAMPLES_PER_RANK"),
        (["scaling.sbatch", "spread1000", "100", "--report", "x.json"], "leave out --report"),
        (["cpu.sbatch", "--repeat", "5"], "cpu.sbatch DECK"),
        (["gpu.sbatch"], "gpu.sbatch DECK"),
        (["cpu.sbatch", "flame"], "flame.sbatch"),
        (["cpu.sbatch", "spread1000.toml"], "as in spread1000"),
    ],
)
def test_a_slip_in_a_jobs_arguments_is_explained(covey, arguments, words):
    done = without_slurm(covey, *arguments, srun='while [[ $1 == --* ]]; do shift; done; exec "$@"')
    assert done.returncode == 2 and words in done.stderr, done.stderr


@needs_mpi
def test_the_flame_script_passes_on_its_side_and_options(covey):
    srun = f'while [[ $1 == --* ]]; do shift; done; exec {" ".join(launcher(2))} "$@"'
    done = without_slurm(covey, "flame.sbatch", "24", *settings("steps=5"), srun=srun)
    assert done.returncode == 0, done.stderr
    job = json.loads(covey.read("flame-7.json"))
    assert (job["samples"], job["deck"]["steps"], len(job["seconds"]["repeats"])) == (24 * 24, 5, 3)
    assert "flame-7.html" in covey.files()


def test_the_flame_script_gives_the_bits_of_one_rank(covey, on_slurm):
    short = settings("steps=5")
    log = on_slurm(SUBMIT, "--cpus-per-task=1", INPUTS / "slurm/flame.sbatch", "24", *short)
    assert "JobState=COMPLETED" in log, log
    (path,) = covey.folder.glob("flame-*.json")
    job = json.loads(path.read_text())
    assert job["ranks"] == 2 and path.with_suffix(".html").exists()
    assert job["checksum"] == covey.report("flame", *settings("grid.cells=[24,24]"), *short)["checksum"]


def test_repeats_run_without_a_checkpoint(covey, on_slurm):
    log = on_slurm(SUBMIT, INPUTS / "slurm/cpu.sbatch", "deck.toml", "--repeat", "5", "--report", "job.json")
    assert "saves no checkpoint" in log
    assert len(json.loads(covey.read("job.json"))["seconds"]["repeats"]) == 5


def test_a_task_of_an_array_requeues_itself_alone(covey, on_slurm):
    # The last task has the array's own number. The first is done by the time that it is signalled.
    script = """
job=$(sbatch --parsable --output=log --array=0-1 --nodes=1 "$@")
until [[ -e 0.json ]] && grep -qs '"paused":\\[{' ./*-1.checkpoint/manifest.json; do sleep 0.05; done
until [[ $(squeue --noheader | wc -l) == 1 ]]; do sleep 0.05; done
scancel --signal=USR1 "${job}_1"
until [[ $(scontrol show job "${job}_1") == *Restarts=1* ]]; do sleep 0.1; done
scontrol show job --oneliner "$job"
"""
    deck = ["deck.toml", *settings("values.steps=%ae9", "ensemble.samples=4"), "--checkpoint-every", "0.1"]
    log = on_slurm(script, INPUTS / "slurm/cpu.sbatch", *deck, "--report", "%a.json")
    restarts = dict(re.findall(r"ArrayTaskId=(\d).* Restarts=(\d)", log))
    assert restarts == {"0": "0", "1": "1"}, log


def test_commands_typed_into_an_interactive_step_run_alone_unless_launched(covey, on_slurm):
    covey.write(
        "typed",
        "covey --version >version; covey run deck.toml --report alone.json; "
        "srun --overlap -n2 sh -c 'covey run deck.toml --report launched.json; true' </dev/null; exit\n",
    )
    on_slurm("OMP_NUM_THREADS=1 script --quiet --command 'srun -n4 --pty bash --norc' /dev/null <typed")
    assert covey.read("version") == VERSION
    assert [json.loads(covey.read(name))["ranks"] for name in ("alone.json", "launched.json")] == [1, 2]


def test_a_command_typed_under_the_cray_plugin_runs_alone(covey, on_slurm):
    covey.write("typed", "echo $PALS_RANKID >rank; covey run deck.toml --report alone.json; exit\n")
    step = "srun --mpi=cray_shasta -n2 --pty bash --norc"
    on_slurm(f"OMP_NUM_THREADS=1 script --quiet --command '{step}' /dev/null <typed")
    assert covey.read("rank") == "0\n"
    assert json.loads(covey.read("alone.json"))["ranks"] == 1
