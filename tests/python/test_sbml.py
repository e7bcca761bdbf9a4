"""from_sbml, on small models whose answers are known in closed form."""

import csv
import math
import sys

import numpy as np
import pytest
from conftest import PROGRAM, needs_cpu, run
from sbml_models import Sbml, decay, from_file, libsbml

import covey

pytestmark = [needs_cpu, pytest.mark.filterwarnings("error::covey.CoveyWarning")]
TIMES = np.array([0, 0.5, 1.5, 2.5, 3.5])


@pytest.fixture
def load(tmp_path):
    return lambda model: from_file(model, tmp_path)


def assert_curves(model, expected, values=None):
    saved = model.solve(values, times=TIMES, rtol=1e-9).saved
    for key, curve in expected.items():
        assert saved[key][:, 0] == pytest.approx(np.broadcast_to(curve, TIMES.shape), 1e-6, 1e-8), key


@pytest.mark.parametrize("level", [(2, 1), (2, 4), (3, 1), (3, 2)])
def test_amounts_concentrations_and_other_ids(load, level):
    left = 4 * np.exp(-0.5 * TIMES)
    expected = {"A": left, "[A]": left / 2, "B": 2 * (4 - left), "R": 0.5 * left, "k": 0.5, "cell": 2}
    assert_curves(load(decay(level=level)), expected)


def test_any_value_may_be_given(load):
    model = load(decay())
    assert model.defaults == {"cell": 2, "A": 4, "B": 0, "k": 0.5}
    assert_curves(model, {"A": 3 * np.exp(-TIMES)}, {"A": 3, "k": 1})
    assert_curves(model, {"A": 15 * np.exp(-0.5 * TIMES), "cell": 5}, {"[A]": 3, "cell": 5})


def test_arrays_broadcast(load):
    k, start = np.array([0.1, 1, 2]), np.array([[1], [5]])
    saved = load(decay()).solve(times=TIMES, k=k, A=start).saved
    assert saved["[A]"] == pytest.approx(start / 2 * np.exp(-k * TIMES[:, None, None]), 1e-4)


def test_distributions_have_their_draws_and_bands(load):
    result = load(decay()).solve(
        times=TIMES, k=covey.lognormal(0.5, 0.2), cell=covey.uniform(1, 2), samples=500
    )
    k, size = result.saved["k"][0], result.saved["cell"][0]
    assert np.log(k).std() == pytest.approx(0.2, 0.15)
    assert result.saved["[A]"] == pytest.approx(4 / size * np.exp(-k * TIMES[:, None]), 1e-4)
    figure = result.plot(["[A]", "B"])
    assert [axes.lines[0].get_ydata()[-1] for axes in figure.axes] == pytest.approx(
        [np.median(result.saved[key][-1]) for key in ("[A]", "B")], 0.01
    )


def test_a_stiff_model_takes_few_steps(load):
    model = decay().reaction("back", {"B": -2, "A": 1}, "1e8 * B")
    assert load(model).solve(times=[1000]).steps[0] < 500


def test_tiny_amounts_are_resolved(load):
    given = load(decay()).solve(times=TIMES, A=4e-18, k=3).saved
    assert given["A"][:, 0] / 4e-18 == pytest.approx(np.exp(-3 * TIMES), abs=1e-5)
    saved = load(Sbml().species("A", 1e-18).reaction("R", {"A": -1}, "A")).solve(times=TIMES).saved
    assert saved["A"][:, 0] / 1e-18 == pytest.approx(np.exp(-TIMES), 1e-5)


def test_a_fractional_power_may_start_from_zero(load):
    model = Sbml().variables(x0=1.0, y=0.0).constants(n=2.5, base=1.0).rate("x0", "-x0")
    for k in range(1, 13):
        model.variables(**{f"x{k}": 0.0}).rate(f"x{k}", f"x{k - 1} - x{k}")
    loaded = load(model.rate("y", "x12^n / (1 + x12^n)").event("time >= 1", x0="base^n"))
    assert_curves(loaded, {"x12": np.exp(-TIMES) * TIMES**12 / math.factorial(12)}, {"base": math.exp(-0.4)})
    slopes = loaded.solve(times=[0.5], n=1, x0=0, sensitivities=["x12"])
    assert slopes["dy/dx12_0"] == pytest.approx(1 - math.exp(-0.5), 1e-4)


