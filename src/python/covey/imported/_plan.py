"""A plan that takes a model's ids."""

import dataclasses
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from covey import _arguments, _arrays, _plan
from covey._cells import AdvanceReport
from covey._distributions import Distribution
from covey._plan import Plan
from covey._progress import Progress
from covey._result import Result
from covey.imported import _settings
from covey.imported._ids import unknown
from covey.imported._result import ModelResult, Observer
from covey.imported._translation import Equations, Request, Translation

RUN_ARGUMENTS = frozenset({"t0", "t_end", "steps", *_arguments.SAMPLING_ARGUMENTS})
MOST_FORMS_KEPT = 8


class Prepared(NamedTuple):
    """One run, in the names of the equations."""

    plan: Plan
    equations: Equations
    inputs: dict[str, Any]
    values: dict[str, Any]  # as the caller gave them, by id


class ModelPlan:
    """From a model's `plan`. It is as a `covey.Plan`, whose values and settings are by the model's ids."""

    def __init__(self, translation: Translation[Any], settings: Mapping[str, Any]) -> None:
        for key in settings.keys() - _plan.SETTINGS:
            raise TypeError(f"a plan has no setting {key!r}; values are given to its `run`")
        self._translation, self._ids = translation, translation.ids
        self._settings, self._request = _settings.translated(settings, self._ids)
        self._settings.setdefault("method", translation.default_method)
        self.method: str = self._settings["method"]
        self._plans: dict[Hashable, tuple[Plan, Equations]] = {}
        self._advancing: Plan | None = None
        self._first_sizes: Any = None

    def run(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        out: Result | Mapping[str, Any] | None = None,
        in_place: bool = False,
        progress: Progress = False,
        **more_values: Any,
    ) -> ModelResult:
        """Takes the model's values, and the other arguments of `Plan.run`."""
        plan, equations, inputs, by_id = self._prepare(values, more_values, self._request)
        parameters = {
            name: _arrays.copy_of(value)  # Helpers are worked out later, when an array may have been reused.
            for name in plan.parameters
            if name in inputs and not _is_drawn(value := inputs[name])
        }
        observer = Observer(self._ids, equations, self._settings.get("tables"), parameters)
        # A column of an array such as Y has gaps, so the library cannot write it.
        targets = self._states_among(by_id, plan) if in_place else {}
        if in_place and len(targets) < len(plan.states):
            raise ValueError("in_place needs an array for every state")
        if isinstance(out, Mapping):
            for key in out.keys() & self._ids.groups.keys():
                targets |= self._states_among(self._translation.by_id({key: out[key]}), plan)
            out = {observer.name(key): array for key, array in out.items() if key not in self._ids.groups}
        if targets:
            _check_targets(targets, plan._samples_of(dict(inputs)).shape or (1,))
        result = plan.run(inputs, out=out, progress=progress)
        parameters |= {name: result.columns[name] for name in plan.parameters if name in result.columns}
        for name, target in targets.items():
            target[...] = result[name] if _arrays.is_tensor(target) else _arrays.to_numpy(result[name])
        return ModelResult.of(result, observer)

    @property
    def states(self) -> tuple[str, ...]:
        """The ids along the last axis of `advance`'s array."""
        ids = {name: key for key, name in self._ids.names.items()}
        return tuple(ids[name] for name in self._plan_of(self._translation.form({}, self._request))[0].states)

    def advance(
        self, u: Any, t: float, dt: float, values: Mapping[str, Any] | None = None, /, **more_values: Any
    ) -> AdvanceReport:
        """As `Plan.advance`, with the parameters by their ids."""
        mask = more_values.pop("mask", None)
        by_id = self._translation.by_id(_arguments.gathered(values, more_values))
        plan, _ = self._plan_of(self._translation.form(by_id, self._request))
        names = self._ids.names
        defaults = {names[key]: value for key, value in self._translation.defaults.items()}
        given = {name: defaults[name] for name in plan.parameters if name in defaults}
        given |= {names.get(key, key): value for key, value in by_id.items()}
        if self._first_sizes is not None:
            plan.set_step_sizes(self._first_sizes)
        self._first_sizes, self._advancing = None, plan
        return plan.advance(u, t, dt, given, mask=mask)

    def statuses(self) -> Any:
        return self._advanced().statuses()

    def global_errors(self) -> Any:
        return self._advanced().global_errors()

    def step_sizes(self) -> Any:
        return self._advanced().step_sizes() if self._first_sizes is None else self._first_sizes.copy()

    def set_step_sizes(self, sizes: Any) -> None:
        # The next call's values decide which form of the equations gets them.
        self._first_sizes = np.array(_arrays.to_numpy(sizes), "float64")

    def _advanced(self) -> Plan:
        if self._advancing is None:
            raise ValueError("no cells have been advanced yet")
        return self._advancing

    def gradient(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        weights: Mapping[str, Any],
        by: Any,
        progress: Progress = False,
        **more_values: Any,
    ) -> dict[str, Any]:
        """As `Plan.gradient`, with an array for each id in `by`."""
        (plan, _, inputs, _), names = self._prepare_gradient(values, more_values, by)
        terms = {self._ids.column(key, {}): weight for key, weight in weights.items()}
        found = plan.gradient(inputs, weights=terms, by=list(names.values()), progress=progress)
        return {key: found[name] for key, name in names.items()}

    def misfit(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        data: Mapping[str, Any],
        by: Any,
        times: Any = None,
        sigma: Any = 1,
        progress: Progress = False,
        **more_values: Any,
    ) -> tuple[Any, dict[str, Any]]:
        """As `Plan.misfit`, with an array of the gradient for each id in `by`."""
        (plan, _, inputs, _), names = self._prepare_gradient(values, more_values, by)
        if isinstance(sigma, Mapping):
            sigma = {self._ids.expression(key): value for key, value in sigma.items()}
        loss, found = plan.misfit(
            inputs,
            times=plan.times if times is None else times,
            data={self._ids.expression(key): value for key, value in data.items()},
            sigma=sigma,
            by=list(names.values()),
            progress=progress,
        )
        return loss, {key: found[name] for key, name in names.items()}

    def _prepare_gradient(
        self, values: Any, more: dict[str, Any], by: Any
    ) -> tuple[Prepared, dict[str, str]]:
        keys = _settings.sensitivities(by, self._ids)
        request = dataclasses.replace(self._request, sensitivities=(*self._request.sensitivities, *keys))
        prepared = self._prepare(values, more, request)
        return prepared, {key: self._input_name(key, prepared.equations) for key in keys}

    def _prepare(self, values: Any, more_values: dict[str, Any], request: Request) -> Prepared:
        by_id = self._translation.by_id(_arguments.gathered(values, more_values))
        form = self._translation.form(by_id, request)
        plan, equations = self._plan_of(form)
        others = {key: value for key, value in by_id.items() if key not in self._ids.names}
        for key in others.keys() - RUN_ARGUMENTS - (request.words & plan._names):
            if key not in _plan.SETTINGS and key not in _arguments.HINTS:  # The plan explains those.
                known = [*self._ids.groups, *self._ids.names, *RUN_ARGUMENTS, *_plan.KEYWORDS]
                raise ValueError(unknown("value", key, known))
        if isinstance(pairs := others.get("correlations"), Mapping):
            others["correlations"] = {
                tuple(self._input_name(key, equations) for key in pair)
                if isinstance(pair, tuple)
                else pair: rho
                for pair, rho in pairs.items()
            }
        inputs = self._translation.inputs(by_id, form)
        for key in others.keys() & inputs.keys():
            raise ValueError(f"{key!r} cannot be given: the model has that name for one of its own values")
        inputs = {name: value for name, value in inputs.items() if name in plan._names} | others
        return Prepared(plan, equations, inputs, by_id)

    def _plan_of(self, form: Hashable) -> tuple[Plan, Equations]:
        if (found := self._plans.get(form)) is None:
            equations = self._translation.equations(form)
            sensitivities = [self._input_name(key, equations) for key in self._request.sensitivities]
            found = Plan(equations.text, sensitivities=sensitivities, **self._settings), equations
            self._plans = dict([*self._plans.items(), (form, found)][-MOST_FORMS_KEPT:])
        return found

    def _input_name(self, key: str, equations: Equations) -> str:
        return equations.inputs.get(key) or self._ids.expression(key)

    def _states_among(self, by_id: Mapping[str, Any], plan: Plan) -> dict[str, Any]:
        """The arrays that can take a state's result."""
        names = self._ids.names
        for key in self._ids.expanded(self._ids.groups):
            if key in by_id and names[key] not in plan._names:
                raise ValueError(f"cannot write into {key!r}: it is no state")
        return {names[key]: value for key, value in by_id.items() if names.get(key) in plan.states}


def _is_drawn(value: Any) -> bool:
    return isinstance(value, Distribution | dict)


def _check_targets(targets: Mapping[str, Any], shape: tuple[int, ...]) -> None:
    for name, target in targets.items():
        if _arrays.is_tensor(target):
            is_fit = target.is_floating_point() and not target.requires_grad
        else:
            is_fit = isinstance(target, np.ndarray) and target.dtype.kind == "f" and target.flags.writeable
        if not is_fit or tuple(target.shape) != shape:
            raise ValueError(f"cannot write into {name!r}: give an array of floats, with an entry a sample")
