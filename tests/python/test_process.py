"""How covey shares a process: signals, threads, forks and the exit."""

import os
import sys

import pytest
from conftest import OSCILLATOR, needs_cpu, run, run_python

ENDLESS = "dict(x=np.ones(1000), v=0, omega=1, zeta=0, steps=1e9)"
SHORT = "plan.run(x=1, v=0, omega=1, zeta=0, steps=1)"


# A GPU does not leave a sample's gradient unfinished.
@pytest.mark.parametrize(
    "call", ["plan.run({})", pytest.param("plan.gradient({}, weights=dict(x=1))", marks=needs_cpu)]
)
def test_another_thread_runs_meanwhile_and_ctrl_c_interrupts(call):
    done = run_python(f"""
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
{call.format("dict(x=1, v=0, omega=1, zeta=0, steps=1)")}
{SHORT}
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call.format(ENDLESS)}
except KeyboardInterrupt:
    print({SHORT}.steps)
""")
    assert (done.stdout, done.stderr) == ("[1]\n", "")


def test_progress_rises_and_may_raise():
    done = run_python(f"""
shares = []
def listen(share):
    shares.append(share)
    if len(shares) == 3:
        raise LookupError
try:
    plan.run({ENDLESS}, progress=listen)
except LookupError:
    print(0 < shares[0] < shares[1] < shares[2] < 1)
covey._progress.ProgressBar.PATIENCE = 0
plan.run(x=1, v=0, omega=1, zeta=0, steps=1, progress=True)
""")
    assert done.stdout == "True\n"
    assert done.stderr.endswith("#] 100%\n")


def test_threads_may_share_a_plan():
    run_python("""
from concurrent.futures import ThreadPoolExecutor
def work(k):
    return plan.run(x=np.ones(50), v=0, omega=1, zeta=0, steps=k).steps[0]
assert list(ThreadPoolExecutor(4).map(work, range(40))) == list(range(40))
""")


def test_a_fork_is_refused_and_does_not_hang():
    done = run_python(f"""
import os, sys
{SHORT}
if os.fork() == 0:
    try:
        {SHORT}
    except RuntimeError as error:
        print(error)
    sys.exit()
assert os.wait()[1] == 0
""")
    assert "cannot run in a fork" in done.stdout


@needs_cpu
@pytest.mark.parametrize("imports_first", [True, False])
def test_a_fork_runs_after_another_library_has_used_openmp(imports_first):
    code = f"""
import ctypes, os, signal
{"import covey" if imports_first else ""}
def use_openmp():
    region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
    ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 2, 0)
use_openmp()
if os.fork() == 0:
    signal.alarm(120)
    import covey
    result = covey.solve({OSCILLATOR!r}, x=[1.0] * 100_000, v=0, omega=1, zeta=0, steps=7, dt=0.01)
    copies = {{line.split()[-1] for line in open("/proc/self/maps") if "libgomp" in line}}
    print(result.steps.sum(), ctypes.CDLL("libgomp.so.1").omp_get_max_threads(), len(copies), flush=True)
    os._exit(0)
assert os.wait()[1] == 0
use_openmp()
"""
    done = run(sys.executable, "-c", code, env=os.environ | {"OMP_NUM_THREADS": "2"})
    steps, threads, copies_of_openmp = map(int, done.stdout.split())
    assert steps == 700_000
    # A wheel that carries its own OpenMP has no reason to touch the other library's.
    assert threads == (2 if imports_first or copies_of_openmp > 1 else 1)


def test_a_bad_variable_of_kokkos_is_an_error_and_no_abort():
    code = f"try:\n    {SHORT}\nexcept ValueError as error:\n    print(error)"
    assert (
        "KOKKOS_NUM_THREADS = 'many'"
        in run_python(code, env=os.environ | {"KOKKOS_NUM_THREADS": "many"}).stdout
    )


def test_the_callers_subnormals_are_left_alone():
    assert run_python(f"{SHORT}\nprint(np.float64(1e-310) / 2 > 0)").stdout == "True\n"