def test_a_catalyst_keeps_its_bits(load):
    model = decay().species("E", 0.1).reaction("S", {"E": -1, "A": -1}, "1e9 * E * A")
    model.add(model.model.getReaction(1).createProduct(), Species="E", Stoichiometry=1, Constant=True)
    assert (load(model.reaction("T", {"E": 1}, "0")).solve(times=TIMES).saved["E"] == 0.1).all()


LAYOUT = 'xmlns:layout="http://www.sbml.org/sbml/level3/version1/layout/version1" layout:required="false"'


@pytest.mark.parametrize(
    ("level", "element", "fault"),
    [
        ((2, 4), "<sbml ", LAYOUT),
        ((2, 4), "<parameter ", 'units="furlong"'),
        ((3, 2), "<model ", 'areaUnits="acre"'),
    ],
)
def test_a_fault_in_diagrams_or_units_does_no_harm_and_hides_no_other(load, level, element, fault):
    text = decay(level=level).text().replace(element, f"{element}{fault} ")
    assert_curves(load(text), {"A": 4 * np.exp(-0.5 * TIMES)})
    with pytest.raises(ValueError, match="'C'"):
        load(text.replace('species="B"', 'species="C"'))


def test_sensitivities_are_by_id(load):
    result = load(decay()).solve(times=[2], sensitivities=["k", "A"])
    assert result["dA/dk"] == pytest.approx(-8 / math.e, 1e-4)


def test_a_compartment_that_grows_dilutes(load):
    model = Sbml().species("S", 2.0).species("fixed", 3.0, Constant=True).species("T", 1.0)
    model.rate("cell", "1").rate("T", "0").variables(r=None).assign("r", "rateOf(S)")
    size = 1 + TIMES
    assert_curves(load(model), {"S": 2, "[S]": 2 / size, "fixed": 3, "T": size, "r": -2 / size**2})


def test_boundary_species_conversion_factors_and_local_parameters(load):
    model = Sbml(2.0).species("source", 4.0, BoundaryCondition=True).constants(k=100.0, f=3.0, g=5.0)
    model.species("P", 0.0, ConversionFactor="f").species("Q", 0.0).add(model.model, ConversionFactor="g")
    model.species("count", 7.0, HasOnlySubstanceUnits=True)
    loaded = load(
        model.reaction("R", {"source": -1, "P": 1, "Q": 1, "count": 0}, "k * source * count", k=0.5)
    )
    assert_curves(loaded, {"source": 4, "P": 21 * TIMES, "Q": 35 * TIMES, "k": 100})
    assert_curves(loaded, {"P": 42 * TIMES}, {"R.k": 1})


def test_a_stoichiometry_may_vary(load):
    model = Sbml().species("P", 0.0).reaction("R", {"P": 1}, "1")
    model.add(model.model.getReaction(0).getProduct(0), Id="yields", Constant=False).assign("yields", "time")
    assert_curves(load(model), {"P": TIMES**2 / 2})


def test_initial_assignments_follow_given_values(load):
    model = decay().function("twice", "lambda(k, 2 * k)").variables(h=None).assign("h", "twice(k) + time")
    loaded = load(model.initial("A", "3 * h"))
    assert_curves(loaded, {"[A]": 3 * np.exp(-0.5 * TIMES), "h": 1 + TIMES})
    assert_curves(loaded, {"[A]": 6 * np.exp(-TIMES)}, {"k": 1})
    assert_curves(loaded, {"A": np.exp(-0.5 * TIMES)}, {"A": 1})


def test_an_algebraic_rule(load):
    model = Sbml().variables(x=1.0, z=0.5).rate("x", "-z").algebraic("z^3 - 8 * x^3")
    assert_curves(load(model), {"x": np.exp(-2 * TIMES), "z": 2 * np.exp(-2 * TIMES)})


FORMULAS = {
    "sec(x) + csc(x) + cot(x)": 1 / math.cos(0.7) + 1 / math.sin(0.7) + 1 / math.tan(0.7),
    "sech(x) + csch(x) + coth(x)": 1 / math.cosh(0.7) + 1 / math.sinh(0.7) + 1 / math.tanh(0.7),
    "arcsec(n) + arccsc(n) + arccot(n)": math.pi / 2 + math.atan(0.2),
    "arcsech(x) + arccsch(x) + arccoth(n)": math.acosh(1 / 0.7) + math.asinh(1 / 0.7) + math.atanh(0.2),
    "factorial(n) + ceil(x) + floor(-x)": 120,
    "quotient(-n, 2) + 10 * rem(-n, 2)": -12,
    "root(4, n) + root(3, -8) + log(2, n) + log10(n) + ln(n)": 5**0.25
    - 2
    + math.log2(5)
    + math.log10(5)
    + math.log(5),
    "piecewise(1, x > 1, 2, 0 < x < 1, 3)": 2,
    "xor(x > 0, n > 0, n > x) + 2 * implies(x > 1, false) + 4 * !(x == n)": 7,
    "min(n, x, 3) - max(n, x) - -x^2 - (n - x) / (n / x)": 0.7 - 5 + 0.49 - 4.3 * 0.14,
    "avogadro / 1e23 + pi + exponentiale": 6.02214179 + math.pi + math.e,
}


