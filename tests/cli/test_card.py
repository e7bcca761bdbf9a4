import json
import os
import signal
import subprocess
import sys

import pytest
from conftest import HAS_CUDA, settings

SMALL = ["card", "--quick", "--sizes", "100"]
ONE_CELL = [*SMALL, "--section", "main", "--configuration", "spread100", "--variant", "auto"]

# Plain RK4 behind the peers' protocol. The peer's name picks a way to go wrong.
PEER = """\
import array, json, sys, time
if sys.argv[1] == "list":
    sys.exit(print("<b>honest</b>\\nuncapped\\nsloppy\\nrefuses\\ndies"))
name = sys.argv[2]
for request in map(json.loads, sys.stdin):
    answer = {}
    if name == "dies":
        sys.exit(1)
    if name == "refuses":
        answer = {"error": "no licence"}
    elif request["op"] == "load":
        n, h = request["samples"], request["dt"] * (1.000001 if name == "sloppy" else 1)
        cap = 10**9 if name == "uncapped" else request["max_steps"]
        data = array.array("d", open(request["inputs"], "rb").read())
        answer = {"version": "1.0", "compile_seconds": None}
    elif request["op"] == "run":
        start, results = time.perf_counter(), []
        for x, v, omega, zeta, steps in (data[i::n] for i in range(n)):
            a, b, taken = -omega * omega, -2 * zeta * omega, min(int(steps), cap)
            for _ in range(taken):
                dx, dv = x, v
                for part in (h / 4, h / 3, h / 2, h):
                    dx, dv = x + part * dv, v + part * (a * dx + b * dv)
                x, v = dx, dv
            results.append((x, v, taken))
        answer = {"seconds": time.perf_counter() - start}
    else:
        with open(request["path"], "wb") as file:
            array.array("d", [row[k] for k in range(3) for row in results]).tofile(file)
    print(json.dumps(answer), flush=True)
"""


def card_of(covey, *arguments, name="card"):
    covey(*arguments, "--output", name)
    return json.loads(covey.read(f"{name}.json"))


def test_card_has_every_variant_with_consistent_figures(covey):
    card = card_of(covey, *SMALL, "--section", "main", "--configuration", "spread100")
    (cell,) = card["cells"]
    assert card["complete"] is True
    assert len({row["arm"] for row in cell["rows"]}) == 25 + 2 * HAS_CUDA
    assert cell["minimum_bytes"] == 3600
    for row in cell["rows"]:
        assert row["seconds"] == pytest.approx(sum(sorted(row["timings"])[1:4]) / 3)
        assert len(row["timings"]) == 5
        assert row["flops_per_second"] == pytest.approx(44 * cell["sample_steps"] / row["seconds"])
        assert row["share_of_ceiling"] == pytest.approx(row["sample_steps_per_second"] / cell["ceiling"])
        assert (row["kernel_seconds"] is None) == row["variant"].startswith("graph")
        if row["kernel_seconds"] is not None:
            assert row["kernel_seconds"] == sorted(row["kernel_timings"])[1]
        assert row["arm"] in covey.read("card.md")
        assert row["arm"] in covey.read("card.html")
    rows = {row["arm"]: row for row in cell["rows"]}
    line = [line for line in covey.read("card.md").splitlines() if line.startswith("| per-step, range")][-1]
    assert all(" to " in time for time in line.split("|")[2:5])
    assert rows["per-step, range"]["bytes_moved"] == 61 * cell["sample_steps"]
    assert rows["binned, team"]["bytes_moved"] == 61 * 100
    if card["build"]["backend"] in ("OpenMP", "Serial"):
        assert rows["auto"]["device_memory_multiple"] is rows["auto"]["clock_mhz"] is None
        assert "n/a" in covey.read("card.md")
    page = covey.read("card.html")
    assert "<svg" in page and "<details>" in page
    assert "http" not in page and "<script" not in page


def test_card_has_every_section(covey):
    card = card_of(covey, *SMALL, "--variant", "auto,graph", "--policy", "range", "--kokkos-num-threads=2")
    sections = {cell["section"]: cell for cell in card["cells"]}
    assert set(sections) - {"threads", "linear"} == {
        "main",
        "cadence",
        "float32",
        "overhead",
        "lorenz",
        "kepler",
        "robertson",
        "flame",
    }
    assert "linear" in sections
    assert ("threads" in sections) == (card["build"]["backend"] == "OpenMP")
    assert [row["launches"] % 32 for row in sections["cadence"]["rows"]][-1] == 1
    assert (sections["overhead"]["samples"], sections["float32"]["precision"]) == (64, "float32")


@pytest.mark.parametrize("older", [False, True])
def test_an_interrupted_card_keeps_its_cases_and_an_older_card(covey, older):
    if older:
        covey.write("card.json", "older")
    with covey.start("card", "--sizes", "100", "--variant", "auto", stderr=subprocess.PIPE) as process:
        while b"case 1 of" not in process.stderr.readline() and process.poll() is None:
            pass
        process.send_signal(signal.SIGTERM)
    card = json.loads(covey.read("card.partial.json" if older else "card.json"))
    assert card["complete"] is False
    assert card["cells"][0]["rows"]
    if older:
        assert covey.read("card.json") == "older"
        card_of(covey, *ONE_CELL)
        assert covey.files() == ["card.csv", "card.html", "card.json", "card.md", "deck.toml"]


