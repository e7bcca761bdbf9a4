"""Sensitivities at saved times, of outputs, and by t0 and t_end."""

import csv
import math
import shutil

import pytest
from conftest import FIXTURES, essence, needs_cpu
from pytest import approx
from test_time_shifts import by, random_model
from test_typed_code import environment
from typed_decks import adaptive_methods, all_methods, solve, solve_all, warnings, write_deck

REDUCTIONS = ["max", "t_max", "min", "t_min", "integral", "mean"]


def picked(row, expected):
    return {name: row[name] for name in expected}


@all_methods
def test_at_saved_times(covey, method):
    output = by("k", "x") | {"times": [0, 0.505, 2, 3], "values": ["E"]}
    row = solve(
        covey, "x' = -k * x; E = k * x^2", {"x": 2, "k": 0.7, "t_end": 2}, method, 1e-9, output=output
    )
    for t in (0, 0.505, 2):
        x = 2 * math.exp(-0.7 * t)
        expected = {f"dx@{t}/dk": -t * x, f"dx@{t}/dx": x / 2, f"dE@{t}/dk": x * x * (1 - 1.4 * t)}
        assert picked(row, expected) == approx(expected, abs=1e-7)
    assert row["dE/dk"] == row["dE@2/dk"]
    assert row["dx@3/dk"] is None


def test_one_that_is_absent_is_no_fault(covey):
    output = by("k") | {"times": [5], "values": ["max(x)"], "from": 4}
    assert warnings(covey, "x' = -k * x", {"x": 2, "k": 0.7, "t_end": 2}, output=output) == ""


def test_one_of_an_output_that_is_not_finite_is_reported(covey):
    output = by("k") | {"values": ["r"]}
    text = warnings(covey, "x' = -x; r = sqrt(k) * x", {"x": 2, "k": 0, "t_end": 2}, output=output)
    assert "'dr/dk' of sample 0" in text


@all_methods
def test_of_a_peak_and_an_area(covey, method):
    output = by("a", "w", "start") | {"values": [f"{name}(x)" for name in REDUCTIONS], "from": "start"}
    values = {"x": 0, "a": 3, "w": 2, "start": 0.2, "t_end": 2}
    row = solve(covey, "x' = a * w * cos(w * t)", values, method, 1e-9, output=output)
    area = 1.5 * (math.cos(0.4) - math.cos(4))
    expected = {
        "dmax(x)/da": 1,
        "dmax(x)/dw": 0,
        "dt_max(x)/dw": -math.pi / 8,
        "dmin(x)/dw": 6 * math.cos(4),  # it lies at the end
        "dt_min(x)/dw": 0,
        "dintegral(x)/da": area / 3,
        "dintegral(x)/dstart": -3 * math.sin(0.4),
        "dmean(x)/dstart": (area / 1.8 - 3 * math.sin(0.4)) / 1.8,
    }
    assert picked(row, expected) == approx(expected, abs=2e-5)


@adaptive_methods
def test_of_a_peak_at_a_corner(covey, method):
    output = by("a") | {"values": ["max(tent)", "t_max(tent)"]}
    values = {"x": 0, "a": 2, "t_end": 1}
    row = solve(covey, "x' = 1; tent = min(a * x, 1 - x)", values, method, output=output)
    assert (row["dmax(tent)/da"], row["dt_max(tent)/da"]) == approx((1 / 9, -1 / 9), abs=1e-6)


@all_methods
def test_of_outputs_that_jump_at_a_dose(covey, method):
    event = {"name": "dose", "at": "lag", "do": "x = x + 5"}
    output = by("lag") | {"values": ["max(x)", "t_max(x)", "min(x)", "integral(x)"]}
    row = solve(
        covey, "x' = -x", {"x": 1, "lag": 0.503, "t_end": 2}, method, 1e-9, event=[event], output=output
    )
    expected = {
        "dmax(x)/dlag": -math.exp(-0.503),
        "dt_max(x)/dlag": 1,
        "dmin(x)/dlag": -math.exp(-0.503),
        "dintegral(x)/dlag": -5 * math.exp(0.503 - 2),
    }
    assert picked(row, expected) == approx(expected, abs=1e-6)


@all_methods
def test_by_the_start_and_the_end(covey, method):
    values = {"x": 2, "t0": 0.5, "t_end": 1.5}
    row = solve(covey, "x' = -t * x", values, method, 1e-9, output=by("t0", "t_end"))
    assert (row["dx/dt0"], row["dx/dt_end"]) == approx((0.5 * row["x"], -1.5 * row["x"]))


