"""Records, data for each sample and steady states in decks. tests/python has their closed forms."""

import json
import math
import shutil

import pytest
from conftest import INPUTS, essence, needs_cpu, on_ranks, settings
from pytest import approx
from test_run import VARIANTS
from test_typed_code import environment
from typed_decks import refusal, solve, solve_all, write_deck

TRIAL = ["run", INPUTS / "trial.toml", *settings("ensemble.draws=13")]


def settling(covey):
    """A start from one cycle of doses, and a stop at another."""
    return write_deck(
        covey,
        "x' = feed - k * x",
        {"x": 0, "feed": 1, "k": {"uniform": [0.2, 2]}, "t_end": 1000},
        "auto",
        ensemble={"samples": 30},
        event=[{"name": "dose", "at": {"first": 0, "every": 2}, "do": "x = x + 1"}],
        steady_start={"values": {"feed": 0}, "period": 2},
        stop=[{"name": "cycle", "steady": True, "period": 2}],
        output={"times": [0], "sensitivities": ["k"]},
    )


def test_each_subject_has_its_own_rows(covey):
    rows = covey.rows(*TRIAL, *settings("values.CL=2"))
    assert [(row["t"], row["CP@row4"] != "") for row in rows[3:6]] == [
        ("60", True),
        ("23", False),
        (rows[2]["t"], True),
    ]
    k = 2 * (92 / 70) ** 0.75 / 30
    assert float(rows[5]["CP@row2"]) == approx(200 / 30 * math.exp(-6 * k), rel=1e-5)
    assert float(rows[5]["CP@row3"]) == 0


def test_a_start_and_a_stop(covey):
    for row in covey.rows(*settling(covey)):
        peak = 1 / (1 - math.exp(-2 * float(row["k"])))
        assert [float(row["x@0"]), float(row["x"])] == approx([peak, peak + 1 / float(row["k"])], rel=1e-4)
        assert row["stop"] == "cycle"


@pytest.mark.parametrize("make", [lambda covey: TRIAL, settling], ids=["records", "steady"])
class TestTheSameBits:
    def test_in_every_variant(self, covey, make):
        deck = make(covey)
        expected = essence(covey.report(*deck))
        for variant in set(VARIANTS) - {"binned"}:
            for policy in ("range", "team"):
                assert essence(covey.report(*deck, "--variant", variant, "--policy", policy)) == expected

    @needs_cpu
    def test_interpreted_and_compiled(self, covey, make):
        reports = [covey.report(*make(covey), **environment(COMPILE=mode)) for mode in ("never", "always")]
        assert [report["model_code"] for report in reports] == ["interpreted", "compiled"]
        assert essence(reports[0]) == essence(reports[1])

    @on_ranks(3)
    def test_on_ranks_and_in_batches(self, covey, make, ranks):
        covey(*make(covey), "--output", "whole.csv")
        covey(*make(covey), *settings("loop.batch_size=4"), "--output", "parts.csv", ranks=ranks)
        assert covey.read("parts.csv") == covey.read("whole.csv")

    def test_from_the_resolved_deck(self, covey, make):
        report = covey.report(*make(covey))
        deck = json.loads(json.dumps(report["deck"]))
        again = write_deck(covey, deck["model"]["equations"], deck.pop("values"), **deck)
        assert essence(covey.report(*again)) == essence(report)


def test_a_checkpoint_knows_its_records(covey):
    for name in ("trial.toml", "trial.csv"):
        shutil.copy(INPUTS / name, covey.folder)
    deck = ["run", "trial.toml", *settings("ensemble.draws=2"), "--checkpoint", "saved"]
    covey(*deck)
    covey.write("trial.csv", covey.read("trial.csv").replace("250", "251"))
    assert "records" in covey.refusal(*deck)


def test_the_records_are_no_place_for_results(covey):
    for name in ("trial.toml", "trial.csv"):
        shutil.copy(INPUTS / name, covey.folder)
    covey.refusal("run", "trial.toml", "--output", "trial.csv")
    assert covey.read("trial.csv") == (INPUTS / "trial.csv").read_text()


def test_files_give_each_sample_its_rows(covey):
    covey.write("feeds.csv", "Tank;Time;amount\n2;1;10\n1;3;1\n2;0,5;100\n")
    covey.write("inflow.csv", "tank,t,q\n1,0,1\n2,0,0\n2,4,8\n3,0,0\n")
    covey.write("looks.csv", "tank,at\n1,2\n2,0.75\n1,3.5\n")
    rows = solve_all(
        covey,
        "x' = inflow(t)",
        {"x": 0, "tank": {"levels": [1, 2, 3]}, "t_end": 4},
        ensemble={},
        event=[{"name": "feed", "file": "feeds.csv", "at": "time", "by": "tank", "do": "x = x + amount"}],
        tables={"inflow": {"file": "inflow.csv", "x": "t", "y": "q", "by": "tank"}},
        output={"own_times": {"file": "looks.csv", "at": "at", "by": "tank"}},
    )
    assert [[row[name] for name in ("x@row1", "x@row2", "x")] for row in rows] == [
        approx([2, 4.5, 5]),
        [approx(100.5625), None, approx(126)],
        [None, None, 0],
    ]


def test_a_sample_without_rows_in_a_table_fails(covey):
    tables = {"inflow": {"x": [0], "y": [1], "by": {"tank": [1]}}}
    assert (
        solve(covey, "x' = inflow(t)", {"x": 0, "tank": 2, "t_end": 1}, tables=tables)["status"]
        == "non_finite"
    )


def test_a_period_needs_a_steady_stop(covey):
    stop = [{"name": "cycle", "period": 2}]
    assert "steady = true" in refusal(covey, "x' = -x", {"x": 1, "t_end": 1}, stop=stop)
