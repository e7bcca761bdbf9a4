"""The covey command, driven from outside. COVEY names the program."""

import csv
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "inputs"
FIXTURES = ROOT / "tests/fixtures"
BUILD = Path(os.environ.get("COVEY_BUILD", ROOT / "build"))
PROGRAM = os.environ.get("COVEY", str(BUILD / "bin/covey"))
VERSION = subprocess.run([PROGRAM, "--version"], capture_output=True, text=True, check=True).stdout
HAS_MPI = "with MPI" in VERSION
HAS_HDF5 = "with HDF5" in VERSION
HAS_CUDA = "Cuda back end" in VERSION
ON_CPU = any(f"{backend} back end" in VERSION for backend in ("OpenMP", "Serial", "Threads"))
SANITIZED = b"__asan_init" in Path(PROGRAM).read_bytes()

needs_mpi = pytest.mark.skipif(not HAS_MPI, reason="covey was built without MPI")
needs_cpu = pytest.mark.skipif(not ON_CPU, reason="a GPU has no interpreter")
long_case = pytest.mark.skipif(SANITIZED, reason="it is too long for the sanitizers")
needs_hdf5 = pytest.mark.skipif(not HAS_HDF5, reason="covey was built without HDF5")

# As root, on more ranks than cores, and through shared memory and the loopback alone.
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_btl_vader_single_copy_mechanism="none",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_odls_base_sigkill_timeout="0",
)


def pytest_sessionfinish(session):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if "skipped" in outcomes and not {"passed", "failed", "error"} & set(outcomes):
        session.exitstatus = 77


def launcher(ranks):
    """What starts a program on so many ranks; nothing for None. Open MPI leaks, so leaks are not sought."""
    mpiexec = os.environ.get("COVEY_MPIEXEC") or "mpiexec"
    return [] if ranks is None else ["env", "ASAN_OPTIONS=detect_leaks=0", mpiexec, "-n", str(ranks)]


def on_ranks(*counts):
    """Runs a test without a launcher, and on each of these numbers of ranks."""
    return pytest.mark.parametrize("ranks", [None, *(pytest.param(n, marks=needs_mpi) for n in counts)])


def wait_until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.005)
    return found


def messages(done):
    """covey's own lines on standard error, without warnings."""
    lines = done.stderr.splitlines()
    return [line for line in lines if line.startswith("covey: ") and "warning" not in line]


def essence(report):
    """The part of a report that must not depend on the layout."""
    return {
        key: report[key]
        for key in (
            "checksum",
            "sample_steps",
            "status_counts",
            "statistics",
            "verification",
            "rejected_steps",
            "stop_counts",
        )
    }


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def cached(name):
    """From the build's CMake cache."""
    lines = (BUILD / "CMakeCache.txt").read_text().splitlines()
    return next(line.partition("=")[2] for line in lines if line.startswith(f"{name}:"))


def ranks_of(process):
    """The covey processes of a started command."""
    if process.args[0] == PROGRAM:
        return [process.pid]
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return [int(child) for child in children.split()]


DECK = """\
[model]
name = "oscillator"

[ensemble]
samples = 100

[values]
x = { uniform = [-1, 1] }
v = 0
omega = { uniform = [1, 10] }
zeta = 0.1
steps = { loguniform = [1, 100] }

[solver]
dt = 0.01
"""


class Covey:
    """Runs covey in a scratch folder, which holds DECK as deck.toml."""

    def __init__(self, folder):
        self.folder = folder
        self.program = PROGRAM
        self.write("deck.toml", DECK)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.folder / name).read_text()

    def read_bytes(self, name):
        return (self.folder / name).read_bytes()

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def __call__(self, *arguments, status=0, ranks=None, **options):
        command = [*launcher(ranks), self.program, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *arguments, ranks=None, **options):
        command = [*launcher(ranks), self.program, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, **options)

    def report(self, *arguments, **options):
        self(*arguments, "--report", "report.json", **options)
        return json.loads(self.read("report.json"))

    def rows(self, *arguments):
        self(*arguments, "--output", "results.csv")
        return list(csv.DictReader(self.read("results.csv").splitlines()))

    def refusal(self, *arguments):
        """The one line with which covey refuses bad input."""
        done = self(*arguments, status=2)
        assert done.stderr.count("\n") == 1, done.stderr
        assert "sample-steps/s" not in done.stdout
        return done.stderr


@pytest.fixture
def covey(tmp_path):
    return Covey(tmp_path)


def deck_of_draws(values, ensemble="samples = 20_000", rest=""):
    """Oscillators of no steps, so that the results are the draws themselves."""
    values = {"x": 0, "v": 0, "omega": 1, "zeta": 0, "steps": 0} | values
    lines = "\n".join(f"{name} = {value}" for name, value in values.items())
    model = '[model]\nname = "oscillator"\n[solver]\ndt = 0.01\n'
    return f"{model}[ensemble]\n{ensemble}\n[values]\n{lines}\n{rest}"


def settings(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]
