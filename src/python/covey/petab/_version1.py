"""Reads the tables of PEtab's version 1. A pair of conditions becomes an experiment of two periods."""

import dataclasses
import functools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from covey._tables import optional
from covey.fitting._space import Estimated
from covey.imported import UnsupportedError
from covey.imported._ids import unknown
from covey.petab._entities import Entities
from covey.petab._priors import Prior, family
from covey.petab._tables import Measurement, Observable, Period, Tables, import_sympy, names_in, unique

BASES = {"lin": None, "log": math.e, "log10": 10.0}


class Row(dict[str, Any]):
    """The cells that are not empty, by their column's title."""

    place: str

    def __missing__(self, title: str) -> Any:
        raise ValueError(f"it has no {title}")

    def number(self, title: str, default: float | None = None) -> float:
        cell = self[title] if default is None else self.get(title, default)
        try:
            return float(cell)
        except ValueError:
            raise ValueError(f"its {title} is {cell!r}, which is no number") from None

    def choice(self, title: str, *choices: str) -> str:
        """The first choice is the default."""
        if (cell := self.get(title, choices[0])) not in choices:
            raise UnsupportedError(f"its {title} is {cell!r}, and covey knows only {', '.join(choices)}")
        return str(cell)


def read(config: Mapping[str, Any], folder: Path, entities: Entities) -> Tables:
    (problem,) = config["problems"]
    core = optional("petab.v1", "from_petab")
    tables = Tables(1, [], {}, {}, {}, {}, [])

    def each(files: Any, reader: Any, take: Callable[[Row], Any]) -> Iterator[Any]:
        for row in _rows([files] if isinstance(files, str) else files, folder, reader):
            try:
                yield take(row)
            except ValueError as error:
                kind = UnsupportedError if isinstance(error, UnsupportedError) else ValueError
                raise kind(f"{row.place}: {error}") from None

    unique(
        "parameter",
        each(config["parameter_file"], core.get_parameter_df, lambda row: _parameter(row, tables)),
    )
    tables.observables = unique(
        "observable", each(problem["observable_files"], core.get_observable_df, _observable)
    )
    conditions = unique("condition", each(problem["condition_files"], core.get_condition_df, _condition))

    def measurement(row: Row) -> Measurement:
        keys = (row.get("preequilibrationConditionId"), row["simulationConditionId"])
        label = ":".join(str(key) for key in keys if key is not None)
        if label not in tables.experiments:
            tables.experiments[label] = _periods(*keys, conditions, entities)
        overrides = (_formulas(row.get(title, "")) for title in ("observableParameters", "noiseParameters"))
        numbers = row.number("time"), row.number("measurement")
        return Measurement(row["observableId"], label, *numbers, next(overrides), next(overrides), row.place)

    tables.measurements = list(each(problem["measurement_files"], core.get_measurement_df, measurement))
    return tables


