"""`covey report` on the benchmark suites' files."""

import json
import subprocess

import pytest
from conftest import BUILD, FIXTURES

SUITES = BUILD / "bin/covey_bench_costs"


def suite(covey, name, rows, unit="ns"):
    benchmarks = [
        {"name": f"{row}/real_time", "run_type": "iteration", "real_time": time, "time_unit": unit}
        for row, times in rows.items()
        for time in times
    ]
    covey.write(name, json.dumps({"context": {"host_name": f"<{name}>"}, "benchmarks": benchmarks}))


def tables(text):
    """The words of each line, under the first word of its heading."""
    found = {}
    for line in filter(None, map(str.split, text.splitlines())):
        if line[0] in ("Dispatch:", "Output", "Derivatives:", "Recorded", "Python", "Suite"):
            lines = found[line[0].strip(":")] = []
        elif found:
            lines.append(" ".join(line))
    return found


def test_each_cost_is_a_difference_of_two_rows_on_each_machine(covey):
    arm = "ladder/add/1/one-thread/covey"
    rows = {
        f"{arm}/c++/bare": [9, 10, 11],
        f"{arm}/c++/given": [39, 40, 41],
        f"{arm}/c++/new": [30, 42, 60],
        f"{arm}/c++/given/backward": [100],
        f"{arm}/c++/given/graph": [19, 20, 21],
        f"{arm}/python/given": [1999, 2000, 2001],
    }
    suite(covey, "a.json", rows)
    suite(covey, "b.json", {f"{arm}/c++/bare": [1, 1, 1], f"{arm}/c++/given": [4, 4, 4]}, "us")
    found = tables(covey("report", "a.json", "b.json", "--output", "page.html").stdout)
    label = "add 1 one-thread covey"
    assert f"{label} c++ given 30 75% 3,000 75%" in found["Dispatch"]
    assert f"{label} c++ new ~2.0 5% n/a n/a" in found["Output"]
    assert f"{label} c++ given backward ?60 60% n/a n/a" in found["Derivatives"]
    assert f"{label} c++ given graph -20 -50% n/a n/a" in found["Recorded"]
    assert f"{label} python given 1,960 98% n/a n/a" in found["Python"]
    assert f"{label} c++ given 40 4.00x 4,000 4.00x" in found["Suite"]
    assert "&#60;a.json&#62;" in covey.read("page.html")


@pytest.mark.parametrize(
    ("rows", "unit", "cause"),
    [
        ({}, "ns", "no timed repetitions"),
        ({"a": [1]}, "days", "no usable time"),
        ({"a": ["1"]}, "ns", "must be number"),
    ],
)
def test_a_bad_file_is_refused(covey, rows, unit, cause):
    suite(covey, "bad.json", rows, unit)
    assert cause in covey.refusal("report", "bad.json")


def test_suites_and_reports_do_not_mix(covey):
    suite(covey, "a.json", {"a": [1]})
    assert "each kind by itself" in covey.refusal("report", "a.json", FIXTURES / "format1/report.json")


@pytest.mark.skipif(not SUITES.exists(), reason="the benchmarks are not built")
def test_every_row_of_the_suites_passes_its_check(covey):
    options = ["--benchmark_min_time=1e-9", "--benchmark_filter=-/(256|1024)/", "--benchmark_out=rows.json"]
    subprocess.run([SUITES, *options], cwd=covey.folder, check=True, capture_output=True, timeout=300)
    rows = json.loads(covey.read("rows.json"))["benchmarks"]
    assert {row["name"].split("/")[0] for row in rows} == {"elementwise", "products", "ladder"}
    assert [row["name"] for row in rows if row.get("error_occurred")] == []
    assert "Dispatch" in covey("report", "rows.json").stdout
