"""Prints a benchmark's figures as a table, and under scripts/measure puts that in its place in the manual."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = (ROOT / "docs/benchmark/performance.md", ROOT / "docs/benchmark/costs.md", ROOT / "README.md")
ABSENT = "\N{EN DASH}"


def number(value: float, digits: int = 3) -> str:
    """With so many significant digits. NaN is a dash."""
    if not math.isfinite(value):
        return ABSENT
    if value == 0 or not 1e-3 <= abs(value) < 1e6:
        return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", f"{value:.{digits - 1}e}") if value else "0"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def duration(seconds: float) -> str:
    unit, size = next(
        (pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1]), ("ns", 1e-9)
    )
    return f"{number(seconds / size)} {unit}"


def block_of(name: str, text: str) -> re.Match[str] | None:
    """The table that follows a comment of this name."""
    return re.search(rf"(?<=<!-- figures: {re.escape(name)} -->\n)(\|.*\n)*", text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(["", *map(str, row), ""]).strip() for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines) + "\n"


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = table(header, rows)
    print(f"{name}\n{text}", flush=True)
    if "COVEY_WRITES_FIGURES" not in os.environ:
        return
    places = [(page, block) for page in PAGES if (block := block_of(name, page.read_text()))]
    if not places:
        raise LookupError(f"no page has a place for the figures {name!r}")
    for page, block in places:
        page.write_text(block.string[: block.start()] + text + block.string[block.end() :])
