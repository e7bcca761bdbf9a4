"""Cantera's mechanisms: their rates and their reactors, against Cantera's own."""

import numpy as np
import pytest

import covey

ct = pytest.importorskip("cantera")

SPECIES = "[H2, H, O, O2, OH, H2O, HO2, H2O2, AR, N2]"
LOW, HIGH = "{A: 2.3e12, b: -0.9, Ea: -7e6}", "{A: 7.4e10, b: -0.37, Ea: 1e6}"
LIMITS = f"low-P-rate-constant: {LOW}, high-P-rate-constant: {HIGH}"
FALLOFF = f"equation: 2 OH (+M) <=> H2O2 (+M), type: falloff, {LIMITS}"
REACTIONS = [
    "equation: O + H2 <=> H + OH, rate-constant: [38.7, 2.7, 2.6e7], duplicate: true",
    "equation: O + H2 <=> H + OH, rate-constant: [-3.0, 2, 2.6e7], negative-A: true, duplicate: true",
    "equation: H + HO2 => 2 OH, rate-constant: [8e10, -0.5, 0]",
    "equation: 0.5 H2 + 0.5 O2 <=> OH, rate-constant: [1e5, 0, 1e8]",
    "equation: 2 H2 + O2 => 2 H2O, rate-constant: [1e5, 0, 1e8], orders: {H2: 0.25, O2: -0.3, N2: 1.5}, "
    "negative-orders: true, nonreactant-orders: true",
    "equation: 2 O + M <=> O2 + M, type: three-body, rate-constant: [1e11, -1, 0], "
    "efficiencies: {H2: 2, AR: 0}",
    "equation: H + O + M <=> OH + M, type: three-body, rate-constant: [5e11, -1, 0], default-efficiency: 0.3",
    "equation: H + O2 + AR <=> HO2 + AR, rate-constant: [7e11, -0.8, 0]",
    f"{FALLOFF}, duplicate: true",
    f"{FALLOFF}, duplicate: true, Troe: {{A: 0.73, T3: 94, T1: 1756, T2: 5182}}, efficiencies: {{H2O: 6}}",
    f"{FALLOFF}, duplicate: true, Troe: {{A: 0.5, T3: 1e-30, T1: 1e30}}",
    f"{FALLOFF}, duplicate: true, SRI: {{A: 0.45, B: 797, C: 979}}",
    f"{FALLOFF}, duplicate: true, SRI: {{A: 1.1, B: 700, C: 1234, D: 56, E: 0.7}}",
    f"{FALLOFF}, duplicate: true, Tsang: {{A: 0.95, B: -1e-4}}",
    f"equation: H + OH (+AR) <=> H2O (+AR), type: falloff, {LIMITS}, Troe: {{A: 0.7, T3: 90, T1: 1700}}",
    f"equation: H + H2O2 (+M) <=> OH + H2O (+M), type: chemically-activated, {LIMITS}, "
    "Troe: {A: 0.7, T3: 90, T1: 1700}",
    "equation: OH + HO2 <=> O2 + H2O, type: pressure-dependent-Arrhenius, rate-constants: ["
    "{P: 0.1 atm, A: 1e9, b: 0.5, Ea: 1e7}, {P: 1 atm, A: 3e10, b: 0, Ea: 2e7}, "
    "{P: 1 atm, A: -1e9, b: 0, Ea: 3e7}, {P: 10 atm, A: 2e8, b: 1.2, Ea: 0}, "
    "{P: 30 atm, A: 2e9, b: 1, Ea: 1e6}]",
    "equation: 2 HO2 <=> O2 + H2O2, type: Chebyshev, temperature-range: [290, 3000], "
    "pressure-range: [0.01 atm, 100 atm], "
    "data: [[8.2, -1.1, -0.1, 0.02], [1.9, 1.0, 0.07, -0.03], [0.3, 0.2, 0.1, 0]]",
]


