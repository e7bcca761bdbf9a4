"""The measurements of one observable in one batch, and how their predictions follow from its solution."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from covey.fitting._simulator import Solution
from covey.petab._formulas import Formulas


class Readings:
    """`formulas` are the observable and its sigma.

    Each name that they read is among `observed`, with its place in the solution, or among `positions`, with
    each measurement's quantity. `inputs` has the batch's quantities, as an array of (directions,
    experiments).
    """

    def __init__(
        self,
        formulas: Formulas,
        measurements: Sequence[int],
        rows: Sequence[int],
        experiments: Sequence[int],
        observed: Mapping[str, int],
        positions: Mapping[str, Sequence[int]],
        inputs: Any,
    ) -> None:
        self._formulas, self.measurements = formulas, np.array(measurements)
        self._rows, self._experiments = np.array(rows), np.array(experiments)
        self._observed = dict(observed)
        self._positions = {name: np.array(own) for name, own in positions.items()}
        self._inputs = inputs[:, self._experiments].T

    def arguments(self, solution: Solution, quantities: Any) -> list[Any]:
        """Each is an array of (measurements, sets)."""
        return [
            solution.values[self._observed[name], self._rows, :, self._experiments]
            if name in self._observed
            else quantities[self._positions[name]]
            for name in self._formulas.names
        ]

    def values(self, arguments: Sequence[Any]) -> Any:
        """The predictions and the sigmas."""
        return self._formulas.values(*arguments)

    def terms(self, arguments: Sequence[Any], solution: Solution) -> list[Any]:
        """The terms of the derivatives by the quantities, in the order of `places`. Each is (terms, sets)."""
        shape = (len(self.measurements), len(solution.steps))
        direct: list[Any] = []
        through_model: dict[int, Any] = {}
        for (formula, column), factor in zip(
            self._formulas.pairs, self._formulas.derivatives(*arguments), strict=True
        ):
            factor = np.broadcast_to(factor, shape)
            if (place := self._observed.get(self._formulas.names[column])) is None:
                direct.append(factor)
                continue
            sensitivities = solution.sensitivities[place, self._rows, :, :, self._experiments]
            # A root has no finite derivative at 0, which does no harm where its argument cannot move.
            term = np.where(sensitivities == 0, 0, factor[:, None] * sensitivities)
            through_model[formula] = through_model.get(formula, 0) + term
        return direct + [term.reshape(-1, shape[1]) for term in through_model.values()]

    def places(self) -> list[tuple[int, Any, Any]]:
        """For each array of terms: its formula, and each term's measurement and quantity."""
        pairs = [(formula, self._formulas.names[column]) for formula, column in self._formulas.pairs]
        direct = [
            (one, self.measurements, self._positions[name]) for one, name in pairs if name in self._positions
        ]
        repeated = np.repeat(self.measurements, self._inputs.shape[1])
        through_model = dict.fromkeys(formula for formula, name in pairs if name in self._observed)
        return direct + [(formula, repeated, self._inputs.ravel()) for formula in through_model]