# Kepler's equation, with an error that follows the tolerance, or that stays whatever is asked.
ORBIT_PEER = """\
import array, json, math, sys
if sys.argv[1] == "list":
    sys.exit(print("tunable\\nstubborn") if sys.argv[2] == "kepler" else None)
for request in map(json.loads, sys.stdin):
    if request["op"] == "load":
        n, t = request["samples"], request["t_end"]
        data = array.array("d", open(request["inputs"], "rb").read())
    elif request["op"] == "tolerances":
        error = 1e2 * request["rtol"] if sys.argv[2] == "tunable" else 1e-3
    elif request["op"] == "results":
        states = []
        for row in (data[i::n] for i in range(n)):
            e, angle = row[8], t
            for _ in range(500):
                angle = t + e * math.sin(angle)
            c, s = math.cos(angle), math.sin(angle)
            f, g = (c - e) / (1 - e), s * (1 - e)
            df, dg = -s / (1 - e * c) / (1 - e), c * (1 - e) / (1 - e * c)
            factors = [(f, g), (df, dg)]
            states.append([p * row[k] + q * row[k + 3] + error for p, q in factors for k in range(3)])
        with open(request["path"], "wb") as file:
            array.array("d", [state[k] for k in range(6) for state in states]).tofile(file)
    print(json.dumps({"seconds": 1.0}), flush=True)
"""


def test_adaptive_peers_are_timed_at_covey_s_accuracy(covey):
    covey.write("peer", f"#!{sys.executable}\n{ORBIT_PEER}")
    os.chmod(covey.folder / "peer", 0o755)
    (cell,) = card_of(covey, *SMALL, "--section", "kepler", "--variant", "auto", "--peers", "./peer")["cells"]
    ours, theirs = cell["rows"]
    assert ours["largest_error"] < theirs["largest_error"] <= 2 * ours["largest_error"]
    assert theirs["largest_error"] == pytest.approx(1e2 * theirs["rtol"], rel=1e-3)
    assert [absent["arm"] for absent in cell["absent"]] == ["stubborn"]
    assert "At equal accuracy" in covey.read("card.md")


def test_only_peers_that_match_covey_are_timed(covey):
    covey.write("peer", f"#!{sys.executable}\n{PEER}")
    os.chmod(covey.folder / "peer", 0o755)
    card = card_of(covey, *ONE_CELL, "--peers", "./peer")
    assert [row["arm"] for row in card["cells"][0]["rows"]] == ["auto", "<b>honest</b>"]
    absent = {peer["name"]: peer.get("absent") for peer in card["peers"]}
    assert "took 256 steps, not 128" in absent["uncapped"]
    assert "differs from covey's" in absent["sloppy"]
    assert absent["refuses"] == "no licence"
    assert "without an answer" in absent["dies"]
    assert "no licence" in covey.read("card.md")
    assert "<b>" not in covey.read("card.html") + covey.read("card.md")
    assert "did you mean 'sloppy'" in covey.refusal(*ONE_CELL, "--peers", "./peer", "--peer", "slopy")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--sizes 1e3,0", "'0'"),
        ("--configuration spread", "did you mean 'spread100'"),
        ("--section cadence --variant binned", "no case"),
        ("--output absent/card", "cannot write it"),
        ("--peers ./absent", "cannot start ./absent"),
        ("--quik", "did you mean '--quick'"),
    ],
)
def test_bad_card_options(covey, arguments, words):
    assert words in covey.refusal("card", *arguments.split())


def test_report_gives_ratios_against_the_first_file(covey):
    card = card_of(covey, *ONE_CELL)
    card["cells"][0]["rows"][0]["seconds"] /= 4
    card["build"]["device"] = "<script>"
    covey.write("faster.json", json.dumps(card))
    text = covey("report", "card.json", "faster.json", "--output", "both.html").stdout
    assert "4.00x" in text
    assert "4.00x" in covey.read("both.html")
    assert "<script" not in covey.read("both.html")


def test_report_reads_runs_and_comparisons_but_no_failed_rate(covey):
    covey("run", "deck.toml", "--variant", "fused", "--report", "run.json")
    covey("compare", "deck.toml", "--variant", "fused,binned", "--report", "compare.json")
    covey(
        "run", "deck.toml", *settings("verification.tolerance_factor=1e-6"), "--report", "bad.json", status=1
    )
    lines = covey("report", "run.json", "compare.json", "bad.json").stdout.splitlines()
    assert next(line for line in lines if line.startswith("fused, range")).count("n/a") == 2
    assert next(line for line in lines if line.startswith("binned, team")).count("n/a") == 4


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no card or report"),
        ('{"format": 1}', "'build'"),
        ('{"format": 99}', "format is 99"),
        pytest.param("[" * 100_000, "nested deeper", id="nesting"),
    ],
)
def test_report_refuses_other_files(covey, content, words):
    covey.write("other.json", content)
    assert words in covey.refusal("report", "other.json")


def test_a_card_opens_with_the_two_figures_of_merit(covey):
    card = card_of(covey, "card", "--quick", "--section", "merit")
    assert [(merit["benchmark"], merit["samples"]) for merit in card["merit"]] == [
        ("oscillators", 10**6),
        ("flame", 128**2),
    ]
    assert all(merit["run_rules"]["conforms"] for merit in card["merit"])
    assert card["merit"][0]["sample_steps"] == pytest.approx(215_612_091, abs=10)
    top = covey.read("card.md").partition("## Audit")[0]
    assert all(
        words in top for words in (card["build"]["device"], "sample-steps a second", "cell-steps a second")
    )
