"""Pieces of equations. Only numbers and covey's own names enter them."""

import math
import re
from collections.abc import Iterable

LONGEST_COMMENT = 100


def number(value: float) -> str:
    """It reads back to the same bits."""
    if not math.isfinite(value):
        raise ValueError(f"it has the number {value}")
    return repr(float(value) + 0.0).removesuffix(".0")


def product(*factors: str) -> str:
    """A factor that is a sum must have its parentheses."""
    return "0" if "0" in factors else " * ".join(one for one in factors if one != "1") or "1"


def weighted_sum(terms: Iterable[tuple[float, str]]) -> str:
    """The term "1" makes its weight a constant."""
    text = "".join(
        f" {'-' if weight < 0 else '+'} {product(number(abs(weight)), term)}"
        for weight, term in terms
        if weight != 0 and term != "0"
    )
    return "-" + text[3:] if text.startswith(" -") else text[3:] or "0"


def power(base: str, exponent: float) -> str:
    return "1" if exponent == 0 else base if exponent == 1 else f"{base}^{number(exponent)}"


def smooth(text: str) -> str:
    """Tells the solver that it need not watch the comparisons, divisions and exponentials within."""
    return text if text == "0" else f"smooth({text})"


def comment(text: str) -> str:
    """A file's own words, without anything that could end a line or a deck's string."""
    return "  # " + re.sub(r"[^A-Za-z0-9 ()<=>+*.,_-]", "?", text)[:LONGEST_COMMENT]


def used_helpers(helpers: dict[str, str], lines: Iterable[str]) -> list[str]:
    """The lines of those helpers that the `lines` need, in their own order."""
    used: set[str] = set()
    pending = list(lines)
    while pending:
        for name in set(re.findall(r"\w+", pending.pop().partition("#")[0])) - used:
            if name in helpers:
                used.add(name)
                pending.append(helpers[name])
    return [f"{name} = {text}" for name, text in helpers.items() if name in used]
