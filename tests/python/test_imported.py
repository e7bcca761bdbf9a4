"""A mechanism as a whole model: its values, settings, results and decks go by the file's ids."""

import json
import pickle
import sys
import tomllib

import numpy as np
import pytest
from conftest import PROGRAM, run

import covey

ct = pytest.importorskip("cantera")

AIR = {"H2": 2, "O2": 1, "N2": 3.76}
START = {"T": 1200, "P": 1e5, "t_end": 2e-5}
TOLERANCES = {"rtol": 1e-8, "atol": 1e-16, "accuracy": False}


@pytest.fixture(scope="module")
def gas():
    return covey.from_cantera("h2o2.yaml")


def test_every_way_to_give_a_composition(gas):
    solution = ct.Solution("h2o2.yaml")
    solution.X = AIR
    plan = gas.plan(**TOLERANCES)
    wanted = plan.run(Y=solution.Y, **START).Y
    assert wanted.shape == (1, 10)
    for given in (
        {"X": AIR},
        {"X": "H2:2, O2:1 N2: 3.76"},
        {"X": list(solution.X)},
        {"Y": 3 * solution.Y[None]},
        {"X": "H2:5, O2:1, N2:3.76", "X[H2]": [2, 2]},
        {"X": AIR | {"H2": covey.levels(2)}},
    ):
        found = plan.run(given, **START).Y
        np.testing.assert_allclose(found, np.broadcast_to(wanted, found.shape), rtol=1e-7)


def test_arrays_broadcast_and_a_bad_cell_harms_no_other(gas):
    fractions = np.zeros((2, 10))
    fractions[0, [0, 3]] = 1, 8
    with pytest.warns(covey.CoveyWarning, match="non_finite"):
        result = gas.solve(
            T=[[1100], [1200], [1300]], P=1e5, Y=fractions, t_end=2e-5, times=[0], **TOLERANCES
        )
    assert result.Y.shape == result.saved["X"][0].shape == (3, 2, 10)
    assert result.status.tolist() == [[covey.Status.FINISHED, covey.Status.NON_FINITE]] * 3
    assert np.array_equal(result.Y[1, 0], gas.solve(Y=fractions[0], times=[0], **START, **TOLERANCES).Y[0])


def test_in_place_and_out(gas):
    first = gas.solve(X=AIR, **START | {"T": [1200, 1300]}, **TOLERANCES)
    plan = gas.plan(**TOLERANCES)
    temperatures, fractions = first.T.copy(), first.Y
    wanted = plan.run(T=temperatures, P=1e5, Y=fractions, t_end=1e-5)
    target = np.empty((2, 10))
    plan.run(T=temperatures, P=1e5, Y=fractions, t_end=1e-5, out={"Y": target})
    plan.run(T=temperatures, P=1e5, Y=fractions, t_end=1e-5, in_place=True)
    assert np.array_equal(temperatures, wanted.T)
    assert np.array_equal(fractions, wanted.Y)
    assert np.array_equal(target, wanted.Y)
    plan.run(T=temperatures, P=1e5, Y=fractions, t_end=0, out=first)
    assert np.array_equal(first.Y, wanted.Y)
    with pytest.raises(ValueError, match="cannot write into"):
        plan.run(T=temperatures, P=1e5, Y=fractions[0], t_end=1e-5, in_place=True)
    with pytest.raises(ValueError, match=r"cannot write into 'X\["):
        plan.run(T=temperatures, P=1e5, X=fractions, t_end=1e-5, in_place=True)


