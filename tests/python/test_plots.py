"""Plots that are split by level, show the error of a mean, take arrays, and tell what they leave out."""

import numpy as np
import pytest

import covey

pytest.importorskip("matplotlib").use("agg")
DOSES = (1, 2, 4)


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pytest.importorskip("matplotlib.pyplot").close("all")


@pytest.fixture(scope="module")
def study():
    """Some samples fail, since their k is below 0."""
    with pytest.warns(covey.CoveyWarning, match="non_finite"):
        return covey.solve(
            "x' = dose * weight - sqrt(k) * x",
            x=0,
            dose=covey.levels(DOSES),
            weight=covey.levels(1, 3),
            k=covey.uniform(-0.1, 1),
            samples=120,
            times=[1, 2],
            t_end=2,
            dt=0.1,
            accuracy=False,
        )


def ended_well(result, column, **levels):
    chosen = result.status == covey.Status.FINISHED
    for name, level in levels.items():
        chosen &= result[name] == level
    return result[column][chosen]


def mean_and_error(values):
    return values.mean(), values.std(ddof=1) / np.sqrt(len(values))


def legend_of(panel):
    legend = panel.get_legend()
    return legend.get_title().get_text(), [text.get_text() for text in legend.get_texts()]


def band_at(band, x):
    points = band.get_paths()[0].vertices
    return points[points[:, 0] == x, 1].min(), points[points[:, 0] == x, 1].max()


def test_histograms_and_bands_are_split_by_level(study):
    histogram, bands, means = study.plot("x", by="dose").axes
    assert legend_of(histogram) == legend_of(bands) == legend_of(means) == ("dose", ["1", "2", "4"])
    assert means.get_xlabel() == "weight"
    for k, dose in enumerate(DOSES):
        counts, edges, _ = histogram.patches[k].get_data()
        assert counts.tolist() == np.histogram(ended_well(study, "x", dose=dose), edges)[0].tolist()
        low, middle, high = np.quantile(
            ended_well(study, "x@1", dose=dose), [0.05, 0.5, 0.95], method="inverted_cdf"
        )
        assert (bands.lines[k].get_ydata()[0], band_at(bands.collections[k], 1)) == (middle, (low, high))


def test_a_mean_has_its_standard_error(study):
    over_time, over_axis = study.plot("x", kind="mean").axes
    mean, error = mean_and_error(ended_well(study, "x@1"))
    assert band_at(over_time.collections[0], 1) == pytest.approx((mean - error, mean + error))
    assert over_axis.get_xlabel() == "dose"

    (panel,) = study.plot("x", over="t", by="weight").axes
    mean, error = mean_and_error(ended_well(study, "x@2", weight=3))
    assert band_at(panel.collections[1], 2) == pytest.approx((mean - error, mean + error))

    (panel,) = study.plot("x", over="dose", by="weight").axes
    mean, error = mean_and_error(ended_well(study, "x", dose=4, weight=3))
    bar = panel.containers[1].lines[2][0].get_segments()[2]
    np.testing.assert_allclose(bar, [[4, mean - error], [4, mean + error]])


def test_levels_may_be_starts_stops_or_an_array():
    rates = np.array([1.0, 1, 3, 3])
    result = covey.solve("x' = k", x=0, k=rates, t_end=1, stops=[covey.crossing("full", "x - 2")])
    assert legend_of(result.plot("x", by="stop").axes[0]) == ("stop", ["none", "full"])
    assert legend_of(result.plot("x", by=["a", "a", "b", "b"]).axes[0]) == ("", ["a", "b"])
    assert result.plot("x", over=rates).axes[0].lines[0].get_ydata() == pytest.approx([1, 2])
    grid = covey.solve("x' = 1", x=covey.levels(5, 7), t_end=1)
    assert legend_of(grid.plot(by="x").axes[0]) == ("x(t0)", ["5", "7"])


def test_arrays_are_plotted_and_what_is_left_out_is_named():
    result = covey.solve("th[i in 0..25]' = i; y' = 1", th=0, y=0, t_end=1, outputs=["max(y)"])
    figure = result.plot()
    assert [panel.get_xlabel() for panel in figure.axes] == [f"th[{k}]" for k in range(6)]
    assert "Not shown: th[6], th[7], th[8], th[9], th[10] and 17 more." in figure.texts[0].get_text()
    figure = result.plot("th")
    assert len(figure.axes) == 24
    assert "Not shown: th[24], th[25]." in figure.texts[0].get_text()
    assert not result.plot(["y", "th[25]"]).texts


def test_a_run_without_samples_has_its_mean_over_time():
    deck = {"model": {"equations": "x' = k"}, "values": {"x": 0, "k": {"levels": [1, 3]}, "t_end": 2}}
    result = covey.run(deck | {"output": {"times": [1, 2]}}, keep_samples=False)
    (panel,) = result.plot(kind="mean").axes
    assert band_at(panel.collections[0], 2) == pytest.approx((2, 6))
    with pytest.raises(ValueError, match="keep_samples=False"):
        result.plot(by="k")


def test_an_imported_model_goes_by_its_ids(tmp_path):
    from sbml_models import decay, from_file  # which skips without libSBML

    model = from_file(decay().event("A < 0.01", A="1"), tmp_path)
    grid = {"[A]": covey.levels(1, 2), "k": covey.levels(0, 1)}
    result = model.solve(grid, times=[0, 1], outputs=["max(A)"])
    (panel,) = result.plot("[A]", by="[A]", over="k").axes
    assert (panel.get_ylabel(), legend_of(panel)) == ("[A]", ("[A](t0)", ["1", "2"]))
    assert panel.containers[1].lines[0].get_ydata().tolist() == pytest.approx([2, 2 / np.e], 1e-4)
    assert result.plot().texts[0].get_text().startswith("Not shown: max(A). ")
    (panel,) = model.solve(times=[1], k=[1, 1, 2]).plot("R", by="k").axes
    assert legend_of(panel) == ("k", ["1", "2"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"by": "dosis"}, "'dosis', which is no axis or column"),
        ({"by": "k"}, "k has 120 levels, .* at most 10"),
        ({"by": [1, 2]}, r"shape \(2,\)"),
        ({"by": "dose", "kind": "map"}, "a map cannot be split"),
        ({"over": "dose", "kind": "bands"}, "`over` is for the plot 'mean'"),
        ({"kind": "means"}, "a kind of histogram, bands, mean, map"),
    ],
)
def test_bad_arguments(study, arguments, words):
    with pytest.raises(ValueError, match=words):
        study.plot(**arguments)


def test_bands_tell_of_samples_that_have_stopped_and_follow_logarithmic_times(tmp_path):
    stop = [covey.crossing("half", "x - 0.5")]
    result = covey.solve(
        "x' = -k * x", x=1, k=covey.levels([0.01, 0.02, 1]), t_end=10, times=[0.1, 1, 10], stops=stop
    )
    (panel,) = result.plot(kind="bands").axes
    assert "only 2 of 3 samples" in panel.get_xlabel() and panel.get_xscale() == "log"
