"""Tables, inline and from files."""

import math

import numpy as np
import pytest
from conftest import on_ranks, settings
from pytest import approx
from scipy.interpolate import PchipInterpolator
from typed_decks import adaptive_methods, refusal, solve, solve_all, write_deck

X, Y = [0, 0.8, 1.2, 3, 3.5], [0.2, 0.25, 0.5, 0.3, 0.3]
READ = ("x' = 0; y = drag(a)", {"x": 0, "a": {"grid": [-1, 4, 101]}, "t_end": 0})
ALL = {"ensemble": {}, "output": {"values": ["y"]}}


@pytest.mark.parametrize(
    ("interpolation", "expected"),
    [
        ("linear", lambda a: np.interp(a, X, Y)),
        ("previous", lambda a: Y[max(np.searchsorted(X, a, "right") - 1, 0)]),
        ("cubic", lambda a: PchipInterpolator(X, Y)(np.clip(a, 0, 3.5))),
    ],
)
def test_each_interpolation_holds_its_ends(covey, interpolation, expected):
    rows = solve_all(covey, *READ, tables={"drag": {"x": X, "y": Y, "interpolation": interpolation}}, **ALL)
    assert [row["y"] for row in rows] == approx([float(expected(row["a"])) for row in rows], abs=1e-15)


@adaptive_methods
@pytest.mark.parametrize(
    ("argument", "interpolation", "area"),
    [
        ("t", "previous", 2),
        ("x", "previous", 2),
        ("t", "linear", 1.5),
        ("t", "cubic", 1.5),
        ("x", "linear", 1.5),
    ],
)
def test_a_narrow_spike_in_a_table_is_not_stepped_over(covey, method, argument, interpolation, area):
    spike = {"x": [0, 50, 50.01, 50.03, 60], "y": [0, 0, 100, 0, 0], "interpolation": interpolation}
    values = {"x": 0, "y": 0, "t_end": 100}
    row = solve(covey, f"x' = 1; y' = spike({argument})", values, method, tables={"spike": spike})
    assert row["y"] == approx(area, rel=1e-5)


def test_a_sensitivity_goes_through_a_table(covey):
    output = {"sensitivities": ["a"]}
    row = solve(
        covey, "x' = drag(a)", {"x": 0, "a": 1, "t_end": 2}, tables={"drag": {"x": X, "y": Y}}, output=output
    )
    assert row["dx/da"] == approx(2 * 0.25 / 0.4)


@on_ranks(2)
@pytest.mark.parametrize(
    "text", ["mach,cd\n0,0.2\n1,0.5\n", "Wind tunnel\r\n\r\nRe;CD;Mach\r\n7;0,2;0\r\n\r\n8;0,5;1\r\n"]
)
def test_a_file_gives_what_the_same_numbers_do_inline(covey, ranks, text):
    covey.write("drag.csv", text)
    inline = covey.report(*write_deck(covey, *READ, tables={"drag": {"x": [0, 1], "y": [0.2, 0.5]}}, **ALL))
    deck = write_deck(covey, *READ, tables={"drag": {"file": "drag.csv", "x": "mach", "y": "cd"}}, **ALL)
    report = covey.report(*deck, ranks=ranks)
    assert (report["checksum"], report["deck"]) == (inline["checksum"], inline["deck"])


def test_one_key_of_a_table_is_set_from_the_command_line(covey):
    deck = write_deck(covey, "x' = drag(1)", {"x": 0, "t_end": 1}, tables={"drag": {"x": X, "y": Y}})
    assert float(covey.rows(*deck, *settings("tables.drag.interpolation=previous"))[0]["x"]) == approx(0.25)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"x": [0, 2, 1], "y": [0, 0, 0]}, "row 3 has x = 1 after 2"),
        ({"x": [0, 1, 1], "y": [0, 0, 0]}, "row 3 repeats x = 1"),
        ({"x": [0, 1], "y": [0, math.nan]}, "row 2"),
        ({"x": [0, 1], "y": [0]}, "x has 2 rows, and y has 1"),
        ({"x": [], "y": []}, "1 to 100000 rows"),
        ({"x": [0]}, "tables.drag.y is missing"),
        ({"x": [0], "y": [0], "interpolation": "cubc"}, "did you mean 'cubic'"),
        ({"file": "drag.csv", "x": "mach", "y": "cd"}, "in drag.csv, row 3 repeats x = 1"),
        ({"file": "drag.csv", "x": "mach", "y": "cw"}, "drag.csv has no such column; the unused ones are cd"),
        ({"file": "drag.csv", "x": [0], "y": "cd"}, "the name of a column"),
    ],
)
def test_a_bad_table_is_refused_with_its_row(covey, table, words):
    covey.write("drag.csv", "mach,cd\n0,1\n1,2\n1,3\n")
    message = refusal(covey, *READ, tables={"drag": table}, **ALL)
    assert words in message
    assert "typed.toml:4" in message
