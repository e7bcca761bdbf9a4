"""The man page and the completion, against the command's own help."""

import re
import shutil
import subprocess

import pytest
from conftest import PROGRAM, ROOT

MANUAL = ROOT / "miniapp/cli/covey.1"
COMMANDS = ["run", "compare", "compile", "emit", "flame", "card", "report", "decks"]


def completions(*words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _covey "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}" """
    command = ["bash", "-c", script, "bash", ROOT / "miniapp/cli/covey.bash", PROGRAM, *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_the_man_page_names_every_command_option_and_variant(covey):
    words = set(re.findall(r"[\w-]+", MANUAL.read_text().replace("\\-", "-")))
    assert re.findall(r"^  (\w+)  ", covey("--help").stdout, re.MULTILINE) == COMMANDS
    for command in COMMANDS:
        assert {command, *completions(command, "--")} <= words
    assert set(completions("run", "--variant", "")) <= words


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_the_man_page_formats_without_warnings():
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", MANUAL], capture_output=True, text=True, check=True
    )
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["com"], ["compare", "compile"]),
        (["compare", "deck.toml", "--sw"], ["--sweep"]),
        (["run", "--sw"], []),
        (["run", "--variant", "pl"], ["plain"]),
        (["compare", "--variant", "plain,bi"], ["plain,binned"]),
        (["card", "--quick", "--policy", "t"], ["team"]),
        (["card", "--section", "ke"], ["kepler"]),
        (["flame", "--p"], ["--policy", "--plot"]),
        (["run", "--report", ""], []),
    ],
)
def test_completion(words, offered):
    assert completions(*words) == offered


def test_every_listed_deck_has_a_description_and_runs_by_its_name(covey):
    listed = dict(re.findall(r"^(\w+)  +(\w.*\.)$", covey("decks").stdout, re.MULTILINE))
    assert sorted(listed) == sorted(path.stem for path in (ROOT / "inputs").glob("*.toml"))
    by_path = covey.report("run", ROOT / "inputs/from_csv.toml")
    (covey.folder / "from_csv").mkdir()
    assert covey.report("run", "from_csv")["checksum"] == by_path["checksum"]
    assert "pendulun" in covey.refusal("run", "pendulun")


def test_a_file_of_a_deck_s_name_wins(covey):
    covey.write("pendulum", covey.read("deck.toml"))
    assert covey.report("run", "pendulum")["deck"]["model"]["name"] == "oscillator"


def test_the_version_is_the_same_everywhere(covey):
    version = covey("--version").stdout.split()[1]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert re.search(r"^## ([\d.]+)$", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == version
    assert f"covey@{version}" in (ROOT / "bench/ramble/applications/covey/application.py").read_text()
