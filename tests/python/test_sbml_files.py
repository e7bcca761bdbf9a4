"""What from_sbml reads and write_deck writes: nothing is lost or misread."""

import os
import re
import stat
import sys
import tomllib

import numpy as np
import pytest
from conftest import needs_cpu, run
from sbml_models import Sbml, decay, from_file, with_rate

import covey

pytestmark = needs_cpu


@pytest.mark.parametrize("name", ["model.xml", "sub/../model.xml", "absent/../model.xml", "symbolic", "hard"])
def test_a_deck_does_not_replace_its_model(tmp_path, monkeypatch, name):
    source = tmp_path / "model.xml"
    source.write_text(decay().text())
    (tmp_path / "sub").mkdir()
    (tmp_path / "symbolic").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    monkeypatch.chdir(tmp_path)
    model = covey.from_sbml("model.xml")
    monkeypatch.chdir("sub")
    with pytest.raises(ValueError, match=r"would replace the input .*model\.xml"):
        model.write_deck(f"../{name}", times=[1])
    assert source.read_text() == decay().text()


def test_a_write_that_fails_midway_leaves_the_older_deck(tmp_path):
    (tmp_path / "model.xml").write_text(decay().text())
    (tmp_path / "deck.toml").write_text("older")
    code = """
import resource, covey
model = covey.from_sbml("model.xml")
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    model.write_deck("deck.toml", times=[1])
except OSError as error:
    print(error)
"""
    done = run(sys.executable, "-B", "-c", code, cwd=tmp_path, env=os.environ | {"COVEY_COMPILE": "never"})
    assert "File too large: 'deck.toml'" in done.stdout
    assert (tmp_path / "deck.toml").read_text() == "older"
    assert sorted(os.listdir(tmp_path)) == ["deck.toml", "model.xml"]


def test_a_replaced_deck_keeps_its_link_and_permissions(tmp_path):
    deck, link = tmp_path / "deck.toml", tmp_path / "link.toml"
    deck.touch(0o600)
    link.symlink_to(deck)
    from_file(decay(), tmp_path).write_deck(link, times=[1])
    assert tomllib.loads(deck.read_text())["values"]["k"] == 0.5
    assert (link.is_symlink(), stat.S_IMODE(deck.stat().st_mode)) == (True, 0o600)


@pytest.mark.parametrize("kind", ["array", "list", "scalar array", "tensor"])
def test_a_result_does_not_follow_the_callers_array(tmp_path, kind):
    model = from_file(Sbml().species("A", 10.0).reaction("R", {"A": -1}, "0"), tmp_path)
    size = {"array": np.ones(1), "list": [1.0], "scalar array": np.ones(())}.get(kind)
    size = pytest.importorskip("torch").ones(1).double() if size is None else size
    results = []
    for value in (1, 2, 4):
        size[() if kind == "scalar array" else 0] = value
        results.append(model.solve(times=[1], cell=size))
    assert [result.saved["[A]"].item() for result in results] == [10, 5, 2.5]


def assert_refused(text, marker, value, folder):
    line = text[: text.index(marker)].count("\n") + 1
    with pytest.raises(ValueError, match=rf"model\.xml:{line}: .*{re.escape(repr(value))}"):
        from_file(text, folder)


@pytest.mark.parametrize(
    ("attributes", "value"),
    [
        *(
            ("", value)
            for value in ("0,5", "1.5abc", "1 000", "0x10", "1d3", "1e", "1.2.3", "1_0", "1<sep/>2")
        ),
        *(('type="integer"', value) for value in ("1.5", "1e3", "1,000")),
        *(('type="e-notation"', value) for value in ("1,5<sep/>2", "1<sep/>2.5", "1<sep/>2<sep/>3")),
        *(('type="rational"', value) for value in ("1.5<sep/>2", "1<sep/>2,5", "1/2")),
        ('type="integer" base="16"', "10"),
    ],
)
def test_a_malformed_number_in_math_is_refused(tmp_path, attributes, value):
    assert_refused(with_rate(f"<cn {attributes}> {value} </cn>"), "<cn ", value, tmp_path)


@pytest.mark.parametrize("value", ["", "0,5", "0x10"])
@pytest.mark.parametrize("key", ["size", "initialAmount", "value", "stoichiometry"])
def test_a_malformed_number_in_an_attribute_is_refused(tmp_path, key, value):
    attribute = f' {key}="{value}"'
    assert_refused(re.sub(f' {key}="[^"]*"', attribute, decay().text(), count=1), attribute, value, tmp_path)


def test_well_formed_numbers_are_read_and_annotations_are_not(tmp_path):
    numbers = '<cn>+.5E+1</cn><cn>\n2.\n</cn><cn type="integer">-3.0</cn><cn type="rational">1<sep/>4</cn>'
    text = with_rate(f'<apply><plus/>{numbers}<cn type="e-notation"> 1.5 <sep/> -1 </cn></apply>')
    remark = '<annotation><cn xmlns="http://www.w3.org/1998/Math/MathML">0,5</cn></annotation>'
    model = from_file(text.replace("<listOfCompartments>", remark + "<listOfCompartments>"), tmp_path)
    assert model.solve(times=[1]).x == pytest.approx(4.4)
