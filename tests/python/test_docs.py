"""Runs the code blocks of the manual's pages, in order."""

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
    from_deck, from_python = map(float, follow("tutorial.md", tmp_path).split())
    assert from_deck == pytest.approx(from_python, rel=0.03)
    for picture in ("deck.png", "python.png"):
        assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")


def test_the_page_on_derivatives(tmp_path):
    pytest.importorskip("torch")
    follow("derivatives.md", tmp_path)
    assert "dt/dw" in (tmp_path / "throws.csv").read_text()


def test_the_python_page(tmp_path):
    assert "{'finished': 1000000}" in follow("python.md", tmp_path)
