"""The figures that the command and its card give. Run scripts/measure."""

import contextlib
import json
import os
import platform
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import ABSENT, PAGES, ROOT, block_of, duration, number, publish, table

PROGRAMS = ROOT / "build/bin"
CONFIGURATIONS = {"spread100": "1 to 100", "spread1000": "10 to 1000", "uniform1000": "1000"}
FLAME_PHASES = ("chemistry", "diffusion", "halos", "balancing")
Json = dict[str, Any]


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE).stdout


def report_of(
    deck: str, *settings: str, launcher: tuple[str, ...] = (), repeats: int = 1, programs: Path = PROGRAMS
) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        options = [word for setting in settings for word in ("--set", setting)]
        run = [programs / "covey", "run", ROOT / f"inputs/{deck}.toml", *options]
        output_of(*launcher, *run, "--repeat", repeats, "--report", path)
        report: Json = json.loads(path.read_text())
        return report


def median_seconds(*runs: tuple[str, ...]) -> list[dict[str, float]]:
    """Each phase of each run, over five rounds in which the runs take turns."""
    rounds = [[report_of(*run)["seconds"] for run in runs] for _ in range(5)]
    phases = ("setup", "integrate", "verify", "accuracy", "total")
    return [
        {phase: statistics.median(each[phase] for each in own) for phase in phases}
        for own in zip(*rounds, strict=True)
    ]


def machine_table() -> tuple[list[str], list[list[object]]]:
    facts = {entry["field"]: entry["data"] for entry in json.loads(output_of("lscpu", "--json"))["lscpu"]}
    flags = facts.get("Flags:", "").split()
    vectors = next(
        (name for name in ("avx512f", "avx2", "sve", "asimd") if name in flags), platform.machine()
    )
    processor = f"{facts['Model name:']}, family {facts.get('CPU family:', '?')}, with {vectors}"
    _, kokkos, compiler = output_of(PROGRAMS / "covey", "--version").splitlines()
    build = f"{kokkos.split(';')[0]}; {compiler.split(' -')[0]}"
    return ["processor", "cores", "build"], [[processor, len(os.sched_getaffinity(0)), build]]


def machine() -> None:
    publish("machine", *machine_table())


def same_machine() -> None:
    block = block_of("machine", PAGES[0].read_text())
    if block is None or block[0] != table(*machine_table()):
        sys.exit("covey: the page's other figures are from another machine or build, so measure all of them")


def cases_of(*options: str) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        card = Path(folder, "card")
        output_of(ROOT / "scripts/peers", "--time-limit", 1, "--policy", "range", "--output", card, *options)
        cases: list[Json] = json.loads(card.with_suffix(".json").read_text())["cells"]
        return cases


def row_of(case: Json, contender: str) -> Json:
    found: Json = next(row for row in case["rows"] if not row["peer"] and row["arm"].startswith(contender))
    return found


def best_peer(case: Json) -> Json:
    peers: list[Json] = [row for row in case["rows"] if row["peer"]]
    return min(peers, key=lambda row: row["seconds"])


def headline() -> None:
    million = cases_of("--section", "main", "--sizes", "1000000")
    smaller = cases_of(
        *("--section", "main", "--sizes", "1000,10000,100000"),
        *("--variant", "plain,auto", "--peer", "numba,eagle"),
    )
    by_size, summary = [], []
    for case in sorted(smaller + million, key=lambda case: (case["configuration"], case["samples"])):
        own, peer = row_of(case, "auto"), best_peer(case)
        figures = [duration(own["seconds"]), f"{own['share_of_ceiling']:.0%}"]
        lead = number(peer["seconds"] / own["seconds"])
        plain = number(row_of(case, "plain")["seconds"] / own["seconds"])
        by_size.append(
            [f"`{case['configuration']}`", f"{case['samples']:,}", *figures, plain, peer["arm"], lead]
        )
        if case in million:
            summary.append([CONFIGURATIONS[case["configuration"]], *figures, f"{lead} times"])
    header = [
        "configuration",
        "samples",
        "`auto`",
        "share of the ceiling",
        "`plain` over `auto`",
        "best peer",
    ]
    publish("sizes", [*header, "its time over `auto`'s"], by_size)
    publish(
        "headline", ["steps of a sample", "time", "share of the ceiling", "lead over the best peer"], summary
    )
    times = [{row["arm"]: duration(row["seconds"]) for row in case["rows"]} for case in million]
    names = {
        row["arm"]: row["arm"].removesuffix(", range") + " (peer)" * row["peer"] for row in million[0]["rows"]
    }
    rows = [[title, *(own.get(name, ABSENT) for own in times)] for name, title in names.items()]
    publish("contenders", ["contender", *(f"`{case['configuration']}`" for case in million)], rows)


