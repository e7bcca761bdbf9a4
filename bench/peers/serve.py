"""Lists the peers, or serves one: a JSON request a line on stdin, a JSON answer a line on stdout.

load        inputs, samples, precision, dt, max_steps, threads, cache, gpu -> version, compile_seconds
            and for kepler and robertson: problem, t_end, rtol, atol
tolerances  rtol, atol, for later runs of kepler and robertson
run         repeats -> seconds (the mean of one integration), host_bytes
results     path, which receives the final states, and for the oscillators the steps taken

The files hold planes of native float64. Any answer may be {"error": reason} instead.
"""

import contextlib
import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roster import COMPILED_PEERS, PROBLEM_OF, PYTHON_PEERS, peers_of

if TYPE_CHECKING:
    from problem import Peer

Message = dict[str, Any]

BINARIES = Path(os.environ.get("COVEY_PEER_FOLDER", Path(__file__).resolve().parents[2] / "build" / "bin"))

# PJRT_NPROC sizes the thread pools of JAX.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "PJRT_NPROC")
CACHE_VARIABLES = (
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "HAWK_CACHE_DIR",
    "JAX_COMPILATION_CACHE_DIR",
    "NUMBA_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "WARP_CACHE_PATH",
)


def peak_resident_bytes() -> int | None:
    # getrusage would not do: its peak starts from that of the parent process.
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM:")), None)


def widen_affinity() -> None:
    """Takes all the CPUs of the parent's threads: under OMP_PROC_BIND a child inherits only one core."""
    if "OMP_PLACES" not in os.environ and os.environ.get("OMP_PROC_BIND", "false").lower() == "false":
        return
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{os.getppid()}/task"):
            os.sched_setaffinity(0, os.sched_getaffinity(0) | os.sched_getaffinity(int(thread)))


def set_environment(threads: int, cache: Path) -> None:
    # Threads that share a CPU would slow the peer unnoticed.
    if hasattr(os, "sched_getaffinity") and (cpus := len(os.sched_getaffinity(0))) < threads:
        raise RuntimeError(f"{threads} threads were asked for, but the CPU affinity allows {cpus}")
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # no peer calls it, and its idle threads spin
    os.environ["EQX_ON_ERROR"] = "nan"  # otherwise Diffrax's loops hold callbacks into Python
    for variable in CACHE_VARIABLES:
        folder = cache.resolve() / variable.partition("_")[0].lower()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ[variable] = str(folder)


class Server:
    def __init__(self, name: str) -> None:
        self.name = name
        self.peer: Peer | None = None
        self.peak_after_imports: int | None = None

    def answer(self, request: Message) -> Message:
        if self.name in COMPILED_PEERS:
            raise RuntimeError(f"{COMPILED_PEERS[self.name]} is not built")
        if request["op"] == "load":
            return self.load(request)
        if self.peer is None:
            raise RuntimeError("nothing is loaded")
        if request["op"] == "tolerances":
            self.peer.set_tolerances(request["rtol"], request["atol"])
            return {}
        if request["op"] == "run":
            return self.run(self.peer, request["repeats"])
        if request["op"] == "results":
            self.peer.write_results(request["path"])
            return {}
        raise ValueError(f"there is no op {request['op']!r}")

    def load(self, request: Message) -> Message:
        # Libraries read the environment as they are imported.
        set_environment(request["threads"], Path(request["cache"]))
        from adaptive import AdaptiveProblem
        from problem import Problem

        module, name = PYTHON_PEERS[self.name]
        make_peer = getattr(importlib.import_module(module), name)
        self.peak_after_imports = peak_resident_bytes()
        kind = PROBLEM_OF[self.name]
        problem = Problem.read(request) if kind == "oscillator" else AdaptiveProblem.read(request, kind)
        peer: Peer = make_peer(problem)
        self.peer = peer
        return {"version": peer.version, "compile_seconds": peer.compile_seconds}

    def run(self, peer: "Peer", repeats: int) -> Message:
        if repeats < 1:
            raise ValueError(f"repeats must be positive, not {repeats}")
        seconds = 0.0
        for _ in range(repeats):
            peer.restore()
            start = time.perf_counter()
            peer.integrate()
            seconds += time.perf_counter() - start
        before, after = self.peak_after_imports, peak_resident_bytes()
        growth = after - before if before and after and peer.is_one_process else None
        return {"seconds": seconds / repeats, "host_bytes": growth}


def serve(name: str) -> None:
    widen_affinity()
    if name in COMPILED_PEERS and (program := BINARIES / COMPILED_PEERS[name]).exists():
        os.execv(program, [str(program)])
    server = Server(name)
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # libraries print banners
        for line in sys.stdin:
            try:
                answer = server.answer(json.loads(line))
            except ModuleNotFoundError as error:
                answer = {"error": f"{error.name} is not installed"}
            except Exception as error:
                reason = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
                answer = {"error": reason.strip().partition("\n")[0] or type(error).__name__}
            print(json.dumps(answer), file=answers, flush=True)
    if server.peer is not None:
        server.peer.close()


def main() -> None:
    match sys.argv[1:]:
        case ["list"]:
            print(*peers_of("oscillator"), sep="\n")
        case ["list", problem] if peers_of(problem):
            print(*peers_of(problem), sep="\n")
        case ["serve", name] if name in PROBLEM_OF:
            serve(name)
        case _:
            problems = dict.fromkeys(PROBLEM_OF.values())
            names = (f"the peers of {problem} are {', '.join(peers_of(problem))}" for problem in problems)
            sys.exit("\n".join(("usage: peer list [PROBLEM] | peer serve NAME", *names)))


if __name__ == "__main__":
    main()
