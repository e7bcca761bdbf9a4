"""The covey command, driven from outside. COVEY names the program."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "inputs"

DECK = """\
[model]
name = "oscillator"

[ensemble]
samples = 100

[values]
x = { uniform = [-1, 1] }
v = 0
omega = { uniform = [1, 10] }
zeta = 0.1
steps = { loguniform = [1, 100] }

[solver]
dt = 0.01
"""


class Covey:
    """Runs covey in a scratch folder, which holds DECK as deck.toml."""

    def __init__(self, folder):
        self.folder = folder
        self.program = os.environ.get("COVEY", str(ROOT / "build/bin/covey"))
        self.write("deck.toml", DECK)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.folder / name).read_text()

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def __call__(self, *arguments, status=0, **options):
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [self.program, *arguments], cwd=self.folder, stdout=subprocess.PIPE, **options
        )

    def report(self, *arguments):
        self(*arguments, "--report", "report.json")
        return json.loads(self.read("report.json"))

    def rows(self, *arguments):
        self(*arguments, "--output", "results.csv")
        return list(csv.DictReader(self.read("results.csv").splitlines()))

    def refusal(self, *arguments):
        """The one line with which covey refuses bad input."""
        done = self(*arguments, status=2)
        assert done.stderr.count("\n") == 1, done.stderr
        assert "sample-steps/s" not in done.stdout
        return done.stderr


@pytest.fixture
def covey(tmp_path):
    return Covey(tmp_path)


def settings(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]
