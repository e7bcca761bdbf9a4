from collections.abc import Iterable, Mapping
from typing import Any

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
    """Makes a `Plan` and runs it. A value that has the name of an argument goes in the mapping `values`.

    `samples`, `seed`, `design`, `correlations`, `sensitivities` and `linear` are arguments too, unless the
    equations have a value of that name.
    """
    options = {key: more_values[key] for key in ("sensitivities", "linear") if key in more_values}
    if options:
        stops = tuple(stops) if isinstance(stops, Iterable) else stops
        model = Plan(equations, stops=stops)
        for key in list(options):
            del (options if key in model._names else more_values)[key]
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
        **options,
    )
    return plan.run(values, out=out, in_place=in_place, progress=progress, **more_values)
