"""`covey.from_petab`, on small problems with closed forms."""

import pickle

import numpy as np
import pytest
from sbml_models import Sbml
from scipy import optimize, stats

import covey

pytest.importorskip("petab")

YAML = {
    1: """format_version: 1
parameter_file: parameters.tsv
problems:
- {sbml_files: [model.xml], condition_files: [conditions.tsv], observable_files: [observables.tsv],
   measurement_files: [measurements.tsv]}
""",
    2: """format_version: 2.0.0
model_files: {one: {language: sbml, location: model.xml}}
parameter_files: [parameters.tsv]
condition_files: [conditions.tsv]
experiment_files: [experiments.tsv]
observable_files: [observables.tsv]
measurement_files: [measurements.tsv]
""",
}

# The words of a line are its cells, and "." is an empty one.
FIRST = {
    "parameters": """parameterId parameterScale lowerBound upperBound nominalValue estimate
        k log10 0.01 100 0.7 1
        high log 0.1 100 3 1
        gain lin 0.1 10 1.5 1
        sd log10 0.01 10 0.2 1
        offset lin . . 0.25 0""",
    "conditions": """conditionId feed A
        low 1 .
        raised high .
        washed high 0.5""",
    "observables": """observableId observableFormula noiseFormula observableTransformation noiseDistribution
        plain observableParameter1_plain*A+offset noiseParameter1_plain lin normal
        decades A sd log10 normal
        robust max(A,0.1)*(1+time) 0.1+sd*robust lin laplace""",
    "measurements": """observableId preequilibrationConditionId simulationConditionId time measurement \
        observableParameters noiseParameters
        plain . low 1 3.1 gain sd
        plain . low 1 2.9 gain 0.3
        plain . raised 0.5 5.0 2 sd
        decades . raised 2 3.5 . .
        robust . washed 3 15 . .
        decades low raised 0.7 2.4 . .
        decades low washed 0.4 1.5 . .
        decades raised low 0 4.0 . .
        decades . raised inf 4.5 . .""",
}


def relaxed(start, feed, k, time):
    """The concentration of A, which is fed and decays."""
    return feed / k + (start - feed / k) * np.exp(-k * time)


def first_nllh(values):
    k, high, gain, sd = values
    robust = 4 * relaxed(0.5, high, k, 3)
    in_decades = [
        relaxed(2, high, k, 2),
        relaxed(1 / k, high, k, 0.7),
        relaxed(0.5, high, k, 0.4),
        high / k,
        high / k,
    ]
    return -(
        stats.norm.logpdf([3.1, 2.9], gain * relaxed(2, 1, k, 1) + 0.25, [sd, 0.3]).sum()
        + stats.norm.logpdf(5, 2 * relaxed(2, high, k, 0.5) + 0.25, sd)
        + stats.lognorm.logpdf([3.5, 2.4, 1.5, 4, 4.5], sd * np.log(10), scale=in_decades).sum()
        + stats.laplace.logpdf(15, robust, 0.1 + sd * robust)
    )


def problem_of(folder, tables, version=1, yaml=None):
    model = Sbml(2.0).species("A", 4.0).constants(k=0.5, feed=0.0)
    model.reaction("made", {"A": 1}, "cell * feed").reaction("lost", {"A": -1}, "cell * k * A")
    (folder / "model.xml").write_text(model.text())
    for name, text in tables.items():
        rows = ("\t".join("" if cell == "." else cell for cell in line.split()) for line in text.splitlines())
        (folder / f"{name}.tsv").write_text("\n".join(rows) + "\n")
    (folder / "problem.yaml").write_text(yaml or YAML[version])
    return covey.from_petab(folder / "problem.yaml")


def assert_agrees(problem, exact):
    """One set spreads its sensitivities over the lanes, and many do not."""
    for count in (1, 40):
        sets = problem.nominal * np.linspace(1, 1.2, count)[:, None]
        nllh, gradient = problem.nllh_and_gradient(sets)
        assert nllh == pytest.approx([exact(one) for one in sets], abs=1e-5)
        assert gradient[-1] == pytest.approx(optimize.approx_fprime(sets[-1], exact, 1e-8), 1e-4, 1e-4)


def test_version_1_with_steady_states_before_and_after(tmp_path):
    problem = problem_of(tmp_path, FIRST)
    assert problem.parameters == ("k", "high", "gain", "sd")
    assert_agrees(problem, first_nllh)
    assert problem.nllh({"gain": 2}) == pytest.approx(first_nllh([0.7, 3, 2, 0.2]), abs=1e-5)
    assert pickle.loads(pickle.dumps(problem)).nllh() == problem.nllh()


@pytest.mark.parametrize("title", ["observabletransformation", "observableTransfomation"])
def test_a_misspelt_column_is_not_ignored_in_silence(tmp_path, title):
    tables = FIRST | {"observables": FIRST["observables"].replace("observableTransformation", title)}
    with pytest.warns(
        covey.CoveyWarning, match=f"{title!r} is ignored; PEtab's is 'observableTransformation'"
    ):
        problem_of(tmp_path, tables)


