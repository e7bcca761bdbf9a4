"""Reads the results that the covey command writes. docs/reference/formats.md describes them."""

import csv
import json
import os
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from covey._elements import saved_time
from covey._result import Result, Status

NEWEST_FORMAT = 1
ROWS_AT_A_TIME = 1 << 16
# Python answers Ctrl-C only between two calls of HDF5.
VALUES_AT_A_TIME = 1 << 22
WHOLE_TYPES = {"sample": "int64", "steps": "int32", "rejected": "int32", "status": "uint8", "stop": "uint8"}


def load(path: str | os.PathLike[str]) -> Result:
    """Opens a file from `covey run --output`: CSV, or HDF5, which needs h5py."""
    file = Path(path)
    try:
        result = _read_hdf5(file) if file.suffix.lower() in (".h5", ".hdf5") else _read_csv(file)
    except UnicodeDecodeError as error:
        raise ValueError(f"{file}: it is no CSV in UTF-8, and HDF5 needs a name that ends in .h5") from error
    _gather_saved(result)
    result._outputs = _outputs_in(result)
    return result


def _require_results(path: Path, names: list[str]) -> None:
    for name in ("sample", "t", "steps", "status"):
        if name not in names:
            raise ValueError(f"{path}: these are no results of covey: there is no column {name!r}")


def _read_hdf5(path: Path) -> Result:
    try:
        import h5py
    except ImportError as error:
        raise ImportError(f"{path}: reading HDF5 needs h5py: pip install h5py") from error
    with h5py.File(path, "r") as file:
        if (version := file.attrs.get("format", NEWEST_FORMAT)) > NEWEST_FORMAT:
            raise ValueError(f"{path}: its format is {version}, and this covey reads up to {NEWEST_FORMAT}")
        _require_results(path, list(file))
        # Unlike the file, its root keeps the order of creation, which tells the states from the parameters.
        items = dict(file["/"].items())
        groups = {name: item for name, item in items.items() if isinstance(item, h5py.Group)}
        result = Result(
            {name: _read_column(dataset) for name, dataset in items.items() if name not in groups}
        )
        for name, group in groups.items():
            # The group dx is d(x) where a column has that name.
            plain = f"d{name[2:-1]}" if name == f"d({name[2:-1]})" and f"d{name[2:-1]}" in items else name
            result.columns |= {f"{plain}/{by}": _read_column(dataset) for by, dataset in group.items()}
        result.deck = json.loads(file.attrs["deck"]) if "deck" in file.attrs else None
        if "stop" in file:
            numbers = h5py.check_enum_dtype(file["stop"].dtype)
            result.stop_names = tuple(sorted(numbers, key=numbers.get))
    return result


def _read_column(dataset: Any) -> Any:
    column = np.empty(dataset.shape, dataset.dtype)
    for first in range(0, len(column), VALUES_AT_A_TIME):
        part = slice(first, first + VALUES_AT_A_TIME)
        dataset.read_direct(column, part, part)
    return column


def _read_csv(path: Path) -> Result:
    codes = {"status": {status.name.lower(): int(status) for status in Status}, "stop": {"none": 0}}

    def convert(name: str, cells: tuple[str, ...]) -> Any:
        if name == "stop":
            # The command leaves the cell empty where `to_pandas` has "none".
            return [codes[name].setdefault(cell or "none", len(codes[name])) for cell in cells]
        if name == "status":
            return [codes[name][cell] for cell in cells]
        return list(map(int, cells)) if name in WHOLE_TYPES else [float(cell or "nan") for cell in cells]

    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file)
        names = next(reader, [])
        _require_results(path, names)
        parts = {name: [np.empty(0, WHOLE_TYPES.get(name, "float64"))] for name in names}
        # Unlike `filter`, a generator lets Python answer Ctrl-C after each row, however wide they are.
        filled = (row for row in reader if row)
        while rows := list(islice(filled, ROWS_AT_A_TIME)):
            if any(len(row) != len(names) for row in rows):
                raise ValueError(f"{path}: a row does not have {len(names)} cells")
            for name, cells in zip(names, zip(*rows, strict=True), strict=True):
                try:
                    parts[name].append(np.array(convert(name, cells), parts[name][0].dtype))
                except (KeyError, ValueError) as error:
                    raise ValueError(f"{path}: column {name!r} has a bad cell: {error}") from error
    # covey guards a name that a spreadsheet would take for a formula.
    stops = tuple(name[1:] if name.startswith(("'=", "'+", "'-", "'@")) else name for name in codes["stop"])
    result = Result({name: np.concatenate(part) for name, part in parts.items()}, stop_names=stops)
    result._has_own_bits = False
    return result


def _saved_place(name: str) -> float | None:
    """The time of a column such as x@0.5, or the number of one such as x@row3."""
    return saved_time(name.replace("@row", "@"))


def _gather_saved(result: Result) -> None:
    names: dict[str, dict[float, str]] = {}
    for name in result.columns:
        if (place := _saved_place(name)) is not None:
            names.setdefault(name.partition("@")[0], {})[place] = name
    for state, by_place in names.items():
        ordered = [by_place[place] for place in sorted(by_place)]
        result.times = () if "@row" in ordered[0] else tuple(sorted(by_place))
        result.saved[state] = np.stack([result.columns[name] for name in ordered])
        result.columns.update(zip(ordered, result.saved[state], strict=True))


def _outputs_in(result: Result) -> frozenset[str]:
    """They follow the parameters. Without a deck, a helper that stands right after those is taken for one."""
    if result.deck:
        given, drawn = result.deck.get("output", {}).get("values", ()), result.deck["values"]
        listed = {name.strip() for name in given} - drawn.keys()
    else:
        listed = set()
    names = list(result.columns)
    outputs, has_passed_parameters = set(), False
    for name in names[names.index("status") + 1 :]:
        is_own = name in ("rejected", "stop", "global-error") or "/" in name or _saved_place(name) is not None
        is_plain = name.partition("[")[0].isidentifier() and name not in listed
        has_passed_parameters |= is_own or not is_plain
        if has_passed_parameters and not is_own:
            outputs.add(name)
    return frozenset(outputs)
