from collections.abc import Iterable, Mapping
from typing import Any

from covey import _events
from covey._plan import Method, Plan, Precision
from covey._progress import Progress
from covey._result import Result
from covey._stops import Stop


def solve(
    equations: str,
    values: Mapping[str, Any] | None = None,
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
    out: Result | Mapping[str, Any] | None = None,
    in_place: bool = False,
    progress: Progress = False,
    **more_values: Any,
) -> Result:
    """Makes a `Plan` and runs it. A value that has the name of an argument goes in the mapping `values`.

    `samples`, `draws`, `common_draws`, `seed`, `design`, `correlations`, `sensitivities`, `linear`,
    `accuracy`, `events`, `tables`, `outputs`, `outputs_from`, `records`, `doses` and `steady_start` are
    arguments too, unless the equations have a value of that name.
    """
    keys = ("sensitivities", "linear", "accuracy", *_events.ARGUMENTS)
    options = {key: more_values[key] for key in keys if key in more_values}
    stops = tuple(stops) if isinstance(stops, Iterable) else stops
    given = [
        name
        for name in (*(values if isinstance(values, Mapping) else ()), *more_values)
        if isinstance(name, str)
    ]
    given = [name for name in given if name.isidentifier()]
    names = _names_among(options, equations, stops, given)
    for key in list(options):
        del (options if key in names else more_values)[key]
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
        parameters=given,
        **options,
    )
    return plan.run(values, out=out, in_place=in_place, progress=progress, **more_values)


def _names_among(options: dict[str, Any], equations: str, stops: Any, given: list[str]) -> frozenset[str]:
    """The equations are read a second time only if one of these words stands in them."""
    texts = f"{equations} {stops}"
    if not any(key in texts for key in options):
        return frozenset()
    tables = options.get("tables")
    return Plan(
        equations, stops=stops, tables=tables if isinstance(tables, Mapping) else None, parameters=given
    )._names
