"""A plan that takes a model's ids."""

import dataclasses
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from covey import _arguments, _arrays, _plan, _snapshots
from covey._cells import AdvanceReport
from covey._distributions import Distribution
from covey._plan import Plan
from covey._progress import Progress
from covey._result import Result
from covey.imported import _queues, _settings
from covey.imported._errors import UnsupportedError
from covey.imported._ids import unknown
from covey.imported._observer import Observer
from covey.imported._prepared import RUN_ARGUMENTS, Prepared, claimed
from covey.imported._result import ModelResult
from covey.imported._translation import Equations, Request, Translation

if TYPE_CHECKING:
    from covey.fitting import Fit, Likelihood

MOST_FORMS_KEPT = 8
SIZE_LIMIT = (
    r"(\d+ events are )?beyond the limit of [\d,]+(?(1)| (states|algebraic|parameters|operations|calls).*)"
)


class ModelPlan:
    """From a model's `plan`. It is as a `covey.Plan`, whose values and settings are by the model's ids."""

    def __init__(self, translation: Translation[Any], settings: Mapping[str, Any]) -> None:
        for key in settings.keys() - _plan.SETTINGS:
            raise TypeError(f"a plan has no setting {key!r}; values are given to its `run`")
        self._translation, self._ids = translation, translation.ids
        self._given_settings = {key: _snapshots.plain(value) for key, value in settings.items()}
        self._settings, self._request = _settings.translated(settings, translation)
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
        targets: dict[str, Any] = {}

        def attempt(prepared: Prepared) -> ModelResult:
            plan, form, equations, inputs, by_id = prepared
            parameters = {
                name: _arrays.copy_of(value)  # Helpers are worked out later, when an array may be reused.
                for name in plan.parameters
                if name in inputs and not _is_drawn(value := inputs[name])
            }
            tables, mover_of_end = self._settings.get("tables", {}), "t0" if "steps" in inputs else "t_end"
            observer = Observer(self._translation, form, equations, tables, parameters, mover_of_end)
            # A column of an array such as Y has gaps, so the library cannot write it.
            targets.update(self._states_among(by_id, plan) if in_place else {})
            if in_place and len(targets) < len(plan.states):
                raise ValueError("in_place needs an array for every state")
            columns = out
            if isinstance(out, Mapping):
                for key in out.keys() & self._ids.groups.keys():
                    targets.update(self._states_among(self._translation.by_id({key: out[key]}), plan))
                columns = {observer.name(key): one for key, one in out.items() if key not in self._ids.groups}
            if targets:
                _check_targets(targets, plan._samples_of(dict(inputs)).shape or (1,))
            result = plan.run(inputs, out=columns, progress=progress)
            parameters |= {name: result.columns[name] for name in plan.parameters if name in result.columns}
            return ModelResult.of(result, observer)

        _, result = _queues.until_they_fit(
            self._translation, lambda: self._prepare(values, more_values, self._request), attempt
        )
        for name, target in targets.items():
            target[...] = result[name] if _arrays.is_tensor(target) else _arrays.to_numpy(result[name])
        return result

    @property
    def states(self) -> tuple[str, ...]:
        """The ids along the last axis of `advance`'s array. A state that has no id goes by its name."""
        plan, _ = self._plan_of(self._translation.form({}, self._request))
        return tuple(self._ids.ids.get(name, name) for name in plan.states)

    def advance(
        self, u: Any, t: float, dt: float, values: Mapping[str, Any] | None = None, /, **more_values: Any
    ) -> AdvanceReport:
        """As `Plan.advance`, with the parameters by their ids."""
        mask = more_values.pop("mask", None)
        by_id = self._translation.by_id(_arguments.gathered(values, more_values))
        plan, equations = self._plan_of(self._translation.form(by_id, self._request))
        given = {equations.inputs.get(key) or self._ids.names.get(key, key): by_id[key] for key in by_id}
        given |= equations.with_defaults(given, frozenset(plan.parameters))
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
        keys = _settings.sensitivities(by, self._ids)
        terms = {self._ids.column(key, {}): weight for key, weight in weights.items()}
        request = self._request_with(keys, (term.partition("@")[0] for term in terms))

        def attempt(prepared: Prepared) -> dict[str, Any]:
            names = {key: self._input_name(key, prepared.equations) for key in keys}
            found = prepared.plan.gradient(
                prepared.inputs, weights=terms, by=list(names.values()), progress=progress
            )
            return {key: found[name] for key, name in names.items()}

        return _queues.until_they_fit(
            self._translation,
            lambda: self._prepare(
                values, more_values, request, outputs=request.outputs - self._request.outputs
            ),
            attempt,
            lambda gradient: any(map(_has_nan, gradient.values())),
        )[1]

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
        keys = _settings.sensitivities(by, self._ids)
        observed = {self._ids.expression(key): data[key] for key in data.keys()}  # noqa: SIM118 (a DataFrame)
        if hasattr(sigma, "keys") and not hasattr(sigma, "to_frame"):  # A Series is a column.
            sigma = {self._ids.expression(key): sigma[key] for key in sigma.keys()}  # noqa: SIM118
        request = self._request_with(keys, observed)

        def attempt(prepared: Prepared) -> tuple[Any, dict[str, Any]]:
            names = {key: self._input_name(key, prepared.equations) for key in keys}
            loss, found = prepared.plan.misfit(
                prepared.inputs,
                times=prepared.plan.times if times is None else times,
                data=observed,
                sigma=sigma,
                by=list(names.values()),
                progress=progress,
            )
            return loss, {key: found[name] for key, name in names.items()}

        return _queues.until_they_fit(
            self._translation,
            lambda: self._prepare(values, more_values, request, times=times),
            attempt,
            lambda found: _has_nan(found[0]),
        )[1]

    def fit(
        self, values: Mapping[str, Any] | None = None, /, *, progress: Progress = False, **more_values: Any
    ) -> "Fit":
        """As `Plan.fit`, with `estimate`, `data` and `noise` by the model's ids."""
        from covey.fitting import _by_ids  # That package needs this one.

        request = _by_ids.request_of(self, values, more_values, searches=True)
        return request.fit(_by_ids.likelihood_of(self, request), progress)

    def likelihood(self, values: Mapping[str, Any] | None = None, /, **more_values: Any) -> "Likelihood":
        """As `Plan.likelihood`, by the model's ids."""
        from covey.fitting import _by_ids  # That package needs this one.

        return _by_ids.likelihood_of(self, _by_ids.request_of(self, values, more_values, searches=False))

    def _request_with(self, by: tuple[str, ...], observed: Iterable[str]) -> Request:
        """The plan's request, with a gradient's inputs and the names that it has weights or data for."""
        request, names = self._request, frozenset(name for name in observed if name in self._ids.ids)
        return dataclasses.replace(
            request,
            sensitivities=(*request.sensitivities, *by),
            words=request.words | names,
            outputs=request.outputs | names,
        )

    def _prepare(
        self,
        values: Any,
        more_values: dict[str, Any],
        request: Request,
        *,
        times: Any = None,
        outputs: frozenset[str] = frozenset(),
    ) -> Prepared:
        """A run that is given no end stops at the last of `times`, which are by default the plan's."""
        values, keywords = claimed(self._ids, values, more_values)
        others = {key: keywords.pop(key) for key in keywords.keys() & RUN_ARGUMENTS & self._ids.names.keys()}
        by_id = self._translation.by_id(_arguments.gathered(values, keywords))
        form = self._translation.form(by_id, request)
        plan, equations = self._plan_of(form, outputs)
        others |= {key: value for key, value in by_id.items() if key not in self._ids.names}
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
        if not others.keys() & {"t_end", "steps"}:
            others |= _end_at_last(plan.times if times is None else _arguments.sorted_times(times), others)
        given = self._translation.inputs(by_id, form, equations)
        # A column of the records takes the place of a number in the file.
        wanted = (
            plan._names - set(filter(plan.records.gives, plan.parameters)) if plan.records else plan._names
        )
        inputs = equations.with_defaults(given, wanted) | {
            name: given[name] for name in given.keys() & plan._names
        }
        for key in others.keys() & (given.keys() | inputs.keys()):
            raise ValueError(f"{key!r} cannot be given: the model has that name for one of its own values")
        # A seed, or a draw that the model makes by itself, says nothing of how many samples there are.
        is_sampled = others.keys() & _arguments.SAMPLING_KEYS or any(map(_is_drawn, inputs.values()))
        is_counted = others.get("samples") is not None or "draws" in others or plan.records is not None
        if is_sampled and not is_counted and all(map(_is_single, (given | others).values())):
            others["samples"] = 1
        return Prepared(plan, form, equations, inputs | others, by_id)

    def _plan_of(self, form: Hashable, outputs: frozenset[str] = frozenset()) -> tuple[Plan, Equations]:
        """It has these `outputs` beside those of the settings, unless they are states."""
        if outputs:
            outputs = outputs.difference(self._plan_of(form)[0].states)
        if (found := self._plans.get((form, outputs))) is None:
            equations = self._translation.equations(form)
            settings = _settings.of_form(self._settings, equations, self._ids)
            settings["sensitivities"] = [
                self._input_name(key, equations) for key in self._request.sensitivities
            ]
            settings["outputs"] = [*settings["outputs"], *sorted(outputs)]
            found = self._new_plan(equations, settings), equations
            self._plans = dict([*self._plans.items(), ((form, outputs), found)][-MOST_FORMS_KEPT:])
        return found

    def _new_plan(self, equations: Equations, settings: dict[str, Any]) -> Plan:
        try:
            return Plan(equations.text, **settings)
        except ValueError as error:
            # A line of the equations means nothing to someone who has only the file.
            if limit := re.search(SIZE_LIMIT, str(error)):
                model = self._translation.source or "the model"
                raise UnsupportedError(f"{model}: as equations it is too large: {limit[0]}") from error
            raise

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


def _is_single(value: Any) -> bool:
    return not _is_drawn(value) and (len(value.shape) if hasattr(value, "shape") else np.ndim(value)) == 0


def _has_nan(array: Any) -> bool:
    return bool(np.isnan(_arrays.to_numpy(array)).any())


def _end_at_last(times: tuple[float, ...], arguments: Mapping[str, Any]) -> dict[str, float]:
    if times and times[0] < 0 and "t0" not in arguments:
        raise ValueError(f"the time {times[0]:g} lies before 0, where the run starts: give t0 or t_end")
    return {"t_end": times[-1]} if times else {}


def _check_targets(targets: Mapping[str, Any], shape: tuple[int, ...]) -> None:
    for name, target in targets.items():
        if _arrays.is_tensor(target):
            is_fit = target.is_floating_point() and not target.requires_grad
        else:
            is_fit = isinstance(target, np.ndarray) and target.dtype.kind == "f" and target.flags.writeable
        if not is_fit or tuple(target.shape) != shape:
            raise ValueError(f"cannot write into {name!r}: give an array of floats, with an entry a sample")