def test_mathml(load):
    model = Sbml().constants(x=0.7, n=5.0)
    for k, formula in enumerate(FORMULAS):
        model.variables(**{f"y{k}": None}).assign(f"y{k}", formula)
    assert_curves(load(model), {f"y{k}": value for k, value in enumerate(FORMULAS.values())})


def clocked():
    return Sbml().variables(x=0.0, y=0.0).rate("x", "1")


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (lambda: clocked().event("x > 1", x="0", y="y + 1"), [0, 0, 1, 2, 3]),
        (lambda: clocked().event("time == y + 1", y="y + 1"), [0, 0, 1, 2, 3]),
        (lambda: clocked().event("floor(x) == 2", y="1"), [0, 0, 0, 1, 1]),
        (lambda: clocked().event("time >= 0", y="1"), 0),
        (lambda: clocked().event("time >= 0", starts_true=False, y="1"), 1),
        (lambda: clocked().event("x > 1", delay="1", y="x"), [0, 0, 0, 1, 1]),
        (lambda: clocked().event("x > 1", delay="1", early=False, y="x"), [0, 0, 0, 2, 2]),
        (lambda: clocked().event("x > 1 && x < 1.2", delay="1", y="1"), [0, 0, 0, 1, 1]),
        (lambda: clocked().event("x > 1 && x < 1.2", delay="1", persists=False, y="1"), 0),
        (lambda: clocked().event("x > 1", y="1").event("y == 1", y="2"), [0, 0, 2, 2, 2]),
        (
            lambda: clocked()
            .event("x > 1", priority="1", early=False, y="2 * y")
            .event("x > 1", priority="2", early=False, y="y + 3"),
            [0, 0, 6, 6, 6],
        ),
        # Ten firings wait at once.
        (
            lambda: clocked().event("x > 0.2", x="0").event("x > 0.17", delay="2", early=False, y="y + 1"),
            [0, 0, 0, 2, 7],
        ),
    ],
)
def test_events(load, model, y):
    assert_curves(load(model()), {"y": y})


def test_equal_priorities_take_turns_by_chance(load):
    model = clocked().event("x > 1", priority="1", y="1").event("x > 1", priority="1", y="0")
    assert load(model).solve(times=[2], samples=2000).saved["y"].mean() == pytest.approx(0.5, abs=0.05)


def test_a_submodel_is_flattened(load):
    document = libsbml.SBMLDocument(libsbml.SBMLNamespaces(3, 2, "comp", 1))
    document.setPackageRequired("comp", True)
    part = decay()
    part.document.enablePackage(libsbml.CompExtension.getXmlnsL3V1V1(), "comp", True)
    document.getPlugin("comp").addModelDefinition(libsbml.ModelDefinition(part.model))
    part.add(document.createModel().getPlugin("comp").createSubmodel(), Id="inner", ModelRef="small")
    assert_curves(load(libsbml.writeSBMLToString(document)), {"inner__A": 4 * np.exp(-0.5 * TIMES)})


@pytest.mark.parametrize(
    "name",
    [
        "t",
        "t0",
        "steps",
        "status",
        "sin",
        "noise",
        "times",
        "rtol",
        "if",
        "c_B",
        "default",
        "power",
        "base",
        "a" * 99,
        "a" * 255,
        "a" * 999,
    ],
)
def test_an_id_may_be_one_of_coveys_words(load, name):
    as_parameter = decay().constants(**{name: 2.0}).variables(x=0.0).rate("x", name)
    as_state = decay().variables(**{name: 0.0}).rate(name, "3")
    assert_curves(load(as_parameter), {"x": 5 * TIMES, name: 5}, {name: 5})
    assert_curves(load(as_state), {name: 3 * TIMES, "[B]": 4 - 4 * np.exp(-0.5 * TIMES)})


