"""Solves the same experiments for many sets of parameters, again and again, into arrays that it keeps."""

import functools
import math
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from covey import _toml, _warnings
from covey._plan import FIXED_METHODS, Plan
from covey.fitting import _derived

USUAL_RTOL = 1e-6  # A plan's own `dt` or `atol` is taken to go with this, unless the plan has an `rtol`.
LANES = 8  # of AVX-512 in float64
# The library rebuilds its plan for a new number of samples, so up to this many times the need is reused.
MOST_SPARE = 4
MOST_BINDINGS = 12
MOST_SENSITIVITIES = 32_768  # This is the library's limit on states times inputs.


class Effort(NamedTuple):
    rtol: float
    max_steps: int | None = None


class Solution(NamedTuple):
    """The next run may overwrite these arrays."""

    values: Any  # The axes are the observed names, the saved rows, the sets and the experiments.
    sensitivities: Any  # After the rows they have an axis of the directions.
    steps: Any  # by set: the most of any experiment
    statuses: Any  # by set: the worst of any experiment


@dataclass(frozen=True)
class Experiments:
    """A plan and its inputs. A plan that saves no times is observed at each sample's end."""

    plan: Plan
    count: int
    constants: Mapping[str, Any]  # Each is a number, or has one for each experiment.
    varying: Sequence[str]  # the inputs that depend on the set
    observed: Sequence[str]
    # By default each varying input is a direction of the sensitivities. This gives each its direction in each
    # experiment, or -1 for none, so that experiments which need few can share them.
    slots: Any = None

    @functools.cached_property
    def directions(self) -> int:
        return len(self.varying) if self.slots is None else int(self.slots.max()) + 1

    @property
    def rows(self) -> int:
        return max(self.plan._schema.saved_rows, 1)


def threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (int(asked) if asked.isdigit() else 0) or cores or 1


def own_rtol(plan: Plan) -> float | None:
    return float(plan._settings.get("solver.rtol", 0)) or None


class _Form(NamedTuple):
    """One way to run the experiments. Where a sample has several copies, each has one sensitivity."""

    plan: Plan
    varying: Sequence[str]
    constants: Mapping[str, Any]
    # For each of `varying`, each copy and each experiment, this says whose value it takes among the
    # experiments' varying inputs. Without it they are those inputs.
    sources: Any = None


class Simulator:
    def __init__(self, experiments: Experiments) -> None:
        self.experiments = experiments
        self._bindings: dict[tuple[int, Effort, str], _Binding] = {}
        self._forms: dict[str, _Form | None] = {}
        self._has_warned = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bindings": {}}

    def columns_per_step(self) -> int:
        """A measure of the cost of a step with sensitivities."""
        return len(self.experiments.plan.states) * (2 + self.experiments.directions)

    def numbers_per_set(self) -> int:
        """Roughly how many the library and this class hold."""
        experiments = self.experiments
        columns = len(experiments.plan.states) + 2 * len(experiments.observed)
        return experiments.count * experiments.rows * columns * (1 + experiments.directions)

    def run(self, varying: Any, effort: Effort, *, differentiates: bool, is_alone: bool) -> Solution:
        """`varying` has the axes of the varying inputs, the sets and the experiments.

        `is_alone` allows a choice by the number of sets, which is quicker for a few but changes the last
        digits.
        """
        count = varying.shape[1]
        kind = self._kind(count, is_alone) if differentiates and len(varying) else "values"
        binding = self._binding(count, effort, kind)
        solution = binding.run(varying)
        # Failed samples are usual in a search. Other warnings are passed on, such as of a missing compiler.
        if not self._has_warned and not binding.may_have_failures and (warnings := binding.core.warnings()):
            self._has_warned = True
            _warnings.warn(warnings)
        return solution

    def _kind(self, count: int, is_alone: bool) -> str:
        """Lanes that would be idle can take one sensitivity each."""
        experiments, width = self.experiments, LANES * threads()
        directions, samples = experiments.directions, count * experiments.count
        # Measured on stiff models, a step with n sensitivities takes about as long as 2 + n plain ones.
        is_quicker = math.ceil(samples * directions / width) * 3 < math.ceil(samples / width) * (
            2 + directions
        )
        is_too_large = directions * len(experiments.plan.states) > MOST_SENSITIVITIES
        return (
            "spread" if (is_too_large or (is_alone and is_quicker)) and self._form("spread") else "together"
        )

    def _form(self, kind: str) -> _Form | None:
        if kind not in self._forms:
            self._forms[kind] = self._new_form(kind)
        return self._forms[kind]

    def _new_form(self, kind: str) -> _Form | None:
        experiments = self.experiments
        plan, varying, constants = experiments.plan, experiments.varying, experiments.constants
        if kind == "values":
            return _Form(plan, varying, constants)
        if kind == "together" and experiments.slots is None:
            return _Form(_derived.differentiated(plan, varying), varying, constants)
        slots = np.arange(len(varying))[:, None] if experiments.slots is None else experiments.slots
        moves = slots[:, None] == np.arange(experiments.directions)[:, None]
        moves = moves[:, None] if kind == "spread" else moves[:, :, None]
        try:
            directed = _derived.directed(plan, varying, moves)
        except ValueError:
            if experiments.slots is not None:
                raise
            return None  # The elements of an array cannot become helpers, and do without.
        own = np.arange(len(varying))[:, None, None]
        names = [*directed.centres, *directed.plan.sensitivities, *directed.origins]
        sources = np.array(np.broadcast_arrays(*own, *moves.argmax(0), *moves.argmax(0)))
        return _Form(directed.plan, names, {**constants, **directed.factors}, sources)

    def _binding(self, count: int, effort: Effort, kind: str) -> "_Binding":
        most = max(MOST_SPARE * count, LANES)
        fitting = [key for key in self._bindings if key[1:] == (effort, kind) and count <= key[0] <= most]
        key = min(fitting, default=(count, effort, kind), key=lambda one: one[0])
        binding = self._bindings.pop(key, None)
        if binding is None:
            binding = _Binding(self.experiments, cast(_Form, self._form(kind)), count, effort)
        self._bindings = dict([*self._bindings.items(), (key, binding)][-MOST_BINDINGS:])
        return binding