@pytest.mark.parametrize("reactor", ["constant_pressure", "constant_volume"])
def test_sensitivities_and_gradients_are_those_of_the_call(reactor):
    gas = covey.from_cantera("h2o2.yaml", reactor)
    values = START | {"X": AIR, "X[H2]": 2, "multiplier[10]": 1}
    by = ["T", "P", "X[H2]", "multiplier[10]"]
    result = gas.solve(values, sensitivities=by, **TOLERANCES)
    plan = gas.plan(**TOLERANCES)
    assert gas.plan(sensitivities=by[:2], **TOLERANCES).run(values)["dT/dP"] == pytest.approx(
        result["dT/dP"], rel=1e-4
    )
    gradient = plan.gradient(values, weights={"Y[OH]": 1}, by=by)
    loss, of_loss = plan.misfit(values, times=[START["t_end"]], data={"Y[OH]": [0]}, by=by)
    assert loss == pytest.approx(result["Y[OH]"] ** 2, rel=1e-5)
    for key in by:
        low, high = plan.run(values | {key: values[key] * np.array([1 - 1e-4, 1 + 1e-4])})["Y[OH]"]
        wanted = pytest.approx((high - low) / (2e-4 * values[key]), rel=1e-3, abs=0)
        assert result[f"dY[OH]/d{key}"][0] == wanted
        assert gradient[key][0] == wanted
        low, high = plan.run(values | {key: values[key] * np.array([1 - 1e-4, 1 + 1e-4])})["[OH]"]
        assert result[f"d[OH]/d{key}"][0] == pytest.approx((high - low) / (2e-4 * values[key]), 1e-3, 0)
        assert of_loss[key][0] / (2 * result["Y[OH]"][0]) == wanted


@pytest.mark.parametrize(
    "values",
    [
        {"T": np.linspace(1100, 1300, 6), "P": 1e5, "X": AIR | {"H2": np.linspace(1, 3, 6)}},
        {"T": 1200, "P": 1e5, "X": AIR},
        {
            "T": covey.normal(1200, 20),
            "P": 1e5,
            "X": AIR | {"H2": covey.uniform(1, 3)},
            "samples": 6,
            "seed": 4,
            "correlations": {("T", "X[H2]"): 0.9},
        },
    ],
)
def test_a_deck_and_a_pickle_give_the_same_bits(tmp_path, values):
    gas = covey.from_cantera("h2o2.yaml", "constant_volume")
    call = values | {
        "t_end": 1e-3,
        "limit": 0.1,
        "rtol": 1e-6,
        "atol": {"Y": 1e-12, "Y[OH]": 1e-15, "HO2": 1e-14, "T": 1e-6},
        "times": [1e-6],
        "stops": [covey.crossing("wet", "X[H2O] - limit", "rising"), covey.when("cold", "T < 300")],
        "events": [covey.event("spark", at=1e-6, do="Y[H] = Y[H] + 1e-5")],
        "outputs": ["max([OH])", "P"],
        "sensitivities": ["multiplier[10]"],
        "loop": {"batch_size": 4},
        "accuracy": False,
    }
    result = gas.solve(**call)
    np.testing.assert_allclose(result["X[H2O]"], 0.1, rtol=1e-9)
    np.testing.assert_allclose(result.saved["Y[H]"], 1e-5, rtol=0.01)
    assert result.statistics["max([OH])"]["max"] == result["max([OH])"].max() > 0
    gas.write_deck(tmp_path / "deck.toml", **call)
    atol = tomllib.loads((tmp_path / "deck.toml").read_text())["solver"]["atol"]
    assert (atol["Y_H"], atol["Y_OH"], atol["Y_HO2"]) == (1e-12, 1e-15, 1e-14)
    run(PROGRAM, "run", tmp_path / "deck.toml", "--report", tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text())["checksum"] == result.checksum
    assert pickle.loads(pickle.dumps(gas)).solve(**call).checksum == result.checksum
    copy = pickle.loads(pickle.dumps(result))
    assert np.array_equal(copy.X, result.X)
    assert np.array_equal(copy.saved["[H]"], result.saved["[H]"])


def test_a_plan_pickles_and_a_result_keeps_its_own_parameters(gas):
    pressures = np.array([1e5, 2e5])
    result = pickle.loads(pickle.dumps(gas.plan(**TOLERANCES))).run(START | {"P": pressures}, X=AIR)
    pressures *= 2
    np.testing.assert_allclose(result.concentrations.sum(1) * ct.gas_constant * result.T, [1e5, 2e5])


