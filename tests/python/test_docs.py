"""Runs the code blocks of the manual's pages, in order."""

import json
import os
import re
import sys

import pytest
from conftest import PROGRAM, ROOT, run


def follow(page, folder):
    """A TOML block's first line names its file. The Python blocks are one program. pip is left out."""
    environment = os.environ | {
        "PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}",
        "MPLBACKEND": "agg",
    }
    program = ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        if language == "toml":
            (folder / code.split()[1]).write_text(code)
        elif language == "sh" and "pip " not in code:
            run("bash", "-ec", code, cwd=folder, env=environment)
        elif language == "python":
            program += code
    return run(sys.executable, "-c", program, cwd=folder, env=environment).stdout


def test_the_tutorial(tmp_path):
    pytest.importorskip("matplotlib")
    from_python = float(follow("tutorial.md", tmp_path))
    assert (
        from_python
        == json.loads((tmp_path / "epidemic.json").read_text())["statistics"]["ill@28"]["quantiles"]["0.5"]
    )
    assert "ill over t" in (tmp_path / "epidemic.html").read_text()
    assert (tmp_path / "ill.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_on_derivatives(tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("jax")
    follow("derivatives.md", tmp_path)
    assert "dt/dw" in (tmp_path / "throws.csv").read_text()


def test_the_fitting_tutorial(tmp_path):
    pytest.importorskip("scipy")
    *parameters, loss, share = map(float, follow("fitting.md", tmp_path).split())
    assert parameters == pytest.approx([1.5, 7, 40, 10], rel=0.1)
    assert 5 < loss < 30
    assert share > 0.25


def test_the_python_page(tmp_path):
    assert "{'finished': 1000000}" in follow("python.md", tmp_path)


def test_the_dosing_tutorial(tmp_path):
    pytest.importorskip("matplotlib")
    assert float(follow("dosing.md", tmp_path)) > 0.9
    assert (ROOT / "inputs/dosing.toml").read_text().partition("\n")[2] in (
        tmp_path / "dosing.toml"
    ).read_text()
    assert "C over t" in (tmp_path / "dosing.html").read_text()
    assert (tmp_path / "dosing.png").read_bytes().startswith(b"\x89PNG")
