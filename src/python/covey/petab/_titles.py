"""Warns of columns that look meant for PEtab, which allows any further column and so would ignore them."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from covey import _warnings

# These are the optional columns that change the result, by the version and the kind of table.
TITLES = {
    1: {
        "parameter": (
            "objectivePriorType",
            "objectivePriorParameters",
            "initializationPriorType",
            "initializationPriorParameters",
        ),
        "observable": ("observableTransformation", "noiseDistribution"),
        "measurement": ("preequilibrationConditionId", "observableParameters", "noiseParameters"),
    },
    2: {
        "parameter": ("priorDistribution", "priorParameters"),
        "observable": ("noiseDistribution", "observablePlaceholders", "noisePlaceholders"),
        "measurement": ("experimentId", "observableParameters", "noiseParameters"),
    },
}
LEAST_LIKENESS = 0.9


def check_titles(version: int, config: Mapping[str, Any], folder: Path) -> None:
    listed = {**config, **config["problems"][0]} if version == 1 else config
    for kind, known in TITLES[version].items():
        files = listed.get(f"{kind}_files") or listed.get(f"{kind}_file") or []
        for path in (folder / file for file in ([files] if isinstance(files, str) else files)):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                titles = file.readline().rstrip("\r\n").split("\t")
            absent = {one.lower(): one for one in known if one not in titles}
            for title in (one for one in titles if one not in known):
                for near in difflib.get_close_matches(title.lower(), absent, 1, LEAST_LIKENESS):
                    _warnings.warn([f"{path}: the column {title!r} is ignored; PEtab's is {absent[near]!r}"])
