"""Runs of a model whose events wait in queues, which are lengthened until no sample overflows them."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from covey import _warnings
from covey._result import Result
from covey.imported._prepared import Prepared
from covey.imported._translation import Translation

Found = TypeVar("Found")

GROWTH = 4
# A deck cannot lengthen its queues, so a trial of its own samples, up to so many, sizes them.
TRIAL_SAMPLES = 20_000


def until_they_fit(
    translation: Translation[Any],
    prepare: Callable[[], Prepared],
    compute: Callable[[Prepared], Found],
    has_failures: Callable[[Found], bool] = lambda _: True,
) -> tuple[Prepared, Found]:
    """Only the last attempt warns. Where `compute` gives no Result, a plain run tells which queue is full."""
    while True:
        prepared = prepare()
        if not prepared.equations.overflows:
            return prepared, compute(prepared)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", _warnings.CoveyWarning)
            found = compute(prepared)
        full = []
        if has_failures(found):
            full = _full(prepared, found if isinstance(found, Result) else _trial(prepared))
        if not full:
            _warnings.warn(str(warning.message) for warning in caught)
            return prepared, found
        translation.lengthen(full, GROWTH, are_full=True)


def for_deck(translation: Translation[Any], prepare: Callable[[], Prepared]) -> Prepared:
    """Where the trial cannot take all the samples, the rest get twice the length that it needed."""
    prepared = prepare()
    if not prepared.equations.overflows:
        return prepared
    values = prepared.plan._samples_of(dict(prepared.inputs)).inputs.values()
    is_partial = (prepared.inputs.get("samples") or 0) > TRIAL_SAMPLES and all(
        isinstance(value, float) for value in values
    )
    fewer = {"samples": TRIAL_SAMPLES} if is_partial else {}
    prepared, _ = until_they_fit(translation, prepare, lambda one: _trial(one, **fewer))
    if not is_partial:
        return prepared
    translation.lengthen(prepared.equations.overflows, 2, are_full=False)
    return prepare()


def _trial(prepared: Prepared, **changes: Any) -> Result:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", _warnings.CoveyWarning)
        return prepared.plan.run(prepared.inputs | changes)


def _full(prepared: Prepared, result: Result) -> list[str]:
    overflows = prepared.equations.overflows
    return [queue for queue, event in overflows.items() if (result[f"count({event})"] > 0).any()]
