"""A PEtab problem as a likelihood."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from covey._tables import optional
from covey.fitting._density import Data, Prediction
from covey.fitting._likelihood import Likelihood
from covey.fitting._simulator import Effort
from covey.petab import _files, _version1, _version2
from covey.petab._assembly import assemble
from covey.petab._entities import Entities
from covey.petab._quantities import Quantities
from covey.petab._tables import Tables
from covey.petab._titles import check_titles
from covey.sbml import from_sbml


def from_petab(path: str | os.PathLike[str]) -> "Problem":
    """Reads the YAML file of a PEtab problem, of version 1 or 2, whose model is SBML.

    It needs the extra `petab`. A fault in the files raises ValueError, and a feature that covey lacks
    `covey.UnsupportedError`.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"from_petab takes the path of a problem's YAML file, not a {type(path).__name__}")
    path = Path(path)
    version, config, model_file = _files.read_config(path)
    entities = Entities(from_sbml(model_file))
    tables = _version1.read(config, path.parent, entities) if version == 1 else _version2.read(path)
    check_titles(version, config, path.parent)
    return Problem(tables, entities)


class Problem(Likelihood):
    """From `from_petab`. `parameters` are the estimated ones, and `data` the rows of the measurement tables.

    `model` is the model alone, as `covey.from_sbml` gives it. `priors` names the parameters that have one.
    """

    def __init__(self, tables: Tables, entities: Entities) -> None:
        self.model, self._quantities = entities.model, Quantities(tables)
        self._batches = assemble(tables, entities, self._quantities)
        super().__init__(tables.estimated, _data_of(tables), [batch.simulator for batch, _ in self._batches])
        self._priors = {self.parameters.index(name): prior for name, prior in tables.priors.items()}
        self.priors = tuple(tables.priors)
        self._chain = self._chain_rule()

    def log_prior(self, sets: Any = None) -> Any:
        """The logarithm of the priors' density. A parameter that has none in the table adds nothing."""
        sets = self._sets(sets)
        return -self._prior(sets.reshape(-1, sets.shape[-1]))[0].reshape(sets.shape[:-1])[()]

    def _prior(self, sets: Any) -> tuple[Any, Any, Any]:
        loss, gradient, curvature = super()._prior(sets)
        with np.errstate(all="ignore"):
            for place, prior in self._priors.items():
                term, gradient[:, place], curvature[:, place] = prior.terms(sets[:, place])
                loss += term
        return loss, gradient, curvature

    def _chain_rule(self) -> Any:
        """The sparse matrix that sums all readings' terms into the derivatives of predictions and sigmas."""
        columns = self._quantities.columns()
        width, count = columns.max(initial=-1) + 1, len(self.data)
        places = [one for _, readings in self._batches for reading in readings for one in reading.places()]
        rows = np.concatenate(
            [[], *((formula * count + rows) * width + columns[own] for formula, rows, own in places)]
        )
        (terms,) = np.nonzero(np.concatenate([[], *(columns[own] >= 0 for _, _, own in places)]))
        entries = np.ones(len(terms)), (rows[terms].astype(int), terms)
        return optional("scipy.sparse", "from_petab", "petab").csr_matrix(
            entries, (2 * count * width, len(rows))
        )

    def _solve(self, sets: Any, effort: Effort, *, differentiates: bool, is_alone: bool) -> Prediction:
        quantities = self._quantities.values(sets)
        values, sigmas = np.empty((2, len(sets), len(self.data)))
        steps, statuses, terms = (
            np.zeros(len(sets), int),
            np.zeros(len(sets), int),
            [np.empty((0, len(sets)))],
        )
        for batch, readings in self._batches:
            varying = quantities[batch.positions].swapaxes(1, 2)
            solution = batch.simulator.run(varying, effort, differentiates=differentiates, is_alone=is_alone)
            steps, statuses = np.maximum(steps, solution.steps), np.maximum(statuses, solution.statuses)
            for reading in readings:
                arguments = reading.arguments(solution, quantities)
                values.T[reading.measurements], sigmas.T[reading.measurements] = reading.values(arguments)
                terms += reading.terms(arguments, solution) if differentiates else []
        if not differentiates:
            return Prediction(values, sigmas, None, None, steps, statuses)
        summed = (self._chain @ np.concatenate(terms)).reshape(2, len(self.data), -1, len(sets))
        of_values, of_sigmas = (
            self._quantities.by_parameters(np.ascontiguousarray(part.transpose(2, 0, 1)), sets)
            for part in summed
        )
        return Prediction(values, sigmas, of_values, of_sigmas, steps, statuses)


def _data_of(tables: Tables) -> Data:
    names, experiments, times, values = map(np.array, list(zip(*tables.measurements, strict=True))[:4])
    observables = [tables.observables[one.observable] for one in tables.measurements]
    is_log, is_laplace = np.array([(one.is_log, one.is_laplace) for one in observables]).T
    return Data(names, experiments, times, values, is_log, is_laplace)
