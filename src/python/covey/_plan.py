import functools
import json
import math
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, get_args

from covey import (
    _arguments,
    _arrays,
    _core,
    _elements,
    _events,
    _objective,
    _records,
    _snapshots,
    _toml,
    _warnings,
)
from covey._addresses import Addresses
from covey._bound import BoundPlan
from covey._cells import AdvanceReport, Cells
from covey._columns import Schema
from covey._events import Event
from covey._progress import Progress, listening
from covey._result import Accuracy, Report, Result, Status, warn_of_failures
from covey._stops import TRIGGERS, Stop
from covey._versions import VersionCounters

if TYPE_CHECKING:
    from covey.fitting import Fit, Likelihood

AdaptiveMethod = Literal["dopri5", "tsit5", "rkf78", "dop853", "taylor", "rodas4", "rodas5p", "auto"]
FixedMethod = Literal["rk4", "euler", "milstein", "sra1", "verlet", "symplectic4"]
Method = FixedMethod | AdaptiveMethod
FIXED_METHODS = get_args(FixedMethod)
Precision = Literal["float64", "float32"]


class Samples(NamedTuple):
    """The values of one run."""

    core: _core.Plan  # the plan's own, unless some are drawn
    shape: tuple[int, ...] | None  # None if nothing says how many there are
    inputs: dict[str, Any]
    drawn: tuple[str, ...] = ()
    deck: dict[str, Any] | None = None
    axes: dict[str, Any] | None = None

    @property
    def tensor(self) -> Any:
        return next(filter(_arrays.is_tensor, self.inputs.values()), None)


