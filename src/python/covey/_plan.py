import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from covey import _arrays, _core
from covey._progress import ProgressBar
from covey._result import Report, Result
from covey._stops import TRIGGERS, Stop

Method = Literal["rk4", "dopri5", "rkf78", "rodas4"]
Precision = Literal["float64", "float32"]
Progress = bool | Callable[[float], object]


class Plan:
    """Equations with their method, to be run many times. The settings are those of a deck.

    Without a `method` it is rk4 if `dt` is given and no tolerance is, and otherwise dopri5. `loop` holds any
    further keys of a deck's [loop].
    """

    def __init__(
        self,
        equations: str,
        /,
        *,
        method: Method | None = None,
        dt: float | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        max_dt: float | None = None,
        max_steps: int | None = None,
        precision: Precision = "float64",
        stops: Iterable[Stop] = (),
        times: Iterable[float] = (),
        variant: str = "auto",
        policy: str = "auto",
        loop: Mapping[str, int | str] | None = None,
    ) -> None:
        is_fixed = dt is not None and rtol is None and atol is None and max_dt is None
        self.method: Method = method or ("rk4" if is_fixed else "dopri5")
        self.precision = precision
        self.stops = tuple(stops)
        self.times = tuple(sorted(map(float, times)))
        if not isinstance(equations, str) or not all(isinstance(stop, Stop) for stop in self.stops):
            raise TypeError("equations are one string, and a stop is from covey.crossing or covey.when")
        conditions = [(stop.name, TRIGGERS.index(stop.trigger), stop.condition) for stop in self.stops]
        self._core = _core.Plan(equations, conditions, self.times)
        self._lock = threading.RLock()
        self._saved_names = self._core.saved_names()
        self.states = tuple(self._core.states())
        self.parameters = tuple(self._core.parameters())

        numbers = {"dt": dt, "rtol": rtol, "atol": atol, "max_dt": max_dt, "max_steps": max_steps}
        solver = {key: repr(float(value)) for key, value in numbers.items() if value is not None}
        for key, text in {"method": self.method, "precision": precision, **solver}.items():
            self._core.set(f"solver.{key}", str(text))
        for key, value in {"variant": variant, "policy": policy, **(loop or {})}.items():
            self._core.set(f"loop.{key}", str(value))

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
        """Integrates one sample for each entry of the arrays among the values.

        Give every state and parameter, `t_end` or `steps`, and optionally `t0`. `out` is an earlier result,
        or arrays by name, to write into. `in_place` writes each state over its input. `progress` is True for
        a bar, or a function of the share that is done.
        """
        given = dict(**(values or {}), **more_values)
        inputs = {
            name: _arrays.as_input(name, value, _arrays.type_of(name, self.precision))
            for name, value in given.items()
        }
        targets = dict(out.columns if isinstance(out, Result) else out or {})
        if in_place:
            targets |= {name: given[name] for name in self.states if name in given}
        for name, target in targets.items():
            if len(getattr(target, "shape", ())) != 1 or getattr(target, "requires_grad", False):
                raise ValueError(f"cannot write into {name!r}: give a 1-D array that needs no gradient")
        samples = _arrays.count_samples(inputs)
        if samples is None:
            samples = next((int(target.shape[0]) for target in targets.values()), 1)
        tensor = next(filter(_arrays.is_tensor, inputs.values()), None)
        result = self._prepare_result(samples, targets, out.saved if isinstance(out, Result) else {}, tensor)

        listener = ProgressBar() if progress is True else progress or None
        try:
            with self._lock:
                result.report = Report(*self._core.run(samples, inputs, result.columns, listener))
            if listener is not None:
                listener(1.0)
        finally:
            if isinstance(listener, ProgressBar):
                listener.close()
        return result

    def _prepare_result(
        self, samples: int, targets: dict[str, Any], saved: dict[str, Any], tensor: Any
    ) -> Result:
        names = [*self.states, "t", "steps", "status"]
        names += ["rejected"] * (self.method != "rk4") + ["stop"] * bool(self.stops)
        columns = {
            name: targets.pop(name)
            if name in targets
            else _arrays.empty((samples,), _arrays.type_of(name, self.precision), tensor)
            for name in names
        }
        if saved and list(targets) == self._saved_names:
            columns |= targets
        elif targets:
            raise ValueError(f"cannot write into {next(iter(targets))!r}: out may have {', '.join(names)}")
        elif self.times:
            shape = (len(self.times), samples)
            saved = {name: _arrays.empty(shape, self.precision, tensor) for name in self.states}
            rows = (saved[name][row] for row in range(len(self.times)) for name in self.states)
            columns.update(zip(self._saved_names, rows, strict=True))
        return Result(columns, self.times, saved, ("none", *(stop.name for stop in self.stops)))


def solve(
    equations: str,
    values: Mapping[str, Any] | None = None,
    /,
    *,
    method: Method | None = None,
    dt: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    max_dt: float | None = None,
    max_steps: int | None = None,
    precision: Precision = "float64",
    stops: Iterable[Stop] = (),
    times: Iterable[float] = (),
    variant: str = "auto",
    policy: str = "auto",
    loop: Mapping[str, int | str] | None = None,
    out: Result | Mapping[str, Any] | None = None,
    in_place: bool = False,
    progress: Progress = False,
    **more_values: Any,
) -> Result:
    """Makes a `Plan` and runs it. A value that has the name of an argument goes in the mapping `values`."""
    plan = Plan(
        equations,
        method=method,
        dt=dt,
        rtol=rtol,
        atol=atol,
        max_dt=max_dt,
        max_steps=max_steps,
        precision=precision,
        stops=stops,
        times=times,
        variant=variant,
        policy=policy,
        loop=loop,
    )
    return plan.run(values, out=out, in_place=in_place, progress=progress, **more_values)
