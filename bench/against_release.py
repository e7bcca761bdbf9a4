"""Two builds of the command, timed in turns. Run scripts/compare-release."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from figures import ABSENT, ROOT, duration, table

ROUNDS = 7
DECKS = ("spread100", "spread1000", "uniform1000", "kepler", "robertson", "pendulum", "dosing", "double_well")
RUNS = {name: ["run", str(ROOT / f"inputs/{name}.toml"), "--repeat", "3"] for name in DECKS}
RUNS["flame"] = ["flame", "--set", "steps=20"]
BAD_INPUT = 2


def report_of(program: str, arguments: list[str]) -> dict[str, Any] | None:
    """None if the program does not know the problem, as an older release may not."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        environment = os.environ | {"COVEY_COMPILE": "always"}
        done = subprocess.run(
            [program, *arguments, "--report", path],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == BAD_INPUT:
            return None
        if done.returncode != 0:
            sys.exit(f"{program} failed: {done.stderr}")
        report: dict[str, Any] = json.loads(path.read_text())
        return report


def time_text(seconds: list[float]) -> str:
    if not seconds:
        return ABSENT
    return f"{duration(statistics.median(seconds))} ({duration(min(seconds))} to {duration(max(seconds))})"


def row_of(name: str, programs: list[str]) -> list[str]:
    rounds = [[report_of(program, RUNS[name]) for program in programs] for _ in range(ROUNDS)]
    reports = [[report for report in own if report] for own in zip(*rounds, strict=True)]
    old, new = ([report["seconds"]["integrate"] for report in own] for own in reports)
    if not old or not new:
        return [name, time_text(old), time_text(new), ABSENT, "only one build runs it", ABSENT]
    verdict = "faster" if max(new) < min(old) else "SLOWER" if min(new) > max(old) else "within the noise"
    bits = "same" if reports[0][0]["checksum"] == reports[1][0]["checksum"] else "changed"
    return [
        name,
        time_text(old),
        time_text(new),
        f"{statistics.median(old) / statistics.median(new):.2f}",
        verdict,
        bits,
    ]


if __name__ == "__main__":
    header = ["problem", "the release", "this build", "speed over the release", "this build is", "results"]
    print(table(header, [row_of(name, sys.argv[1:3]) for name in RUNS]), end="")
