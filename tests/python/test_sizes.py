import os
import pickle

import numpy as np
import pytest
from conftest import OSCILLATOR, needs_cpu, run_python

import covey

WIDE = "x[i in 0..99]' = -k * x[i]"


@needs_cpu
def test_the_statistics_of_many_columns_are_worked_out_on_demand():
    values = {"x": {"uniform": [1, 2]}, "k": 1, "t_end": 1}
    times = np.linspace(0, 1, 101).tolist()
    deck = {
        "model": {"equations": WIDE},
        "ensemble": {"samples": 4},
        "values": values,
        "output": {"times": times},
    }
    deck["solver"] = {"method": "dopri5"}
    ran = covey.run(deck)
    held = covey.Result(ran.columns)
    assert ran.checksum == held.checksum
    assert len(ran.statistics) == len(held.statistics) == 10_200
    assert not isinstance(ran.statistics, dict)
    assert ran.statistics["x[3]@0.5"] == held.statistics["x[3]@0.5"]
    assert ran.statistics["x[3]@0.5"]["mean"] == pytest.approx(ran["x[3]@0.5"].mean())
    assert "nothing" not in ran.statistics
    assert pickle.loads(pickle.dumps(ran)).statistics["x[9]"] == ran.statistics["x[9]"]


def test_too_many_saved_times_are_counted():
    with pytest.raises(ValueError, match="24,000 saved times are beyond the limit of 10,000"):
        covey.Plan(OSCILLATOR, dt=0.01, times=np.arange(24_000))


def test_each_run_of_a_plan_with_new_values_is_checked():
    plan = covey.Plan(OSCILLATOR, dt=0.01)
    assert plan.run(x=1, v=0, omega=1, zeta=0, steps=1000).accuracy.doubtful == 0
    with pytest.warns(covey.CoveyWarning, match="in doubt"):
        plan.run(x=1, v=0, omega=50, zeta=0, steps=1000)


@pytest.mark.parametrize("name", ["doses.csv", "drag.csv"])
def test_an_output_does_not_replace_a_schedule_or_a_table(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for file in ("doses.csv", "drag.csv"):
        (tmp_path / file).write_text("a,b\n0,1\n1,2\n")
    deck = {
        "model": {"equations": "x' = drag(t)"},
        "event": [{"name": "dose", "file": "doses.csv", "at": "a", "do": "x = x + b"}],
        "tables": {"drag": {"file": "drag.csv", "x": "a", "y": "b"}},
        "ensemble": {"samples": 1},
        "values": {"x": 0, "t_end": 1},
        "solver": {"method": "dopri5"},
    }
    with pytest.raises(ValueError, match="already reads"):
        covey.run(deck, output=name)
    assert (tmp_path / name).read_text() == "a,b\n0,1\n1,2\n"


def test_a_signal_ends_the_reading_of_an_endless_file(tmp_path):
    """The pipe gives comments for ever, so only an answer to the signal ends the call."""
    os.mkfifo(tmp_path / "endless.csv")
    feeder = "import os, signal, sys\nfile = open('endless.csv', 'w')\nfile.write('x\\n' + '1\\n' * 100000)\n"
    feeder += "os.kill(os.getppid(), signal.SIGINT)\nwhile True: file.write('# more\\n')"
    deck = {"model": {"equations": "x' = 0"}, "ensemble": {"file": "endless.csv"}, "solver": {"dt": 1}}
    code = f"""
import signal, subprocess, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
feeder = subprocess.Popen([sys.executable, "-c", {feeder!r}], stderr=subprocess.DEVNULL)
try:
    covey.run({deck!r})
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(code, cwd=tmp_path).stdout == "interrupted\n"
