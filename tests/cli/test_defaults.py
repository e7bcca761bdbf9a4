"""What a deck gets when it names no method."""

import math
import statistics

import pytest
from conftest import settings
from typed_decks import toml


def deck_of(covey, equations, values, samples=1, **solver):
    deck = {
        "model": {"equations": equations},
        "ensemble": {"samples": samples},
        "values": values,
        "solver": solver,
    }
    covey.write("plain.toml", "".join(f"{name} = {toml(section)}\n" for name, section in deck.items()))
    return ["run", "plain.toml"]


@pytest.mark.parametrize(
    ("equations", "solver", "method"),
    [
        ("x' = -x", {}, "auto"),
        ("x' = -x", {"dt": 0.1}, "rk4"),
        ("x' = -x", {"dt": 0.1, "rtol": 1e-8}, "auto"),
        ("x[i in 0..256]' = -x[i]", {}, "tsit5"),
        ("x' = -z; 0 = z - x", {}, "rodas5p"),
        ("x' = noise(1)", {"dt": 0.1}, "sra1"),
        ("x' = x * noise(1)", {"dt": 0.1}, "milstein"),
        ("x[i in 0..1]' = x[1 - i] * noise(i)", {"dt": 0.1}, "euler"),
    ],
)
def test_the_method_suits_the_model(covey, equations, solver, method):
    report = covey.report(*deck_of(covey, equations, {"x": 1, "t_end": 1}, **solver))
    assert report["deck"]["solver"]["method"] == method


def test_steps_without_their_length_are_refused(covey):
    assert "rk4 needs its step" in covey.refusal(*deck_of(covey, "x' = -x", {"x": 1, "steps": 10}))


def test_a_fast_decay_needs_no_setting(covey):
    (row,) = covey.rows(*deck_of(covey, "u' = -2e5 * u", {"u": 3e4, "t_end": 24}))
    assert (row["status"], float(row["u"])) == ("finished", pytest.approx(0, abs=1e-9))


def test_a_checkpoint_goes_on_under_the_method_that_it_was_saved_with(covey):
    deck = [*deck_of(covey, "x' = -x + noise(1)", {"x": 1, "t_end": 1}, 50, dt=0.1), "--checkpoint", "saved"]
    first = covey.report(*deck, *settings("solver.method=euler"))
    again = covey.report(*deck)
    assert (again["deck"]["solver"]["method"], again["checksum"]) == ("euler", first["checksum"])


@pytest.mark.parametrize("t0", [1, -1, 1e-3, 1024])
def test_a_run_that_starts_later_has_fresh_noise(covey, t0):
    def ends(start):
        values = {"x": 0, "t0": start, "steps": 10}
        return [float(row["x"]) for row in covey.rows(*deck_of(covey, "x' = noise(1)", values, 2000, dt=0.1))]

    for other in (0, 2 * t0):
        assert abs(statistics.correlation(ends(other), ends(t0))) < 4 / math.sqrt(2000)
