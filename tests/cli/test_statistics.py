"""Quantiles and histograms, against the samples themselves."""

import pytest
from conftest import deck_of_draws, essence, long_case, needs_mpi, settings

np = pytest.importorskip("numpy")

SHARES = [0.001, 0.01, 0.05, 0.25, 0.4, 0.5, 0.6, 0.75, 0.95, 0.99]
FROM_FILE = deck_of_draws({}, 'file = "samples.csv"').replace("x = 0\n", "")
SMALL_SUBSAMPLE = "statistics.subsample=1024"


def hard_data(size):
    random = np.random.default_rng(1)
    normal, coin = random.normal(size=size), random.random(size)
    return {
        "narrow": 300 + 0.5 * normal,
        "far off": -1e9 + 1e-3 * normal,
        "wide": np.exp(30 * normal),
        "sorted": np.sort(normal),
        "outlier": np.where(np.arange(size) == 7, 1e300, 300 + normal),
        "two scales": np.where(coin < 0.5, 1 + 1e-9 * normal, 1000 + normal),
        "settling": 1 - np.exp(-30 * coin),
        "ties": np.where(coin < 0.3, 2.5, np.round(normal)),
    }


def report_of(covey, values, *keys, **options):
    covey.write("deck.toml", FROM_FILE)
    covey.write("samples.csv", "x\n" + "\n".join(map(repr, values.tolist())))
    return covey.report("run", "deck.toml", *settings(f"statistics.quantiles={SHARES}", *keys), **options)


def worst_rank_error(statistics, values):
    ordered = np.sort(values)
    found = np.array(list(statistics["quantiles"].values()))
    below, through = (np.searchsorted(ordered, found, side) / len(values) for side in ("left", "right"))
    return np.maximum(below - SHARES, SHARES - through).max()


def assert_exact_counts(statistics, values, bins):
    edges = np.array(statistics["histogram"]["edges"])
    assert len(edges) == bins + 1
    assert (edges[0], edges[-1]) == (values.min(), values.max())
    np.testing.assert_allclose(np.diff(edges), (edges[-1] - edges[0]) / bins, rtol=0.04)
    inner = edges[1:-1]
    places = np.where(
        values < 0, np.searchsorted(inner, values, "left"), np.searchsorted(inner, values, "right")
    )
    assert statistics["histogram"]["counts"] == np.bincount(places, minlength=bins).tolist()


@pytest.mark.parametrize("kind", hard_data(1))
def test_a_small_run_has_exact_statistics(covey, kind):
    values = hard_data(5000)[kind]
    statistics = report_of(covey, values, "statistics.bins=50")["statistics"]["x"]
    assert (
        list(statistics["quantiles"].values()) == np.quantile(values, SHARES, method="inverted_cdf").tolist()
    )
    assert statistics["quantile_rank_error"] == 0
    assert statistics["standard_error"] == pytest.approx(statistics["std"] / 5000**0.5)
    assert_exact_counts(statistics, values, 50)


@long_case
@pytest.mark.parametrize("kind", hard_data(1))
def test_a_run_beyond_the_subsample_is_within_half_a_percent(covey, kind):
    values = hard_data(600_000)[kind]
    report = report_of(covey, values)
    statistics = report["statistics"]["x"]
    assert worst_rank_error(statistics, values) <= statistics["quantile_rank_error"] + 2e-6 < 0.005
    assert report["warnings"] == []
    assert_exact_counts(statistics, values, 32)


@pytest.mark.parametrize(("kind", "is_resolved"), [("narrow", True), ("far off", True), ("settling", False)])
def test_counts_alone_resolve_plain_data_and_the_run_says_if_they_do_not(covey, kind, is_resolved):
    values = hard_data(50_000)[kind]
    report = report_of(covey, values, SMALL_SUBSAMPLE, "statistics.bins=1000")
    statistics = report["statistics"]["x"]
    assert worst_rank_error(statistics, values) <= statistics["quantile_rank_error"]
    assert (statistics["quantile_rank_error"] < 0.005) == is_resolved
    assert ("statistics.subsample" in "".join(report["warnings"])) != is_resolved
    assert_exact_counts(statistics, values, 1000)


@pytest.mark.parametrize("kind", ["sorted", "two scales", "outlier"])
@pytest.mark.parametrize("ranks", [None, pytest.param(3, marks=needs_mpi)])
def test_statistics_have_the_same_bits_on_any_layout(covey, kind, ranks):
    values = hard_data(20_000)[kind]
    whole = report_of(covey, values, SMALL_SUBSAMPLE)
    assert essence(report_of(covey, values, SMALL_SUBSAMPLE, "loop.batch_size=333", ranks=ranks)) == essence(
        whole
    )
