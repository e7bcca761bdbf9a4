"""Decks of typed equations, made from Python's own values."""

import contextlib
import json

import pytest

ADAPTIVE = ["dopri5", "rkf78", "rodas4"]
adaptive_methods = pytest.mark.parametrize("method", ADAPTIVE)
all_methods = pytest.mark.parametrize("method", [*ADAPTIVE, "rk4"])


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def write_deck(covey, equations, values, method="dopri5", tolerance=None, **sections):
    """Returns the arguments that run it. rk4 has steps of 0.01, unless `solver` gives others."""
    solver = {"method": method}
    if method == "rk4":
        solver["dt"] = 0.01
    elif tolerance:
        solver |= {"rtol": tolerance, "atol": tolerance}
    deck = {"model": {"equations": equations}, "ensemble": {"samples": 1}, "values": values} | sections
    deck["solver"] = solver | sections.get("solver", {})
    covey.write("typed.toml", "".join(f"{name} = {toml(section)}\n" for name, section in deck.items()))
    return ["run", "typed.toml"]


def solve_all(covey, *deck, **sections):
    """The rows of the results, with numbers as such. An empty cell is None."""
    rows = covey.rows(*write_deck(covey, *deck, **sections))
    for row in rows:
        for name, cell in row.items():
            with contextlib.suppress(ValueError):
                row[name] = float(cell) if cell else None
    return rows


def solve(covey, *deck, **sections):
    (row,) = solve_all(covey, *deck, **sections)
    return row


def refusal(covey, *deck, **sections):
    return covey.refusal(*write_deck(covey, *deck, **sections))


def warnings(covey, *deck, **sections):
    return "\n".join(covey.report(*write_deck(covey, *deck, **sections))["warnings"])
