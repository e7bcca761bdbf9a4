"""A model in SBML as a whole model: its plans, stops, events and derivatives go by the file's ids."""

import pickle
import tomllib

import numpy as np
import pytest
from conftest import needs_cpu
from sbml_models import Sbml, decay, from_file

import covey

pytestmark = [needs_cpu, pytest.mark.filterwarnings("error::covey.CoveyWarning")]
TIGHT = {"rtol": 1e-10, "accuracy": False}


@pytest.fixture
def load(tmp_path):
    return lambda model: from_file(model, tmp_path)


def near(value):
    return pytest.approx(value, 1e-6, 1e-8)


def with_local():
    """As `decay`, with the rate constant R.k, and a boundary species that feeds P."""
    model = Sbml(2.0).species("A", 4.0).species("P", 0.0).species("food", 6.0, BoundaryCondition=True)
    return model.reaction("R", {"A": -1}, "cell * k * A", k=0.5).reaction("F", {"food": -1, "P": 1}, "food")


def test_a_plan_runs_to_its_last_time_unless_it_is_given_an_end(load):
    model = load(decay())
    plan = pickle.loads(pickle.dumps(model.plan(times=[1, 2], **TIGHT)))
    assert plan.run(k=[1, 2])["[A]"] == near(2 * np.exp([-2, -4]))
    assert plan.run({"[A]": 1}, t_end=4)["A"] == near(2 * np.exp(-2))
    assert covey.Plan(model.equations).states == plan.states == ("A", "B")
    with pytest.raises(ValueError, match="-1 lies before 0"):
        model.solve(times=[-1, 1])


def test_stops_and_outputs(load):
    result = load(with_local()).solve(
        t_end=9,
        limit=1,
        stops=[covey.crossing("low", "[A] - limit"), covey.when("never", "R.k > 1")],
        outputs=["max([P])", "R", "integral(R)", "food"],
        **TIGHT,
    )
    half_life = np.log(2) / 0.5
    assert result.t == near(half_life)
    found = [result[key][0] for key in ("max([P])", "R", "integral(R)", "food")]
    assert found == near([1.5 * half_life, 1, 2, 6])


@pytest.mark.parametrize(
    ("do", "expected"),
    [
        ("A = A + 1", {"A": 5}),
        ("[A] = [A] + 1", {"A": 6}),
        ("[A] = max([A],\n 3)  # a = b\nP = P >= 0 ? 7 : 0;", {"A": 6, "P": 10}),
        ("R.k = 1", {"A": 4 / np.e, "R.k": 1}),
        ("[food] = 5", {"P": 8, "food": 10}),
        ("food = 2", {"P": 4}),
        ("cell = 4", {"A": 4, "[food]": 1.5, "ruled": 2, "[ruled]": 0.5}),
        ("cell = 4; [A] = 3; ruled = 8", {"[A]": 3, "[ruled]": 2}),
    ],
)
def test_a_dose_sets_any_id(load, do, expected):
    model = load(with_local().species("ruled", 2.0).rate("ruled", "0"))
    result = model.solve({"R.k": 0}, times=[2], events=[covey.event("dose", at=1, do=do)], **TIGHT)
    assert {key: result[key][0] for key in expected} == near(expected)


def test_a_dose_sets_off_the_models_own_event_and_leaves_initial_assignments(load):
    model = decay().variables(alarms=0.0).constants(twice=None).initial("twice", "2 * k")
    dose = covey.event("dose", at=[1, 3], do="[A] = 5; k = 2")
    result = load(model.event("A > 3", alarms="alarms + 1")).solve(times=[4], events=[dose], **TIGHT)
    assert [result[key][0] for key in ("alarms", "twice", "[A]")] == near([2, 1, 5 * np.exp(-2)])


def test_a_table_gives_a_constant_over_time(load):
    result = load(with_local()).solve(times=[1, 2], tables={"[food]": ([0, 2], [0, 4])}, **TIGHT)
    assert result.saved["P"][:, 0] == near([1, 4])
    assert result.saved["food"][:, 0] == near([4, 8])


