"""Writes a run as a deck, with its arrays in a file of samples beside it."""

import csv
import io
import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from covey import _arguments, _arrays, _files, _toml
from covey._plan import Plan
from covey._stops import Stop

SOLVER_KEYS = ("method", "dt", "rtol", "atol", "max_dt", "max_steps", "precision", "linear", "gradient_mode")


def write_deck(
    path: Path, plan: Plan, settings: Mapping[str, Any], inputs: Mapping[str, Any], source: Path | None
) -> None:
    """`plan` was made with the `settings`, and `inputs` are the arguments of its run."""
    samples = plan._samples_of({"samples": None, **inputs} | _default_count(plan, inputs))
    columns = {name: value for name, value in samples.inputs.items() if not isinstance(value, float)}
    ensemble = {key: inputs[key] for key in _arguments.SAMPLING_KEYS if inputs.get(key) is not None}
    table = path.with_name(f"{path.stem}.samples.csv")
    if columns:
        if ensemble.get("first"):
            raise ValueError("in a deck `first` would skip rows of the arrays: leave it out")
        ensemble["file"] = table.name
        ensemble.pop("draws", None)
    elif "draws" not in ensemble:
        ensemble["samples"] = math.prod(samples.shape or (1,))
    values = {
        name: samples.inputs.get(name, value)
        for name, value in inputs.items()
        if name not in columns and name not in _arguments.SAMPLING_ARGUMENTS
    }
    pairs = inputs.get("correlations") or {}
    deck = _sections(plan, settings) | {"ensemble": ensemble, "values": values}
    deck["correlation"] = [{"between": pair, "rho": rho} for pair, rho in pairs.items()]
    texts = {table: _csv(columns)} if columns else {}
    if (records := plan.records) is not None:
        copy = path.with_name(f"{path.stem}.records.csv")
        titles = {"time": records.time} | ({"id": records.id} if records.id else {})
        deck["records"] = {"file": copy.name, **titles, **plan._records_section}
        texts[copy] = _records_csv(records.columns)
    model = deck.pop("model")  # It goes last, so that what a reader may change is on the first screen.
    texts[path] = _toml.for_people(deck | {"model": model})
    sources = [*plan._digests, source, None if records is None else records.path]
    for target in texts:
        for one in (Path(name) for name in sources if name):
            _files.refuse_input(target, one)
    for target, text in texts.items():
        _files.write_text(target, text)


def _default_count(plan: Plan, inputs: Mapping[str, Any]) -> dict[str, int]:
    """Naming a seed makes the library check the values, as it would at a run."""
    is_single = all(isinstance(value, int | float) for value in inputs.values())
    is_single = is_single and plan.records is None and "draws" not in inputs
    return {"seed": inputs.get("seed") or 0} | ({"samples": inputs.get("samples", 1)} if is_single else {})


def _sections(plan: Plan, settings: Mapping[str, Any]) -> dict[str, Any]:
    extras = tomllib.loads(plan._sections)
    output = extras["output"] | {"times": plan.times, "sensitivities": plan.sensitivities}
    accuracy = settings.get("accuracy", {})
    return {
        "model": extras.get("model", {}) | {"equations": plan._equations},
        "solver": {key: settings[key] for key in SOLVER_KEYS if key in settings},
        "loop": {key: settings[key] for key in ("variant", "policy") if key in settings}
        | settings.get("loop", {}),
        "accuracy": accuracy if isinstance(accuracy, Mapping) else {"check": accuracy},
        "output": {key: value for key, value in output.items() if value not in ((), [])},
        "steady_start": {"stability": True} | extras["steady_start"] if "steady_start" in extras else {},
        "stop": [{"name": stop.name} | _condition_keys(stop) for stop in plan.stops],
        "event": extras["event"],
        "tables": extras["tables"],
    }


def _condition_keys(stop: Stop) -> dict[str, Any]:
    if stop.trigger == "steady":
        return {"steady": True} | ({"period": stop.condition} if stop.condition else {})
    if stop.trigger == "when":
        return {"when": stop.condition}
    return {"crossing": stop.condition, "direction": stop.trigger}


def _records_csv(columns: Mapping[str, Any]) -> str:
    text = io.StringIO()
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    csv.writer(text, lineterminator="\n").writerows([list(columns), *rows])
    return text.getvalue()


def _csv(columns: Mapping[str, Any]) -> str:
    """Each number reads back to the same bits."""
    rows = np.stack([_arrays.to_numpy(column) for column in columns.values()], -1).tolist()
    return "\n".join([",".join(columns), *(",".join(map(repr, row)) for row in rows), ""])
