import json
import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from covey import _core, _statistics, _toml, _warnings
from covey._columns import Schema
from covey._progress import Progress, listening
from covey._records import records
from covey._result import Accuracy, Report, Result

Path = str | os.PathLike[str]


def run(
    deck: Path | Mapping[str, Any],
    /,
    *,
    set: Mapping[str, Any] | None = None,
    output: Path | None = None,
    checkpoint: Path | None = None,
    checkpoint_every: float = 300,
    keep_samples: bool = True,
    progress: Progress = False,
) -> Result:
    """Runs a deck as `covey run` does: its file, or a dictionary with its sections and keys.

    `set` changes keys, as in `{"ensemble.samples": 1e6}`. Ctrl-C saves the checkpoint, and the same call
    resumes it. Without `keep_samples` the result has only statistics, and a run of any size fits the memory.
    """
    core = _open(deck)
    for key, value in (set or {}).items():
        # As on the command line, text is TOML if it can be.
        is_toml = isinstance(value, str) and key not in ("model.equations", "ensemble.file", "records.file")
        core.set(key, value if is_toml else _toml.inline(value, key))
    description = json.loads(core.describe())
    schema = Schema(core)
    result = Result({}, schema.times, stop_names=schema.stop_names)
    if keep_samples:
        samples = description["deck"]["ensemble"]["samples"]
        _refuse_beyond_memory(samples * sum(np.dtype(dtype).itemsize for _, _, dtype in schema.columns))
        result = schema.allocate((samples,), schema.parameters, {}, {}, None)
        core.bind(samples, {}, result.columns)
    if section := description["deck"].get("records"):
        result._records = records(section["file"], id=section.get("id"), time=section["time"])
    with listening(progress) as listener:
        files = os.fsencode(output or ""), os.fsencode(checkpoint or "")
        report = json.loads(core.run_deck(*files, float(checkpoint_every), listener))

    core.unbind()
    names = [name for name, role, _ in schema.columns if role in _statistics.SUMMARISED_ROLES]
    # An older checkpoint may lack the sensitivities at saved times that its deck asks for now.
    if not report["deck"].get("output", {}).get("saved_sensitivities", True):
        lacking = {name for name in names if "/" in name and "@" in name}
        names = [name for name in names if name not in lacking]
        result.columns = {name: column for name, column in result.columns.items() if name not in lacking}
    report["statistics"] = _statistics.of_run(core, names)
    result.deck, result._summary, result._axes = report["deck"], report, description["axes"]
    found = report["accuracy"]
    result._accuracy = Accuracy(found["checked"], found["doubtful"], found["worst"] or 0, found["unchecked"])
    figures = report | {"seconds": report["seconds"]["integrate"]}
    given = (field.name for field in fields(Report) if figures[field.name] is not None)
    result.report = Report(**{name: figures[name] for name in given})
    _warnings.warn(report["warnings"])
    return result


def _open(deck: Path | Mapping[str, Any]) -> _core.Plan:
    if isinstance(deck, Mapping):
        return _core.Plan(_toml.document(deck).encode(), False)
    if not isinstance(deck, str | os.PathLike):
        raise TypeError(f"a deck is the path of a TOML file, or a dictionary, not {type(deck).__name__}")
    if "\n" in os.fspath(deck):
        raise ValueError("a deck is a path or a dictionary; tomllib.loads makes one from a deck's text")
    return _core.Plan(os.fsencode(deck), True)


def _refuse_beyond_memory(needed: int) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > 0.75 * memory:
        raise ValueError(
            f"all results need {needed / 1e9:.3g} GB, and this machine has {memory / 1e9:.3g}; "
            "give keep_samples=False for statistics alone, and output= to have them in a file"
        )
