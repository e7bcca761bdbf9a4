"""The half of scripts/gpu-check that travels, on a payload whose covey is a script."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest
from conftest import ROOT

COVEY = """#!/bin/sh
case $* in
  --version) echo "Kokkos 5, Serial back end" ;;
  *cap.toml*) echo "a wrong answer"; exit 1 ;;
  *pendulum.toml*) "$COVEY_CXX" -I/old/kokkos/include -I/old/kokkos-kernels/include/sub -I/other ;;
  card*) sleep 60 ;;
  *) echo "ran $*" ;;
esac
"""

PYTHON = """#!/bin/sh
cd / && test -e "${PYTHONPATH%%:*}/covey/__init__.py" && echo "found covey for $*" || test "$1" = -c
"""


@pytest.fixture
def run(tmp_path):
    files = {
        "bin/covey": COVEY,
        "bin/python": PYTHON,
        "python/covey/__init__.py": "",
        "kokkos/compiler": "echo",
        "kokkos/old-prefixes": "/old/kokkos\n/old/kokkos-kernels\n",
    }
    with tarfile.open(tmp_path / "payload.tar.gz", "w:gz") as payload:
        for name, text in files.items():
            file = tmp_path / "file"
            file.write_text(text)
            file.chmod(0o755)
            payload.add(file, name)
    script = shutil.copy(ROOT / "scripts/gpu-check-run", tmp_path / "run")
    environment = os.environ | {"COVEY_GPU_TIME_LIMIT": "2", "PYTHON": "python"}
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


@pytest.mark.parametrize("part", ["python", "package"])
def test_python_finds_the_package_from_any_folder(run, tmp_path, part):
    assert run(part).returncode == 0
    assert "found covey for -m pytest" in (tmp_path / f"results/{part}.log").read_text()


def test_the_compiler_gets_the_headers_that_were_carried(run, tmp_path):
    run("typed")
    log = (tmp_path / "results/typed.log").read_text()
    assert re.search(r"-I(\S+/bin/\.\./kokkos)/include -I\1/include/sub -I/other", log), log
