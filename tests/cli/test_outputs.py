"""Helpers as columns, and their extremes and integrals."""

import math

import pytest
from conftest import needs_hdf5
from pytest import approx
from typed_decks import adaptive_methods, all_methods, refusal, solve, solve_all, write_deck

ORAL = "depot' = -ka * depot; A' = ka * depot - k * A; C = A / V"
SUBJECTS = {
    "depot": 100,
    "A": 0,
    "ka": {"uniform": [1, 3]},
    "k": {"uniform": [0.1, 0.5]},
    "V": 4,
    "t_end": 12,
}


def concentration(row, t):
    ka, k = row["ka"], row["k"]
    return 25 * ka / (ka - k) * (math.exp(-k * t) - math.exp(-ka * t))


@all_methods
def test_the_figures_of_an_oral_dose(covey, method):
    output = {
        "values": ["C", "max(C)", "t_max(C)", "min(C)", "t_min(C)", "integral(C)", "mean(C)"],
        "times": [0.5],
    }
    for row in solve_all(covey, ORAL, SUBJECTS, method, 1e-9, output=output, ensemble={"samples": 50}):
        peak = math.log(row["ka"] / row["k"]) / (row["ka"] - row["k"])
        area = (100 - row["depot"] - row["A"]) / row["k"] / 4
        assert (row["C"], row["C@0.5"]) == (row["A"] / 4, row["A@0.5"] / 4)
        assert row["max(C)"] == approx(concentration(row, peak), rel=3e-8)
        assert row["t_max(C)"] == approx(peak, rel=2e-6)
        assert (row["min(C)"], row["t_min(C)"]) == (0, 0)
        assert (row["integral(C)"], row["mean(C)"]) == approx((area, area / 12), rel=3e-8)


@all_methods
def test_reductions_start_at_each_samples_own_time(covey, method):
    values = {"x": 0, "a": {"grid": [-1, 3, 9]}, "t_end": 2}
    output = {"values": ["min(x)", "t_min(x)", "integral(x)", "mean(x)"], "from": "a + 0.003"}
    for row in solve_all(covey, "x' = 1", values, method, output=output, ensemble={}):
        start = max(row["a"] + 0.003, 0)
        expected = [start, start, 2 - start**2 / 2, 1 + start / 2]
        assert [row[name] for name in output["values"]] == (approx(expected) if start < 2 else [None] * 4)


@all_methods
def test_extremes_see_both_sides_of_an_event(covey, method):
    event = {"name": "reset", "at": [1.005], "do": "x = -3"}
    output = {"values": ["max(x)", "t_max(x)", "min(x)", "integral(x)"]}
    row = solve(covey, "x' = 1", {"x": 0, "t_end": 2.005}, method, event=[event], output=output)
    assert [row[name] for name in output["values"]] == approx([1.005, 1.005, -3, 1.005**2 / 2 - 2.5])


@all_methods
def test_a_stop_ends_them(covey, method):
    stop = [{"name": "there", "crossing": "x - 0.777"}]
    row = solve(
        covey, "x' = 1", {"x": 0, "t_end": 9}, method, stop=stop, output={"values": ["max(x)", "mean(x)"]}
    )
    assert (row["max(x)"], row["mean(x)"]) == approx((0.777, 0.777 / 2))


@adaptive_methods
@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("max(x * sin(5 * t))", 9.112813),
        ("integral(sin(20 * t)^2)", 5 - math.sin(400) / 80),
        ("integral(x > 3 and x < 3.001)", 0.001),
        ("max(1 - abs(x - 4))", 1),
        ("max(mod(t, 3))", 3),
        ("mean(x^2)", 100 / 3),
    ],
)
def test_a_helper_that_is_livelier_than_the_states(covey, method, output, expected):
    row = solve(covey, "x' = 1", {"x": 0, "t_end": 10}, method, output={"values": [output]})
    assert row[output] == approx(expected, rel=1e-5)


def test_a_helper_that_leaves_its_domain_has_no_extreme(covey):
    row = solve(covey, "x' = -1", {"x": 1, "t_end": 2}, output={"values": ["max(sqrt(x))"]})
    assert (row["status"], row["max(sqrt(x))"]) == ("finished", None)


def test_they_do_not_change_the_steps_of_rk4(covey):
    plain = solve(covey, ORAL, SUBJECTS, "rk4")
    row = solve(covey, ORAL, SUBJECTS, "rk4", output={"values": ["max(C)", "integral(A)"], "times": [1.234]})
    assert {name: row[name] for name in plain} == plain


def test_each_has_statistics_and_a_helper_has_bands(covey):
    output = {"values": ["C", "max(C)", "A", "V"], "times": [1, 2]}
    deck = write_deck(covey, ORAL, SUBJECTS, output=output, ensemble={"samples": 20})
    statistics = covey.report(*deck, "--plot", "page.html")["statistics"]
    assert [name for name in statistics if "C" in name] == ["C@1", "C@2", "C", "max(C)"]
    assert "max(C)" in covey.read("page.html")


@needs_hdf5
def test_hdf5_has_them(covey):
    h5py = pytest.importorskip("h5py")
    deck = write_deck(covey, ORAL, SUBJECTS, output={"values": ["max(C)"]})
    covey(*deck, "--output", "results.h5")
    with h5py.File(covey.folder / "results.h5") as file:
        assert file["max(C)"][0] == float(covey.rows(*deck)[0]["max(C)"])


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ({"values": ["Cc"]}, "unknown name 'Cc'"),
        ({"values": ["maxi(C)"]}, "unknown function 'maxi'"),
        ({"values": ["C", "C"]}, "stands twice"),
        ({"values": ["A / V"]}, "define the quotient"),
        ({"values": "C"}, "list of names"),
        ({"values": ["C"], "from": 1}, "no effect"),
        ({"values": ["max(C)"], "from": "A"}, "uses a state or t"),
    ],
)
def test_a_bad_output_is_refused(covey, output, words):
    message = refusal(covey, ORAL, SUBJECTS, output=output)
    assert words in message
    assert "typed.toml:4" in message