def _rows(files: Any, folder: Path, reader: Any) -> Iterator[Row]:
    for path in (folder / file for file in files):
        try:
            frame = reader(path)
        except (AssertionError, KeyError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from error
        frame = frame.reset_index() if frame.index.name else frame
        for position, cells in enumerate(frame.to_dict("records"), 1):
            stripped = ((title, one.strip() if isinstance(one, str) else one) for title, one in cells.items())
            row = Row({title: one for title, one in stripped if one is not None and one == one and one != ""})
            row.place = f"{path}, row {position}"
            if row:
                yield row


@functools.lru_cache(maxsize=4096, typed=True)
def _formula(cell: Any) -> Any:
    sympy = import_sympy()
    try:
        return sympy.Float(float(cell))
    except ValueError:
        if re.fullmatch(r"[A-Za-z_]\w*", cell):  # PEtab's parser takes a millisecond even for these.
            return sympy.Symbol(cell, real=True)
    return optional("petab.v1.math", "from_petab").sympify_petab(cell.replace("**", "^"))


def _formulas(cell: Any) -> list[Any]:
    return [_formula(part.strip()) for part in str(cell).split(";")] if cell != "" else []


def _parameter(row: Row, tables: Tables) -> tuple[str, None]:
    name, base = row["parameterId"], BASES[row.choice("parameterScale", *BASES)]
    if row.number("estimate") not in (0, 1):
        raise ValueError(f"its estimate is {row['estimate']!r}, and must be 0 or 1")
    if not row.number("estimate"):
        tables.fixed[name] = row.number("nominalValue")
        return name, None
    low, high = row.number("lowerBound"), row.number("upperBound")
    one = Estimated(name, low, high, base is not None, row.number("nominalValue", math.nan))
    if "initializationPriorParameters" in row:
        one = dataclasses.replace(one, draw=_prior(row, "initialization", one, base).draw)
    if "objectivePriorParameters" in row:
        prior = tables.priors[name] = _prior(row, "objective", one, base)
        one = dataclasses.replace(one, low=prior.low, high=prior.high)
    elif row.get("objectivePriorType", "uniform") not in ("uniform", "parameterScaleUniform"):
        raise ValueError("it has an objectivePriorType, but no objectivePriorParameters")
    tables.estimated.append(one)
    return name, None


def _prior(row: Row, use: str, one: Estimated, base: float | None) -> Prior:
    on_scale = ("parameterScaleUniform", "parameterScaleNormal", "parameterScaleLaplace")
    kind = row.choice(f"{use}PriorType", *on_scale, "uniform", "normal", "laplace", "logNormal", "logLaplace")
    numbers = [float(part) for part in str(row[f"{use}PriorParameters"]).split(";")]
    distribution = family(kind.removeprefix("parameterScale").removeprefix("log").lower(), numbers)
    if kind in on_scale:
        return Prior(distribution, one.low, one.high, base, is_density_of_logarithm=True)
    return Prior(distribution, one.low, one.high, math.e if kind.startswith("log") else None)


def _observable(row: Row) -> tuple[str, Observable]:
    key, base = row["observableId"], BASES[row.choice("observableTransformation", *BASES)]
    formula, sigma = _formula(row["observableFormula"]), _formula(row["noiseFormula"])

    def placeholders(kind: str) -> tuple[str, ...]:
        pattern = re.compile(rf"{kind}Parameter(\d+)_{re.escape(key)}")
        numbers = [int(found[1]) for name in names_in(formula, sigma) if (found := pattern.fullmatch(name))]
        return tuple(f"{kind}Parameter{number + 1}_{key}" for number in range(max(numbers, default=0)))

    return key, Observable(
        formula,
        sigma * math.log(base) if base else sigma,
        placeholders("observable"),
        placeholders("noise"),
        is_log=base is not None,
        is_laplace=row.choice("noiseDistribution", "normal", "laplace") == "laplace",
    )


def _condition(row: Row) -> tuple[str, dict[str, Any]]:
    changes = {
        title: _formula(cell) for title, cell in row.items() if title not in ("conditionId", "conditionName")
    }
    return row["conditionId"], {
        key: value for key, value in changes.items() if value is not import_sympy().nan
    }


def _periods(before: Any, key: str, conditions: Mapping[str, Any], entities: Entities) -> list[Period]:
    for one in {before, key} - {None} - conditions.keys():
        raise ValueError(unknown("condition", one, conditions).replace("the model", "the problem"))
    if before is None:
        return [Period(0.0, conditions[key])]
    # An empty cell leaves a species as pre-equilibration left it, but gives a parameter the model's value.
    restored = {}
    for target in conditions[before].keys() - conditions[key].keys():
        if target in entities and not entities.is_state(target) and not entities.is_species(target):
            if (default := entities.default(target)) is None:
                raise UnsupportedError(
                    f"{before!r} sets {target!r} and {key!r} does not, and a return to its initial "
                    "assignment is not supported"
                )
            restored[target] = import_sympy().Float(default)
    return [Period(-math.inf, conditions[before]), Period(0.0, restored | conditions[key])]