def test_tensors_give_tensors(gas):
    torch = pytest.importorskip("torch")
    amounts = np.random.default_rng(2).uniform(size=(2, 10))
    found = gas.solve(X=torch.tensor(amounts), **START, **TOLERANCES)
    assert torch.equal(found.X, torch.tensor(gas.solve(X=amounts, **START, **TOLERANCES).X))


def test_float32(gas):
    found = gas.solve(X=AIR, **START | {"t_end": 1e-3}, precision="float32", rtol=1e-4, atol=1e-9)
    assert found["T"] == pytest.approx(gas.solve(X=AIR, **START | {"t_end": 1e-3}, **TOLERANCES).T, rel=1e-3)


def test_the_names_of_species_stay_text(tmp_path):
    names = ["CH2(S)", "CH2_S", "ch2(s)", "t", 'x"""];T=1#', "α[1]/d\\"]  # noqa: RUF001
    species = [ct.Species(name, {"O": 1}) for name in names]
    for one in species:
        one.thermo = ct.ConstantCp(200, 3000, 101325, [300, 0, 0, 3e4])
    reactions = [
        ct.Reaction({names[0]: 1}, {name: 1}, ct.ArrheniusRate(k, 0, 0)) for k, name in enumerate(names) if k
    ]
    for one in reactions:
        one.reversible = False
    gas = covey.from_cantera(
        ct.Solution(thermo="ideal-gas", kinetics="gas", species=species, reactions=reactions)
    )
    call = {
        "T": 300,
        "P": 1e5,
        "Y": np.eye(6)[[0, 0]],
        "t_end": 9,
        "outputs": [f"max(X[{one}])" for one in names],
    }
    result = gas.solve(**call)
    for k, name in enumerate(names):
        assert result[f"Y[{name}]"] == pytest.approx(k / 15, abs=1e-6)
        assert result[f"max(X[{name}])"] == pytest.approx(k / 15 or 1, abs=1e-6)
    gas.write_deck(tmp_path / "deck.toml", **call)
    assert covey.run(tmp_path / "deck.toml").checksum == result.checksum


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": "h2o2:1"}, "no species 'h2o2'; the nearest is 'H2O2'"),
        ({"X": "H2=1"}, "cannot read 'H2=1'"),
        ({"X": "H2:1, H2:2"}, "given twice"),
        ({"X": "H2:0"}, "no species with an amount"),
        ({"X": {"H2": -1, "O2": 3}}, "below 0"),
        ({"X": np.ones((10, 3))}, r"shape \(10, 3\).*10 species"),
        ({"X": None}, "give the composition"),
        ({"Y": AIR}, "not both"),
        ({"density": 1}, "'density' cannot be given"),
        ({"precision": "quad"}, "quad"),
        ({"rtoll": 1}, "the nearest is 'rtol'"),
        ({"t_eval": [1]}, "covey has times"),
        ({"stops": [covey.crossing("a", "Y[HO] - 1")]}, r"no id 'Y\[HO\]'; the nearest is"),
        ({"atol": {"Y[H3]": 1}}, "in atol"),
        ({"sensitivities": ["X[H3]"]}, "in sensitivities"),
        ({"sensitivities": ["[OH]"]}, r"'\[OH\]'"),
    ],
)
def test_bad_input(gas, tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        gas.solve(**START | {"X": AIR} | changes)
    with pytest.raises(ValueError, match=message):
        gas.write_deck(tmp_path / "deck.toml", **START | {"X": AIR} | changes)
    assert not list(tmp_path.iterdir())


def test_a_deck_does_not_replace_its_mechanism(tmp_path):
    path = tmp_path / "own.yaml"
    ct.Solution("h2o2.yaml").write_yaml(path)
    with pytest.raises(ValueError, match="would replace the input"):
        covey.from_cantera(path).write_deck(path, X=AIR, **START)


@pytest.mark.parametrize("package", ["cantera", "musica"])
def test_a_missing_package_is_named(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=f"pip install {package}"):
        getattr(covey, f"from_{package}")("mechanism.yaml")
