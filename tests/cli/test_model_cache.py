"""The cache of compiled equations. The compiler here is a script that copies one real result."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import INPUTS, ON_CPU, PROGRAM, has_ended, launcher, needs_cpu, needs_mpi, settings, wait_until

DECK = [str(INPUTS / "typed_oscillator.toml"), *settings("ensemble.samples=100")]
COMPILER = """\
#!{python}
import os, shutil, sys, time
target = sys.argv[sys.argv.index("-o") + 1]
open(target, "wb").write(b"half")
open(os.environ["TMPDIR"] + "/assembly", "w")
if os.fork():  # as a compiler's driver does
    sys.exit(os.wait()[1] >> 8)
open("{folder}/pid", "w").write(str(os.getpid()))
print(*sys.argv, file=open("{folder}/calls", "a"), flush=True)
while os.path.exists("{folder}/hold"):
    time.sleep(0.01)
if os.path.exists("{folder}/fail"):
    sys.exit("template noise")
shutil.copy("{library}", target)
"""


@pytest.fixture(scope="module")
def library():
    done = subprocess.run([PROGRAM, "compile", *DECK], capture_output=True, text=True, check=True)
    return Path(done.stdout.partition("\ncompiled")[2].strip())


@pytest.fixture
def cache(covey, library, monkeypatch):
    covey.write("compiler", COMPILER.format(python=sys.executable, folder=covey.folder, library=library))
    covey.write("calls", "")
    (covey.folder / "compiler").chmod(0o700)
    folder = covey.folder / "a cache; $(false)"
    monkeypatch.setenv("COVEY_CXX", str(covey.folder / "compiler"))
    monkeypatch.setenv("COVEY_CACHE_DIR", str(folder))
    monkeypatch.setenv("COVEY_COMPILE", "always")
    return folder


def compilations(covey):
    return covey.read("calls").count("\n")


def test_only_the_code_decides_whether_to_compile(covey, cache):
    covey("compile", *DECK)
    covey("run", *DECK, *settings("values.omega=3", "solver.dt=0.5", "values.t_end=2"), "--variant", "graph")
    assert compilations(covey) == 1
    assert "=native" not in covey.read("calls")
    assert cache.stat().st_mode & 0o777 == 0o700
    for change in ("solver.precision=float32", "output.times=[1]", "model.equations=x'=v; v'=omega*zeta"):
        covey("compile", *DECK, *settings(change))
    assert compilations(covey) == 4


def test_a_compiled_deck_needs_no_compiler(covey, cache):
    without = {"env": os.environ | {"COVEY_CXX": "/no/such/compiler"}}
    assert "run covey compile on a node that has" in covey("compile", *DECK, status=1, **without).stderr
    covey("compile", *DECK)
    assert covey.report("run", *DECK, **without)["model_code"] == "compiled"
    assert "built in" in covey("compile", "deck.toml", **without).stdout


def test_concurrent_runs_compile_once(covey, cache):
    covey.write("hold", "")
    runs = [covey.start("run", *DECK) for _ in range(3)]
    for run in runs:
        assert any(line.startswith(b"compiling") for line in run.stdout)
    (covey.folder / "hold").unlink()
    assert [run.wait(120) for run in runs] == [0, 0, 0]
    assert compilations(covey) == 1


@pytest.mark.parametrize(
    ("sent", "options", "status"),
    [
        (signal.SIGTERM, [], -signal.SIGTERM),
        (signal.SIGINT, [], -signal.SIGINT),
        (signal.SIGTERM, ["--checkpoint", "saved"], 1),
        (signal.SIGKILL, [], -signal.SIGKILL),
    ],
)
def test_a_signal_during_a_compile_leaves_nothing(covey, cache, sent, options, status):
    covey.write("hold", "")
    try:
        with covey.start(
            "run", *DECK, *options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as run:
            wait_until(lambda: compilations(covey))
            run.send_signal(sent)
        assert run.returncode == status
        if sent == signal.SIGKILL:
            wait_until(lambda: not list(cache.glob("work-*")), patience=30)
        assert [path.suffix for path in cache.iterdir()] == [".lock"]
        wait_until(lambda: has_ended(covey.read("pid")), patience=30)
    finally:
        (covey.folder / "hold").unlink()


def test_what_a_crashed_node_left_is_removed_a_day_later(covey, cache):
    cache.mkdir(0o700)
    for name, age in [("work-old", 2e5), ("work-new", 0)]:
        (cache / name).mkdir()
        (cache / name / "model.cpp").touch()
        os.utime(cache / name, (time.time() - age,) * 2)
    covey("run", *DECK)
    assert [path.name for path in cache.glob("work-*")] == ["work-new"]


@pytest.mark.parametrize("harm", [lambda b: b"", lambda b: b[:5000], lambda b: b[:999] + b"?!" + b[1001:]])
def test_a_damaged_model_is_compiled_again(covey, cache, harm):
    expected = covey.report("run", *DECK)["checksum"]
    (file,) = cache.glob("*.so")
    file.write_bytes(harm(file.read_bytes()))
    assert covey.report("run", *DECK)["checksum"] == expected
    assert compilations(covey) == 2


def test_a_failing_compiler_keeps_its_output_to_a_file(covey, cache):
    covey.write("fail", "")
    done = covey("run", *DECK, status=0 if ON_CPU else 1)
    (log,) = cache.glob("*.log")
    assert str(log) in done.stderr
    assert "noise" in log.read_text()
    assert "noise" not in done.stderr + done.stdout
    assert not list(cache.glob("*.so"))


@needs_cpu
def test_a_short_run_starts_no_compiler_and_a_long_one_does_not_wait(covey, cache, monkeypatch):
    monkeypatch.delenv("COVEY_COMPILE")
    covey.write("hold", "")
    assert covey.report("run", *DECK)["model_code"] == "interpreted"
    assert compilations(covey) == 0
    with covey.start("run", *DECK, *settings("values.steps=2e9", "solver.max_steps=2e9")) as run:
        wait_until(lambda: compilations(covey))
        run.kill()
    wait_until(lambda: has_ended(covey.read("pid")), patience=30)
    assert (
        covey.report("run", *DECK, *settings("values.steps=1e5", "solver.max_steps=2e9"))["model_code"]
        == "interpreted"
    )
    wait_until(lambda: not list(cache.glob("work-*")), patience=30)


def test_the_cache_drops_what_was_used_longest_ago(covey, cache, monkeypatch):
    cache.mkdir(0o700)
    names = [f"{digit * 32}.so" for digit in "abc"] + ["mine.so"]
    for name, age in zip(names, [20, 30, 10, 40], strict=True):
        (cache / name).write_bytes(bytes(10_000_000))
        os.utime(cache / name, (time.time() - age,) * 2)
    monkeypatch.setenv("COVEY_CACHE_MEGABYTES", "29")
    covey("compile", *DECK)
    assert [(cache / name).exists() for name in names] == [True, False, True, True]
    monkeypatch.setenv("COVEY_CACHE_MEGABYTES", "1 GB")
    assert "a whole number" in covey.refusal("compile", *DECK)


def test_a_cache_that_others_can_write_is_refused(covey, cache):
    cache.mkdir()
    cache.chmod(0o777)
    assert "others can write to it" in covey.refusal("run", *DECK)


@pytest.mark.skipif(os.geteuid() != 0, reason="giving a folder away needs root")
def test_a_cache_of_another_user_is_refused(covey, cache):
    cache.mkdir(0o700)
    os.chown(cache, 1, -1)
    assert "belongs to another user" in covey.refusal("run", *DECK)


@needs_mpi
def test_one_rank_compiles_even_for_caches_that_it_does_not_see(covey, cache):
    elsewhere = ["-n", "2", "env", f"COVEY_CACHE_DIR={cache}-2", PROGRAM, "run", *DECK]
    subprocess.run([*launcher(2), PROGRAM, "run", *DECK, ":", *elsewhere], check=True, timeout=300)
    assert compilations(covey) == 1
    assert len(list(covey.folder.glob("*/*.so"))) == 2