@pytest.mark.parametrize("outputs", [[], ["[A]", "R"]])
def test_sensitivities_of_amounts_concentrations_and_rates(load, outputs):
    by = ["R.k", "A", "[A]", "cell"]
    result = load(with_local()).solve(times=[1, 2], sensitivities=by, outputs=outputs, **TIGHT)
    for at, t in (("@1", 1), ("", 2)):
        left = np.exp(-0.5 * t)
        expected = {
            "A": [-4 * t * left, left, 2 * left, 0],
            "[A]": [-2 * t * left, left / 2, left, -left],
            "R": [(4 - 2 * t) * left, left / 2, left, 0],
        }
        for key, row in expected.items():
            assert [result[f"d{key}{at}/d{one}"][0] for one in by] == near(row), key
    with pytest.raises(KeyError, match="name 'food' among the sensitivities"):
        result["d[A]/dfood"]


def test_a_sensitivity_by_a_start_that_the_file_computes(load):
    model = decay().initial("A", "4 * k").initial("B", "3 * A").constants(unused=1.0)
    result = load(model).solve(times=[0], sensitivities=["[A]", "k", "unused"], **TIGHT)
    assert [result[key][0] for key in ("d[B]/d[A]", "d[B]/dk", "dA/d[A]", "dB/dunused")] == near(
        [3, 12, 2, 0]
    )


def test_a_sensitivity_leaves_the_draws_as_they_are(load):
    model, call = load(decay()), {"[A]": covey.uniform(1, 2), "samples": 3, "times": [0]}
    assert model.solve(sensitivities=["A"], **call)["A"].tolist() == model.solve(**call)["A"].tolist()


def test_a_sensitivity_by_the_other_measure_of_a_boundary_species(load):
    result = load(with_local()).solve(times=[2], sensitivities=["[food]", "food"], **TIGHT)
    assert [result[key][0] for key in ("dP/d[food]", "dP/dfood", "dfood/d[food]")] == near([2, 1, 2])


@pytest.mark.parametrize("by", ["k", "t_end"])
def test_a_computed_sensitivity_includes_the_shift_of_the_end(load, by):
    model = load(decay().variables(h=None).assign("h", "A * time^2"))
    stops = [covey.crossing("low", "A - 1")] if by == "k" else []
    call = {"t_end": 9, "sensitivities": [by], "stops": stops, **TIGHT}
    assert model.solve(**call)[f"dh/d{by}"] == near(model.solve(outputs=["h"], **call)[f"dh/d{by}"])


def test_misfits_and_gradients(load):
    plan, times = load(with_local()).plan(**TIGHT), np.array([1.0, 2.0])
    left = np.exp(-0.5 * times)
    data = {"[A]": [0, 0], "food": [5, 5]}
    loss, gradient = plan.misfit(times=times, data=data, sigma={"[A]": 2, "food": 1}, by=["R.k", "[A]"])
    assert loss == near((left**2).sum() + 2)
    assert [gradient["R.k"][0], gradient["[A]"][0]] == near([-2 * (times * left**2).sum(), (left**2).sum()])
    assert plan.gradient(t_end=2, weights={"[A]": 1}, by=["R.k"])["R.k"] == near(-4 / np.e)


def test_a_misfit_lengthens_the_queues(load):
    model = Sbml().variables(x=0.0, y=0.0).constants(step=1.0).rate("x", "1").event("x > 0.2", x="0")
    plan = load(model.event("x > 0.17", delay="2", early=False, y="y + step")).plan(**TIGHT)
    loss, gradient = plan.misfit(times=[3.5], data={"y": [0]}, by=["step"])
    assert [loss[0], gradient["step"][0]] == near([49, 98])


