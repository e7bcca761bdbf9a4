"""Works out the ids that a run did not store, and their sensitivities, by runs of no steps."""

import sys
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey import _arrays, _warnings
from covey._plan import Plan
from covey._result import Result
from covey.imported._ids import Ids, unknown
from covey.imported._translation import Equations, Translation

MOST_OUTPUTS = 4096  # of one plan
# An id's name in the equations has no Greek letter, so these clash with none.
OBSERVED, VALUE, TANGENT, DISTANCE = "φ_{}", "ψ_{}", "δ_{}", "λ"


@dataclass(frozen=True)
class Observer:
    translation: Translation[Any]
    form: Hashable
    equations: Equations
    tables: Mapping[str, Any]  # the caller's
    parameters: Mapping[str, Any]
    mover_of_end: str  # It is "t_end", or "t0" in a run of so many steps.

    @property
    def ids(self) -> Ids:
        return self.translation.ids

    def name(self, key: str) -> str:
        return self.ids.column(key, self.equations.inputs) if isinstance(key, str) else key

    def value(self, key: str, stored: Mapping[str, Any], times: Callable[[], Any]) -> Any:
        """`stored` has the states at the `times`, by their names."""
        if (name := self.name(key)) in stored:
            return stored[name]
        if key not in self.ids.groups and key not in self.ids.names:
            raise KeyError(unknown("result", key, [*self.ids.groups, *self.ids.names, *stored]))
        keys, names = self.ids.expanded([key]), self.ids.names
        absent = [one for one in keys if names[one] not in stored]
        found = dict(stored)
        for first in range(0, len(absent), MOST_OUTPUTS):
            some = absent[first : first + MOST_OUTPUTS]
            equations = self.translation.defining(some, self.form, self.equations)
            result = self._run(self._plan(equations, some), equations, stored, times())
            found |= {names[one]: result[OBSERVED.format(position)] for position, one in enumerate(some)}
        parts = [found[names[one]] for one in keys]
        if key not in self.ids.groups:
            return parts[0]
        return sys.modules["torch"].stack(parts, -1) if _arrays.is_tensor(parts[0]) else np.stack(parts, -1)

    def sensitivity(
        self, key: str, by: str, stored: Mapping[str, Any], tangents: Mapping[str, Any], times: Any
    ) -> Any:
        """The chain rule. `tangents` has the sensitivities of the states, and of `t` if the time moves."""
        equations = self.translation.defining([key], self.form, self.equations)
        plain = self._plan(equations, [key])
        # Moving all states along their tangents at once takes one sensitivity, however many they are.
        lines, known = [], {**stored, DISTANCE: 0.0}
        for position, name in enumerate(
            name for name in (*plain.states, *plain.parameters) if name in tangents
        ):
            value, tangent = VALUE.format(position), TANGENT.format(position)
            lines.append(f"{name}{'(t0)' * (name in plain.states)} = {value} + {DISTANCE} * {tangent}")
            known |= {value: known.pop(name), tangent: tangents[name]}
        factors = {DISTANCE: 1} if lines else {}
        factors |= {by: 1} if by in plain.parameters and by not in tangents else {}
        factors |= {"t0": tangents["t"]} if "t" in tangents else {}
        result = self._run(self._plan(equations, [key], lines, list(factors)), equations, known, times)
        observed = OBSERVED.format(0)
        terms = (factor * result[f"d{observed}/d{name}"] for name, factor in factors.items())
        return sum(terms, 0 * result[observed])

    def _plan(
        self, equations: Equations, keys: Sequence[str], lines: Sequence[str] = (), by: Sequence[str] = ()
    ) -> Plan:
        # A parameter is no output, so each id gets a helper.
        helpers = {OBSERVED.format(position): self.ids.names[key] for position, key in enumerate(keys)}
        text = "\n".join([equations.body, *lines, *(f"{one} = 1 * {name}" for one, name in helpers.items())])
        tables = {**equations.tables, **self.tables}
        return Plan(text, dt=1, tables=tables, outputs=list(helpers), sensitivities=by, accuracy=False)

    def _run(self, plan: Plan, equations: Equations, stored: Mapping[str, Any], times: Any) -> Result:
        values = equations.with_defaults({**self.parameters, **stored}, plan._names)
        for name in set(plan.parameters) - values.keys():
            raise KeyError(f"the run did not use {name!r}")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", _warnings.CoveyWarning)  # The run has told of failed samples.
            return plan.run(values, t0=times, steps=0)