def mechanism(folder, reactions, species=f"[{{h2o2.yaml/species: {SPECIES}}}]", more="", thermo="ideal-gas"):
    path = folder / "mechanism.yaml"
    listed = "".join(f"- {{{one}}}\n" for one in reactions)
    path.write_text(
        f"phases:\n- {{name: gas, thermo: {thermo}, kinetics: gas, species: {species}}}\n"
        f"{more}reactions:\n{listed}"
    )
    return path


def random_states(solution, count=40, coldest=200):
    random = np.random.default_rng(3)
    states = ct.SolutionArray(solution, count)
    temperatures = [coldest, 1000, *random.uniform(coldest, 3500, count - 2)]
    fractions = 10 ** random.uniform(-8, 0, (count, solution.n_species))
    states.TPY = temperatures, 10 ** random.uniform(3, 7, count), fractions
    return states


def assert_rates_agree(path, reactor, coldest=200):
    solution = ct.Solution(path)
    states = random_states(solution, coldest=coldest)
    result = covey.from_cantera(path, reactor).solve(T=states.T, P=states.P, Y=states.Y, t_end=0, rtol=1e-6)
    gross = abs(states.forward_rates_of_progress) + abs(states.reverse_rates_of_progress)
    assert np.all(abs(result.progress_rates - states.net_rates_of_progress) <= 1e-10 * gross)
    flows = gross @ (solution.reactant_stoich_coeffs + solution.product_stoich_coeffs).T
    assert np.all(abs(result.production - states.net_production_rates) <= 1e-10 * flows)
    heats = (flows * abs(states.partial_molar_enthalpies)).sum(1)
    assert np.all(abs(result.heat_release - states.heat_release_rate) <= 1e-10 * heats)
    for found, wanted in ((result.X, states.X), (result.P, states.P), (result.density, states.density)):
        np.testing.assert_allclose(found, wanted, rtol=1e-13)


def advanced(solution, reactor, t_end):
    kind = ct.IdealGasConstPressureReactor if reactor == "constant_pressure" else ct.IdealGasReactor
    vessel = kind(solution, clone=True)
    network = ct.ReactorNet([vessel])
    network.rtol, network.atol = 1e-11, 1e-22
    network.advance(t_end)
    return vessel.phase


@pytest.mark.parametrize("reactor", ["constant_pressure", "constant_volume"])
def test_every_kind_of_rate(tmp_path, reactor):
    assert_rates_agree(mechanism(tmp_path, REACTIONS), reactor)


@pytest.mark.parametrize("name", ["h2o2.yaml", "gri30.yaml"])
def test_the_rates_of_published_mechanisms(name):
    assert_rates_agree(name, "constant_pressure")


def test_nasa9_and_constant_heat_capacity(tmp_path):
    thermo = "{model: constant-cp, T0: 500, h0: 1.5e8, s0: 2.6e5, cp0: 5e4}"
    own = f"species:\n- {{name: O3, composition: {{O: 3}}, thermo: {thermo}}}\n"
    species = "[{airNASA9.yaml/species: [O, O2]}, {species: [O3]}]"
    path = mechanism(tmp_path, ["equation: O + O3 <=> 2 O2, rate-constant: [5e9, 0, 1.7e7]"], species, own)
    assert_rates_agree(path, "constant_volume")
    solution = ct.Solution(path)
    solution.TPX = 900, 1e5, "O:1, O3:1, O2:5"
    result = covey.from_cantera(path).solve(T=900, P=1e5, X=solution.X, t_end=1e-6, rtol=1e-9)
    assert result["T"] == pytest.approx(advanced(solution, "constant_pressure", 1e-6).T, rel=1e-7)
    assert result.T > 1500


def test_energies_whose_factors_would_overflow(tmp_path):
    """B and C lie far above A, and close to each other."""
    own = "species:\n" + "".join(
        f"- {{name: {name}, composition: {{O: 1}}, thermo: {{model: constant-cp, h0: {h}, cp0: 3e4}}}}\n"
        for name, h in (("A", -4e9), ("B", 4e9), ("C", 4.01e9))
    )
    assert_rates_agree(
        mechanism(tmp_path, ["equation: B <=> C, rate-constant: [1, 0, 0]"], "all", own), "constant_pressure"
    )