def test_conditions_with_parameters_of_their_own(tmp_path):
    """Each moves one input of three, so they share one direction of the sensitivities."""
    rows = "".join(f"\nplain . {key} 1 3 2 0.5" for key in ("one", "two", "three"))
    tables = {
        "parameters": FIRST["parameters"].replace("k log10", "rate log10"),
        "conditions": "conditionId k feed A \n one rate 1 . \n two . high . \n three . 1 gain",
        "measurements": FIRST["measurements"].splitlines()[0] + rows,
    }

    def exact(values):
        rate, high, gain, _ = values
        found = relaxed(np.array([2, 2, gain]), np.array([1, high, 1]), np.array([rate, 0.5, 0.5]), 1)
        return -stats.norm.logpdf(3, 2 * found + 0.25, 0.5).sum()

    assert_agrees(problem_of(tmp_path, FIRST | tables), exact)


def test_a_fit_with_a_prior(tmp_path):
    titles, k, *others = FIRST["parameters"].splitlines()
    lines = [
        f"{titles} objectivePriorType objectivePriorParameters",
        f"{k} parameterScaleNormal 0;0.05",
        *others,
    ]
    problem = problem_of(tmp_path, FIRST | {"parameters": "\n".join(lines)})
    fit = problem.fit(starts=8, seed=1)

    def loss(values):
        return first_nllh(values) - stats.norm.logpdf(np.log10(values[0]), 0, 0.05)

    best = list(fit.best.values())
    assert fit.loss.min() == pytest.approx(
        optimize.minimize(loss, best, method="Nelder-Mead", tol=1e-8).fun, abs=2e-3
    )
    assert fit.best_nllh == pytest.approx(first_nllh(best), abs=1e-4)
    pytest.importorskip("matplotlib").use("agg")
    assert len(fit.plot().axes) == 4


def test_version_2_with_periods_that_read_the_state(tmp_path):
    tables = {
        "parameters": """parameterId lowerBound upperBound nominalValue estimate \
            priorDistribution priorParameters
            k 0.01 100 0.7 true log-normal 0;2
            dose 0 10 3 true . .""",
        "conditions": """conditionId targetId targetValue
            rest feed 1
            fed feed dose^2/k
            bolus A A+piecewise(dose,A>0,0)
            bolus cell 5""",
        "experiments": """experimentId time conditionId
            long -inf rest
            long 1 fed
            long 2 bolus""",
        "observables": """observableId observableFormula noiseFormula noiseDistribution observablePlaceholders
            amount gain*A*cell 2 normal gain""",
        "measurements": """observableId experimentId time measurement observableParameters
            amount long 1.5 12 1
            amount long 3 200 dose/1.5
            amount . 1 2 1""",
    }

    def exact(values):
        k, dose = values
        early, late = relaxed(1 / k, dose**2 / k, k, np.array([0.5, 1]))
        wanted = [
            2 * early,
            5 * dose / 1.5 * relaxed(late + dose, dose**2 / k, k, 1),
            2 * relaxed(2, 0, k, 1),
        ]
        return -stats.norm.logpdf([12, 200, 2], wanted, 2).sum()

    problem = problem_of(tmp_path, tables, 2)
    assert_agrees(problem, exact)
    prior = stats.lognorm(2)
    assert problem.log_prior() == pytest.approx(prior.logpdf(0.7) - np.log(prior.cdf(100) - prior.cdf(0.01)))


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        (
            "measurements",
            "robust . washed",
            "robust . wased",
            "row 5: .* no condition 'wased'; the nearest is 'washed'",
        ),
        ("measurements", "robust . washed", "robus . washed", "row 5: .* no observable 'robus'"),
        (
            "measurements",
            "3.1 gain",
            "3.1 gain;2",
            "row 1: it has 2 observableParameters, and 'plain' takes 1",
        ),
        ("measurements", "3.1 gain", "3.1 gian", "row 1: .* reads 'gian', which is neither"),
        ("measurements", "2 3.5", "2 -3.5", "row 4: its measurement is -3.5, and must be above 0"),
        ("measurements", "2 3.5", "2 3,5", "row 4: its measurement is '3,5', which is no number"),
        ("conditions", "feed", "fed", "no target 'fed'; the nearest is 'feed'"),
        ("conditions", "low 1", "low hihg", "no parameter 'hihg'"),
        ("observables", "laplace", "cauchy", "row 3: its noiseDistribution is 'cauchy'"),
        ("observables", "decades A", "plain A", "the observable 'plain' is defined twice"),
    ],
)
def test_a_fault_in_a_table_is_named(tmp_path, table, old, new, message):
    with pytest.raises(ValueError, match=message):
        problem_of(tmp_path, FIRST | {table: FIRST[table].replace(old, new)})


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        (YAML[2].replace("sbml", "pysb"), "models in pysb"),
        (YAML[2] + "extensions: {sciml: {version: 0.1.0}}", "the extension 'sciml'"),
        (YAML[1].replace("[model.xml]", "[model.xml, other.xml]"), "it has 2 models"),
        (YAML[1].replace("conditions.tsv", "'file:///conditions.tsv'"), "covey opens only files"),
        ("format_version: 3", "version 3"),
    ],
)
def test_what_covey_lacks_is_refused_by_name(tmp_path, yaml, message):
    with pytest.raises(covey.UnsupportedError, match=message):
        problem_of(tmp_path, FIRST, yaml=yaml)
