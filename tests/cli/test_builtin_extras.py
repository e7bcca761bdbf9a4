"""A built-in model with a deck's own stops, events and outputs."""

import pytest
from conftest import INPUTS, settings


def columns(rows, *names):
    return [float(row[name]) for row in rows for name in names]


@pytest.mark.parametrize(
    ("deck", "states"),
    [
        ("spread100", ["x", "v"]),
        ("kepler", ["x", "y", "z", "vx", "vy", "vz"]),
        ("projectile", ["x", "u", "w", "t"]),
        ("robertson", ["a", "b", "c"]),
        ("lorenz", ["x", "y", "z"]),
    ],
)
def test_an_output_leaves_its_results_as_they_are(covey, deck, states):
    run = ["run", INPUTS / f"{deck}.toml", *settings("ensemble.samples=20")]
    if deck == "lorenz":
        run += settings("values.t_end=1")
    plain = covey.rows(*run)
    extended = covey.rows(*run, *settings(f'output.values=["max({states[0]})"]'))
    assert columns(extended, *states) == pytest.approx(columns(plain, *states), rel=1e-5, abs=1e-6)
    assert all(float(row[f"max({states[0]})"]) >= float(row[states[0]]) for row in extended)


def test_a_stop_and_an_event_come_beside_the_models_own_stop(covey):
    covey.write(
        "throw.toml",
        """
        model.name = "projectile"
        ensemble.samples = 2
        values = { x = 0, h = 0, u = 1, w = 1, c = 0, g = 1, wall = { levels = [3, 10] }, t_end = 9 }
        stop = [{ name = "wall", crossing = "x - wall" }]
        event = [{ name = "gust", at = 1, do = "u = 4" }]
        """,
    )
    rows = covey.rows("run", "throw.toml")
    assert [row["stop"] for row in rows] == ["wall", "ground"]
    assert columns(rows, "t", "x") == pytest.approx([1.5, 3, 2, 5])
