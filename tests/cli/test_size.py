import resource
from itertools import pairwise

import pytest
from conftest import VERSION, settings

RUN = ["run", "deck.toml"]
plain_build = pytest.mark.skipif(
    "sanitize" in VERSION or "Cuda" in VERSION, reason="this build reserves more address space than it uses"
)


def within(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


def test_quantiles_and_histogram_describe_the_results(covey):
    deck = [
        *RUN,
        *settings("ensemble.samples=1000", "statistics.quantiles=[0,0.1,0.5,1]", "statistics.bins=8"),
    ]
    values = sorted(float(row["x"]) for row in covey.rows(*deck))
    statistics = covey.report(*deck)["statistics"]["x"]
    expected = {"0": values[0], "0.1": values[99], "0.5": values[499], "1": values[-1]}
    assert statistics["quantiles"] == pytest.approx(expected, rel=0.01)
    edges = statistics["histogram"]["edges"]
    assert statistics["histogram"]["counts"] == [sum(a <= x <= b for x in values) for a, b in pairwise(edges)]
    assert len(edges) == 9
    assert covey.report(*deck, *settings("loop.batch_size=33"))["statistics"]["x"] == statistics


@plain_build
def test_the_default_batch_shrinks_to_the_memory(covey):
    # As one batch they would need 200 MiB more.
    large = [*RUN, *settings("ensemble.samples=5e6", "values.steps=1"), "--kokkos-num-threads=1"]
    report = covey.report(*large, preexec_fn=within(200))
    assert report["status_counts"]["finished"] == 5e6
    assert report["deck"]["loop"]["batch_size"] < 2**22


@plain_build
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            "run deck.toml --set ensemble.samples=1e9 --set loop.batch_size=1e9",
            "loop.batch_size = 1000000000",
        ),
        ("card --sizes 1e8", "--sizes 100000000"),
    ],
)
def test_a_request_beyond_the_memory_is_refused(covey, arguments, words):
    message = covey(*arguments.split(), "--kokkos-num-threads=1", status=2, preexec_fn=within(2000)).stderr
    assert words in message and "GiB of memory" in message


def test_a_request_beyond_the_disk_is_refused(covey):
    message = covey.refusal(*RUN, *settings("ensemble.samples=1e12"), "--output", "results.csv")
    assert "--output results.csv: this run needs about" in message and "TiB" in message
    assert covey.files() == ["deck.toml"]
