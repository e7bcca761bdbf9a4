"""Writes a run as a deck, with its arrays in a file of samples beside it."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from covey import _arguments, _arrays, _files, _toml
from covey._plan import Plan

SOLVER_KEYS = ("method", "dt", "rtol", "atol", "max_dt", "max_steps", "precision", "linear", "gradient_mode")


def write_deck(
    path: Path, plan: Plan, settings: Mapping[str, Any], inputs: Mapping[str, Any], source: Path | None
) -> None:
    """`plan` was made with the `settings`, and `inputs` are the arguments of its run."""
    samples = plan._samples_of({"samples": None, **inputs} | _default_count(inputs))
    columns = {name: value for name, value in samples.inputs.items() if not isinstance(value, float)}
    ensemble = {key: inputs[key] for key in _arguments.SAMPLING_KEYS if inputs.get(key) is not None}
    table = path.with_name(f"{path.stem}.samples.csv")
    if columns:
        if ensemble.get("first"):
            raise ValueError("in a deck `first` would skip rows of the arrays: leave it out")
        ensemble["file"] = table.name
    else:
        ensemble["samples"] = math.prod(samples.shape or (1,))
    values = {
        name: samples.inputs.get(name, value)
        for name, value in inputs.items()
        if name not in columns and name not in _arguments.SAMPLING_ARGUMENTS
    }
    pairs = inputs.get("correlations") or {}
    deck = _sections(plan, settings) | {"ensemble": ensemble, "values": values}
    deck["correlation"] = [{"between": pair, "rho": rho} for pair, rho in pairs.items()]
    model = deck.pop("model")  # It goes last, so that what a reader may change is on the first screen.
    texts = ({table: _csv(columns)} if columns else {}) | {path: _toml.for_people(deck | {"model": model})}
    for target in texts:
        for one in [*map(Path, plan._digests), *filter(None, [source])]:
            _files.refuse_input(target, one)
    for target, text in texts.items():
        _files.write_text(target, text)


def _default_count(inputs: Mapping[str, Any]) -> dict[str, int]:
    """Naming a seed makes the library check the values, as it would at a run."""
    is_single = all(isinstance(value, int | float) for value in inputs.values())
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
        "stop": [
            {"name": stop.name, "when": stop.condition}
            if stop.trigger == "when"
            else {"name": stop.name, "crossing": stop.condition, "direction": stop.trigger}
            for stop in plan.stops
        ],
        "event": extras["event"],
        "tables": extras["tables"],
    }


def _csv(columns: Mapping[str, Any]) -> str:
    """Each number reads back to the same bits."""
    rows = np.stack([_arrays.to_numpy(column) for column in columns.values()], -1).tolist()
    return "\n".join([",".join(columns), *(",".join(map(repr, row)) for row in rows), ""])
