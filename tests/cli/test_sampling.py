"""Distributions and designs, against SciPy's."""

import math

import pytest
from conftest import deck_of_draws, essence, needs_mpi, settings

np = pytest.importorskip("numpy")
stats = pytest.importorskip("scipy.stats")

DESIGNS = ["random", "sobol", "lhs"]
UNIT = "{ uniform = [0, 1] }"
NAMES = ["x", "v", "omega", "zeta"]
PAIR = '[[correlation]]\nbetween = ["{}", "{}"]\nrho = {}\n'


def draws(covey, *arguments):
    covey("run", "deck.toml", *arguments, "--output", "results.csv")
    return np.genfromtxt(covey.folder / "results.csv", delimiter=",", names=True, usecols=range(8))


def truncated_lognormal(x):
    low, high = (math.log(end / 5) / 0.3 for end in (4, 9))
    return stats.truncnorm(low, high).cdf(np.log(x / 5) / 0.3)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    "shapes",
    [
        {
            "{ uniform = [-1, 3] }": stats.uniform(-1, 4).cdf,
            "{ loguniform = [0.1, 50] }": stats.loguniform(0.1, 50).cdf,
            "{ normal = [40, 8] }": stats.norm(40, 8).cdf,
            "{ lognormal = [5, 0.3] }": stats.lognorm(0.3, scale=5).cdf,
        },
        {
            "{ normal = [40, 8], within = [35, 80] }": stats.truncnorm(-0.625, 5, 40, 8).cdf,
            "{ normal = [0, 1], within = [12, inf] }": stats.truncnorm(12, np.inf).cdf,
            "{ normal = [0, 1], within = [-inf, -9] }": stats.truncnorm(-np.inf, -9).cdf,
            "{ lognormal = [5, 0.3], within = [4, 9] }": truncated_lognormal,
        },
    ],
    ids=["whole", "truncated"],
)
def test_each_distribution_is_scipys(covey, shapes, design):
    covey.write("deck.toml", deck_of_draws(dict(zip(NAMES, shapes, strict=True)), "samples = 16384"))
    drawn = draws(covey, *settings(f"ensemble.design={design}"))
    for name, cdf in zip(NAMES, shapes.values(), strict=True):
        if design == "random":
            assert stats.kstest(drawn[name], cdf).pvalue > 1e-3
        else:
            # One sample in each stratum, which a wrong digit of the inverse would spoil.
            assert (np.sort(np.floor(cdf(drawn[name]) * 16384)) == np.arange(16384)).all()


def test_released_draws_keep_their_values(covey):
    shapes = [
        "{ uniform = [-1, 1] }",
        "{ normal = [3, 2] }",
        "{ loguniform = [1, 10] }",
        "{ grid = [0, 1, 3] }",
    ]
    covey.write("deck.toml", deck_of_draws(dict(zip(NAMES, shapes, strict=True)), "samples = 1000\nseed = 7"))
    last = draws(covey)[998]
    assert [last[name] for name in NAMES] == pytest.approx(
        [0.7029789593325777, 4.353070582784213, 1.4329285338365645, 1], rel=1e-15
    )


def test_sobol_has_the_nets_of_scipys(covey):
    covey.write("deck.toml", deck_of_draws(dict.fromkeys(NAMES, UNIT), 'samples = 1024\ndesign = "sobol"'))
    ours = draws(covey)
    theirs = stats.qmc.Sobol(4, scramble=False).random(1024)

    # A scramble moves boxes about, but keeps how many points each holds.
    def fullest_boxes(a, b):
        return [
            np.bincount((a * 2**k).astype(int) << 10 - k | (b * 2 ** (10 - k)).astype(int)).max()
            for k in range(11)
        ]

    for i in range(4):
        for j in range(i):
            assert fullest_boxes(ours[NAMES[i]], ours[NAMES[j]]) == fullest_boxes(theirs[:, i], theirs[:, j])


def test_sobol_converges_faster_on_an_integral(covey):
    """The mean of x cos(omega), for x from 1 to 2 and omega from 1 to 3."""
    values = {"x": "{ uniform = [1, 2] }", "omega": "{ uniform = [1, 3] }", "steps": 100}
    covey.write("deck.toml", deck_of_draws(values))
    exact = 1.5 * (math.sin(3) - math.sin(1)) / 2

    def error(design, samples):
        keys = [f"ensemble.design={design}", f"ensemble.samples={samples}"]
        reports = (covey.report("run", "deck.toml", *settings(*keys, f"ensemble.seed={k}")) for k in range(4))
        return math.hypot(*(report["statistics"]["x"]["mean"] - exact for report in reports)) / 2

    sobol_few, sobol_many, random_many = error("sobol", 256), error("sobol", 16384), error("random", 16384)
    assert sobol_many < sobol_few / 64, "random points would gain a factor of 8"
    assert sobol_many < random_many / 300


def test_a_hypercube_of_any_size_has_one_sample_in_each_stratum(covey):
    covey.write("deck.toml", deck_of_draws(dict.fromkeys(NAMES, UNIT), 'design = "lhs"'))
    for samples in (2, 7, 1000):
        drawn = draws(covey, *settings(f"ensemble.samples={samples}"))
        for name in NAMES:
            assert sorted(np.floor(drawn[name] * samples)) == list(range(samples))
    matrix = np.corrcoef([drawn[name] for name in NAMES] + [drawn["sample"]])
    assert abs(matrix - np.eye(5)).max() < 0.12


