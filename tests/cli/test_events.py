"""Events at times and at crossings, against closed forms."""

import json
import math

import pytest
from conftest import INPUTS, essence, needs_cpu, on_ranks, settings
from pytest import approx
from test_run import VARIANTS
from test_typed_code import environment
from typed_decks import adaptive_methods, all_methods, refusal, solve, solve_all, warnings, write_deck

DECAY = "x' = -k * x"
BALL = "h' = v; v' = -g"
BOUNCE = {"name": "bounce", "crossing": "h", "direction": "falling", "do": "v = -e * v"}
DROP = {"h": 1, "v": 0, "g": 9.81, "e": 0.8}
FALL = math.sqrt(2 / 9.81)


def dose(at, do="x = x + 1", **keys):
    return {"name": "dose", "at": at, "do": do, **keys}


def left_of(times, k, end):
    return sum(math.exp(-k * (end - time)) for time in times if time <= end)


@all_methods
def test_every_sample_gets_every_dose_at_its_own_times(covey, method):
    values = {"x": 0, "k": {"uniform": [0.1, 1]}, "lag": {"uniform": [0, 1]}, "t_end": 10}
    values["gap"] = {"uniform": [0.3, 2]}
    event = dose({"first": "lag", "every": "gap", "count": 14})
    for row in solve_all(covey, DECAY, values, method, 1e-9, event=[event], ensemble={"samples": 50}):
        times = [row["lag"] + n * row["gap"] for n in range(14)]
        assert row["count(dose)"] == sum(time <= 10 for time in times)
        assert row["x"] == approx(left_of(times, row["k"], 10), rel=1e-6)


def test_a_list_may_be_in_any_order_for_each_sample(covey):
    values = {"x": 0, "k": 0.5, "a": {"uniform": [0, 5]}, "t_end": 4}
    at = [3, "a", "4 - a", 1, "a / 2"]
    for row in solve_all(covey, DECAY, values, "dopri5", 1e-9, event=[dose(at)], ensemble={"samples": 40}):
        times = [time for time in (3, row["a"], 4 - row["a"], 1, row["a"] / 2) if time >= 0]
        assert row["x"] == approx(left_of(times, 0.5, 4), rel=1e-7)


@all_methods
def test_those_at_both_ends_fire_and_a_saved_time_sees_them(covey, method):
    event = dose({"first": 0, "every": 0.1})
    output = {"times": [0, 0.1, 0.15, 0.3]}
    row = solve(covey, "x' = 0", {"x": 0, "t_end": 0.3}, method, event=[event], output=output)
    assert [row[name] for name in ("x@0", "x@0.1", "x@0.15", "x@0.3", "x")] == [1, 2, 2, 4, 4]


@all_methods
def test_those_before_t0_are_passed_over_and_a_backward_run_meets_them_in_reverse(covey, method):
    event = dose({"first": 0, "every": 1, "count": 1000}, "x = 10 * x + t - 100")
    assert solve(covey, "x' = 0", {"x": 0, "t0": 101, "t_end": 103.5}, method, event=[event])["x"] == approx(
        123
    )
    assert solve(covey, "x' = 0", {"x": 0, "t0": 103.5, "t_end": 101}, method, event=[event])["x"] == approx(
        321
    )


def test_at_one_instant_they_fire_in_order_and_each_sees_the_state_before_it(covey):
    events = [
        {"name": "swap", "at": 1, "do": "x = y; y = x"},
        {"name": "double", "at": [1], "do": "x = 2 * x"},
    ]
    row = solve(covey, "x' = 0; y' = 0", {"x": 1, "y": 5, "t_end": 2}, event=events)
    assert (row["x"], row["y"]) == (10, 1)


def test_a_dose_of_no_time_ends_its_sample(covey):
    row = solve(covey, "x' = 0", {"x": 0, "a": -1, "t_end": 2}, event=[dose(["sqrt(a)"])])
    assert row["status"] == "non_finite"


@pytest.mark.parametrize(
    "text",
    [
        "time,amount\n0,1\n2.5,3\n1,2\n",
        "Doses of the trial\r\n\r\nTIME;Amount\r\n0;1\r\n\r\n2,5;3\r\n1;2\r\n",
        "\ufeffamount\ttime\n1\t0\n3\t2.5\n2\t1\n",
    ],
)
def test_a_schedule_from_a_file(covey, text):
    covey.write("doses.csv", text)
    event = dose("time", "x = 10 * x + amount", file="doses.csv")
    report = covey.report(*write_deck(covey, "x' = 0", {"x": 0, "t_end": 3}, event=[event]))
    assert report["statistics"]["x"]["mean"] == 123
    assert report["warnings"] == []
    assert report["deck"]["event"] == [dose([0, 2.5, 1], event["do"], columns={"amount": [1, 3, 2]})]