def kokkos() -> None:
    rows = []
    for case in cases_of(
        "--section", "main,overhead", "--sizes", "1000,100000", "--variant", "auto", "--peer", "openmp,kokkos"
    ):
        times = {row["arm"]: row["seconds"] for row in case["rows"]}
        figures = [
            duration(times["openmp"]),
            duration(times["kokkos"]),
            number(times["kokkos"] / times["openmp"]),
        ]
        rows.append([f"`{case['configuration']}`", f"{case['samples']:,}", *figures])
    publish("kokkos", ["configuration", "samples", "OpenMP", "Kokkos", "Kokkos over OpenMP"], rows)


def avx2() -> None:
    rows = []
    for name in CONFIGURATIONS:
        reports = [report_of(name, repeats=9, programs=ROOT / "build-avx2/bin") for _ in range(7)]
        seconds = statistics.median(report["seconds"]["integrate"] for report in reports)
        share = statistics.median(report["share_of_ceiling"] for report in reports)
        rows.append([f"`{name}`", duration(seconds), f"{share:.0%}"])
    publish("avx2", ["configuration", "`auto`", "share of the ceiling"], rows)


def adaptive() -> None:
    rows = []
    for case in cases_of("--section", "kepler,robertson", "--sizes", "100000", "--variant", "auto"):
        own = row_of(case, "auto")
        for row in sorted(case["rows"], key=lambda row: row["seconds"]):
            name = f"{row['arm']}: {row['version']}" if row["peer"] else "covey"
            ratio = number(row["seconds"] / own["seconds"], 2) if row["peer"] else ""
            share = "" if row["peer"] else f"{row['share_of_ceiling']:.0%}"
            accuracy = [number(row["rtol"], 2), number(row["largest_error"], 2)]
            rows.append([case["configuration"], name, duration(row["seconds"]), ratio, *accuracy, share])
    header = ["problem", "contender", "time", "over covey's", "rtol", "largest error", "share of the ceiling"]
    publish("adaptive", header, rows)


def whole_command() -> None:
    sizes = {"spread100": "2e7", "spread1000": "1e7", "kepler": "1e5", "robertson": "1e5"}
    times = median_seconds(*((deck, f"ensemble.samples={size}") for deck, size in sizes.items()))
    rows = [
        [f"`{deck}`", size, *map(duration, phases.values())]
        for (deck, size), phases in zip(sizes.items(), times, strict=True)
    ]
    publish("command", ["deck", "samples", *(f"`{phase}`" for phase in times[0])], rows)


def other_runs() -> None:
    once = ("solver.rtol=1e-6", "solver.atol=1e-9")
    pairs = {
        "`uniform1000` in float32": ("uniform1000", ("solver.precision=float32",), ()),
        "`dosing` with no tolerance, over one solution at rtol 1e-6": ("dosing", (), once),
    }
    rows = []
    for title, (deck, changed, usual) in pairs.items():
        first, second = (each["integrate"] for each in median_seconds((deck, *changed), (deck, *usual)))
        rows.append([title, duration(first), number(first / second, 2)])
    publish("settings", ["run", "integrating", "over the same without"], rows)


def size() -> None:
    """A process's peak of memory never falls, so the smaller run comes first."""
    rows = []
    for samples in (10**7, 10**9):
        report = report_of("spread100", f"ensemble.samples={samples}")
        each = [duration(report["seconds"][phase] / samples) for phase in ("integrate", "total")]
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        rows.append([number(samples, 1), f"{peak:.0f} MiB", *each])
    publish("size", ["samples of `spread100`", "memory", "a sample takes to integrate", "in all"], rows)


def pinned_ranks(count: int) -> tuple[str, ...]:
    """A launcher for ranks of one thread, which take this process's cores in turn."""
    cores = " ".join(map(str, sorted(os.sched_getaffinity(0))))
    rank = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
    pin = f'cores=({cores}); exec taskset -c "${{cores[{rank} % ${{#cores[@]}}]}}" "$@"'
    variables = ("OMP_NUM_THREADS=1", "OMPI_MCA_rmaps_base_oversubscribe=1")
    return ("env", *variables, "mpiexec", "--bind-to", "none", "-n", str(count), "bash", "-c", pin, "rank")


