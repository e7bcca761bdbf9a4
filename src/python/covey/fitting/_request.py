"""The arguments of a plan's `fit` and `likelihood`, checked and turned into a likelihood."""

import dataclasses
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from covey import _arguments, _arrays, _elements
from covey._distributions import Distribution
from covey._plan import Plan
from covey._progress import Progress
from covey._records import Records
from covey.fitting import _derived, _measured, _rows
from covey.fitting._fit import Fit
from covey.fitting._likelihood import Likelihood
from covey.fitting._measured import Series
from covey.fitting._noise import Noise
from covey.fitting._plan_likelihood import PlanLikelihood
from covey.fitting._simulator import Experiments
from covey.fitting._space import Estimated, estimated_from
from covey.imported._ids import unknown

OF_LIKELIHOOD = ("estimate", "times", "data", "noise", "records", "doses")
OF_SEARCH = ("starts", "seed", "max_evaluations", "max_seconds")
STOCHASTIC_METHODS = ("euler", "milstein", "sra1")


@dataclass
class Request:
    """All go by the caller's names.

    For a value and for data, `names` and `observed` have those in the equations.
    """

    values: dict[str, Any]
    estimated: list[Estimated]
    times: Any
    data: dict[str, Any]
    noise: dict[str, Noise]
    search: dict[str, Any]
    table: dict[str, Any]  # the records and the doses
    names: dict[str, str] = field(default_factory=dict)
    observed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model_names: Collection[str], values: Any, keywords: dict[str, Any], searches: bool
    ) -> "Request":
        """A name of the model wins over a keyword, unless it is in the dictionary or estimated."""
        given, keywords, arguments = _arguments.gathered(values, {}), dict(keywords), dict[str, Any]()
        for name in (*OF_LIKELIHOOD, *(OF_SEARCH if searches else ())):
            is_value = name in model_names and name not in given and name not in arguments.get("estimate", ())
            if name in keywords and (not is_value or isinstance(keywords[name], Mapping | Noise | Records)):
                arguments[name] = keywords.pop(name)
            if name == "estimate":
                estimated = estimated_from(arguments.get(name))
        given, data = _arguments.gathered(given, keywords), _measured.columns_of(arguments.get("data"))
        noise = _measured.noise_by_label(arguments.get("noise"), list(data))
        search = {name: arguments[name] for name in OF_SEARCH if name in arguments}
        table = {name: arguments.get(name) for name in ("records", "doses")}
        return cls(given, estimated, arguments.get("times"), data, noise, search, table)

    @property
    def noise_names(self) -> set[str]:
        return {name for noise in self.noise.values() for name in noise.names}

    def fit(self, likelihood: Likelihood, progress: Progress) -> Fit:
        """Values that were given for estimated parameters are the first start's."""
        search, nominal = dict(self.search), likelihood.nominal
        count = search.get("starts", Likelihood.fit.__kwdefaults__["starts"])  # type: ignore[index]
        if isinstance(count, int | np.integer) and not isinstance(count, bool) and count > 0:
            search["starts"] = np.vstack([nominal, np.full((count - 1, len(nominal)), np.nan)])
        return likelihood.fit(**search, progress=progress)

    def likelihood(self, plan: Plan, inputs: Mapping[str, Any] | None = None) -> PlanLikelihood:
        """`inputs` are the values in the names of the equations, if those are not the caller's."""
        if plan.method in STOCHASTIC_METHODS and re.search(
            r"\bnoise\s*\(", re.sub("#.*", "", plan._equations)
        ):
            raise ValueError("equations with noise cannot be fitted: each run of them is another draw")
        plan = _derived.with_records(plan, **self.table)
        values = _elements.split(self.values, plan._arrays)
        estimated = [
            dataclasses.replace(one, name=name, nominal=_one_number(name, values.get(name, math.nan)))
            for one in self.estimated
            for name in plan._arrays.get(one.name, [one.name])
        ]
        varying, given = self._varying(plan, estimated), values if inputs is None else inputs
        constants, shape = _constants(plan, given, varying, self.noise_names - plan._names)
        if plan.records is None:
            times = self._times(plan, constants)
            all_series, labels = self._series(plan, times, shape), np.arange(math.prod(shape))
        elif self.times is not None:
            raise ValueError("the records have the times of the data, so give no times")
        else:
            times, labels = np.empty(0), _rows.labels_of(plan.records)
            all_series = _rows.series_of(plan.records, self.data, self.noise, self.observed)
            _check_within_run(plan.records, all_series, constants)
        for series in all_series:
            if series.name in plan.parameters:
                raise ValueError(_cannot_be_observed(series.label, plan))
            _measured.check_noise(series)
            sigma = _measured.own_sigma(
                series.label if series.label in self.data else series.label.partition("[")[0]
            )
            if sigma in series.noise.names and all(one.name != sigma for one in estimated):
                estimated.append(_measured.estimated_sigma(sigma, series.values))
        known = {}
        for name in sorted(self.noise_names - {one.name for one in estimated}):
            if (value := values.get(name, given.get(self.names.get(name, name)))) is None:
                raise ValueError(f"the noise parameter {name!r} needs a value, or bounds in estimate")
            known[name] = _one_number(name, value)

        observed = list(dict.fromkeys(series.name for series in all_series))
        saving = _derived.observing(plan, np.unique(times).tolist(), observed)
        for series in all_series:
            if series.name not in saving._schema.saved_values:
                raise ValueError(_cannot_be_observed(series.label, plan))
        experiments = Experiments(saving, len(labels), constants, list(varying), observed)
        return PlanLikelihood(experiments, estimated, list(varying.values()), all_series, known, labels)

    def _varying(self, plan: Plan, estimated: list[Estimated]) -> dict[str, int]:
        """The plan's inputs that are estimated, and their positions among the estimated parameters."""
        varying = {}
        for place, one in enumerate(estimated):
            if (name := self.names.get(one.name, one.name)) in plan._names:
                if plan.records is not None and name in plan.parameters and plan.records.gives(name):
                    raise ValueError(
                        f"{one.name!r} cannot be estimated, since a column of the records gives it"
                    )
                varying[name] = place
            elif one.name not in self.noise_names:
                raise ValueError(
                    f"in estimate, {unknown('parameter', one.name, [*plan._names, *self.noise_names])}"
                )
            elif one.low < 0:
                raise ValueError(
                    f"the noise parameter {one.name!r} cannot be negative, and its lower bound is {one.low:g}"
                )
        return varying

    def _times(self, plan: Plan, constants: dict[str, Any]) -> Any:
        """It also gives `t_end` its default."""
        times = _arrays.real_numbers("times", plan.times if self.times is None else self.times)
        if times.ndim != 1 or not times.size or not np.isfinite(times).all():
            raise ValueError("times must be one list of finite numbers; for times by subject, give records")
        if "steps" in constants:
            raise ValueError("a fit takes t_end, or by default the last of times, and not steps")
        start = constants.get("t0", 0.0)
        end = constants.setdefault("t_end", np.maximum(times.max(), start))
        first, last = np.minimum(start, end).min(), np.maximum(start, end).max()
        for time in times[(times < first) | (times > last)][:1]:
            raise ValueError(
                f"the time {time:g} lies outside the run from {first:g} to {last:g}: give t0 or t_end"
            )
        return times

    def _series(self, plan: Plan, times: Any, shape: tuple[int, ...]) -> list[Series]:
        """Data have an axis of the times, and then those of the experiments, or any for replicates."""
        rows, all_series = np.unique(times, return_inverse=True)[1], []
        for label, given in self.data.items():
            whole = _measured.values_of(label, given)
            if whole.shape[:1] != times.shape:
                raise ValueError(
                    f"the data of {label!r} have shape {whole.shape}, and need a first axis of "
                    f"{len(times)} times"
                )
            for element, values in _elements.split({label: whole}, plan._arrays).items():
                if shape and values.shape[1:] != shape:
                    raise ValueError(
                        f"the data of {label!r} have shape {whole.shape}, and need {(len(times), *shape)}: "
                        "a row for each time, with an entry for each experiment of the values' arrays"
                    )
                experiments = np.arange(math.prod(shape)).reshape(1, *shape)
                name = self.observed.get(element, element)
                if not np.isnan(values).all():
                    all_series.append(
                        Series(element, name, values, times, rows, experiments, self.noise[label])
                    )
        return all_series


