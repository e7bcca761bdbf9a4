"""The interpreter and the compiled C, each as the other's test."""

import json
import os
import random

import pytest
from conftest import INPUTS, essence, needs_cpu, on_ranks, settings
from test_expressions import FUNCTIONS, call, expression

pytestmark = needs_cpu

PENDULUM = ["run", INPUTS / "pendulum.toml", *settings("ensemble.samples=100")]
WAYS = {
    "rk4": ["solver.dt=0.03"],
    "rk4 at times": ["solver.dt=0.03", "output.times=[0.1]"],
    "rk4 forward": ["solver.dt=0.03", 'output.sensitivities=["p", "a"]'],
    "dopri5": ["solver.method=dopri5"],
    "dopri5 forward": ["solver.method=dopri5", 'output.sensitivities=["q"]'],
    "rkf78": ["solver.method=rkf78"],
    "rodas4": ["solver.method=rodas4"],
    "rodas4 forward": ["solver.method=rodas4", 'output.sensitivities=["b"]'],
}


def environment(**variables):
    return {"env": os.environ | {f"COVEY_{name}": str(value) for name, value in variables.items()}}


def random_deck(rng, functions, has_stop):
    texts = [*(call(rng, name, 1) for name in functions), *(expression(rng, 3) for _ in range(3))]
    # The test keeps a NaN or an infinity from ending the sample.
    lines = [f"h{k} = {text}; y[{k}]' = if(abs(h{k}) < 99, h{k}, -1)" for k, text in enumerate(texts)]
    stop = '[[stop]]\nname = "s"\ncrossing = "a - 0.5"\n' if has_stop else ""
    values = "".join(f"{name} = {{ uniform = [0.1, 0.9] }}\n" for name in ("a", "b", "p", "q", "t_end"))
    equations = "\n".join(["a' = p * sin(b + t) - a; b' = q * a - b; y[0](t0) = p / q", *lines])
    return (
        f"[model]\nequations = {json.dumps(equations)}\n{stop}[ensemble]\nsamples = 61\n"
        f"[solver]\nmax_steps = 40\n[values]\ny = 0\n{values}"
    )


@pytest.mark.parametrize("way", WAYS)
def test_random_equations_have_the_same_bits_either_way(covey, way):
    """Each method meets every function in one of the precisions, and the plain loop in one."""
    seed = int(os.environ.get("COVEY_TEST_SEED", "1"))
    rng = random.Random(f"{way} {seed}")
    names = rng.sample(list(FUNCTIONS), len(FUNCTIONS))
    for half, precision in enumerate(rng.sample(["float64", "float32"], 2)):
        covey.write("deck.toml", random_deck(rng, names[half::2], has_stop=half == 1 and way != "rk4"))
        run = ["run", "deck.toml", *settings(*WAYS[way], f"solver.precision={precision}")]
        if "solver.dt=0.03" not in WAYS[way]:
            run += settings("solver.rtol=1e-4")
        interpreted = covey.report(*run, **environment(COMPILE="never"))
        assert interpreted["model_code"] == "interpreted"
        assert interpreted["sample_steps"] > 61
        for variant in ["auto", "plain"][: half + 1]:
            compiled = covey.report(*run, "--variant", variant, **environment(COMPILE="always"))
            assert compiled["model_code"] == "compiled"
            assert essence(compiled) == essence(interpreted)


@pytest.mark.parametrize("method", ["rk4", "dopri5"])
def test_a_model_that_is_compiled_in_pieces_has_the_same_bits(covey, method):
    equations = "x[i in 0..399]' = (x[mod(i + 1, 400)] - x[mod(i - 2, 400)]) * x[mod(i - 1, 400)] - x[i] + 8"
    covey.write(
        "deck.toml",
        f'[model]\nequations = "{equations}"\n[ensemble]\nsamples = 30\n[solver]\ndt = 0.01\n'
        f'method = "{method}"\n[values]\nx = {{ normal = [0, 1] }}\nt_end = {{ uniform = [0, 0.2] }}\n',
    )
    reports = [covey.report("run", "deck.toml", **environment(COMPILE=mode)) for mode in ("never", "always")]
    assert [report["model_code"] for report in reports] == ["interpreted", "compiled"]
    assert reports[0]["checksum"] == reports[1]["checksum"]


def test_compiled_code_takes_over_in_a_long_run(covey):
    # A busy machine may need a longer run before its compiler is done.
    for steps in (1e5, 1e6, 1e7):
        run = [*PENDULUM, *settings(f"values.steps={steps}", "values.damping=0")]
        cache = covey.folder / f"cache{steps}"
        first = covey.report(*run, **environment(CACHE_DIR=cache))
        if first["model_code"] != "interpreted":
            break
    second = covey.report(*run, **environment(CACHE_DIR=cache))
    assert (first["model_code"], second["model_code"]) == ("both", "compiled")
    assert first["checksum"] == second["checksum"]


@on_ranks(2)
@pytest.mark.parametrize("compiler", ["/no/such/compiler", "false"])
def test_a_bad_compiler_costs_one_warning(covey, compiler, ranks):
    options = environment(COMPILE="always", CC=compiler, CACHE_DIR=covey.folder / "cache")
    done = covey(*PENDULUM, "--repeat", "2", "--report", "report.json", ranks=ranks, **options)
    assert done.stderr.count("the equations are interpreted") == 1
    report = json.loads(covey.read("report.json"))
    assert report["model_code"] == "interpreted"
    assert report["checksum"] == covey.report(*PENDULUM)["checksum"]


def test_a_compiler_that_changes_the_arithmetic_is_not_used(covey):
    covey.write(
        "cc", '#!/bin/sh\nfor a; do case $a in *.c) sed -i "s/ \\* v/ + v/" "$a";; esac; done\nexec cc "$@"\n'
    )
    (covey.folder / "cc").chmod(0o700)
    options = environment(COMPILE="always", CC=covey.folder / "cc", CACHE_DIR=covey.folder / "cache")
    done = covey(*PENDULUM, **options)
    assert "changed their arithmetic" in done.stderr
    assert covey.report(*PENDULUM)["checksum"] in done.stdout


def test_a_run_needs_no_home_and_no_path(covey):
    assert covey.report(*PENDULUM, env={})["model_code"] == "interpreted"


def test_an_unknown_mode_is_refused(covey):
    assert "auto, never or always" in covey(*PENDULUM, status=2, **environment(COMPILE="yes")).stderr
