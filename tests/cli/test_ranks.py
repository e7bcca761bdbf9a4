import json
import os
import signal
import subprocess

import pytest
from conftest import BUILD, HAS_MPI, PROGRAM, essence, launcher, messages, needs_mpi, ranks_of, settings

RUN = ["run", "deck.toml"]
ENDLESS = settings("values.steps=1e9", "values.zeta=0", "ensemble.samples=4000")


@needs_mpi
@pytest.mark.parametrize(
    ("samples", "ranks", "batch"), [(0, 2, 9), (3, 5, 9), (100, 2, 7), (150_001, 3, 40_000)]
)
def test_any_number_of_ranks_gives_the_same_bits(covey, samples, ranks, batch):
    deck = [*RUN, *settings(f"ensemble.samples={samples}", "ensemble.first=4294967296")]
    alone = covey.report(*deck, "--output", "alone.csv")
    shared = covey.report(*deck, *settings(f"loop.batch_size={batch}"), "--output", "shared.csv", ranks=ranks)
    assert essence(shared) == essence(alone)
    assert covey.read("shared.csv") == covey.read("alone.csv")
    assert shared["ranks"] == len(shared["per_rank"]) == ranks
    assert sum(rank["samples"] for rank in shared["per_rank"]) == samples


@needs_mpi
def test_a_csv_file_is_handed_out(covey):
    rows = "".join(f"{i / 7};{1 + i % 9};{i % 40}\n".replace(".", ",") for i in range(5000))
    covey.write("samples.csv", "x;omega;steps\n" + rows)
    covey.write("file.toml", '[model]\nname="oscillator"\n[values]\nv=0\nzeta=0.1\n[solver]\ndt=0.01\n')
    deck = ["run", "file.toml", *settings("ensemble.file=samples.csv", "ensemble.first=11")]
    covey(*deck, "--output", "alone.csv")
    covey(*deck, *settings("loop.batch_size=1000"), "--output", "shared.csv", ranks=3)
    assert covey.read("shared.csv") == covey.read("alone.csv")

    covey.write("samples.csv", "x;omega;steps\n" + rows + "1;oops;3\n")
    (message,) = messages(covey(*deck, ranks=3, status=2))
    assert "samples.csv:5002" in message


@needs_mpi
def test_a_sorted_sweep_is_balanced_and_reported_by_rank(covey):
    sweep = settings("ensemble.samples=20000", "values.steps={linspace=[1,400,20000]}")
    done = covey(*RUN, *sweep, "--report", "report.json", ranks=4)
    report = json.loads(covey.read("report.json"))
    assert done.stdout.count("sample-steps/s") == 1
    assert max(rank["sample_steps"] for rank in report["per_rank"]) < 1.01 * report["sample_steps"] / 4
    assert max(rank["seconds"] for rank in report["per_rank"]) == report["seconds"]["integrate"]
    assert all(rank["host"] and rank["cores"] and rank["device"] for rank in report["per_rank"])


@needs_mpi
def test_compare_and_card_are_sharded(covey):
    alone = covey.report(*RUN)
    compared = covey.report("compare", "deck.toml", ranks=2)
    assert {run["checksum"] for run in compared["runs"]} == {alone["checksum"]}

    one_cell = (
        "card --quick --sizes 101 --section main --configuration spread100 --variant auto,fused".split()
    )
    covey(*one_cell, "--output", "alone")
    covey(*one_cell, "--output", "shared", ranks=2)
    cards = [json.loads(covey.read(name)) for name in ("alone.json", "shared.json")]
    assert cards[1]["ranks"] == 2
    for figure in (lambda cell: cell["sample_steps"], lambda cell: cell["rows"][0]["bytes_moved"]):
        assert figure(cards[0]["cells"][0]) == figure(cards[1]["cells"][0])


@needs_mpi
def test_the_library_shards_too(covey):
    def output(ranks):
        command = [*launcher(ranks), BUILD / "bin/covey_sharded"]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout

    assert output(1) == output(3) != ""


