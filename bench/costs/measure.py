"""Runs the suites of C++ and of Python in turn, and joins their rows in one file for `covey report`."""

import argparse
import importlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from timing import Method

PYTHON_MODULES = {
    "elementwise": "torch_elementwise",
    "products": "torch_products",
    "ladder": "python_ladder",
    "derivatives": "derivatives",
}
METHOD = Method(repetitions=3, least_seconds=0.03)


def output_of(command: list[str], one_thread: bool) -> Any:
    """The JSON that a command writes to the path that ends it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.json")
        environment = os.environ | ({"OMP_NUM_THREADS": "1"} if one_thread else {})
        arguments = [*command[:-1], f"{command[-1]}{path}"]
        process = subprocess.run(arguments, env=environment, capture_output=True, text=True, check=False)
        if process.returncode != 0:
            sys.exit(f"{process.stderr}covey: {shlex.join(arguments)} failed")
        return json.loads(path.read_text())


def run_suite(suite: str, one_thread: bool, joined: dict[str, Any]) -> None:
    commands = [[sys.executable, __file__, "--suite", suite, "--python-rows="]]
    if suite != "derivatives":
        program = Path(os.environ["COVEY_BUILD"], "bin/covey_bench_costs")
        settings = {
            "filter": f"^{suite}/",
            "repetitions": METHOD.repetitions,
            "min_time": METHOD.least_seconds,
            "enable_random_interleaving": "true",
            "out": "",
        }
        commands.insert(0, [str(program), *(f"--benchmark_{key}={value}" for key, value in settings.items())])
    for command in commands:
        saved = output_of(command, one_thread)
        for row in saved["benchmarks"]:
            if row.get("error_occurred"):
                sys.exit(f"covey: {row['name']}: {row['error_message']}")
        joined["context"] |= saved["context"]
        joined["benchmarks"] += [row for row in saved["benchmarks"] if row["run_type"] == "iteration"]


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "CPU")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-costs", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("costs.json"))
    parser.add_argument("--suite", choices=PYTHON_MODULES, action="append", help="all, unless given")
    parser.add_argument("--rounds", type=int, default=3, help="each times every row three times")
    parser.add_argument("--python-rows", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.python_rows:
        rows = list(importlib.import_module(PYTHON_MODULES[options.suite[0]]).rows(METHOD))
        options.python_rows.write_text(json.dumps({"context": {}, "benchmarks": rows}))
        return
    if options.rounds < 1 or not os.access(options.output.absolute().parent, os.W_OK):
        parser.error("give at least one round, and an output in a folder that can be written")

    peers = ", ".join(f"{name} {version(name)}" for name in ("torch", "jax"))
    joined: dict[str, Any] = {"context": {"device": cpu_name(), "peers": peers}, "benchmarks": []}
    for number in range(options.rounds):
        for suite in options.suite or PYTHON_MODULES:
            print(f"covey: round {number + 1} of {options.rounds}: {suite}", file=sys.stderr)
            for one_thread in [False, True] if suite == "ladder" else [False]:
                run_suite(suite, one_thread, joined)
    whole = options.output.with_name(options.output.name + ".partial")
    whole.write_text(json.dumps(joined, indent=1))
    whole.replace(options.output)
    subprocess.run([Path(os.environ["COVEY_BUILD"], "bin/covey"), "report", options.output], check=True)


if __name__ == "__main__":
    main()