def test_statistics_and_correlations(load):
    drawn = {"[A]": covey.normal(2, 0.1), "R.k": covey.normal(0.5, 0.05)}
    result = load(with_local()).solve(
        drawn, times=[0, 10], samples=400, correlations={("[A]", "R.k"): 0.9}, sensitivities=["R.k"], **TIGHT
    )
    assert np.corrcoef(result.saved["[A]"][0], result["R.k"])[0, 1] == pytest.approx(0.9, abs=0.05)
    assert result.statistics["[A]@10"]["mean"] == pytest.approx(result.saved["A"][1].mean() / 2)
    assert result.statistics["R@0"]["max"] == result.saved["R"][0].max()
    assert result.statistics["d[A]/dR.k"]["mean"] == pytest.approx(-5 * result.A.mean())
    assert "[A]@3" not in result.statistics


def test_a_deck_has_the_same_run(load, tmp_path):
    model = load(with_local().event("A < 1", delay="0.1", A="2"))
    call = {
        "A": np.linspace(3, 5, 4),
        "times": [1, 4],
        "stops": [covey.crossing("full", "[P] - 6")],
        "events": [covey.event("dose", at=1, do="[food] = 4")],
        "outputs": ["max([A])"],
        "sensitivities": ["R.k"],
        "rtol": 1e-6,
        "atol": {"[A]": 1e-9, "P": 1e-7},
    }
    model.write_deck(tmp_path / "deck.toml", **call)
    assert tomllib.loads((tmp_path / "deck.toml").read_text())["solver"]["atol"] == {"A": 2e-9, "P": 1e-7}
    assert covey.run(tmp_path / "deck.toml").checksum == model.solve(**call).checksum


def test_a_large_deck_gets_twice_the_queue_of_its_trial(load, tmp_path, monkeypatch):
    monkeypatch.setattr("covey.imported._queues.TRIAL_SAMPLES", 4)
    model = load(decay().event("A < 1", delay="0.1", A="2"))
    model.write_deck(tmp_path / "deck.toml", times=[3], k=covey.uniform(0.5, 1), samples=5)
    assert "event1_due[i in 0..1]'" in (tmp_path / "deck.toml").read_text()


@pytest.mark.parametrize("name", ["samples", "t_end", "events", "progress", "out"])
def test_an_id_wins_over_a_keyword(load, name):
    model = load(Sbml().constants(**{name: 2.0}).variables(x=0.0).rate("x", name))
    assert model.solve(times=[1], **{name: 3}).x == near([3])
    if name in ("samples", "t_end"):
        expected = [5, 5, 5] if name == "samples" else [15]
        assert model.solve({name: 5}, times=[1], **{name: 3}).x == near(expected)


def test_a_state_may_be_named_as_an_argument_of_a_misfit(load):
    plan = load(Sbml().variables(sigma=0.0).rate("sigma", "1")).plan(**TIGHT)
    assert plan.misfit(times=[4], data={"sigma": [0]}, sigma=2, by=[])[0] == near([4])


def test_cells_advance(load):
    u = np.array([[1.0, 0.0], [2.0, 0.0]])
    load(decay()).plan(**TIGHT).advance(u, 0, 1, k=np.array([1.0, 2.0]))
    assert u[:, 0] == near([np.exp(-1), 2 * np.exp(-2)])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"events": [covey.event("e", at=1, do="R = 1")]}, "'R' cannot be set by an event"),
        ({"events": [covey.event("e", at=1, do="[AA] = 1")]}, r"no id '\[AA\]'; the nearest is '\[A\]'"),
        ({"sensitivities": ["R"]}, "'R' cannot be among the sensitivities"),
        ({"tables": {"A": ([0, 1], [0, 1])}}, "'A' cannot be a table over time"),
        ({"tables": {"k": ([0, 1], [0, 1])}, "k": 1}, "'k' is a table over time"),
        ({"atol": {"[A]": 1e-9}, "cell": 3}, "'cell' is given; give it for 'A'"),
        ({"atol": {"AA": 1e-9}}, "in atol: .*the nearest is 'A'"),
    ],
)
def test_bad_settings(load, settings, words):
    with pytest.raises(ValueError, match=words):
        load(decay()).solve(times=[1], **settings)