def _cannot_be_observed(label: str, plan: Plan) -> str:
    message = f"there can be no data of {label!r}: it is no state or helper"
    if label.lower() in ("t", "time", "times"):
        return f"{message}; give the times as `times`, and leave their column out of `data`"
    helpers = re.findall(r"(?:^|;)\s*(\w+)\s*=", plan._equations, re.MULTILINE)
    _, mark, nearest = unknown("", label, [*plan.states, *helpers]).rpartition("; the nearest")
    return message + (mark + nearest if mark else "")


def _check_within_run(table: Records, all_series: list[Series], constants: Mapping[str, Any]) -> None:
    """The rows after `t_end` have no prediction."""
    ends = np.broadcast_to(constants.get("t_end", np.inf), table.subjects)
    for series in all_series:
        for row in np.flatnonzero(series.is_present & (series.times > ends[series.experiments]))[:1]:
            raise ValueError(
                f"row {row + 1} of the records has a datum at time {series.times[row]:g}, after t_end: "
                "give no t_end, or mark that datum as missing"
            )


def _constants(
    plan: Plan, given: Mapping[str, Any], varying: Collection[str], noise_only: Collection[str]
) -> tuple[dict[str, Any], tuple[int, ...]]:
    """Each is a number, or has one for each experiment. The shape is that of the experiments."""
    constants = {
        name: _numbers_of(name, given[name]) for name in given if name not in (*varying, *noise_only)
    }
    plan._check_names(constants | dict.fromkeys(varying))
    shape = _arrays.common_shape({name: one if one.shape else 0.0 for name, one in constants.items()}) or ()
    if plan.records is not None and shape not in ((), (1,), (plan.records.subjects,)):
        raise ValueError(
            f"the arrays have shape {shape}, and need an entry for each of {plan.records.subjects} subjects"
        )
    shape = shape if plan.records is None else (plan.records.subjects,)
    return {
        name: np.broadcast_to(one, shape).ravel() if one.shape else one for name, one in constants.items()
    }, shape


def _numbers_of(name: str, value: Any) -> Any:
    if isinstance(value, Distribution | dict):
        raise TypeError(f"{name!r} is drawn, and a fit takes numbers: to search over it, give it in estimate")
    return np.array(_arrays.to_numpy(_arrays.as_input(name, value, "float64")))


def _one_number(name: str, value: Any) -> float:
    if (numbers := _numbers_of(name, value)).shape:
        raise ValueError(
            f"{name!r} is shared by all the data, so its value is one number; starts takes several"
        )
    return float(numbers)
