"""The folders' order, which docs/developer/architecture.md gives."""

import graphlib
import re

import pytest
from conftest import ROOT


def layers(heading):
    """The folders of the table under a heading, from the lowest."""
    section = (
        (ROOT / "docs/developer/architecture.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    )
    return re.findall(r"^\| `(\w+)/` \|", section, re.MULTILINE)


@pytest.mark.parametrize(
    ("heading", "top", "prefix"),
    [("The library", "src/covey/detail", "covey/detail/"), ("The command", "miniapp", "")],
)
def test_a_folder_includes_only_those_before_it(heading, top, prefix):
    order = layers(heading)
    assert sorted(order) == sorted(path.name for path in (ROOT / top).iterdir() if path.is_dir())
    faults = []
    for position, folder in enumerate(order):
        for source in (ROOT / top / folder).rglob("*.[ch]pp"):
            included = re.findall(rf'^#include "{prefix}(\w+)/', source.read_text(), re.MULTILINE)
            faults += [f"{source} includes {other}/" for other in included if other in order[position + 1 :]]
    assert faults == []


def test_the_manual_shows_each_public_header():
    source = ROOT / "src"
    headers = {str(path.relative_to(source)) for path in source.glob("covey/**/*.h*")}
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    public = sorted(header for header in headers if not header.startswith("covey/detail/"))
    assert 1 <= len(public) <= 25
    assert [header for header in public if header not in manual] == []


def test_the_python_modules_import_each_other_in_no_circle():
    needs = {}
    for module in (ROOT / "src/python/covey").glob("_[a-z]*.py"):
        imports = re.findall(r"^\s*from covey(?:\.(\w+))? import (.*)", module.read_text(), re.MULTILINE)
        needs[module.stem] = [
            name for one, several in imports for name in ([one] if one else several.split(", "))
        ]
    order = list(graphlib.TopologicalSorter(needs).static_order())
    assert order.index("_tables") < order.index("_plots") < order.index("_result")