class _Binding:
    """The library's plan on arrays for so many sets. Samples go by set, then by copy, then by experiment."""

    def __init__(self, experiments: Experiments, form: _Form, capacity: int, effort: Effort) -> None:
        plan, rows, self._sources = form.plan, experiments.rows, form.sources
        shape = (capacity, 1 if form.sources is None else form.sources.shape[1], experiments.count)
        self._varying = np.full((len(form.varying), *shape), np.nan)
        inputs: dict[str, Any] = {
            name: np.broadcast_to(value, shape).astype(float).ravel() if np.ndim(value) else float(value)
            for name, value in form.constants.items()
        }
        inputs |= {name: array.reshape(-1) for name, array in zip(form.varying, self._varying, strict=True)}

        self._steps, self._statuses = np.zeros(shape, np.int32), np.zeros(shape, np.uint8)
        self._values = np.zeros((len(experiments.observed), rows, *shape))
        self._sensitivities = np.zeros((len(experiments.observed), rows, len(plan.sensitivities), *shape))
        outputs: dict[str, Any] = {"steps": self._steps, "status": self._statuses}
        for place, name in enumerate(experiments.observed):
            for row in range(rows):
                column = plan._schema.saved_name(name, row) if plan._schema.saved_names else name
                outputs[column] = self._values[place, row]
                for by, array in zip(plan.sensitivities, self._sensitivities[place, row], strict=True):
                    outputs[f"d{column}/d{by}"] = array

        self.core, self.may_have_failures = plan._new_core(), False
        for key, text in _solver_keys(plan, effort).items():
            self.core.set(key, text)
        self.core.bind(self._steps.size, inputs, {name: array.reshape(-1) for name, array in outputs.items()})

    def run(self, varying: Any) -> Solution:
        count = varying.shape[1]
        if self._sources is None:
            self._varying[:, :count] = varying[:, :, None]
        else:
            taken = varying[self._sources, :, np.arange(varying.shape[2])]
            self._varying[:, :count] = taken.transpose(0, 3, 1, 2)
        self._varying[:, count:] = np.nan  # That ends an idle sample at once.
        self.may_have_failures = self.core.run(False, None)
        if self._steps.shape[1] > 1:
            sensitivities = self._sensitivities[:, :, 0, :count].swapaxes(2, 3)
        else:
            sensitivities = self._sensitivities[:, :, :, :count, 0]
        steps, statuses = (array[:count].max((1, 2)) for array in (self._steps, self._statuses))
        return Solution(self._values[:, :, :count, 0], sensitivities, steps, statuses)


def _solver_keys(plan: Plan, effort: Effort) -> dict[str, str]:
    """A plan's own `atol` or fixed step is made finer along with `rtol`."""
    settings, factor = plan._settings, min(effort.rtol / (own_rtol(plan) or USUAL_RTOL), 1)
    if plan.method in FIXED_METHODS:
        return {"solver.dt": repr(float(settings["solver.dt"]) * factor**0.25)}
    keys = {"solver.rtol": repr(effort.rtol)}
    if effort.max_steps is not None:
        keys["solver.max_steps"] = str(
            int(min(effort.max_steps, float(settings.get("solver.max_steps", "inf"))))
        )
    if "solver.atol" in settings:
        atol = tomllib.loads(f"atol = {settings['solver.atol']}")["atol"]
        finer = (
            {name: one * factor for name, one in atol.items()} if isinstance(atol, dict) else atol * factor
        )
        keys["solver.atol"] = _toml.inline(finer, "atol")
    return keys
