"""Large models and many columns give right results within their memory, or a refusal that names a limit.

tests/library/growth_test.cpp counts their work.
"""

import json
import math
import os

import pytest
from conftest import essence, long_case, on_ranks, settings
from pytest import approx
from typed_decks import refusal, solve, solve_all, write_deck


@long_case
def test_400000_columns_of_four_samples_fit_in_400_megabytes(covey):
    values = {"x": {"uniform": [1, 2]}, "t_end": 1}
    output = {"times": {"linspace": [0, 1, 1000]}}
    deck = write_deck(covey, "x[i in 0..399]' = -x[i]", values, ensemble={"samples": 4}, output=output)
    job = covey.start(
        *deck, *settings("statistics.bins=2"), "--report", "report.json", "--output", "results.csv"
    )
    job.stdout.read()
    _, status, usage = os.wait4(job.pid, 0)
    assert status == 0
    assert usage.ru_maxrss * 1024 < 400e6
    with open(covey.folder / "report.json") as report:
        columns = dict(
            line.strip().rstrip(",").split(": ", 1) for line in report if line.startswith('    "x[')
        )
    assert len(columns) == 400_400
    assert json.loads(columns['"x[7]@1"'])["mean"] == approx(json.loads(columns['"x[7]@0"'])["mean"] / math.e)


@on_ranks(3)
def test_kept_values_give_the_same_statistics_on_any_layout_and_through_a_checkpoint(covey, ranks):
    deck = ["run", "deck.toml", *settings("ensemble.samples=3000", "output.times=[0.1,0.5]")]
    whole = covey.report(*deck)
    for _ in ("from the start", "from the checkpoint"):
        parts = covey.report(*deck, *settings("loop.batch_size=170"), "--checkpoint", "saved", ranks=ranks)
        assert essence(parts) == essence(whole)
    assert json.loads(covey.read("saved/manifest.json"))["keeps_results"]
    summed = covey.report(*deck, *settings("statistics.subsample=1024"))["statistics"]
    for name, column in whole["statistics"].items():
        assert all(column[key] == summed[name][key] for key in ("count", "mean", "std", "min", "max"))


def kicks(count):
    """They are listed out of order, and each one's effect depends on those before it."""
    times = [(37 * k % count + 0.5) / count for k in range(count)]
    return [{"name": f"e{k}", "at": time, "do": f"x = 0.99 * x + {k}"} for k, time in enumerate(times)]


@pytest.mark.parametrize("method", ["dopri5", "rk4"])
@pytest.mark.parametrize("span", [(0, 1), (0.3, 0.9), (1, 0.2)])
def test_many_timed_events_fire_in_the_order_of_their_times(covey, method, span):
    events = kicks(200)
    events[150] = {"name": "rise", "crossing": "c - 0.5021", "do": "x = 0.99 * x + 150"}
    values = {"x": 1, "c": span[0], "t0": span[0], "t_end": span[1]}
    row = solve(covey, "x' = 0; c' = 1", values, method, event=events, output={"sensitivities": ["x"]})
    firings = [(event.get("at", 0.5021), k) for k, event in enumerate(events)]
    firings = sorted((one for one in firings if min(span) <= one[0] <= max(span)), reverse=span[1] < span[0])
    x = 1
    for _, k in firings:
        x = 0.99 * x + k
    assert (row["x"], row["dx/dx"]) == approx((x, 0.99 ** len(firings)), rel=1e-12)


def test_a_time_that_is_nan_among_many_events_ends_its_sample_alone(covey):
    events = [*kicks(100), {"name": "last", "at": "sqrt(a)", "do": "x = 0"}]
    values = {"x": 1, "a": {"levels": [-1, 1]}, "t_end": 1}
    rows = solve_all(covey, "x' = 0", values, event=events, ensemble={"samples": 2})
    assert [row["status"] for row in rows] == ["non_finite", "finished"]
    assert rows[1]["x"] == 0


def test_tables_with_the_same_rows(covey):
    tables = {f"f{k}": {"x": [0, 1, 2], "y": [0, k, 0]} for k in range(60)}
    row = solve(
        covey, "x' = " + " + ".join(f"{name}(t)" for name in tables), {"x": 0, "t_end": 3}, tables=tables
    )
    assert row["x"] == approx(sum(range(60)), rel=1e-9)


def test_one_state_by_many_parameters(covey):
    count = 600
    equations = f"x' = -x * sum(i in 0..{count - 1}, (i + 1) * p[i]^2); y = x^2"
    output = {"sensitivities": ["p", "x"], "values": ["y"]}
    event = [{"name": "double", "at": 0.5, "do": "x = 2 * x"}]
    row = solve(
        covey, equations, {"x": 1, "p": 0.002, "t_end": 1}, tolerance=1e-10, output=output, event=event
    )
    x = 2 * math.exp(-(0.002**2) * count * (count + 1) / 2)
    assert row["dx/dx"] == approx(x)
    for k in (0, 300, count - 1):
        assert (row[f"dx/dp[{k}]"], row[f"dy/dp[{k}]"]) == approx(
            (-0.004 * (k + 1) * x, -0.008 * (k + 1) * x * x)
        )


def sum_of(count):
    return f"x' = sum(i in 0..{count - 1}, p[i])", {"x": 0, "p": {"normal": [0, 1]}, "t_end": 1}


def test_sobol_up_to_its_last_dimension(covey):
    rows = solve_all(
        covey, *sum_of(3667), ensemble={"samples": 4, "design": "sobol"}, accuracy={"check": False}
    )
    assert sum(row["p[3666]"] > 0 for row in rows) == 2
    message = refusal(covey, *sum_of(3668), ensemble={"samples": 4, "design": "sobol"})
    assert "3,668 random values are beyond the limit of 3,667" in message


def test_sizes_beyond_their_limits(covey):
    star = [{"between": ["p[0]", f"p[{k}]"], "rho": 0.01} for k in range(1, 1500)]
    assert "beyond the limit of 1,048,576 entries" in refusal(covey, *sum_of(1500), correlation=star)
    steps = "x' = sum(i in 0..16384, t > i)"
    assert "16,385 are beyond the limit of 16,384" in refusal(covey, steps, {"x": 0, "t_end": 1})
    wide = "x[i in 0..1000]' = 0", {"x": 0, "t_end": 1}
    assert "10,010,000 columns" in refusal(covey, *wide, output={"times": {"linspace": [0, 1, 10_000]}})
    assert "and has 24000" in refusal(covey, *wide, output={"times": list(range(24_000))})


def test_long_names(covey):
    state, rate, event = "x" * 255, "k" * 150, "e" * 61
    events = [{"name": event, "at": 1, "do": f"{state} = 2 * {state}"}]
    row = solve(covey, f"{state}' = {rate}", {state: 0, rate: 1, "t_end": 2}, event=events)
    assert (row[state], row[f"count({event})"]) == approx((3, 1))
