"""A model with its data: parameter sets go in, and the likelihood and its derivatives come out."""

import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from covey import _warnings
from covey._progress import Progress
from covey._result import Status
from covey.fitting._density import Data, Density, Prediction
from covey.fitting._simulator import Effort, Simulator, own_rtol, threads
from covey.fitting._space import Estimated, sets_from

if TYPE_CHECKING:
    from covey.fitting._fit import Fit

FINE_RTOL = 1e-8
# A round lasts as long as its slowest sample, so each thread needs many samples to stay busy.
SAMPLES_PER_THREAD = 256
LEAST_SLOTS_PER_THREAD = 16
MOST_NUMBERS = 2**25  # in the arrays of one round, unless a single set needs more


class Likelihood(ABC):
    """From `Plan.likelihood` or `covey.from_petab`.

    Its functions take `sets`: an array whose last axis is `parameters`, or values by name, which broadcast.
    They are the parameters' own values, whatever their scale. What a dictionary leaves out has its nominal
    value.
    """

    def __init__(self, estimated: Sequence[Estimated], data: Data, simulators: Sequence[Simulator]) -> None:
        self._estimated, self._simulators = tuple(estimated), tuple(simulators)
        self._own_rtol = own_rtol(simulators[0].experiments.plan)
        self._lock = threading.RLock()
        self.data = data
        self.parameters = tuple(one.name for one in estimated)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    @abstractmethod
    def _solve(self, sets: Any, effort: Effort, *, differentiates: bool, is_alone: bool) -> Prediction:
        """For an array of (sets, parameters). The result shares no memory with a simulator."""

    def _prior(self, sets: Any) -> tuple[Any, Any, Any]:
        """The negative logarithm of the prior, its gradient, and the diagonal of its curvature."""
        return np.zeros(len(sets)), np.zeros(sets.shape), np.zeros(sets.shape)

    def _curves(self, values: Any) -> tuple[Data, Any]:
        """Where to draw the model for this set, and its predictions there."""
        return self.data, self.predictions(values)

    @property
    def nominal(self) -> Any:
        """The set that the functions take by default. It has NaN for a parameter that was given no value."""
        return np.array([one.nominal for one in self._estimated])

    @property
    def bounds(self) -> Any:
        """It unpacks as `low, high`, and SciPy's optimisers take it as it is."""
        from covey.fitting._bounds import Bounds  # It imports SciPy, which is slow.

        return Bounds(
            *np.array([[one.low for one in self._estimated], [one.high for one in self._estimated]])
        )

    def nllh(self, sets: Any = None, *, rtol: float | None = None) -> Any:
        """The negative log-likelihood of each set. It is infinite for a set that has none."""
        return self._each(sets, rtol, False, lambda _, density: [density.nllh()], needs_density=True)[0]

    def nllh_and_gradient(self, sets: Any = None, *, rtol: float | None = None) -> tuple[Any, Any]:
        """The gradient has a last axis of the parameters."""
        nllh, gradient = self._each(
            sets, rtol, True, lambda _, density: [density.nllh(), density.gradient()], needs_density=True
        )
        return nllh, gradient

    def predictions(self, sets: Any = None, *, rtol: float | None = None) -> Any:
        """The model's value for each datum, along a last axis in the order of `data`."""
        return self._each(sets, rtol, False, lambda prediction, _: [prediction.values])[0]

    def sensitivities(self, sets: Any = None, *, rtol: float | None = None) -> Any:
        """The derivatives of the predictions. The last two axes are the data and the parameters."""
        return self._each(sets, rtol, True, lambda prediction, _: [prediction.sensitivities])[0]

    def residuals(self, sets: Any = None, *, rtol: float | None = None) -> Any:
        """(prediction - datum) / sigma, which under log-normal noise is that of their logarithms."""
        return self._each(sets, rtol, False, lambda _, density: [density.residuals])[0]

    def jacobian(self, sets: Any = None, *, rtol: float | None = None) -> Any:
        """The derivatives of the residuals. The last two axes are the data and the parameters."""
        return self._each(sets, rtol, True, lambda _, density: [density.jacobian()])[0]

    def information(self, sets: Any = None, *, rtol: float | None = None) -> Any:
        """Fisher's expected information, as a matrix for each set."""
        return self._each(sets, rtol, True, lambda _, density: [density.information()])[0]

    def fit(
        self,
        *,
        starts: Any = 100,
        seed: int = 0,
        max_evaluations: int = 1000,
        max_seconds: float | None = None,
        progress: Progress = False,
    ) -> "Fit":
        """Searches from many starts at once for the parameters that make the data most likely.

        `starts` is how many to draw between the bounds, or their values as for `nllh`. Each may take
        `max_evaluations`, and the search ends after `max_seconds`. On Ctrl-C the KeyboardInterrupt has the
        attribute `fit`, with what was found until then.
        """
        from covey.fitting._multistart import fit  # It needs this class.

        return fit(self, starts, seed, max_evaluations, max_seconds, progress)

    def _slots(self) -> int:
        """How many sets to solve at once."""
        samples = min(simulator.experiments.count for simulator in self._simulators)
        wanted = threads() * max(SAMPLES_PER_THREAD // samples, LEAST_SLOTS_PER_THREAD)
        size = len(self.parameters)
        numbers = sum(simulator.numbers_per_set() for simulator in self._simulators)
        return max(min(wanted, MOST_NUMBERS // (numbers + 6 * (len(self.data) + size) * (size + 1))), 1)

    def _predict(
        self, sets: Any, effort: Effort, *, differentiates: bool, is_alone: bool = False
    ) -> Prediction:
        with self._lock, np.errstate(all="ignore"):
            prediction = self._solve(sets, effort, differentiates=differentiates, is_alone=is_alone)
        if (has_failed := prediction.statuses > Status.STOPPED).any():
            prediction.values[has_failed] = np.nan
            if differentiates:
                prediction.sensitivities[has_failed] = np.nan
        return prediction

    def _each(
        self,
        given: Any,
        rtol: float | None,
        differentiates: bool,
        take: Callable[[Prediction, Density], list[Any]],
        needs_density: bool = False,
    ) -> list[Any]:
        sets = self._sets(given)
        flat = sets.reshape(int(np.prod(sets.shape[:-1])), sets.shape[-1])
        effort, slots = Effort(rtol or self._own_rtol or FINE_RTOL), self._slots()
        parts, failures = [], Counter[int]()
        fault: str | None = None
        for first in range(0, len(flat), slots):
            prediction = self._predict(
                flat[first : first + slots],
                effort,
                differentiates=differentiates,
                is_alone=len(flat) <= slots,
            )
            with np.errstate(all="ignore"):
                density = Density(self.data, prediction)
                parts.append(take(prediction, density))
                if needs_density and not fault:
                    is_faulty = np.isinf(density.loss()) & (prediction.statuses <= Status.STOPPED)
                    fault = density.fault(int(is_faulty.argmax())) if is_faulty.any() else None
            failures.update(prediction.statuses[prediction.statuses > Status.STOPPED].tolist())
        if failures:
            _warnings.warn(
                [f"{failures.total()} of {len(flat)} parameter sets have no solution: {causes(failures)}"]
            )
        if fault:
            _warnings.warn([f"a parameter set has no likelihood: {fault}"])
        wholes = map(np.concatenate, zip(*parts, strict=True))
        return [whole.reshape(sets.shape[:-1] + whole.shape[1:])[()] for whole in wholes]

    def _sets(self, given: Any) -> Any:
        sets = sets_from(self._estimated, given)
        if given is None or hasattr(given, "keys"):
            for one in self._estimated:
                if np.isnan(one.nominal) and (given is None or one.name not in given):
                    raise ValueError(f"{one.name!r} has no nominal value: give it one among the sets")
        if 0 in sets.shape[:-1]:
            raise ValueError(f"the parameter sets have shape {sets.shape}: give at least one")
        return sets


def causes(statuses: Counter[int]) -> str:
    return ", ".join(f"{count} ended as {Status(status).name.lower()}" for status, count in statuses.items())