def test_the_deck_gives_the_same_bits(load, tmp_path):
    source = decay().event("A < 1.5", delay="0.1", A="2").event("A < 1.99", delay="2", B="0")
    source.model.getSpecies(0).setName('"""\n[solver]')
    model, settings = load(source), {"times": TIMES, "k": covey.uniform(0.5, 2), "samples": 20, "seed": 3}
    model.write_deck(tmp_path / "deck.toml", outputs=["[A]"], **settings)
    run(PROGRAM, "run", tmp_path / "deck.toml", "--output", tmp_path / "results.csv")
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    saved = model.solve(**settings).saved
    assert [float(row["B@3.5"]) for row in rows] == saved["B"][-1].tolist()
    assert [float(row["c_A@3.5"]) for row in rows] == pytest.approx(saved["[A]"][-1])
    assert "\nR = cell * k * c_A\n" in (tmp_path / "deck.toml").read_text()


def with_package(name, uri, body=""):
    declared = f'<sbml xmlns:{name}="http://www.sbml.org/sbml/level3/version1/{uri}" {name}:required="true" '
    return decay(level=(3, 1)).text().replace("<sbml ", declared).replace("</model>", f"</model>{body}")


EXTERNAL = """<comp:listOfExternalModelDefinitions>
<comp:externalModelDefinition comp:id="far" comp:source="other.xml"/></comp:listOfExternalModelDefinitions>"""


def flux_balance():
    document = libsbml.SBMLDocument(libsbml.SBMLNamespaces(3, 1, "fbc", 1))
    document.setPackageRequired("fbc", False)
    plugin = document.createModel().getPlugin("fbc")
    objective = plugin.createObjective()
    Sbml().add(objective, Id="growth", Type="maximize").add(plugin, ActiveObjectiveId="growth")
    Sbml().add(objective.createFluxObjective(), Reaction="R", Coefficient=1)
    return libsbml.writeSBMLToString(document)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda: decay().reaction("late", {"A": -1}, "delay(A, 1)"), "delay equation.*'late'"),
        (lambda: decay(level=(3, 1)).reaction("quick", {"A": -1}, "A", fast=True), "fast reactions.*'quick'"),
        (flux_balance, "flux balance.*'growth'"),
        (lambda: with_package("qual", "qual/version1"), "package 'qual'"),
        (lambda: with_package("comp", "comp/version1", EXTERNAL), "'far' refers to an external model"),
        (
            lambda: decay().text().replace("<sbml ", '<!DOCTYPE s [<!ENTITY e SYSTEM "other.txt">]><sbml '),
            "entity",
        ),
    ],
)
def test_what_is_not_supported_is_named(load, model, words):
    with pytest.raises(covey.sbml.UnsupportedError, match=words):
        load(model())


def test_an_invalid_file_has_libsbmls_message_and_line(load):
    text = decay().text().replace('species="B"', 'species="C"')
    line = text[: text.index('species="C"')].count("\n") + 1
    with pytest.raises(ValueError, match=f"model.xml:{line}: .*'C'"):
        load(text)
    with pytest.raises(ValueError, match=r"model\.xml:\d+: "):
        load(text[:300])


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"kk": 1}, "no value 'kk'; the nearest is 'k'"),
        ({"R": 1}, "'R' cannot be given"),
        ({"A": 1, "[A]": 1}, "both as an amount"),
        ({"k": 1}, "'unset' has no value"),
    ],
)
def test_mistaken_values(load, values, words):
    model = load(decay().constants(unset=None).reaction("S", {"B": -1}, "unset * B"))
    with pytest.raises(ValueError, match=words):
        model.solve(values, times=[1])


@pytest.mark.parametrize("trigger", ["x == 1", "rem(time, 2) == 0"])
def test_a_trigger_that_holds_for_an_instant_is_not_missed_in_silence(load, trigger):
    with pytest.warns(covey.CoveyWarning, match="'event1'.*instant"):
        load(clocked().event(trigger, y="1"))


def test_a_constraint_is_not_passed_over_in_silence(load):
    model = decay()
    with pytest.warns(covey.CoveyWarning, match="constraints"):
        load(model.add(model.model.createConstraint(), "A > 1"))


def test_without_libsbml_it_says_what_to_install(load, monkeypatch):
    text = decay().text()
    monkeypatch.setitem(sys.modules, "libsbml", None)
    with pytest.raises(ImportError, match="pip install python-libsbml"):
        load(text)