@pytest.mark.parametrize("design", DESIGNS)
def test_correlations_are_those_of_the_normal_scores(covey, design):
    values = {
        "x": "{ lognormal = [5, 0.3] }",
        "v": "{ normal = [0, 1], within = [0, inf] }",
        "omega": UNIT,
        "zeta": UNIT,
    }
    pairs = PAIR.format("v", "x", 0.7) + PAIR.format("x", "omega", -0.4)
    covey.write("deck.toml", deck_of_draws(values, f'samples = 20_000\ndesign = "{design}"', pairs))
    drawn = draws(covey)
    shares = [
        stats.lognorm(0.3, scale=5).cdf(drawn["x"]),
        stats.halfnorm.cdf(drawn["v"]),
        drawn["omega"],
        drawn["zeta"],
    ]
    expected = [[1, 0.7, -0.4, 0], [0.7, 1, 0, 0], [-0.4, 0, 1, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(np.corrcoef(stats.norm.ppf(shares)), expected, atol=0.025)
    for share in shares:
        assert stats.kstest(share, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("ranks", [None, pytest.param(3, marks=needs_mpi)])
def test_values_depend_on_the_index_alone(covey, design, ranks):
    values = {
        "x": "{ lognormal = [5, 0.3] }",
        "v": UNIT,
        "omega": "{ levels = [3, 1, 2] }",
        "steps": "{ loguniform = [1, 9] }",
    }
    covey.write(
        "deck.toml", deck_of_draws(values, f'samples = 3000\ndesign = "{design}"', PAIR.format("x", "v", 0.5))
    )
    whole = covey.report("run", "deck.toml")
    assert essence(
        covey.report("run", "deck.toml", *settings("loop.batch_size=777"), ranks=ranks)
    ) == essence(whole)
    part = draws(covey, *settings("ensemble.first=1234", "ensemble.samples=50"))
    assert part[NAMES].tolist() == draws(covey)[NAMES][1234:1284].tolist()


def test_samples_default_to_the_grid(covey):
    values = {
        "x": "{ levels = [2, 4, 3] }",
        "omega": "{ loggrid = [20, 1000, 5] }",
        "zeta": "{ grid = [0, 1, 2] }",
    }
    covey.write("deck.toml", deck_of_draws(values, ""))
    drawn = draws(covey)
    expected = np.meshgrid([2, 4, 3], np.geomspace(20, 1000, 5), [0, 1], indexing="ij")
    for name, axis in zip(values, expected, strict=True):
        np.testing.assert_allclose(drawn[name], axis.ravel(), rtol=1e-14)
    assert "the grid has" not in covey("run", "deck.toml").stderr
    assert (
        "the grid has 30 points, and the samples cover only the first 12"
        in covey("run", "deck.toml", *settings("ensemble.samples=12")).stderr
    )


def test_times_may_be_a_linspace(covey):
    report = covey.report("run", "deck.toml", *settings("output.times={linspace=[0,0.5,6]}"))
    assert report["deck"]["output"]["times"] == [0, 0.1, 0.2, 0.3, 0.4, 0.5]


def test_a_checkpoint_knows_its_design_and_correlations(covey):
    covey("run", "deck.toml", "--checkpoint", "saved")
    for change in (
        "ensemble.design=sobol",
        'correlation=[{between=["x","omega"],rho=0.5}]',
        "values.x.within=[0,1]",
    ):
        assert "of another deck" in covey.refusal(
            "run", "deck.toml", "--checkpoint", "saved", *settings(change)
        )


@pytest.mark.parametrize(
    ("x", "rest", "words"),
    [
        ("{ lognormal = [0, 1] }", "", "a median above 0"),
        ("{ lognormal = [1, -1] }", "", "the deviation is finite"),
        ("{ lognormal = [1] }", "", "[median, sd of the logarithm]"),
        ("{ normal = [0, 1], within = [2, 1] }", "", "two rising numbers"),
        ("{ normal = [0, 1], within = [50, 60] }", "", "deviations from the centre"),
        ("{ lognormal = [1, 1], within = [-2, -1] }", "", "deviations from the centre"),
        ("{ uniform = [0, 1], within = [2, 3] }", "", "nothing to draw"),
        ("{ grid = [0, 1, 3], within = [0, 1] }", "", "only for a random value"),
        ("{ within = [0, 1] }", "", "one distribution"),
        ("{ loggrid = [0, 1, 3] }", "", "loggrid needs bounds above 0"),
        ("{ levels = [] }", "", "at least one level"),
        ("{ levels = [1, nan] }", "", "not finite"),
        (UNIT, PAIR.format("x", "v", 1.5), "correlation.rho = 1.5"),
        (UNIT, PAIR.format("x", "zeta", 0.5), "'zeta' is not among the random values"),
        (UNIT, PAIR.format("x", "x", 0.5), "two different values"),
        (UNIT, PAIR.format("x", "v", 0.5) + PAIR.format("v", "x", 0.5), "stands twice"),
        (UNIT, PAIR.format("x", "v", 0.9) + PAIR.format("x", "omega", 0.9), "not positive semi-definite"),
    ],
)
def test_bad_sampling_is_refused(covey, x, rest, words):
    covey.write("deck.toml", deck_of_draws({"x": x, "v": UNIT, "omega": UNIT}, rest=rest))
    message = covey.refusal("run", "deck.toml")
    assert words in message
    assert "deck.toml:" in message
