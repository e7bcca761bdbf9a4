"""The installed Python package. On a GPU each new model costs a compilation, so the tests share a few."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("COVEY", ROOT / "build/bin/covey"))
OSCILLATOR = "x' = v\nv' = -omega^2 * x - 2 * zeta * omega * v"
DEVICE = os.environ.get("COVEY_TEST_DEVICE", "cpu")  # cuda for a GPU build

needs_cpu = pytest.mark.skipif(DEVICE != "cpu", reason="covey was built for a GPU")
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="covey was built for a CPU")

os.environ.setdefault("COVEY_CACHE_DIR", str(ROOT / "build-python/models"))


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def skip_without(feature):
    """The package has the features of the command that was built with it, such as "HDF5"."""
    if f"with {feature}" not in run(PROGRAM, "--version").stdout:
        pytest.skip(f"covey was built without {feature}")


def run_python(code, **options):
    """In a process of its own, with `plan` made."""
    opening = f"import covey, numpy as np\nplan = covey.Plan({OSCILLATOR!r}, dt=0.01)\n"
    return run(sys.executable, "-c", opening + code, **options)
