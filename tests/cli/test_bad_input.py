import pytest
from conftest import DECK, settings


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[solver]", "[solvr]", ["deck.toml:14", "did you mean 'solver'"]),
        ("samples = 100", "sampels = 100", ["deck.toml:5", "ensemble.sampels", "did you mean 'samples'"]),
        ("samples = 100", "samples = -5", ["deck.toml:5", "ensemble.samples = -5", "whole number"]),
        ("samples = 100", "samples = 2.5", ["ensemble.samples = 2.5", "whole number"]),
        ("samples = 100", "samples = 1e30", ["1e+30", "limit of 1000000000000"]),
        ("samples = 100", 'samples = "many"', ["'many'"]),
        ("samples = 100", "", ["ensemble.samples is missing"]),
        ("samples = 100", 'file = "absent.csv"', ["deck.toml:5", "no file absent.csv"]),
        ('"oscillator"', '"oscilator"', ["deck.toml:2", "did you mean 'oscillator'"]),
        ("v = 0", "", ["values.v is missing"]),
        ("v = 0", "v = true", ["deck.toml:9", "values.v = true"]),
        ("v = 0", "v = [0, 1]", ["values.v = [0, 1]", "distribution"]),
        ("v = 0", "v = 0\nv = 1", ["deck.toml:10", "not valid TOML"]),
        ("zeta = 0.1", "zetta = 0.1", ["deck.toml:11", "did you mean 'zeta'"]),
        ("zeta = 0.1", "zeta = 0,1", ["deck.toml:11", "'zeta = 0,1'"]),
        ("uniform = [-1, 1]", "unifrom = [-1, 1]", ["deck.toml:8", "did you mean 'uniform'"]),
        ("uniform = [-1, 1]", "uniform = [1, -1]", ["values.x", "1 is above the upper bound -1"]),
        ("uniform = [-1, 1]", "uniform = [1]", ["values.x.uniform = [1]", "two numbers"]),
        ("uniform = [-1, 1]", "uniform = [0, inf]", ["not finite"]),
        ("uniform = [-1, 1]", "normal = [0, -2]", ["deviation", "-2"]),
        ("uniform = [-1, 1]", "grid = [0, 1, 0]", ["number of points"]),
        ("uniform = [-1, 1]", "linspace = [0, 1, 2.5]", ["whole number"]),
        ("loguniform = [1, 100]", "loguniform = [0, 100]", ["deck.toml:12", "above 0"]),
        ("{ loguniform = [1, 100] }", "-3", ["values.steps = -3", "0 or more"]),
        ("{ loguniform = [1, 100] }", "nan", ["values.steps = nan"]),
        ("{ loguniform = [1, 100] }", "1e15", ["max_steps", "1e+15"]),
        ("steps = { loguniform = [1, 100] }", "t_end = 1e300", ["max_steps", "t_end"]),
        ("steps = { loguniform = [1, 100] }", "", ["steps or t_end"]),
        ("v = 0", "v = 0\nt_end = 1", ["deck.toml:10", "both"]),
        ("dt = 0.01", "", ["solver.dt is missing"]),
        ("dt = 0.01", "dt = 0", ["deck.toml:15", "solver.dt = 0", "above 0"]),
        ("dt = 0.01", "dt = nan", ["solver.dt = nan"]),
        ("dt = 0.01", 'dt = 1e-60\nprecision = "float32"', ["range of float32"]),
        ("dt = 0.01", "dt = 0.01\nrtol = 1e-6", ["deck.toml:16", "solver.rtol", "no effect on rk4"]),
        ("dt = 0.01", 'dt = 0.01\nmethod = "rk5"', ["did you mean 'rk4'"]),
        ("dt = 0.01", 'dt = 0.01\nmethod = "RK45"', ["SciPy's", "'dopri5'"]),
        ("dt = 0.01", "dt = 0.01\nmax_steps = 3e9", ["limit of 2000000000"]),
        ("dt = 0.01", 'dt = 0.01\n[loop]\nvariant = "per_step"', ["deck.toml:17", "did you mean 'per-step'"]),
        ("dt = 0.01", "dt = 0.01\n[loop]\nsteps_per_launch = 0", ["loop.steps_per_launch = 0"]),
        ("[model]", "loop = 3\n[model]", ["deck.toml:1", "must be a table"]),
    ],
)
def test_bad_deck(covey, old, new, words):
    assert old in DECK
    covey.write("deck.toml", DECK.replace(old, new))
    message = covey.refusal("run", "deck.toml")
    for word in words:
        assert word in message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("rnu deck.toml", "did you mean 'run'"),
        ("deck.toml", "covey run deck.toml"),
        ("run", "DECK"),
        ("run absent.toml", "absent.toml: cannot read it"),
        ("run .", "folder"),
        ("run deck.toml extra", "'extra'"),
        ("run deck.toml --varient fused", "did you mean '--variant'"),
        ("run deck.toml --variant fuse", "did you mean 'fused'"),
        ("run deck.toml --policy teams", "did you mean 'team'"),
        ("run deck.toml --repeat 0", "--repeat '0'"),
        ("run deck.toml --repeat", "--repeat"),
        ("run deck.toml --set samples=5", "as in ensemble.samples"),
        ("run deck.toml --set ensemble.samples", "KEY=VALUE"),
        ("run deck.toml --set ensemble.sample=5", "--set: ensemble.sample = 5"),
        ("run deck.toml --set ensembel.samples=5", "did you mean 'ensemble'"),
        ("run deck.toml --set values.x={uniform=[0", "no TOML value"),
        ("run deck.toml --output results.txt", ".csv or .h5"),
        ("run deck.toml --checkpoint-every 5", "without --checkpoint"),
        ("run deck.toml --checkpoint saved --checkpoint-every soon", "'soon'"),
        ("run deck.toml --checkpoint saved --repeat 2", "--repeat"),
        ("run deck.toml --checkpoint absent/saved", "cannot write it"),
        ("run deck.toml --set statistics.quantiles=[50]", "from 0 to 1"),
        ("run deck.toml --kokkos-threads=2", "did you mean '--kokkos-num-threads'"),
        ("run deck.toml --kokkos-num-threads=two", "--kokkos-num-threads=two"),
        ("compare deck.toml --variant fused,binnd", "did you mean 'binned'"),
        ("compare deck.toml --output results.csv", "--output"),
    ],
)
def test_bad_command_line(covey, arguments, words):
    assert words in covey.refusal(*arguments.split())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        pytest.param("a = " + "[" * 100_000, "limit of 32 levels", id="brackets"),
        pytest.param("a" + ".a" * 100_000 + " = 1", "limit of 32 levels", id="dotted key"),
        pytest.param(("#" * 999 + "\n") * 17_000, "limit of 16777216 bytes", id="size"),
        pytest.param("#" * 2_000_000, "longer than the limit", id="line"),
        pytest.param(b"\x7fELF\x00\x00", "not a text file", id="binary"),
    ],
)
def test_limits(covey, content, words):
    covey.write("deck.toml", content)
    assert words in covey.refusal("run", "deck.toml")


def test_control_characters_do_not_reach_the_terminal(covey):
    covey.write("deck.toml", DECK.replace('"oscillator"', r'"\u001b[2J\n"'))
    assert "\\x1b[2J\\x0a" in covey.refusal("run", "deck.toml")


def test_an_override_cannot_smuggle_in_other_keys(covey):
    assert "ensemble.seed" in covey.refusal("run", "deck.toml", *settings("ensemble.seed=1\nsolver.dt=5"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_deck_as_windows_saves_it(covey, encoding):
    expected = covey.report("run", "deck.toml")["checksum"]
    covey.write("saved.toml", ("# Dämpfung " + "." * 80 + "\n" + DECK).replace("\n", "\r\n").encode(encoding))
    assert covey.report("run", "saved.toml")["checksum"] == expected


def test_an_override_of_t_end_replaces_steps(covey):
    assert {row["steps"] for row in covey.rows("run", "deck.toml", *settings("values.t_end=0.5"))} == {"50"}
