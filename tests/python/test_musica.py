"""MUSICA's mechanisms, against MICM."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, run

import covey

musica = pytest.importorskip("musica")

TS1 = Path(musica.__file__).parent / "configs/v1/ts1/ts1.json"
LIMITS = {
    "k0_A": 1.2,
    "k0_B": -2.3,
    "k0_C": 302,
    "kinf_A": 26,
    "kinf_B": 1.1,
    "kinf_C": -402,
    "Fc": 0.7,
    "N": 1.2,
}
ARRHENIUS = {"A": 3.1, "B": -1.3, "C": 102, "D": 263, "E": 1e-6}
SPECIES = [
    {"name": "A", "molecular weight [kg mol-1]": 0.046},
    {"name": "B"},
    {"name": "M", "is third body": True},
    {"name": "held", "constant concentration [mol m-3]": 0.3},
    {"name": "mixed", "constant mixing ratio [mol mol-1]": 0.2},
]


def side(*names, **coefficients):
    listed = dict.fromkeys(names, 1) | coefficients
    return [{"species name": name, "coefficient": value} for name, value in listed.items()]


def reaction(kind, reactants, products, **keys):
    sides = {"reactants": reactants, "products": products}
    return {"type": kind, "gas phase": "gas", **keys} | {
        key: one for key, one in sides.items() if one is not None
    }


def write(folder, reactions, species=SPECIES, phases=()):
    members = [{"name": one["name"], "diffusion coefficient [m2 s-1]": 2e-5} for one in species]
    phases = [{"name": "gas", "species": members}, *phases]
    path = folder / "mechanism.json"
    path.write_text(
        json.dumps({"version": "1.4.0", "species": species, "phases": phases, "reactions": reactions})
    )
    return path


def by_micm(path, values, t_end):
    solver = musica.MICM(mechanism=musica.mechanism_configuration.parse(str(path)))
    state = solver.create_state(len(values["T"]))
    settings = solver.get_solver_parameters()
    settings.relative_tolerance, settings.max_number_of_steps = 1e-8, 100_000
    settings.absolute_tolerances = [1e-22] * len(state.get_species_ordering())
    solver.set_solver_parameters(settings)
    state = solver.create_state(len(values["T"]))
    state.set_conditions(*(list(values[key]) if key in values else None for key in ("T", "P", "air_density")))
    state.set_concentrations({key: list(one) for key, one in values["concentrations"].items()})
    state.set_user_defined_rate_parameters({key: list(one) for key, one in values["rates"].items()})
    assert solver.solve(state, t_end).stats.final_time == pytest.approx(t_end, rel=1e-12)
    return state.get_concentrations()


def assert_rates_agree(folder, configuration, **more):
    """MICM gives no rates. So each reaction gets a product of its own, and gives its reactants back."""
    tracers = []
    for one in configuration["reactions"]:
        reactants = side(one["gas-phase species"]) if one["type"] == "SURFACE" else one.get("reactants", [])
        for position, key in enumerate(sorted(key for key in one if key.endswith("products"))):
            tracers.append(f"tracer{len(tracers)}")
            one[key] = reactants + side(**{tracers[-1]: 1 + position / 2})
    configuration["species"] += [{"name": name} for name in tracers]
    configuration["phases"][0]["species"] += [{"name": name} for name in tracers]
    path = folder / "traced.json"
    path.write_text(json.dumps(configuration))
    air, random, instant = covey.from_musica(path), np.random.default_rng(5), 1e-12
    values = more | {
        "T": random.uniform(190, 320, 4),
        "P": random.uniform(1e3, 1e5, 4),
        "concentrations": {key: 10 ** random.uniform(-9, -6, 4) for key in air.species if key not in tracers},
        "rates": {key: 10 ** random.uniform(-7, -2, 4) for key in air.rate_parameters},
    }
    amounts = by_micm(path, values, instant)
    rates = air.solve(values, steps=0, method="rk4", dt=1).production
    for name in tracers:
        assert min(amounts[name]) > 0
        np.testing.assert_allclose(rates[:, air.species.index(name)] * instant, amounts[name], rtol=1e-10)
    return len(tracers)


@pytest.mark.parametrize("more", [{}, {"air_density": np.array([1.0, 5, 20, 45])}])
def test_every_kind_of_rate(tmp_path, more):
    branches = {"nitrate products": [], "alkoxy products": [], "X": 1.2, "Y": 167, "a0": 0.15, "n": 9}
    surface = {"gas-phase species": "A", "gas-phase products": [], "reaction probability": 0.02}
    activation = {"k0_D": 298, "kinf_D": 310, "kint_A": 0.7, "kint_B": 0.5, "kint_C": 120, "kint_D": 290}
    reactions = [
        reaction("ARRHENIUS", side("A", "M"), [], **ARRHENIUS),
        reaction("ARRHENIUS", side("held", "mixed", B=2), [], A=2, Ea=2e-21),
        reaction("TAYLOR_SERIES", side("A"), [], **ARRHENIUS, **{"taylor coefficients": [1.7]}),
        reaction("TROE", side("A", "B"), [], **LIMITS),
        reaction("TERNARY_CHEMICAL_ACTIVATION", side("A", "B"), [], **LIMITS),
        reaction("TERNARY_CHEMICAL_ACTIVATION_JPL19", side("A", "B"), [], **LIMITS, **activation),
        reaction("TUNNELING", side("A"), [], A=123, B=1200, C=1e8),
        reaction("BRANCHED_NO_RO2", side("A", "B"), None, **branches),
        reaction("SURFACE", None, None, name="on dust", **surface),
        reaction("PHOTOLYSIS", side("A"), [], name="j", **{"scaling factor": 1.5}),
        reaction("EMISSION", None, [], name="stack", **{"scaling factor": 2.5}),
        reaction("FIRST_ORDER_LOSS", side("B"), [], name="rain", **{"scaling factor": 0.5}),
        reaction("USER_DEFINED", side("A", "B", "M"), [], name="own"),
    ]
    assert assert_rates_agree(tmp_path, json.loads(write(tmp_path, reactions).read_text()), **more) == 14


def test_a_taylor_series_has_all_its_terms(tmp_path):
    """MUSICA 0.17 passes only the first on to MICM, so this compares with the formula."""
    series = reaction("TAYLOR_SERIES", side("A"), side("B"), A=2, **{"taylor coefficients": [1, 0.1, -1e-5]})
    result = covey.from_musica(write(tmp_path, [series])).solve(T=300, P=1e5, concentrations="A:1", t_end=0)
    assert result["progress[0]"] == pytest.approx(2 * (1 + 30 - 0.9), rel=1e-14)


def test_the_rates_of_ts1(tmp_path):
    assert assert_rates_agree(tmp_path, json.loads(TS1.read_text())) > 500


def test_ts1_over_half_a_minute():
    air = covey.from_musica("configs/v1/ts1/ts1.json")
    rows = [line.split(",") for line in TS1.with_name("initial_conditions.csv").read_text().split()]
    listed = {row[0]: np.array([float(row[1])]) for row in rows}
    values = {
        "T": np.array([287.0]),
        "P": np.array([1e5]),
        "concentrations": {name: listed[f"CONC.{name}"] for name in air.species if f"CONC.{name}" in listed},
        "rates": {key: listed[key] for key in air.rate_parameters if key in listed},
    }
    wanted = by_micm(TS1, values, 30.0)
    found = air.solve(values, t_end=30, rtol=1e-7, atol=1e-22, accuracy=False).concentrations
    np.testing.assert_allclose(found.T, [wanted[name] for name in air.species], rtol=1e-4, atol=1e-19)


@pytest.fixture
def air(tmp_path):
    light = reaction("PHOTOLYSIS", side("A"), side(B=2), name="j(A) #1")
    return covey.from_musica(write(tmp_path, [light, reaction("EMISSION", None, side("B"), name="stack")]))


def test_a_short_pulse_in_a_table_is_found(air, tmp_path):
    pulse = {"PHOTO.j(A) #1": ([0, 5000, 5001, 5002], [0, 0, 0.7, 0])}
    run_of = {"T": 300, "P": 1e5, "concentrations": {"A": [1e-6, 2e-6]}, "tables": pulse, "t_end": 1e4}
    result = pickle.loads(pickle.dumps(air)).solve(**run_of, times=[5001])
    np.testing.assert_allclose(result["[A]"], np.array([1e-6, 2e-6]) * np.exp(-0.7), rtol=1e-5)
    np.testing.assert_allclose(result.concentrations @ [2, 1], [2e-6, 4e-6], rtol=1e-13)
    np.testing.assert_allclose(result.saved["production[A]"], -0.7 * result.saved["[A]"])
    air.write_deck(tmp_path / "air.toml", **run_of, times=[5001])
    run(PROGRAM, "run", tmp_path / "air.toml", "--report", tmp_path / "air.json")
    assert json.loads((tmp_path / "air.json").read_text())["checksum"] == result.checksum


def test_rate_parameters_are_named_by_their_ids(air):
    result = air.solve(
        {"[A]": 1.0, "EMIS.stack": covey.grid(1, 2, 2)},
        rates={"PHOTO.j(A) #1": 0.1},
        T=300,
        P=1e5,
        t_end=3,
        sensitivities=["PHOTO.j(A) #1"],
        outputs=["integral(PHOTO.j(A) #1 * [A])"],
    )
    np.testing.assert_allclose(result["d[A]/dPHOTO.j(A) #1"], -3 * np.exp(-0.3), rtol=1e-5)
    made = 2 * result["integral(PHOTO.j(A) #1 * [A])"]
    np.testing.assert_allclose(result["[B]"], made + 3 * result["EMIS.stack"], rtol=1e-5)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rates": {"EMIS.stak": 1}}, "the nearest is 'EMIS.stack'"),
        ({"concentrations": {"M": 1}}, "'M' cannot be given"),
        ({"tables": {"T": ([0, 1], [280, 290])}}, "only a rate parameter"),
        ({"tables": {"EMIS.stack": ([0, 1], [0, 1])}, "EMIS.stack": 1}, "both as a value and as a table"),
    ],
)
def test_bad_values(air, values, message):
    with pytest.raises(ValueError, match=message):
        air.solve(T=300, P=1e5, t_end=1, **values)


def test_refusals(tmp_path):
    code = {"lambda function": "[](double T) { return T; }"}
    with pytest.raises(covey.UnsupportedError, match="'in C'.*LAMBDA_RATE_CONSTANT"):
        covey.from_musica(
            write(tmp_path, [reaction("LAMBDA_RATE_CONSTANT", side("A"), [], name="in C", **code)])
        )
    whole = json.loads((tmp_path / "mechanism.json").read_text())
    (tmp_path / "reactions.json").write_text(json.dumps(whole["reactions"]))
    (tmp_path / "split.json").write_text(json.dumps(whole | {"reactions": {"files": ["reactions.json"]}}))
    with pytest.raises(covey.UnsupportedError, match="'in C'.*LAMBDA_RATE_CONSTANT"):
        covey.from_musica(tmp_path / "split.json")
    with pytest.raises(covey.UnsupportedError, match="'half'.*coefficient 0.5"):
        covey.from_musica(write(tmp_path, [reaction("ARRHENIUS", side(A=0.5), side("B"), name="half")]))
    wet = reaction("ARRHENIUS", side("A"), side("B"), name="wet") | {"gas phase": "cloud"}
    with pytest.raises(covey.UnsupportedError, match="'wet'.*'cloud'"):
        covey.from_musica(
            write(tmp_path, [wet], phases=[{"name": "cloud", "species": [{"name": "A"}, {"name": "B"}]}])
        )
    with pytest.raises(covey.UnsupportedError, match="aerosol"):
        covey.from_musica("configs/v1/cam_cloud_chemistry/config.json")
    with pytest.raises(ValueError, match="(?s)mechanism.json: MUSICA cannot read it.*absent"):
        covey.from_musica(write(tmp_path, [reaction("ARRHENIUS", side("absent"), [])]))


def test_a_table_that_nothing_reads_is_refused():
    air = covey.from_musica("configs/v1/chapman/config.json")
    with pytest.raises(ValueError, match="no id 'jo3_b'; the nearest is 'PHOTO.jo3_b'"):
        air.solve(T=230, P=2000, tables={"jo3_b": ([0, 1e3], [0, 1e-3])}, t_end=1e3)
