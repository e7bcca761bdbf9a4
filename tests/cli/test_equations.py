"""Decks with typed equations."""

import json

import pytest
from conftest import INPUTS, essence, on_ranks, settings

OSCILLATOR = ["run", INPUTS / "typed_oscillator.toml", *settings("ensemble.samples=500")]
PROJECTILE = ["run", INPUTS / "typed_projectile.toml", *settings("ensemble.samples=200")]


def deck(equations, rest="x = 1", stops=""):
    return (
        f"[model]\nequations = {equations}\n{stops}\n"
        f"[ensemble]\nsamples = 1\n[solver]\ndt = 0.1\n[values]\nt_end = 1\n{rest}\n"
    )


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_the_typed_oscillator_has_the_built_in_ones_bits(covey, precision):
    options = settings("ensemble.samples=500", f"solver.precision={precision}")
    built_in = covey.report("run", INPUTS / "spread1000.toml", *options)
    typed = covey.report(*OSCILLATOR, *options)
    assert built_in["verification"]["passed"]
    assert typed["checksum"] == built_in["checksum"]
    assert typed["verification"]["passed"] is None


@pytest.mark.parametrize("method", ["dopri5", "rkf78"])
def test_a_typed_stop_is_where_the_built_in_one_is(covey, method):
    options = settings("ensemble.samples=50", "values.c=0.01", f"solver.method={method}")
    built_in = covey.rows("run", INPUTS / "projectile.toml", *options)
    typed = covey.rows(*PROJECTILE, *options)
    for ours, theirs in zip(typed, built_in, strict=True):
        assert ours["stop"] == "ground"
        for column in ("t", "x", "x@0.5"):
            assert float(ours[column]) == pytest.approx(float(theirs[column]), rel=1e-6)


def test_every_variant_agrees_on_typed_stops(covey):
    covey("compare", *PROJECTILE[1:])
    rows = covey.rows(*PROJECTILE)
    assert {row["stop"] for row in rows} == {"ground", "slow"}
    assert all((float(row["u"]) <= 2) for row in rows if row["stop"] == "slow")


@on_ranks(3)
def test_ranks_and_a_checkpoint_change_nothing(covey, ranks):
    expected = covey.report(*PROJECTILE)
    assert essence(covey.report(*PROJECTILE, "--checkpoint", "saved", ranks=ranks)) == essence(expected)
    assert expected["deck"]["stop"][1] == {"name": "slow", "when": "u <= slowest"}
    assert expected["deck"]["model"]["equations"].startswith("drag = ")
    covey.write("other.toml", PROJECTILE[1].read_text().replace('"slow"', '"still"'))
    refusal = covey.refusal("run", "other.toml", *PROJECTILE[2:], "--checkpoint", "saved")
    assert "another deck: stop.1" in refusal


def test_a_stiff_model_meets_its_published_value(covey):
    text = deck('''"x' = v; v' = mu * (1 - x^2) * v - x"''', "x = 2\nv = 0\nmu = 1000")
    covey.write("deck.toml", text.replace("dt = 0.1", 'method = "rodas4"\nrtol = 1e-10\natol = 1e-10'))
    (row,) = covey.rows("run", "deck.toml", *settings("values.t_end=2000"))
    assert float(row["x"]) == pytest.approx(1.706167732170469, rel=1e-7)
    assert float(row["v"]) == pytest.approx(-0.8928097010248125e-3, rel=1e-7)


def test_values_may_come_from_a_file(covey):
    covey.write("samples.csv", "t,X,ω\n9,1,2\n")
    equations = '''"x' = v; v' = -ω^2 * x - 2 * T * ω * v"'''
    covey.write("deck.toml", deck(equations, "v = 0\nT = 0").replace("samples = 1", 'file = "samples.csv"'))
    (row,) = covey.rows("run", "deck.toml")
    assert (float(row["x"]), row["ω"], row["T"]) == (pytest.approx(-0.41615, abs=1e-4), "2", "0")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (deck('"""\nx\' = -k * x\n"""'), "deck.toml:3:7: unknown name 'k'"),
        (deck('"x\' = -omgea"', "x = 1\nomega = 1"), "2:20: unknown name 'omgea': it is no state or helper"),
        (deck('"x\' = -omgea"', "x = 1\nomega = 1"), "the nearest is 'omega'"),
        (deck('"""\nx\' = v\n  v\' = -x"""'), "deck.toml:4:3: the state 'v' has no initial value"),
        (deck("'''\nx' = a\na = 1 + a\n'''"), "deck.toml:4:9: 'a' is defined by itself"),
        (deck('"\\u03c9 = 1\\n\\tx\' = ω $"'), "deck.toml:2:35: '$' cannot stand"),
        (deck('"""x\' = \\\n    1 $"""'), "deck.toml:3:7: '$' cannot stand"),
        (deck('"""\nx\' = $"""').replace("\n", "\r\n"), "deck.toml:3:6: '$' cannot stand"),
        (deck('"x\' = 1"', "x = 1\ny = 2"), "values.y = 2: unknown value 'y'"),
        (deck("3"), "model.equations = 3: it must be text"),
        (deck('"x\' = 1"', stops='name = "lorenz"'), "a name or equations, and this has both"),
        (deck('"x\' = 1"', stops='[[stop]]\nname = "s"\nwhen = "y > 1"'), "deck.toml:5:9: unknown name 'y'"),
        (deck('"x\' = 1"', stops='[[stop]]\nname = "s"'), "deck.toml:3: stop.crossing is missing"),
        (deck('"x\' = 1"', stops='[[stop]]\ncrossing = "x"'), "stop.name is missing"),
        (deck('"x\' = 1"', stops='[stop]\nname = "s"'), "as in [[stop]]"),
        (deck('"x\' = 1"', stops='[[stop]]\nname = "s"\ncrossing = "x"\n' * 2), "7: stop.name = 's'"),
        (
            deck('"x\' = 1"', stops='[[stop]]\nname="s"\nwhen="x>1"\ndirection="rising"'),
            "no effect on `when`",
        ),
        ('[model]\nname = "lorenz"\n[[stop]]\nname = "s"', "give it, or give `when`"),
    ],
)
def test_a_mistake_is_found_in_the_deck(covey, text, message):
    covey.write("deck.toml", text)
    assert message in covey.refusal("run", "deck.toml")


def test_a_mistake_on_the_command_line_is_found_there(covey):
    refusal = covey.refusal(*OSCILLATOR, "--set", "model.equations=" + json.dumps("x' = 1\nv' = ?"))
    assert "--set model.equations, line 2, column 6" in refusal
