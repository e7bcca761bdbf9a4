"""The half of scripts/gpu-check that travels, on a payload whose covey is a script."""

import os
import shutil
import subprocess
import tarfile

import pytest
from conftest import ROOT

COVEY = """#!/bin/sh
case $* in
  --version) echo "Kokkos 5, Serial back end" ;;
  *cap.toml*) echo "a wrong answer"; exit 1 ;;
  card*) sleep 60 ;;
  *) echo "ran $*" ;;
esac
"""


@pytest.fixture
def run(tmp_path):
    program = tmp_path / "covey"
    program.write_text(COVEY)
    program.chmod(0o755)
    with tarfile.open(tmp_path / "payload.tar.gz", "w:gz") as payload:
        payload.add(program, "bin/covey")
    script = shutil.copy(ROOT / "scripts/gpu-check-run", tmp_path / "run")
    environment = os.environ | {"COVEY_GPU_TIME_LIMIT": "2"}
    return lambda *parts: subprocess.run([script, *parts], capture_output=True, text=True, env=environment)


def test_it_goes_on_after_a_failure_and_keeps_each_result(run, tmp_path):
    assert run("cap", "card", "sanitizer").returncode == 1
    assert run("headline").returncode == 0
    summary = (tmp_path / "results/summary.txt").read_text().splitlines()
    assert [line.split(maxsplit=3)[::3] for line in summary] == [
        ["cap", "FAILED: see cap.log"],
        ["card", "FAILED: not done within 2 s"],
        ["sanitizer", "skipped: compute-sanitizer needs a CUDA build"],
        ["headline", "passed"],
    ]
    assert "a wrong answer" in (tmp_path / "results/cap.log").read_text()
    assert (tmp_path / "results/headline.log").read_text().count("ran run") == 3


def test_an_unknown_part_is_refused_before_any_runs(run, tmp_path):
    done = run("cap", "swep")
    assert (done.returncode, "swep" in done.stderr) == (2, True)
    assert not (tmp_path / "results").exists()