@contextlib.contextmanager
def second_core_at_quarter_speed() -> Iterator[None]:
    core = sorted(os.sched_getaffinity(0))[1]
    spin = ["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(spin) for _ in range(3)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def balance() -> None:
    """Perfect balance is the time of one rank alone, over the speed of all the ranks together."""
    hot_edge = ("../bench/hot_edge",)
    long_samples = ("spread1000", "values.steps={loguniform=[200,20000]}", "solver.max_steps=20000")
    short_samples = ("spread1000", "ensemble.samples=8e6")

    def reports(run: tuple[str, ...], count: int) -> list[Json]:
        moves = ("true", "false") if count > 1 else ("true",)
        return [
            report_of(*run, f"loop.balance={move}", launcher=pinned_ranks(count), repeats=3) for move in moves
        ]

    def over_perfect(run: tuple[str, ...], has_slow_rank: bool = False) -> list[str]:
        perfect = reports(run, 1)[0]["seconds"]["integrate"] / (1.25 if has_slow_rank else 2)
        with second_core_at_quarter_speed() if has_slow_rank else contextlib.nullcontext():
            return [number(report["seconds"]["integrate"] / perfect) for report in reports(run, 2)]

    steps = [[rank["executed_steps"] for rank in report["per_rank"]] for report in reports(hot_edge, 4)]
    rows = [
        ["`hot_edge` on four ranks, by their steps", *(number(max(s) / statistics.mean(s)) for s in steps)],
        ["`hot_edge` on two ranks", *over_perfect(hot_edge)],
        [
            "samples of 200 to 20,000 steps, on a rank and one a quarter as fast",
            *over_perfect(long_samples, True),
        ],
        ["`spread1000` on those two", *over_perfect(short_samples, True)],
        ["`spread1000` on two equal ranks", *over_perfect(short_samples)],
    ]
    publish("balance", ["over perfect balance", "by default", "with `loop.balance = false`"], rows)


def ranks() -> None:
    cores = len(os.sched_getaffinity(0))
    launcher = ("env", "OMP_NUM_THREADS=1", "mpiexec", "-n", str(cores))
    ratios = [
        report_of("spread1000", repeats=9)["seconds"]["integrate"]
        / report_of("spread1000", launcher=launcher, repeats=9)["seconds"]["integrate"]
        for _ in range(3)
    ]
    sweep = report_of("spread1000", "values.steps={linspace=[10,1000,1000000]}", launcher=launcher, repeats=3)
    seconds = [rank["seconds"] for rank in sweep["per_rank"]]
    rows = [
        [
            f"the rate of {cores} ranks of one thread, over that of one rank with all",
            number(statistics.median(ratios)),
        ],
        [
            "the slowest rank's time on a sorted sweep, over the mean",
            number(max(seconds) / statistics.mean(seconds)),
        ],
    ]
    publish("ranks", ["figure", "value"], rows)
    balance()


def flame() -> None:
    rows = []
    for count, balance in ((1, False), (2, False), (2, True)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.json")
            run = [PROGRAMS / "covey", "flame", "--repeat", 5, "--set", f"balance={json.dumps(balance)}"]
            output_of("env", "OMP_NUM_THREADS=1", "mpiexec", "-n", count, *run, "--report", path)
            report = json.loads(path.read_text())
        seconds = report["seconds"]
        layout = "1" if count == 1 else f"{count}, {'with' if balance else 'without'} balancing"
        figures = [
            duration(seconds["integrate"]),
            number(report["figure_of_merit"]),
            number(report["imbalance"]),
        ]
        rows.append(
            [layout, *figures, *(f"{seconds[phase] / seconds['integrate']:.0%}" for phase in FLAME_PHASES)]
        )
    header = ["ranks", "time", "cell-steps a second", "the busier rank over the mean", *FLAME_PHASES]
    publish("flame", header, rows)


def lu() -> None:
    results = json.loads(output_of(PROGRAMS / "covey_bench_lu", "--benchmark_format=json"))["benchmarks"]
    rates = {result["name"]: number(result["items_per_second"], 2) for result in results}
    rows = [[n, rates[f"across_lanes/{n}"], rates[f"kokkos_kernels/{n}"]] for n in (3, 8, 30)]
    publish("lu", ["states", "covey, across lanes", "Kokkos Kernels' `SerialGetrf` and `SerialGetrs`"], rows)


SECTIONS = [
    machine,
    same_machine,
    headline,
    kokkos,
    avx2,
    adaptive,
    whole_command,
    other_runs,
    size,
    ranks,
    flame,
    lu,
]

if __name__ == "__main__":
    by_name = {section.__name__: section for section in SECTIONS}
    for chosen in sys.argv[1:]:
        by_name[chosen]()