def test_a_schedule_without_rows_is_named(covey):
    covey.write("doses.csv", "time\n")
    text = warnings(covey, "x' = 0", {"x": 0, "t_end": 3}, event=[dose("time", file="doses.csv")])
    assert text == "doses.csv: it has no rows, so its event never fires"


def test_a_column_of_a_schedule_that_nothing_uses_is_named(covey):
    covey.write("doses.csv", "id,time\n1,0\n2,0\n")
    text = warnings(covey, "x' = 0", {"x": 0, "t_end": 3}, event=[dose("time", file="doses.csv")])
    assert "every sample gets every row" in text
    assert text.endswith("column id")


@all_methods
@pytest.mark.parametrize("direction", ["falling", "either"])
def test_a_ball_comes_to_rest_and_never_falls_through(covey, method, direction):
    event = BOUNCE | {"direction": direction}
    row = solve(covey, BALL, DROP | {"t_end": 10}, method, event=[event], output={"values": ["min(h)"]})
    assert row["status"] == "chattering"
    assert row["t"] == approx(9 * FALL, abs=1e-5)
    assert row["min(h)"] > -1e-12


@all_methods
def test_no_ball_of_many_falls_through(covey, method):
    values = {"h": {"loguniform": [0.01, 100]}, "v": 0, "g": 9.81, "e": {"uniform": [0, 0.9]}, "t_end": 200}
    values |= {"drag": {"uniform": [0, 0.1]}}
    rows = solve_all(covey, BALL + " - drag * v", values, method, event=[BOUNCE], ensemble={"samples": 300})
    assert {row["status"] for row in rows} == {"chattering"}
    assert max(abs(row["h"]) for row in rows) < 1e-6


def test_chattering_is_a_warning(covey):
    assert "1 of 1 samples ended with status chattering" in warnings(
        covey, BALL, DROP | {"t_end": 10}, event=[BOUNCE]
    )


@all_methods
def test_the_last_firings_are_kept_and_one_ends_the_sample(covey, method):
    event = BOUNCE | {"keep": 3, "stop_after": 5}
    row = solve(covey, BALL, DROP | {"t_end": math.inf}, method, event=[event])
    impacts = [FALL * (1 + 2 * sum(0.8**k for k in range(1, n))) for n in (3, 4, 5)]
    assert (row["status"], row["stop"], row["count(bounce)"]) == ("stopped", "bounce", 5)
    assert [row[f"t@bounce.{n}"] for n in (1, 2, 3)] == approx(impacts, rel=1e-9)
    assert row["v@bounce.3"] == approx(-9.81 * FALL * 0.8**4)
    assert (row["t"], row["v"]) == approx((impacts[-1], 9.81 * FALL * 0.8**5))


def test_places_for_firings_that_never_came_are_empty(covey):
    row = solve(covey, BALL, DROP | {"t_end": 0.5}, event=[BOUNCE | {"keep": 2}])
    assert (row["t@bounce.1"], row["t@bounce.2"]) == (approx(FALL), None)