def test_gri_mech_has_an_exponential_for_each_species_and_not_for_each_reverse_rate():
    equations = covey.from_cantera("gri30.yaml").equations
    assert equations.count("exp(min(") < 20  # of 309 reverse rates
    assert equations.count("exp(G_") <= 53


@pytest.mark.parametrize("reactor", ["constant_pressure", "constant_volume"])
def test_an_ignition_is_right_by_default_and_conserves_its_elements(reactor):
    solution = ct.Solution("h2o2.yaml")
    gas = covey.from_cantera(solution, reactor)
    start = {"T": np.array([950.0, 1100, 1500]), "P": 2e5, "X": "H2:2, O2:1, N2:3.76"}
    delays = gas.solve(**start, t_end=1, stops=[covey.crossing("ignition", "T - T0 - 400")])
    ends = gas.solve(**start, t_end=0.01)
    assert delays.status_counts == {"stopped": 3}
    atoms = np.array([[solution.n_atoms(one, key) for key in "HON"] for one in gas.species])
    for cell, temperature in enumerate(start["T"]):
        solution.TPX = temperature, start["P"], start["X"]
        early, late = (advanced(solution, reactor, share * delays.t[cell]).T for share in (0.999, 1.001))
        assert early < temperature + 400 < late
        burnt = advanced(solution, reactor, 0.01)
        assert (ends.T[cell], ends.P[cell]) == pytest.approx((burnt.T, burnt.P), rel=1e-5)
        np.testing.assert_allclose(ends.Y[cell], burnt.Y, rtol=1e-3, atol=1e-12)
        before, after = (one / solution.molecular_weights @ atoms for one in (solution.Y, ends.Y[cell]))
        np.testing.assert_allclose(after, before, rtol=1e-12)


@pytest.mark.parametrize("reactor", ["constant_pressure", "constant_volume"])
def test_derivatives_are_finite_where_species_are_absent_or_just_below_zero(tmp_path, reactor):
    gas = covey.from_cantera(mechanism(tmp_path, REACTIONS), reactor)
    fractions = np.zeros((3, len(gas.species)))
    fractions[1], fractions[2, 0] = -1e-20, 0.1
    fractions[:, -1] = 1 - fractions[:, :-1].sum(1)
    result = gas.solve(T=1200, P=1e5, Y=fractions, t_end=1e-9, rtol=1e-6, atol=1e-12, sensitivities=["T"])
    assert result.status_counts == {"finished": 3}
    np.testing.assert_allclose(result["dT/dT"], 1, rtol=1e-6)


def test_a_fuel_of_fractional_order_burns_out(tmp_path):
    step = "equation: 2 H2 + O2 => 2 H2O, rate-constant: [1e8, 0, 1e8], orders: {H2: 0.25, O2: 1.5}"
    path = mechanism(tmp_path, [step])
    result = covey.from_cantera(path).solve(T=1200, P=1e5, X="H2:1, O2:1, N2:4", t_end=1)
    assert result.status_counts == {"finished": 1}
    assert result["X[H2O]"] == pytest.approx(1 / 5.5, rel=1e-4)


def test_a_solution_brings_its_multipliers():
    solution = ct.Solution("h2o2.yaml")
    solution.set_multiplier(3, 10)
    solution.TPX = 1100, 1e5, "H2:2, O2:1"
    result = covey.from_cantera(solution).solve(T=1100, P=1e5, X=solution.X, t_end=5e-6, rtol=1e-9)
    assert result["Y[H]"] == pytest.approx(advanced(solution, "constant_pressure", 5e-6)["H"].Y, rel=1e-6)


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("Blowers-Masel", "rate-constant: {A: 38.7, b: 2.7, Ea0: 2.6e7, w: 1e9}"),
        ("two-temperature-plasma", "rate-constant: {A: 38.7, b: 2.7, Ea-gas: 1e6, Ea-electron: 1e6}"),
    ],
)
def test_another_rate_is_refused_by_its_name_and_reaction(tmp_path, kind, keys):
    path = mechanism(tmp_path, [REACTIONS[2], f"equation: H2 + O => H + OH, type: {kind}, {keys}"])
    with pytest.raises(covey.UnsupportedError, match=rf"yaml: reaction 1, 'H2 \+ O => H \+ OH'.*'{kind}'"):
        covey.from_cantera(path)


