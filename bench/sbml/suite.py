"""Runs the semantic cases of the SBML Test Suite, and counts those that pass, are refused and are wrong.

Run scripts/check-sbml-suite with a checkout's cases/semantic. Each case runs in its latest level, or in the
one that --level names, and is judged at its own tolerances. A run that fails counts as wrong.
"""

import argparse
import csv
import re
import sys
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import covey

VERDICTS = ("passed", "refused", "wrong")


def fields_of(path: Path) -> dict[str, list[str]]:
    lines = re.findall(r"^(\w+):(.*)$", path.read_text("latin-1"), re.MULTILINE)
    return {
        name: [word.strip() for word in text.split(",") if word.strip()] for name, text in reversed(lines)
    }


def difference(model: covey.sbml.Model, stem: str) -> str:
    """Empty if there is none."""
    settings = fields_of(Path(f"{stem}-settings.txt"))
    start, duration, steps, absolute, relative = (
        float(settings[name][0]) for name in ("start", "duration", "steps", "absolute", "relative")
    )
    titles, *rows = filter(None, csv.reader(Path(f"{stem}-results.csv").read_text().splitlines()))
    expected = dict(zip(map(str.strip, titles), np.array(rows, float).T, strict=True))
    times = start + duration * np.arange(steps + 1) / steps
    result = model.solve(times=times, rtol=1e-10)
    for name in settings["variables"]:
        key = f"[{name}]" if name in settings["concentration"] and name in model.species else name
        found, wanted = result.saved[key][:, 0], expected[name]
        for row in np.flatnonzero(~np.isclose(found, wanted, relative, absolute, equal_nan=True)):
            return f"{key} is {found[row]:.8g} at t = {times[row]:g}, not {wanted[row]:.8g}"
    return ""


def judge(path: Path) -> tuple[str, str]:
    warnings.simplefilter("ignore", covey.CoveyWarning)
    try:
        found = difference(covey.from_sbml(path), str(path.parent / path.parent.name))
    except covey.sbml.UnsupportedError as error:
        return "refused", str(error)
    except (ValueError, KeyError) as error:
        return "wrong", repr(error)
    return "wrong" if found else "passed", found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=["[0-9]*"])
    parser.add_argument("--level", default="l?v?", help="such as l2v4")
    options = parser.parse_args()
    folders = sorted(folder for case in options.cases for folder in options.folder.glob(case))
    paths = [max(files) for folder in folders if (files := list(folder.glob(f"*-sbml-{options.level}.xml")))]
    if not paths:
        parser.error(f"{options.folder} has no such cases")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with ProcessPoolExecutor() as pool:
        for path, (verdict, reason) in zip(paths, pool.map(judge, paths, chunksize=8), strict=True):
            facts = fields_of(path.parent / f"{path.parent.name}-model.m")
            for tag in ("all", *facts.get("componentTags", ()), *facts.get("testTags", ())):
                counts[tag][verdict] += 1
            if reason:
                print(f"{path.name} {verdict}: {reason}", flush=True)
    print(f"\n{'tag':32}", *(f"{verdict:>8}" for verdict in VERDICTS))
    for tag in sorted(counts, key=lambda tag: (tag == "all", tag)):
        print(f"{tag:32}", *(f"{counts[tag][verdict]:8}" for verdict in VERDICTS))
    return 1 if counts["all"]["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