@all_methods
def test_a_crossing_that_changes_nothing_fires_once_for_each_root(covey, method):
    values = {"x": 1, "v": 0, "w": {"uniform": [1, 9]}, "t_end": 20}
    events = [{"name": "zero", "crossing": "x"}, {"name": "up", "crossing": "x", "direction": "rising"}]
    rows = solve_all(
        covey, "x' = v; v' = -w^2 * x", values, method, 1e-9, event=events, ensemble={"samples": 99}
    )
    for row in rows:
        roots = math.floor(20 * row["w"] / math.pi + 0.5)
        assert (row["count(zero)"], row["count(up)"]) == (roots, roots // 2)


@all_methods
def test_a_neuron_fires_at_its_own_rate(covey, method):
    spike = {"name": "spike", "crossing": "v - 1", "direction": "rising", "do": "v = 0; n = n + 1", "keep": 1}
    values = {"v": 0, "n": 0, "I": {"uniform": [1.1, 30]}, "t_end": 5}
    for row in solve_all(
        covey, "v' = I - v; n' = 0", values, method, 1e-10, event=[spike], ensemble={"samples": 40}
    ):
        period = math.log(row["I"] / (row["I"] - 1))
        assert row["n"] == row["count(spike)"] == 5 // period
        assert row["t@spike.1"] == approx(row["n"] * period, rel=1e-7)


def test_a_jump_across_zero_is_a_crossing(covey):
    events = [dose([1], "x = x + 5"), {"name": "high", "crossing": "x - 2", "do": "n = t"}]
    stop = [{"name": "toxic", "when": "x > 4 and t > 1.5"}]
    row = solve(covey, "x' = 0; n' = 0", {"x": 0, "n": 0, "t_end": 3}, event=events, stop=stop)
    assert (row["n"], row["stop"], row["t"]) == (1, "toxic", approx(1.5))


def test_events_that_set_each_other_off_for_ever_end_as_chattering(covey):
    events = [
        {"name": "down", "crossing": "x", "direction": "rising", "do": "x = -1"},
        {"name": "up", "crossing": "x + 0.5", "direction": "falling", "do": "x = 1"},
    ]
    row = solve(covey, "x' = 1", {"x": -0.25, "t_end": 3}, event=events)
    assert (row["status"], row["t"]) == ("chattering", approx(0.25))


@adaptive_methods
def test_a_thermostat_keeps_its_mode_in_a_state(covey, method):
    events = [
        {"name": "on", "crossing": "T - 1", "direction": "falling", "do": "heat = 1"},
        {"name": "off", "crossing": "T - 2", "direction": "rising", "do": "heat = 0", "stop_after": 10},
    ]
    equations = "T' = (heat > 0.5 ? 3 : 0) - T; heat' = 0"
    row = solve(covey, equations, {"T": 2, "heat": 0, "t_end": 1e30}, method, 1e-9, event=events)
    assert row["t"] == approx(20 * math.log(2), rel=1e-7)


def test_an_event_sets_elements_of_an_array(covey):
    event = dose([1], "y[i in 0..1] = y[i + 1] + i; y[2] = -1")
    row = solve(covey, "y[i in 0..2]' = 0", {"y": [1, 2, 3], "t_end": 2}, event=[event])
    assert [row[f"y[{k}]"] for k in range(3)] == [2, 4, -1]


@all_methods
def test_float32(covey, method):
    events = [BOUNCE, {"name": "tick", "at": {"first": 0, "every": 0.1}}]
    solver = {"precision": "float32"}
    row = solve(covey, BALL, DROP | {"t_end": 10}, method, 1e-5, event=events, solver=solver)
    assert (row["status"], row["t"], row["count(tick)"]) == ("chattering", approx(9 * FALL, abs=0.01), 41)


def everything(covey, method):
    equations = (
        "h' = v; v' = -g - drag(abs(v)) * v + (mod(t, 0.7) < 0.1 ? 3 : 0) + (h > 1 ? -1 : 0); E = v^2 + h"
    )
    values = {"h": {"uniform": [0.5, 2]}, "v": 0, "g": 9.81, "e": {"uniform": [0.3, 0.95]}}
    values |= {"t_end": {"uniform": [0, 4]}, "lag": {"uniform": [0, 1]}}
    return write_deck(
        covey,
        equations,
        values,
        method,
        ensemble={"samples": 70},
        event=[BOUNCE | {"keep": 3, "stop_after": 9}, dose({"first": "lag", "every": 0.9}, "v = v + 1")],
        tables={"drag": {"x": [0, 1, 5], "y": [0.1, 0.3, 0.2], "interpolation": "cubic"}},
        output={"values": ["E", "max(h)", "t_min(v)", "mean(E)"], "from": "lag", "times": [0.5, 1, 3]},
    )


@all_methods
def test_every_variant_gives_the_same_bits(covey, method):
    deck = everything(covey, method)
    expected = essence(covey.report(*deck))
    for variant in VARIANTS:
        if variant != "binned" or method == "rk4":
            for policy in ("range", "team"):
                assert essence(covey.report(*deck, "--variant", variant, "--policy", policy)) == expected


@needs_cpu
@all_methods
def test_interpreted_and_compiled_give_the_same_bits(covey, method):
    deck = everything(covey, method)
    reports = [covey.report(*deck, **environment(COMPILE=mode)) for mode in ("never", "always")]
    assert [report["model_code"] for report in reports] == ["interpreted", "compiled"]
    assert essence(reports[0]) == essence(reports[1])


@on_ranks(3)
def test_ranks_and_batches_give_the_same_bits(covey, ranks):
    deck = ["run", INPUTS / "dosing.toml", *settings("ensemble.samples=50")]
    covey(*deck, "--output", "whole.csv")
    covey(*deck, *settings("loop.batch_size=7"), "--output", "parts.csv", ranks=ranks)
    assert covey.read("parts.csv") == covey.read("whole.csv")


def test_the_resolved_deck_gives_the_same_run(covey):
    report = covey.report(*everything(covey, "dopri5"))
    deck = json.loads(json.dumps(report["deck"]))
    again = write_deck(covey, deck["model"]["equations"], deck.pop("values"), **deck)
    assert essence(covey.report(*again)) == essence(report)


@all_methods
def test_an_event_fires_as_long_as_its_comparison_holds(covey, method):
    events = [
        {"name": "spill", "as_long_as": "x >= 1", "do": "x = x - 1; y = y + 1"},
        {"name": "carry", "as_long_as": "y > 1.5 and x > 0.25", "do": "y = y - 2; z = z + t"},
    ]
    values = {"x": 3.5, "y": 0, "z": 0, "t_end": 1.2}
    deck = write_deck(covey, "x' = 1; y' = 0; z' = 0", values, method, event=events)
    (row,) = covey.rows(*deck)
    assert (row["count(spill)"], row["count(carry)"]) == ("4", "2")
    assert (float(row["x"]), float(row["z"])) == approx((0.7, 0.75))
    assert covey.report(*deck)["deck"]["event"] == events


def test_the_first_event_whose_comparison_holds_fires_next(covey):
    events = [
        {"name": "first", "as_long_as": "n == 1", "do": "n = 2; x = 10 * x + 1"},
        {"name": "second", "as_long_as": "n == 0 and t >= 1", "do": "n = 1; x = 10 * x + 2"},
        {"name": "third", "as_long_as": "n < 3 and t >= 1", "do": "n = 3; x = 10 * x + 3"},
    ]
    assert solve(covey, "x' = 0; n' = 0", {"x": 0, "n": 0, "t_end": 2}, event=events)["x"] == 213


def test_an_event_that_leaves_its_comparison_true_chatters(covey):
    events = [{"name": "endless", "as_long_as": "t > 1", "do": "x = 1"}]
    row = solve(covey, "x' = 0", {"x": 0, "t_end": 2}, event=events)
    assert (row["status"], row["t"]) == ("chattering", approx(1))


def test_events_are_set_from_the_command_line(covey):
    deck = write_deck(covey, "x' = 0", {"x": 0, "t_end": 2})
    assert covey.rows(*deck, *settings('event=[{name="a", at=[1], do="x = 7"}]'))[0]["x"] == "7"
    assert "all at once" in covey.refusal(*deck, *settings("event.at=[1]"))


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"at": [1]}, "event.name is missing"),
        ({"name": "a"}, "event.at is missing"),
        (dose([1], crossing="x"), "has both"),
        (dose([1], direction="rising"), "no effect"),
        (dose({"first": 0, "every": 0}), "event.at.every = 0: it must be above 0"),
        (dose({"first": 0, "evry": 1}), "did you mean 'every'"),
        (dose({"first": 0, "every": 1, "count": 1.5}), "whole number"),
        (dose([math.nan]), "finite number"),
        (dose(["x"]), "uses a state or t"),
        (dose([1], "k = 2"), "'k' is no state"),
        (dose([1], "x = 1; x = 2"), "set twice"),
        (dose([1], "x = x + amont"), "unknown name 'amont'"),
        (dose([1], "x = x +"), "typed.toml:4:"),
        (dose([1, 2], columns={"a": [1]}), "1 rows for 2 times"),
        (dose("time", file="none.csv"), "there is no file"),
        (dose([1], keep=10**6), "limit of 4096"),
        (dose([1], stop_after=0), "from 1"),
        (dose([1]) | {"name": "a/b"}, "cannot have / or @"),
        ({"name": "a", "crossing": "x > 1"}, "needs a number that passes zero"),
    ],
)
def test_a_bad_event_is_refused_with_its_line(covey, event, words):
    message = refusal(covey, DECAY, {"x": 1, "k": 1, "t_end": 1}, event=[event])
    assert words in message
    assert "typed.toml:4" in message


def test_a_stiff_method_leaves_a_mode_exact(covey):
    equations = "n' = 0; x' = 1e7 * (1.1 * n * cos(t) - x) * (n == 3); y' = 1e3 * (x * n - y)"
    row = solve(covey, equations, {"n": 3, "x": 0, "y": 0, "t_end": 20}, "rodas4")
    assert (row["n"], row["x"]) == (3, approx(3.3 * math.cos(20)))