def printed_by(program, ranks, *arguments):
    command = [*launcher(ranks), BUILD / "bin" / program, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout


@needs_mpi
def test_costly_cells_move_and_keep_their_bits():
    (alone, _), (shared, imbalance) = (printed_by("covey_split", ranks).split() for ranks in (1, 3))
    assert alone == shared
    assert float(imbalance) < 1.15


@needs_mpi
def test_cells_move_from_c_and_a_bad_array_leaves_no_rank_waiting():
    first, second = (line.split(maxsplit=3) for line in sorted(printed_by("covey_c_ranks", 2).splitlines()))
    assert first == ["0", "0", "0.862", "rank 1 gave bad arguments to advance"]
    assert (int(second[1]) > 50, second[2]) == (True, "-0.416")
    assert "199 cells" in second[3]


@needs_mpi
@pytest.mark.parametrize(
    ("mistake", "words"),
    [("1e-2", "rank 1 has another method, tolerance or precision"), ("none", "rank 1 gave bad arguments")],
)
def test_a_rank_with_other_settings_is_refused_on_all(mistake, words):
    assert words in min(printed_by("covey_c_ranks", 2, mistake).splitlines())


@needs_mpi
@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--set solver.dtt=1", 2, "did you mean 'dt'"),
        ("--output absent/results.csv", 2, "cannot write it"),
        ("--set verification.tolerance_factor=1e-6", 1, "verification failed: sample 0"),
        ("--output /dev/full", 1, "No space left"),
    ],
)
def test_an_error_gives_one_message(covey, arguments, status, words):
    (message,) = messages(covey(*RUN, *arguments.split(), ranks=3, status=status))
    assert words in message


@needs_mpi
def test_an_error_on_some_ranks_ends_the_working_ones(covey):
    # Ranks 1 and 2 may write no large file, and rank 0 has days of work.
    limited = '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || prlimit --pid $$ --fsize=9000000; exec "$@"'
    arguments = [*RUN, *ENDLESS, "--checkpoint", "saved", "--checkpoint-every", "0.1"]
    arguments += settings("ensemble.samples=1.5e6", "loop.batch_size=5e5", "loop.variant=fused")
    command = [*launcher(3), "sh", "-c", limited, "sh", PROGRAM, *arguments]
    done = subprocess.run(command, cwd=covey.folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    (message,) = messages(done)
    assert "File too large" in message and "rank 0" not in message


@needs_mpi
def test_a_killed_rank_ends_the_job(covey):
    with covey.start(*RUN, *ENDLESS, ranks=2) as job:
        job.stdout.readline()
        os.kill(ranks_of(job)[-1], signal.SIGKILL)
        assert job.wait(timeout=60) != 0


@needs_mpi
def test_threads_that_share_a_core_are_named(covey):
    bound = {**os.environ, "OMP_NUM_THREADS": "2", "OMPI_MCA_hwloc_base_binding_policy": "hwthread"}
    done = covey(*RUN, "--report", "report.json", ranks=1, env=bound)
    (rank,) = json.loads(covey.read("report.json"))["per_rank"]
    if rank["threads"] == 1 or not rank["cores"].isdigit():
        pytest.skip("this back end has one thread, or this launcher does not bind")
    assert f"2 threads of rank 0 share core {rank['cores']} " in done.stderr
    assert "--bind-to none" in done.stderr


@needs_mpi
def test_ranks_that_share_cores_are_named(covey):
    def one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    unbound = {**os.environ, "OMPI_MCA_hwloc_base_binding_policy": "none"}
    assert "of ranks 0-1 share core" in covey(*RUN, ranks=2, env=unbound, preexec_fn=one_core).stderr


def test_without_a_launcher_it_needs_nothing_on_the_path(covey):
    assert covey(*RUN, env={"PATH": ""}).stderr == covey(*RUN).stderr


@pytest.mark.skipif(HAS_MPI, reason="covey was built with MPI")
def test_a_build_without_mpi_refuses_to_run_as_several_ranks(covey):
    launched = {**os.environ, "PMI_RANK": "0", "PMI_SIZE": "2"}
    assert "built without MPI" in covey(*RUN, env=launched, status=2).stderr
    covey(*RUN, env={**launched, "COVEY_MPI": "0"})


def test_report_gives_scaling_efficiencies(covey):
    report = covey.report(*RUN)
    for ranks, samples, rate in [
        (1, 100, 10.0),
        (1, 400, 10.0),
        (2, 400, 18.0),
        (4, 400, 30.0),
        (2, 200, 19.0),
    ]:
        report.update(ranks=ranks, samples=samples, sample_steps_per_second=rate)
        covey.write(f"scaling-{ranks}-{samples}.json", json.dumps(report))
    files = [name for name in covey.files() if name.startswith("scaling")]
    strong, weak = covey("report", *files, "--output", "page.html").stdout.split(
        "Weak scaling: 100 samples a rank"
    )
    assert "Strong scaling: 400 samples" in strong
    assert [word for word in strong.split() if word.endswith("%")] == ["100.0%", "90.0%", "75.0%"]
    assert [word for word in weak.split() if word.endswith("%")] == ["100.0%", "95.0%", "75.0%"]
    assert covey.read("page.html").count("<svg") == 4
