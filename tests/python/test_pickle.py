"""Plans, models and results as multiprocessing passes them between processes."""

import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from conftest import OSCILLATOR, needs_cpu
from sbml_models import decay, from_file

import covey

pytestmark = needs_cpu
VALUES = {"x": 1, "v": 0, "omega": np.linspace(1, 2, 7), "zeta": 0.1, "t_end": 3}


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


def bits(result):
    return {name: result[name].tobytes() for name in result}


@pytest.mark.parametrize("copied", [round_trip, copy.deepcopy])
def test_a_plan_keeps_its_settings_and_bits(copied):
    plan = covey.Plan(
        OSCILLATOR + " + push(t)",
        method="tsit5",
        atol={"default": 1e-9, "v": 1e-7},
        times=[0.5, 1],
        stops=[covey.when("far", "x < -0.7")],
        events=[covey.event("kick", at=[0.7], do="v = v + 1")],
        tables={"push": ([0, 3], [0, 1])},
        outputs=["max(v)"],
    )
    loss, _ = plan.misfit(VALUES, data={"x": [0, 1]})
    again = copied(plan)
    assert bits(again.run(VALUES)) == bits(plan.run(VALUES))
    assert again.misfit(VALUES, data={"x": [0, 1]})[0].tobytes() == loss.tobytes()


def test_a_plan_finds_its_file_from_any_folder_and_notices_a_change(tmp_path, monkeypatch):
    (tmp_path / "doses.csv").write_text("time,amount\n1,5\n")
    monkeypatch.chdir(tmp_path)
    dose = covey.event("dose", file="doses.csv", at="time", do="x = x + amount")
    stored = pickle.dumps(covey.Plan("x' = 0", events=[dose]))
    monkeypatch.chdir(tmp_path.parent)
    assert pickle.loads(stored).run(x=0, t_end=2).x == 5
    (tmp_path / "doses.csv").write_text("time,amount\n1,6\n")
    with pytest.raises(ValueError, match="doses.csv: it has changed"):
        pickle.loads(stored)


def test_a_plan_never_takes_up_a_changed_table(tmp_path):
    path = tmp_path / "rate.csv"
    path.write_text("u,w\n0,1\n1,1\n")
    plan = covey.Plan("x' = f(t)", tables={"f": {"file": path, "x": "u", "y": "w"}})
    path.write_text("u,w\n0,3\n1,3\n")
    assert plan.run(x=0, t_end=1).x == pytest.approx(1)
    with pytest.raises(ValueError, match="rate.csv: it has changed"):
        plan.misfit(x=0, times=[1], data={"x": [0]}, by=["x"])
    with pytest.raises(ValueError, match="rate.csv: it has changed"):
        plan.run(x=covey.uniform(0, 1), t_end=1, samples=2)
    with pytest.raises(ValueError, match="rate.csv: it has changed"):
        plan.bind(x=0, t_end=1)


def test_a_result_stores_its_saved_values_once_and_can_be_written_again():
    plan = covey.Plan("x' = k", dt=0.5, times=np.arange(1, 21))
    result = plan.run(x=0, k=np.ones(1000), t_end=20)
    assert len(pickle.dumps(result)) < 1.5 * result.saved["x"].nbytes
    again = round_trip(result)
    assert (bits(again), again.checksum) == (bits(result), result.checksum)
    assert (plan.run(x=0, k=2, t_end=20, out=again).saved["x"][-1] == 40).all()


def test_a_bound_plan_is_bound_to_the_copies_of_its_arrays():
    x = np.zeros(3)
    bound = covey.Plan("x' = k", dt=1).bind(x=x, k=covey.levels(1, 2, 3), steps=1, in_place=True)
    bound.run()
    again, its_x = round_trip((bound, x))
    again.run()
    assert (x.tolist(), its_x.tolist()) == ([1, 2, 3], [2, 4, 6])


def test_a_model_and_its_result_need_no_file(tmp_path):
    model = from_file(decay(level=(2, 4)).event("A < 3", delay="0.1", A="4"), tmp_path)
    settings = {"times": [1, 2], "k": covey.uniform(0.5, 1), "cell": np.arange(1.0, 6)}
    result = model.solve(**settings)
    (tmp_path / "model.xml").unlink()
    for again in (round_trip(result), round_trip(round_trip(model)).solve(**settings)):
        assert bits(again) == bits(result)
        assert all(again.saved[key].tobytes() == result.saved[key].tobytes() for key in ("A", "[B]", "R"))


def work(plan, model):
    return plan.run(VALUES), model.solve(times=[1])


def test_a_spawned_process_gives_the_same_bits(tmp_path):
    arguments = covey.Plan(OSCILLATOR), from_file(decay(), tmp_path)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        there = pool.apply_async(work, arguments).get(120)
    assert list(map(bits, there)) == list(map(bits, work(*arguments)))
    assert there[1].saved["[A]"] == pytest.approx(2 * np.exp(-0.5), 1e-5)