class Plan:
    """Equations with their method, to be run many times. The settings are those of a deck.

    Without a `method` it is rk4 if `dt` is given and no tolerance is, and otherwise auto. Equations with
    noise get the best method that suits it, and those with algebraic states rodas5p. `loop` holds any
    further keys of a deck's [loop]. `tables` are such as {"drag": (x, y)}, and `outputs` such as
    ["C", "max(C)"], whose reductions start at `outputs_from`. `atol` may be by state, as in
    {"default": 1e-9, "c": 1e-20}. `accuracy` is False for no check, or the keys of a deck's [accuracy].
    `gradient_mode` overrules the choice that `gradient` and `misfit` make by cost. `records` give each
    subject its doses, covariates and saved times, and `doses` say where those go. `steady_start` is True, or
    the keys of a deck's [steady_start].
    """

    def __init__(
        self,
        equations: str,
        /,
        *,
        method: Method | None = None,
        dt: float | None = None,
        rtol: float | None = None,
        atol: float | Mapping[str, float] | None = None,
        max_dt: float | None = None,
        max_steps: int | None = None,
        precision: Precision = "float64",
        stops: Iterable[Stop] = (),
        times: Iterable[float] | Mapping[str, Any] = (),
        variant: str = "auto",
        policy: str = "auto",
        loop: Mapping[str, int | str] | None = None,
        sensitivities: Iterable[str] = (),
        linear: bool = False,
        events: Iterable[Event] = (),
        tables: Mapping[str, Any] | None = None,
        outputs: Iterable[str] = (),
        outputs_from: float | str | None = None,
        accuracy: bool | Mapping[str, Any] = True,
        gradient_mode: Literal["auto", "forward", "reverse"] = "auto",
        parameters: Iterable[str] = (),
        records: _records.Records | None = None,
        doses: Mapping[Any, str | _records.Dose] | None = None,
        steady_start: bool | Mapping[str, Any] = False,
    ) -> None:
        self.precision = precision
        self.stops: tuple[Any, ...] = tuple(stops) if isinstance(stops, Iterable) else (stops,)
        own_times = times if isinstance(times, Mapping) else None
        self.times = _arguments.sorted_times(times if own_times is None else ())
        self.records, self._records_section = records, _records.section_of(records, doses)
        if callable(equations):
            raise TypeError("equations are text, which covey.trace makes from a function for SciPy")
        if not isinstance(equations, str) or not all(isinstance(stop, Stop) for stop in self.stops):
            raise TypeError("equations are one string, and a stop is from covey.crossing, when or steady")
        is_one = isinstance(sensitivities, str) or not isinstance(sensitivities, Iterable)
        self.sensitivities: tuple[Any, ...] = (sensitivities,) if is_one else tuple(sensitivities)
        if not all(isinstance(name, str) for name in self.sensitivities):
            raise TypeError("sensitivities are the names of states or parameters")
        self._equations = equations
        self._sections = _events.sections(
            events,
            tables,
            outputs,
            outputs_from,
            list(parameters),
            own_times=own_times,
            steady_start=steady_start,
        )

        numbers = {"dt": dt, "rtol": rtol, "atol": atol, "max_dt": max_dt, "max_steps": max_steps}
        by_state = {"atol": _toml.inline(numbers.pop("atol"), "atol")} if isinstance(atol, Mapping) else {}
        solver = {"precision": precision, "linear": "true" if linear else "false"}
        solver |= {"method": method} if method else {}
        solver |= {} if gradient_mode == "auto" else {"gradient_mode": gradient_mode}
        solver |= {
            key: _arguments.number_text(key, value) for key, value in numbers.items() if value is not None
        }
        if not isinstance(loop, Mapping | None):
            raise TypeError("loop is a dictionary of the keys of a deck's [loop]")
        looping = {"variant": variant, "policy": policy, **(loop or {})}
        self._settings = {f"solver.{key}": str(value) for key, value in (solver | by_state).items()}
        checking = accuracy if isinstance(accuracy, Mapping) else {"check": accuracy}
        self._settings |= {f"accuracy.{key}": _toml.inline(value, key) for key, value in checking.items()}
        self._settings |= {f"loop.{key}": str(value) for key, value in looping.items()}

        self._digests = _events.file_digests(self._sections)
        core = self._new_core()
        self.method = cast(Method, core.method())
        self._open(core)

    def __getstate__(self) -> dict[str, Any]:
        """The texts and settings, from which the library's plan is made again."""
        opened = (
            "_core",
            "_cells",
            "_lock",
            "_observed",
            "_schema",
            "states",
            "parameters",
            "_arrays",
            "_names",
        )
        return {name: value for name, value in vars(self).items() if name not in opened} | {
            "_kept_steps": self._cells.kept()
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open(self._new_core())
        if (sizes := vars(self).pop("_kept_steps")) is not None:
            self._cells.set_step_sizes(sizes)

    def _open(self, core: _core.Plan) -> None:
        self._core = core
        self._lock = threading.RLock()
        self._observed: tuple[Any, Plan] | None = None  # the plan of the last misfit, and what it is for
        self._schema = Schema(self._core)
        self.states = self._schema.states
        self.parameters = self._schema.parameters
        self._arrays = _elements.elements_by_array((*self.states, *self.parameters))
        self._names = frozenset((*self.states, *self.parameters, *self._arrays))
        self._cells = Cells(core, self.parameters, self.precision)

    def run(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        out: Result | Mapping[str, Any] | None = None,
        in_place: bool = False,
        progress: Progress = False,
        **more_values: Any,
    ) -> Result:
        """Integrates one sample for each entry of the arrays among the values, which broadcast as in NumPy.

        Give every state and parameter, `t_end` or `steps`, and optionally `t0`. A value may also be a
        distribution, which `samples`, `seed`, `design` and `correlations` then control. `out` is an earlier
        result, or arrays by name, to write into. `in_place` writes each state over its input. `progress` is
        True for a bar, or a function of the share that is done.
        """
        given = self._gathered(values, more_values)
        out = self._unless_value("out", out, given)
        samples, result = self._arrange(given, out, in_place)
        try:
            result.report, result._accuracy = self._launch(samples, result.columns, progress, reverses=False)
        finally:
            if in_place or out is not None:  # A run that was interrupted has written too.
                VersionCounters(result.columns.values()).increment()
        return result

    def bind(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        out: Result | Mapping[str, Any] | None = None,
        in_place: bool = False,
        **more_values: Any,
    ) -> BoundPlan:
        """Takes the values and targets of `run`, for many short runs on the same arrays."""
        given = self._gathered(values, more_values)
        out = self._unless_value("out", out, given)
        arguments = {
            name: _snapshots.plain(one) if isinstance(one, dict) else one for name, one in given.items()
        }
        samples, result = self._arrange(given, out, in_place)
        for name, array in samples.inputs.items():
            if _arrays.is_array_of_no_dimension(given[name]):
                raise ValueError(f"{name!r} would be copied: bind a number, or one entry a sample")
            if not isinstance(array, float) and not _arrays.shares_memory(array, given[name]):
                dtype = _arrays.type_of_input(name, self.precision)
                raise ValueError(f"{name!r} would be copied: bind an array of {dtype} without gaps")
        core = self._new_core() if samples.core is self._core else samples.core
        _bind(core, samples.inputs, result.columns, math.prod(samples.shape or (1,)))
        addresses = Addresses([*given.items(), *result.columns.items()])
        return BoundPlan(core, result, addresses, functools.partial(self.bind, arguments, out=result))

    def advance(
        self, u: Any, t: float, dt: float, values: Mapping[str, Any] | None = None, /, **more_values: Any
    ) -> AdvanceReport:
        """Takes the cells of a simulation from t to t + dt, in place. The last axis of `u` is `states`.

        Each parameter is a number, or an array over the cells. With `mask`, only the cells where that is true
        are advanced. Each cell keeps its step size for the next call.
        """
        mask = self._argument("mask", values, more_values, None)
        with self._lock:
            return self._cells.advance(u, t, dt, mask, self._gathered(values, more_values))

    def statuses(self) -> Any:
        """How each cell ended in the last `advance`."""
        with self._lock:
            return self._cells.statuses()

    def global_errors(self) -> Any:
        """Without a tolerance, each cell's estimate of its error in the last `advance`, and else NaN."""
        with self._lock:
            return self._cells.global_errors()

    def step_sizes(self) -> Any:
        """A copy of what `advance` keeps of each cell, for a restart file."""
        with self._lock:
            return self._cells.step_sizes()

    def set_step_sizes(self, sizes: Any) -> None:
        with self._lock:
            self._cells.set_step_sizes(sizes)

    def gradient(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        weights: Mapping[str, Any],
        progress: Progress = False,
        **more_values: Any,
    ) -> dict[str, Any]:
        """Each sample's gradient of the sum of `weights` times its results.

        The weights are arrays or numbers, and 0 if left out. They are by state, output or saved value, as in
        "x", "max(C)" and "C@0.5"; "C@t" takes a row for each saved time. The result has an array for each
        name in `by`, or else for each state and parameter. It is NaN for a sample that fails, unless all its
        weights are 0.
        """
        self.check_gradient()
        terms = _objective.weight_inputs(weights, self._schema, self._arrays)
        by = self._argument("by", values, more_values, (*self.states, *self.parameters))
        _, gradient = self._differentiate(self._gathered(values, more_values) | terms, by, progress, False)
        return gradient

    def misfit(
        self, values: Mapping[str, Any] | None = None, /, *, progress: Progress = False, **more_values: Any
    ) -> tuple[Any, dict[str, Any]]:
        """Each sample's sum of ((value - datum) / sigma)^2, and its gradient. No trajectory is stored.

        `data` has, by state or helper, a datum for each of `times`, or a row of one a sample; NaN marks one
        that is missing. `sigma` is a number, or like the data, or a dictionary of those. The gradient has an
        array for each name in `by`, or else for each parameter. `t_end` defaults to the last time.
        """
        self.check_gradient()
        times, data, sigma, by = (
            self._argument(name, values, more_values, default)
            for name, default in (("times", self.times), ("data", None), ("sigma", 1), ("by", None))
        )
        observed = _objective.observations(times, data, sigma, self._arrays)
        plan = self._observing(observed.times, observed.data)
        given = plan._gathered(values, more_values) | observed.inputs(plan._schema)
        if "steps" not in given:
            given.setdefault("t_end", observed.times[-1])
        loss, gradient = plan._differentiate(given, plan.parameters if by is None else by, progress, True)
        loss += loss.new_tensor(observed.scatter) if _arrays.is_tensor(loss) else observed.scatter
        return loss, gradient

    def fit(
        self, values: Mapping[str, Any] | None = None, /, *, progress: Progress = False, **more_values: Any
    ) -> "Fit":
        """Estimates parameters from data by maximum likelihood, from many starts at once.

        `estimate` has each unknown's bounds, as in {"k": (1e-3, 10, "log")}. `data` has, by state or helper,
        a datum for each of `times`, or with `records` the title of a column. `noise` has a model such as
        `covey.proportional("s")` for each. `starts` and `seed` are those of `Likelihood.fit`.
        """
        from covey.fitting._request import Request  # That package needs this class.

        request = Request.of(self._names, values, more_values, searches=True)
        return request.fit(request.likelihood(self), progress)

    def likelihood(self, values: Mapping[str, Any] | None = None, /, **more_values: Any) -> "Likelihood":
        """Takes the model and data of `fit`, for an optimiser or sampler of your own."""
        from covey.fitting._request import Request  # That package needs this class.

        return Request.of(self._names, values, more_values, searches=False).likelihood(self)

    def check_gradient(self) -> None:
        """Raises ValueError, with the reason, if the plan has no gradient."""
        self._core.check_gradient()

    def _argument(self, name: str, values: Any, more_values: dict[str, Any], default: Any) -> Any:
        """A name of the equations wins over it, unless that has its value in the dictionary."""
        is_value = name in self._names and not (hasattr(values, "keys") and name in values)
        return default if is_value else more_values.pop(name, default)

    def _observing(self, times: tuple[float, ...], names: Collection[str]) -> "Plan":
        """The same plan, which saves these values at these times."""
        key, observed = (times, tuple(names)), self._observed
        if observed is None or observed[0] != key:
            plan = object.__new__(type(self))  # copy.copy would read the equations once more.
            vars(plan).update(self.__getstate__())
            plan.times, plan._sections = (
                times,
                _events.with_outputs(self._sections, set(names) - set(self.states)),
            )
            plan._open(plan._new_core())
            for name in set(names) - set(plan._schema.saved_values):
                raise ValueError(f"there can be no data of {name!r}: it is no state or helper")
            observed = self._observed = (key, plan)
        return observed[1]

    def _differentiate(
        self, given: dict[str, Any], by: Any, progress: Progress, has_loss: bool
    ) -> tuple[Any, dict[str, Any]]:
        names = _objective.inputs_among(by, self._arrays, (*self.states, *self.parameters))
        samples = self._samples_of(given)
        shape, tensor = samples.shape or (1,), samples.tensor
        arrays = _elements.ByName({name: _arrays.empty(shape, self.precision, tensor) for name in names})
        outputs = {f"gradient({name})": array for name, array in arrays.items()}
        status = outputs["status"] = _arrays.empty(shape, "uint8", tensor)
        if has_loss:
            outputs["loss"] = _arrays.empty(shape, self.precision, tensor)
        self._launch(samples, outputs, progress, reverses=True)
        # Under rk4 the library may differentiate as far as max_steps, and says so only in the status.
        if (is_cut_short := status == int(Status.MAX_STEPS)).any():
            is_weighted = sum(abs(array) for array in arrays.values()) != 0
            for array in arrays.values():
                array[is_cut_short & is_weighted] = math.nan
        return outputs.get("loss"), arrays

    def _gathered(self, values: Any, more_values: dict[str, Any]) -> dict[str, Any]:
        given = _arguments.gathered(values, more_values)
        return _elements.split(given, self._arrays) if self._arrays else given

    def _new_core(self) -> _core.Plan:
        stops = _conditions(self.stops)
        core = _core.Plan(
            self._equations, stops, self._sections, self.times, () if self.records else self.sensitivities
        )
        if self.records:
            # The doses may bring parameters, by which there can be sensitivities.
            _records.attach(core, self.records, self._records_section)
            core.set("output.sensitivities", _toml.inline(self.sensitivities, "sensitivities"))
        for path, _ in self._digests.items() - _events.file_digests(self._sections).items():
            raise ValueError(f"{path}: it has changed since the plan was made; make a new plan")
        for key, text in self._settings.items():
            core.set(key, text)
        return core

    def _unless_value(self, name: str, argument: Any, given: dict[str, Any]) -> Any:
        """An argument that cannot be meant as such is the value of the equations' name."""
        if argument is None or isinstance(argument, Result | Mapping):
            return argument
        if name not in self._names or name in given:
            raise TypeError(f"{name} is an earlier result, or a dictionary of arrays")
        given[name] = argument
        return None

    def _check_names(self, given: dict[str, Any]) -> None:
        for name in given.keys() - self._names:
            if name in SETTINGS:
                raise ValueError(f"{name!r} is a setting: give it to covey.Plan")
            if name in _arguments.HINTS:
                raise ValueError(f"unknown value {name!r}; covey has {_arguments.HINTS[name]} for that")
        for name in (self._names & _ARGUMENTS) - given.keys():
            raise ValueError(
                f"{name!r} has no value: an argument has that name too, so give the value in the dictionary "
                f"that comes first, as in {{{name!r}: 1.0}}"
            )

    def _samples_of(self, given: dict[str, Any]) -> Samples:
        self._check_names(given)
        keys = _arguments.take_sampling(given, self._names)
        inputs = {
            name: _arrays.as_input(name, value, _arrays.type_of_input(name, self.precision))
            for name, value in given.items()
        }
        shape = _arrays.common_shape(inputs)
        shape = self._with_draws_and_subjects(shape, keys)
        axes = None
        if shape is not None:
            axes = _arrays.axes_of(inputs, shape)
            inputs = {name: _arrays.spread(value, shape) for name, value in inputs.items()}
        if not keys:
            return Samples(self._core, shape, inputs, axes=axes)

        core = self._new_core()
        for key, text in keys.items():
            core.set(key, text)
        core.bind(0, inputs, {})
        description = json.loads(core.describe())
        count = description["deck"]["ensemble"]["samples"]
        if "ensemble.samples" in keys and float(keys["ensemble.samples"]) != count:
            raise ValueError(f"samples is {keys['ensemble.samples']}, and the arrays have {count} entries")
        drawn = tuple(key.removeprefix("values.") for key in keys)
        drawn += tuple(element for name in drawn for element in self._arrays.get(name, ()))
        axes = axes if shape is not None and len(shape) > 1 else description["axes"]
        return Samples(core, shape or (count,), inputs, drawn, description["deck"], axes)

    def _with_draws_and_subjects(
        self, shape: tuple[int, ...] | None, keys: dict[str, str]
    ) -> tuple[int, ...] | None:
        """Arrays broadcast against a last axis of the subjects, and a first of the draws."""
        if self.records and (shape is not None or not keys):
            subjects = self.records.subjects
            if shape and shape[-1] not in (1, subjects):
                raise ValueError(
                    f"the arrays have shape {shape}, and their last axis is that of the {subjects} subjects"
                )
            shape = (*(shape or ())[:-1], subjects)
        if shape is None or "ensemble.draws" not in keys:
            return shape
        if not (count := keys["ensemble.draws"].removesuffix(".0")).isdigit():
            raise ValueError(f"draws is {count}: it must be a whole number")
        draws = int(count)
        return shape if self.records and shape[:-1] == (draws,) else (draws, *shape)

    def _arrange(
        self, given: dict[str, Any], out: Result | Mapping[str, Any] | None, in_place: bool
    ) -> tuple[Samples, Result]:
        samples = self._samples_of(given)
        targets = dict(out.columns if isinstance(out, Result) else out or {})
        if in_place:
            targets |= {name: given[name] for name in self.states if name in given}
        for name, target in targets.items():
            if not getattr(target, "shape", ()) or getattr(target, "requires_grad", False):
                raise ValueError(f"cannot write into {name!r}: give an array that needs no gradient")
        shape = samples.shape or next((tuple(target.shape) for target in targets.values()), (1,))
        for name, target in targets.items():
            if tuple(target.shape) != shape and max(len(shape), len(target.shape)) > 1:
                raise ValueError(
                    f"cannot write into {name!r}: its shape is {tuple(target.shape)}, not {shape}"
                )
        saved = {}
        if isinstance(out, Result):
            saved, out._summary = out.saved, None
        result = self._schema.allocate(shape, samples.drawn, targets, saved, samples.tensor)
        result.deck, result._axes, result._records = samples.deck, samples.axes, self.records
        return samples._replace(shape=shape), result

    def _launch(
        self, samples: Samples, outputs: dict[str, Any], progress: Progress, reverses: bool
    ) -> tuple[Report | None, Accuracy]:
        core, inputs = samples.core, samples.inputs
        with listening(progress) as listener, self._lock:
            core.unbind()  # refuses a run from within a progress function, whose arrays must stay
            try:
                _bind(core, inputs, outputs, math.prod(samples.shape or (1,)))
                may_have_failures = core.run(reverses, listener and _checking(listener, inputs, outputs))
                fields, warnings, accuracy = core.report(), core.warnings(), Accuracy(*core.accuracy())
            finally:
                core.unbind()
        if warnings:
            _warnings.warn(warnings)
        if may_have_failures:
            warn_of_failures(outputs["status"], warnings)
        return Report(*fields) if fields else None, accuracy


SETTINGS = frozenset(Plan.__init__.__kwdefaults__ or ())
KEYWORDS = SETTINGS | {"in_place", "progress"}
_ARGUMENTS = KEYWORDS - {
    "sensitivities",
    "linear",
    "accuracy",
    "gradient_mode",
    *_events.ARGUMENTS,
}


def _bind(core: _core.Plan, inputs: dict[str, Any], outputs: dict[str, Any], samples: int) -> None:
    core.bind(samples, inputs, {name: _arrays.flat_view(name, array) for name, array in outputs.items()})


def _checking(
    listener: Callable[[float], object], inputs: dict[str, Any], outputs: dict[str, Any]
) -> Callable[[float], None]:
    """The caller's function may move an array in the middle of a run."""
    addresses = Addresses([*inputs.items(), *outputs.items()])

    def listen(share: float) -> None:
        listener(share)
        addresses.check()

    return listen


def _conditions(stops: Iterable[Stop]) -> list[tuple[str, int, str]]:
    return [(stop.name, TRIGGERS.index(stop.trigger), stop.condition) for stop in stops]