def test_the_end_of_a_count_of_steps_moves_with_the_start(covey):
    row = solve(covey, "x' = -t * x", {"x": 2, "t0": 0.5, "steps": 100}, "rk4", output=by("t0"))
    assert row["dx/dt0"] == approx(-row["x"])


@pytest.mark.parametrize(("level", "of_t0", "of_t_end"), [(-1, 1, 0), (2, 1, 0), (9, 0, 1)])
def test_the_time_of_a_stop_follows_the_start(covey, level, of_t0, of_t_end):
    stop = [{"name": "high", "when": f"x > {level}"}]
    row = solve(covey, "x' = 1", {"x": 0, "t0": 1, "t_end": 5}, stop=stop, output=by("t0", "t_end"))
    assert (row["dt/dt0"], row["dt/dt_end"], row["dx/dt0"]) == approx((of_t0, of_t_end, of_t0 - 1))


def random_model_with_outputs(seed):
    equations, values, sections = random_model(seed)
    equations += "; E = x * x + a * v + 0.1 * t + (x > 0 ? c : 0); drift = z + b * t"
    if seed % 2:
        del sections["stop"]
    listed = ["E", *(f"{name}({helper})" for name in REDUCTIONS for helper in ("E", "drift"))]
    output = {"times": [1.1, 4.3], "values": listed} | ({"from": "b"} if seed % 4 < 2 else {})
    return equations, values | {"t0": 0.05, "t_end": 5.9}, sections, output


@pytest.mark.parametrize("seed", range(12))
def test_random_models_against_differences(covey, seed):
    equations, values, sections, output = random_model_with_outputs(seed)
    names, step = ("a", "b", "c", "x", "t0", "t_end"), 1e-5
    rows = [{}] + [{name: values[name] + sign * step} for name in names for sign in (1, -1)]
    lines = [names, *([repr((values | row)[name]) for name in names] for row in rows)]
    covey.write("in.csv", "".join(",".join(line) + "\n" for line in lines))
    rest = {name: value for name, value in values.items() if name not in names}
    method = ("dopri5", "rkf78", "rodas4", "tsit5", "dop853", "rodas5p")[seed % 6]
    middle, *others = solve_all(
        covey,
        equations,
        rest,
        method,
        1e-12,
        ensemble={"file": "in.csv"},
        output=output | by(*names),
        **sections,
    )
    for name, above, below in zip(names, others[::2], others[1::2], strict=True):
        for column in ("x", "z", "v@1.1", "E@4.3", *output["values"]):
            difference = (above[column] - below[column]) / (2 * step)
            # The time of a smooth peak has half the digits of its height.
            error = 5e-3 if column.startswith("t_") else 1e-4
            assert middle[f"d{column}/d{name}"] == approx(difference, rel=error, abs=error), (column, name)


@needs_cpu
def test_they_have_the_same_bits_in_any_code_and_variant(covey):
    equations, values, sections, output = random_model_with_outputs(1)
    values |= {"a": {"uniform": [0.2, 0.8]}}
    output |= by("a", "t0", "t_end")
    deck = write_deck(covey, equations, values, ensemble={"samples": 70}, output=output, **sections)
    expected = essence(covey.report(*deck, **environment(COMPILE="never")))
    for variant in ("plain", "per-step", "reordered", "persistent"):
        assert essence(covey.report(*deck, "--variant", variant, **environment(COMPILE="always"))) == expected


def test_those_at_saved_times_can_be_left_out(covey):
    output = by("k") | {"times": [1], "saved_sensitivities": False}
    row = solve(covey, "x' = -k * x", {"x": 2, "k": 0.7, "t_end": 2}, output=output)
    assert [name for name in row if "/" in name] == ["dx/dk"]


@pytest.mark.parametrize("version", ["format3-sensitivities", "format4"])
def test_a_stored_checkpoint_resumes_with_the_columns_that_it_has(covey, version):
    stored = FIXTURES / version
    shutil.copytree(stored / "checkpoint", covey.folder / "saved")
    for _ in range(2):  # the second reads it as the first has saved it
        report = covey.report("run", stored / "deck.toml", "--checkpoint", "saved", "--output", "results.csv")
        assert report["resumed_sample_steps"] > 0
        assert ("started without sensitivities" in str(report["warnings"])) == (version != "format4")
        rows, stored_rows = (
            [
                {
                    name: float(cell)
                    for name, cell in row.items()
                    if name not in ("status", "steps", "rejected")
                }
                for row in csv.DictReader(text.splitlines())
            ]
            for text in (covey.read("results.csv"), (stored / "results.csv").read_text())
        )
        assert rows == [approx(row, abs=1e-6) for row in stored_rows]
