"""Reads the tables of PEtab's version 2, through the objects of the petab package."""

import math
from pathlib import Path
from typing import Any

from covey._tables import optional
from covey.fitting._space import Estimated
from covey.imported import UnsupportedError
from covey.petab._priors import Prior, family
from covey.petab._tables import Measurement, Observable, Period, Tables, import_sympy, substituted, unique

# Version 2 leaves the scale to the tool. The search is logarithmic where the bounds are this far apart.
LOGARITHMIC_FROM = 100


def read(path: Path) -> Tables:
    try:
        problem = optional("petab.v2", "from_petab").Problem.from_yaml(path)
    except (AssertionError, KeyError, NotImplementedError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: the petab package cannot read it: {error}") from error
    aliases = {one.petab_id: one.model_id for one in problem.mappings if one.model_id}
    symbols = {key: import_sympy().Symbol(name, real=True) for key, name in aliases.items()}
    tables = Tables(2, [], {}, {}, {}, {}, [])
    for key, parameter in unique(
        "parameter", ((aliases.get(one.id, one.id), one) for one in problem.parameters)
    ).items():
        try:
            _add_parameter(tables, key, parameter)
        except ValueError as error:
            raise type(error)(f"{path}: the parameter {key!r}: {error}") from None

    conditions = unique("condition", ((one.id, one.changes) for one in problem.conditions))
    for key, experiment in unique("experiment", ((one.id, one) for one in problem.experiments)).items():
        changes: dict[float, dict[str, Any]] = {}
        for period in experiment.periods:
            of_time = changes.setdefault(period.time, {})
            for condition in period.condition_ids:
                if condition not in conditions:
                    raise ValueError(
                        f"{path}: the experiment {key!r} has the unknown condition {condition!r}"
                    )
                for change in conditions[condition]:
                    if (target := aliases.get(change.target_id, change.target_id)) in of_time:
                        raise ValueError(
                            f"{path}: the experiment {key!r} sets {target!r} twice at {period.time:g}"
                        )
                    of_time[target] = substituted(change.target_value, symbols)
        if not any(map(math.isfinite, changes)):
            changes[0.0] = {}
        tables.experiments[key] = [Period(time, changes[time]) for time in sorted(changes)]
    tables.experiments[""] = [Period(0.0, {})]

    tables.observables = unique(
        "observable", ((one.id, _observable(one, symbols)) for one in problem.observables)
    )
    for table in problem.measurement_tables:
        for position, one in enumerate(table.measurements, 1):
            overrides, noise_overrides = (
                [substituted(formula, symbols) for formula in formulas]
                for formulas in (one.observable_parameters, one.noise_parameters)
            )
            place = f"{path.parent / str(table.rel_path)}, row {position}"
            keys = one.observable_id, one.experiment_id or ""
            tables.measurements.append(
                Measurement(*keys, one.time, one.measurement, overrides, noise_overrides, place)
            )
    return tables


def _add_parameter(tables: Tables, key: str, parameter: Any) -> None:
    nominal = math.nan if parameter.nominal_value is None else parameter.nominal_value
    if not isinstance(nominal, int | float):
        raise UnsupportedError(f"the nominal value {nominal!r} is not supported")
    if not parameter.estimate:
        tables.fixed[key] = nominal
        return
    low, high, draw = parameter.lb, parameter.ub, None
    if parameter.prior_distribution is not None:
        kind, numbers = _word(parameter.prior_distribution), parameter.prior_parameters
        # A log-uniform distribution alone is given by the parameter's own limits.
        numbers = list(map(math.log, numbers)) if kind == "log-uniform" else numbers
        base = math.e if kind.startswith("log-") else None
        prior = tables.priors[key] = Prior(family(kind.removeprefix("log-"), numbers), low, high, base)
        low, high, draw = prior.low, prior.high, prior.draw
    tables.estimated.append(Estimated(key, low, high, 0 < low * LOGARITHMIC_FROM <= high, nominal, draw))


def _observable(observable: Any, symbols: dict[str, Any]) -> Observable:
    kind = _word(observable.noise_distribution)
    if kind.removeprefix("log-") not in ("normal", "laplace"):
        raise UnsupportedError(f"the noise distribution {kind!r} of {observable.id!r} is not supported")
    if observable.formula is None or observable.noise_formula is None:
        raise ValueError(f"the observable {observable.id!r} needs an observableFormula and a noiseFormula")
    return Observable(
        substituted(observable.formula, symbols),
        substituted(observable.noise_formula, symbols),
        tuple(symbol.name for symbol in observable.observable_placeholders),
        tuple(symbol.name for symbol in observable.noise_placeholders),
        is_log=kind.startswith("log-"),
        is_laplace=kind.endswith("laplace"),
    )


def _word(choice: Any) -> str:
    """The package holds some choices as text, and others as members of an enumeration."""
    return str(getattr(choice, "value", choice))
