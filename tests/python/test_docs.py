"""Runs the code blocks of the manual's pages, in order."""

import itertools
import json
import os
import re
import sys

import pytest
from conftest import PROGRAM, ROOT, run


def follow(page, folder):
    """A TOML block's first line names its file. Python blocks that follow each other are one program.

    pip is left out.
    """
    environment = os.environ | {
        "PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}",
        "MPLBACKEND": "agg",
    }
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    printed = ""
    for language, group in itertools.groupby(blocks, key=lambda block: block[0]):
        codes = [code for _, code in group]
        if language == "python":
            printed += run(sys.executable, "-c", "".join(codes), cwd=folder, env=environment).stdout
        for code in codes:
            if language == "toml":
                (folder / code.split()[1]).write_text(code)
            elif language == "sh" and "pip " not in code:
                run("bash", "-ec", code, cwd=folder, env=environment)
    return printed


def test_the_tutorial(tmp_path):
    pytest.importorskip("matplotlib")
    from_python = float(follow("tutorials/tutorial.md", tmp_path))
    assert (
        from_python
        == json.loads((tmp_path / "epidemic.json").read_text())["statistics"]["ill@28"]["quantiles"]["0.5"]
    )
    assert "ill over t" in (tmp_path / "epidemic.html").read_text()
    assert (tmp_path / "ill.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_on_derivatives(tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("jax")
    follow("guide/derivatives.md", tmp_path)
    assert "dt/dw" in (tmp_path / "throws.csv").read_text()


def test_the_fitting_tutorial(tmp_path):
    pytest.importorskip("matplotlib")
    _, *parameters, profile = follow("tutorials/fitting.md", tmp_path).splitlines()
    assert [float(line.split()[1]) for line in parameters[:4]] == pytest.approx([1.5, 7, 40, 10], rel=0.02)
    assert list(map(float, profile.split()[-3::2])) == pytest.approx([6.89, 7.16], abs=0.01)
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_on_fitting(tmp_path):
    """A problem of our own stands in for the published one."""
    from test_petab import FIRST, problem_of  # which skips without petab

    problem_of(tmp_path, FIRST)
    (tmp_path / "problem.yaml").rename(tmp_path / "Boehm_JProteomeRes2014.yaml")
    assert follow("guide/fitting.md", tmp_path).count("reached by") == 3


def test_the_python_page(tmp_path):
    assert "{'finished': 1000000}" in follow("guide/python.md", tmp_path)


def test_the_dosing_tutorial(tmp_path):
    pytest.importorskip("matplotlib")
    assert float(follow("tutorials/dosing.md", tmp_path)) > 0.9
    assert (ROOT / "inputs/dosing.toml").read_text().partition("\n")[2] in (
        tmp_path / "dosing.toml"
    ).read_text()
    assert "C over t" in (tmp_path / "dosing.html").read_text()
    assert (tmp_path / "dosing.png").read_bytes().startswith(b"\x89PNG")


def test_the_ignition_tutorial(tmp_path):
    pytest.importorskip("cantera")
    pytest.importorskip("matplotlib")
    delay, reaction = follow("tutorials/ignition.md", tmp_path).splitlines()
    assert float(delay) == pytest.approx(3e-4, rel=0.1)
    assert reaction == "H + O2 <=> O + OH"
    assert (tmp_path / "ignition.png").read_bytes().startswith(b"\x89PNG")
    assert {"t", "T0", "P0"} < set((tmp_path / "delays.csv").read_text().partition("\n")[0].split(","))


def test_the_page_on_chemistry(tmp_path):
    pytest.importorskip("cantera")
    pytest.importorskip("musica")
    assert "(100,) (100, 10)" in follow("guide/chemistry.md", tmp_path)
    assert len((tmp_path / "cells.csv").read_text().splitlines()) == 101


def test_the_page_on_noise(tmp_path):
    (tmp_path / "inputs").symlink_to(ROOT / "inputs")
    assert float(follow("guide/noise.md", tmp_path)) == pytest.approx(1, 0.01)


def test_the_page_on_sbml(tmp_path):
    """A model of our own, with the same ids, stands in for the published one."""
    from sbml_models import Sbml  # which skips without libSBML

    model = Sbml().species("PX", 0.0).species("PY", 9.0).constants(KM=40.0, tau_prot=10.0)
    (tmp_path / "BIOMD0000000012.xml").write_text(model.reaction("R", {"PX": 1}, "KM - PX / tau_prot").text())
    assert "(301, 10000)" in follow("guide/sbml.md", tmp_path)
    assert (tmp_path / "bands.png").read_bytes().startswith(b"\x89PNG")
    assert "PX over t" in (tmp_path / "repressilator.html").read_text()


def test_the_page_on_simulations(tmp_path):
    assert follow("guide/simulation.md", tmp_path).split() == ["0", "100.1"]
