"""The tables of docs/benchmark/costs.md, from a file of scripts/bench-costs. Run scripts/measure costs."""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from figures import duration, number, publish

Times = dict[str, float]
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
SIDES = (128, 256, 1024)


def median_times(path: Path) -> Times:
    timings = defaultdict(list)
    for row in json.loads(path.read_text())["benchmarks"]:
        timings[row["name"].removesuffix("/real_time")].append(row["real_time"] * SECONDS[row["time_unit"]])
    return {name: statistics.median(seconds) for name, seconds in timings.items()}


def least(times: Times, start: str) -> float:
    """The quickest of the rows whose names start so."""
    return min(seconds for name, seconds in times.items() if f"{name}/".startswith(f"{start}/"))


def elementwise(times: Times) -> None:
    def entry(operation: str, side: int) -> str:
        case = f"elementwise/{operation}/{side}/all-threads"
        own = times[f"{case}/covey/c++"]
        return f"{number(own * 1e6)} ({number(least(times, f'{case}/pytorch') / own, 2)})"

    rows = [
        [name, *(entry(name + suffix, side) for suffix in ("", "-backward") for side in SIDES)]
        for name in ("add", "sub", "mul", "div", "abs", "sin", "cos")
    ]
    titles = [f"{side}² {direction}" for direction in ("forward", "backward") for side in SIDES]
    publish("elementwise", ["operation", *titles], rows)


def products(times: Times) -> None:
    forms = {
        "C++, scalar": "covey/c++/scalar",
        "C++, SIMD": "covey/c++/simd",
        "C++, SIMD and threads": "covey/c++/simd/threads",
        "C++, KokkosBlas": "kokkosblas/c++",
        "Python, `covey_saxpy`": "covey/python",
        "PyTorch, `a * x + y`": "pytorch/python/expression",
        "PyTorch, `y.add_(x, alpha=a)`": "pytorch/python/in-place",
    }
    cases = ("saxpy/800000", "saxpy-unaligned/1001")
    rows = [
        [title, *(duration(times[f"products/{case}/all-threads/{form}"]) for case in cases)]
        for title, form in forms.items()
    ]
    publish("saxpy", ["saxpy", "800,000 floats", "1001, unaligned"], rows)

    forms = {"C++": "covey/c++", "Python, `covey_matvec4`": "covey/python", "PyTorch": "pytorch"}
    cases = ("matvec4/1", "matvec4/100000")
    rows = [
        [title, *(duration(least(times, f"products/{case}/all-threads/{form}")) for case in cases)]
        for title, form in forms.items()
    ]
    publish("matvec", ["4x4 matrix times vector", "one", "100,000"], rows)


def ladder(times: Times) -> None:
    # Each layer has a row with it and one without, first for covey and then for PyTorch.
    layers = {
        "dispatch": (("c++/given", "c++/bare"), ("c++/given", "c++/bare")),
        "allocation": (("c++/new", "c++/given"), ("c++/new", "c++/given")),
        "derivatives: recording": (("c++/new/recording", "c++/new"), ("c++/new/recording", "c++/new")),
        "derivatives: backward": (("c++/given/backward", "c++/given"), ("c++/new/backward", "c++/new")),
        "replay: graph, or scripted": (
            ("c++/given/launched/graph", "c++/given/launched"),
            ("python/new/scripted", "python/new"),
        ),
        "replay: compiled": (("python/new/compiled", "python/new"), ("python/new/compiled", "python/new")),
        "Python": (("python/given", "c++/given"), ("python/given", "c++/given")),
    }

    def cost(operation: str, library: str, pair: tuple[str, str]) -> str:
        upper, lower = (times.get(f"ladder/{operation}/1/one-thread/{library}/{rung}") for rung in pair)
        if upper is None or lower is None:
            return ""
        return "\N{MINUS SIGN}" * (upper < lower) + duration(abs(upper - lower))

    columns = [(operation, library) for operation in ("add", "run") for library in ("covey", "PyTorch")]
    rows = [
        [title, *(cost(operation, name.lower(), pairs[name == "PyTorch"]) for operation, name in columns)]
        for title, pairs in layers.items()
    ]
    publish("ladder", ["layer", *(f"`{operation}`, {library}" for operation, library in columns)], rows)

    calls = {
        "one step of a bound plan, from Python": "run/1/one-thread/covey/python/given",
        "the same by `Plan.run` with `out=`": "run/1/one-thread/covey/python/given/unbound",
        "a bare product at 256², by Kokkos Kernels without BLAS": "product/256/one-thread/covey/c++/bare",
        "the same by PyTorch's MKL": "product/256/one-thread/pytorch/c++/bare",
    }
    rows = [[title, duration(times[f"ladder/{name}"])] for title, name in calls.items()]
    publish("whole calls", ["whole call", "time"], rows)


if __name__ == "__main__":
    measured = median_times(Path(sys.argv[1]))
    for write_tables in (elementwise, products, ladder):
        write_tables(measured)