def test_other_refusals(tmp_path):
    with pytest.raises(covey.UnsupportedError, match="'Redlich-Kwong'.*phase="):
        covey.from_cantera("h2o2.yaml", phase="ohmech-RK")
    thermo = "{model: Shomate, temperature-ranges: [200, 3000], data: [[25, 6, 4, -2, 0, -118, 227]]}"
    own = "species:\n" + "".join(
        f"- {{name: {one}, composition: {{O: 1}}, thermo: {thermo}}}\n" for one in "AB"
    )
    with pytest.raises(covey.UnsupportedError, match="species 'A'.*'Shomate'"):
        covey.from_cantera(mechanism(tmp_path, ["equation: A => B, rate-constant: [1, 0, 0]"], "all", own))
    with pytest.raises(ValueError, match="(?s)mechanism.yaml: Cantera cannot read it.*unbalanced"):
        covey.from_cantera(mechanism(tmp_path, ["equation: H2 => H, rate-constant: [1, 0, 0]"]))
    with pytest.raises(FileNotFoundError, match="absent.yaml"):
        covey.from_cantera(tmp_path / "absent.yaml")
    with pytest.raises(ValueError, match="not 'isothermal'"):
        covey.from_cantera("h2o2.yaml", "isothermal")


START = {"T": 1100, "P": 101325, "X": "H2:2, O2:1, N2:3.76", "t_end": 1e-3, "rtol": 1e-6, "accuracy": False}


def test_negative_amounts_give_no_result():
    gas = covey.from_cantera("h2o2.yaml")
    with pytest.raises(ValueError, match=r"'X\[N2\]' is -0.5 in sample 1, which is below 0"):
        gas.solve(**START | {"X": {"H2": 2, "O2": 1, "N2": np.array([3, -0.5])}})
    with pytest.raises(ValueError, match="'P' is -1.0, which is below 0"):
        gas.solve(**START | {"P": -1})
    with pytest.warns(covey.CoveyWarning, match="non_finite"):
        drawn = gas.solve(**START | {"X": {"H2": 2, "O2": 1, "N2": covey.normal(0.5, 1)}}, samples=20)
    np.testing.assert_array_equal(drawn.status == covey.Status.NON_FINITE, drawn["X0_N2"] < -0.01)


def test_all_multipliers_are_given_at_once():
    gas = covey.from_cantera("h2o2.yaml")
    faster = gas.solve(multipliers=np.full(len(gas.reactions), 10), **START | {"t_end": 1e-5})
    np.testing.assert_allclose(faster.T, gas.solve(**START | {"t_end": 1e-4}).T, rtol=1e-5)
    with pytest.raises(ValueError, match="each of the 29 reactions"):
        gas.solve(multipliers=2, **START)


def test_a_stop_may_use_the_pressure_at_the_start():
    stops = [covey.crossing("doubled", "P - 2 * P0")]
    closed = covey.from_cantera("h2o2.yaml", "constant_volume").solve(stops=stops, **START)
    assert closed.P[0] == pytest.approx(2 * 101325)
    assert covey.from_cantera("h2o2.yaml").solve(stops=stops, **START).status_counts == {"finished": 1}


def test_rate_constants_beyond_float32_run_in_it():
    gas = covey.from_cantera("gri30.yaml")
    start = START | {
        "T": [1500, 2500],
        "X": "CH4:1, O2:2, N2:7.52",
        "t_end": 1e-5,
        "rtol": 1e-4,
        "atol": 1e-9,
    }
    np.testing.assert_allclose(gas.solve(precision="float32", **start).T, gas.solve(**start).T, rtol=1e-3)
