"""The page of --plot."""

import re

import pytest
from conftest import deck_of_draws, on_ranks, settings

GRID = {"x": 1, "omega": "{ grid = [1, 10, 6] }", "zeta": "{ loggrid = [0.01, 1, 4] }", "steps": 50}


def figures(page):
    return dict(re.findall(r'<figure class="plot" aria-label="([^"]*)">(.*?)</figure>', page, re.DOTALL))


@on_ranks(2)
def test_the_page_has_each_kind_of_plot(covey, ranks):
    covey.write("<b>.toml", deck_of_draws(GRID, ""))
    covey(
        "run",
        "<b>.toml",
        *settings("output.times=[0.1,0.3]", "statistics.bins=5"),
        "--plot",
        "p.html",
        ranks=ranks,
    )
    page = covey.read("p.html")
    assert "<b>" not in page
    assert "<script" not in page
    histograms, rest = page.split("Over the saved times")
    bands, maps = rest.split("Over the grid")
    assert figures(histograms)["x"].count("<rect x=") == 5
    assert "1 to 99%" in figures(bands)["v over t"]
    assert figures(maps)["x"].count("<rect x=") == 24
    assert "omega across, zeta up" in figures(maps)["x"]


def test_the_page_shows_arrays_and_names_what_it_leaves_out(covey):
    covey.write(
        "deck.toml",
        """
model.equations = "th[i in 0..29]' = k * i"
values = { th = 0, k = { grid = [1, 2, 3] }, t_end = 1 }
output = { times = [1], values = ["max(th[1])"] }
""",
    )
    covey("run", "deck.toml", "--plot", "p.html")
    page = covey.read("p.html")
    assert "th[23] over t" in figures(page)
    notes = re.findall(r"Not shown: th\[24\], .*? and (\d+) more", page)
    assert notes == ["1", "1", "2"]


def test_a_map_shows_the_results(covey):
    covey.write("deck.toml", deck_of_draws(GRID, ""))
    xs = [
        float(row["x"]) for row in covey.rows("run", "deck.toml", "--plot", "p.html", "--checkpoint", "saved")
    ]
    shown = figures(covey.read("p.html").split("Over the grid")[1])["x"]
    colours = re.findall(r'<rect x=[^>]*fill="(#\w+)"', shown)
    assert colours[xs.index(min(xs))] == "#281e6e"
    assert colours[xs.index(max(xs))] == "#fae63c"
    assert float(re.search(r"from (\S+) \(dark", shown)[1]) == pytest.approx(min(xs), abs=1e-3)


@pytest.mark.parametrize(
    "x", ["0", "nan", "{ uniform = [1e9, 1.00000001e9] }", "{ levels = [-1e308, 1e308] }"]
)
def test_odd_data_gives_a_whole_page(covey, x):
    covey.write("deck.toml", deck_of_draws({"x": x}, "samples = 10", "[output]\ntimes = [0]"))
    covey("run", "deck.toml", "--plot", "p.html")
    page = covey.read("p.html")
    assert not re.search(r"\b(nan|inf)\b", re.sub("Warning: .*", "", page))
    assert ("Warning: 10 of 10 samples" in page) == (x == "nan")


def test_the_page_is_checked_like_any_target(covey):
    assert "already reads or writes" in covey.refusal("run", "deck.toml", "--plot", "deck.toml")
    assert "no effect on compare" in covey.refusal("--plot", "p.html", "compare", "deck.toml")


def test_bands_tell_of_samples_that_have_ended(covey):
    ends = settings("ensemble.samples=3", "values.t_end={levels=[1,2,2]}", "output.times=[0.5,1.5]")
    covey("run", "deck.toml", *ends, "--plot", "page.html")
    assert "Only 2 of 3 samples are present" in covey.read("page.html")
