"""The likelihood of a plan's saved values, under one of the noise models."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from covey.fitting import _derived
from covey.fitting._density import Data, Prediction
from covey.fitting._likelihood import Likelihood
from covey.fitting._measured import Series, data_of
from covey.fitting._simulator import Effort, Experiments, Simulator
from covey.fitting._space import Estimated

CURVE_POINTS = 300


class PlanLikelihood(Likelihood):
    """`inputs` has the position among the estimated parameters of each of the experiments' varying inputs.

    `known` has the noise parameters that are not estimated, and `labels` a label for each experiment.
    """

    def __init__(
        self,
        experiments: Experiments,
        estimated: Sequence[Estimated],
        inputs: Sequence[int],
        all_series: Sequence[Series],
        known: Mapping[str, float],
        labels: Any,
    ) -> None:
        super().__init__(estimated, data_of(all_series, labels), [Simulator(experiments)])
        self._inputs, self._series, self._labels = list(inputs), all_series, labels
        places = [series.listed(list(experiments.observed).index(series.name)) for series in all_series]
        self._places = np.concatenate(places)
        self._rows = np.concatenate([series.listed(series.rows) for series in all_series])
        self._experiments = np.concatenate([series.listed(series.experiments) for series in all_series])
        # The absolute and the relative size of each datum's noise are a constant plus a choice of parameter.
        self._constants = np.zeros((2, len(self.data)))
        self._choices = np.zeros((2, len(self.data), len(estimated)))
        first = 0
        for series in all_series:
            rows = slice(first, first := first + series.is_present.sum())
            for part, size in enumerate((series.noise.absolute, series.noise.relative)):
                if isinstance(size, str) and size in self.parameters:
                    self._choices[part, rows, self.parameters.index(size)] = 1
                else:
                    self._constants[part, rows] = (
                        known[size] if isinstance(size, str) else series.listed(size)
                    )

    def _solve(self, sets: Any, effort: Effort, *, differentiates: bool, is_alone: bool) -> Prediction:
        varying = sets.T[self._inputs, :, None]
        solution = self._simulators[0].run(varying, effort, differentiates=differentiates, is_alone=is_alone)
        values = np.ascontiguousarray(solution.values[self._places, self._rows, :, self._experiments].T)
        absolute, relative = self._constants[:, None] + sets @ self._choices.swapaxes(1, 2)
        sigmas = np.hypot(absolute, relative * values)
        if not differentiates:
            return Prediction(values, sigmas, None, None, solution.steps, solution.statuses)
        sensitivities = np.zeros((*values.shape, sets.shape[1]))
        by_inputs = solution.sensitivities[self._places, self._rows, :, :, self._experiments]
        sensitivities[..., self._inputs] = by_inputs.transpose(2, 0, 1)
        of_sigmas = (
            (absolute / sigmas)[..., None] * self._choices[0]
            + (relative * values**2 / sigmas)[..., None] * self._choices[1]
            + (relative**2 * values / sigmas)[..., None] * sensitivities
        )
        return Prediction(values, sigmas, sensitivities, of_sigmas, solution.steps, solution.statuses)

    def _curves(self, values: Any) -> tuple[Data, Any]:
        """Smooth curves, from the start to the last datum. Records save only at their own rows."""
        experiments = self._simulators[0].experiments
        if experiments.plan.records is not None:
            return super()._curves(values)
        span = np.append(self.data.times, experiments.constants.get("t0", 0.0))
        times = np.union1d(np.linspace(span.min(), span.max(), CURVE_POINTS), self.data.times[:CURVE_POINTS])
        dense = dataclasses.replace(
            experiments, plan=_derived.observing(experiments.plan, times.tolist(), ())
        )
        solution = Simulator(dense).run(
            values[self._inputs, None, None],
            Effort(self._own_rtol or 1e-6),
            differentiates=False,
            is_alone=True,
        )
        rows, samples = np.indices((len(times), experiments.count))
        drawn = [
            series._replace(
                values=solution.values[list(experiments.observed).index(series.name), :, 0],
                times=times,
                rows=rows,
                experiments=samples,
            )
            for series in self._series
        ]
        curves = data_of(drawn, self._labels)
        return curves, curves.values
