import difflib
import functools
import os
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from covey import _arguments, _arrays, _files, _plan, _snapshots, _toml, _warnings
from covey._distributions import Distribution, uniform
from covey._events import Event
from covey._plan import Plan
from covey._result import Result
from covey.sbml import _document
from covey.sbml._equations import Equations
from covey.sbml._events import add_events
from covey.sbml._fleeting import with_fleeting_trigger
from covey.sbml._math import UnsupportedError, describe
from covey.sbml._quantities import Names, Quantity, algebraic_rules, quantities_of, with_math
from covey.sbml._results import ResultById, SavedById

MOST_QUEUED = 256
# A deck cannot lengthen its events' queues, so a trial of its own samples, up to so many, sizes them.
TRIAL_SAMPLES = 20_000
SIZE_LIMIT = (
    r"(\d+ events are )?beyond the limit of [\d,]+(?(1)| (states|algebraic|parameters|operations|calls).*)"
)


def from_sbml(path: str | os.PathLike[str]) -> "Model":
    """Reads a model of SBML Level 2 or 3. It needs python-libsbml, which the extra `sbml` installs.

    An invalid file raises ValueError with libSBML's message and line, and a feature that covey lacks
    `covey.sbml.UnsupportedError`, which is one too.
    """
    return Model(Path(path))


@dataclass
class Translation:
    """A model for one set of given ids."""

    equations: Equations
    events: list[dict[str, str]]
    overflows: dict[str, str]

    def text(self) -> str:
        return self.equations.text(*(event["do"] for event in self.events))

    def tables(self) -> dict[str, Any]:
        return self.equations.tables(*(event["do"] for event in self.events))


class Model:
    """From `from_sbml`. `ids` are what `result.saved` has, and `defaults` the numbers that the file gives."""

    def __init__(self, path: Path) -> None:
        self._path, self._resolved_path = path, path.resolve()
        self._text = _document.read_text(path)
        self._document = _document.parse(self._text, path, is_validated=False)
        self._names = Names([*self._quantities, *(event.getId() for event in self._model.getListOfEvents())])
        self._capacities: dict[str, int] = {}
        self._last_plan: tuple[str, Plan] | None = None
        self.ids = tuple(self._quantities)
        self.species = tuple(species.getId() for species in self._model.getListOfSpecies())
        self.defaults = {
            f"[{one.id}]" if one.starts_as_concentration else one.id: one.default
            for one in self._quantities.values()
            if one.has_default and one.initial is None and one.assignment is None
        }
        self._translated(())
        _warnings.warn(self._omissions())

    def __getstate__(self) -> dict[str, Any]:
        """libSBML's objects cannot be pickled. A copy reads them from the text when it first needs them."""
        parsed = ("_document", "_model", "_quantities")
        return {name: value for name, value in vars(self).items() if name not in parsed} | {
            "_last_plan": None
        }

    @functools.cached_property
    def _document(self) -> Any:
        return _document.parse(self._text, self._path, is_validated=True)

    @functools.cached_property
    def _model(self) -> Any:
        return self._document.getModel()

    @functools.cached_property
    def _quantities(self) -> dict[str, Quantity]:
        return quantities_of(self._model)

    def solve(
        self, values: Mapping[str, Any] | None = None, /, *, times: Iterable[float], **more: Any
    ) -> Result:
        """Runs from time 0 to the last of `times`.

        A value, an array or a distribution may be given for any parameter or compartment, for an initial
        amount as `S1`, and for an initial concentration as `{"[S1]": ...}`. It replaces any initial
        assignment. Other keywords are those of `covey.solve`.
        """
        given, options = self._split(values, more)
        times = _saved_times(times)
        settings = {
            name: _snapshots.plain(options.pop(name)) for name in sorted(options.keys() & _plan.SETTINGS)
        }
        if not any(isinstance(value, Distribution) or np.ndim(value) > 0 for value in given.values()):
            options.setdefault("samples", 1)
        while True:
            translation = self._translated(given)
            plan = self._plan(translation, {"times": times} | self._solver(translation, settings))
            inputs = self._inputs(translation.equations, given, plan.parameters)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", _warnings.CoveyWarning)
                result = plan.run(inputs, t_end=times[-1], **options)
            if not self._lengthen_full_queues(translation, result):
                break
        _warnings.warn(str(warning.message) for warning in caught)
        # Other values are worked out at the first look, when the caller may have reused its arrays.
        inputs = {
            name: result[name] if name in result.columns else _arrays.copy_of(value)
            for name, value in inputs.items()
        }
        stored = {key: result.saved[name] for key, name in self._stored(translation.equations).items()}
        saved = SavedById(stored, functools.partial(self._observe, tuple(given), result, inputs))
        return ResultById.of(result, saved)

    def write_deck(
        self,
        path: str | os.PathLike[str],
        values: Mapping[str, Any] | None = None,
        /,
        *,
        times: Iterable[float],
        outputs: Iterable[str] = (),
        **more: Any,
    ) -> None:
        """Writes the run that `solve` would make as a deck, which also saves the ids in `outputs`."""
        _files.refuse_input(Path(path), self._resolved_path)
        given, options = self._split(values, more)
        times = _saved_times(times)
        for key, value in given.items():
            if np.ndim(value) > 0:
                raise ValueError(
                    f"{key!r} is an array: give covey.levels, or name a file of samples in the deck"
                )
        ensemble = {name: options.pop(name) for name in _arguments.SAMPLING_KEYS if name in options}
        if unknown := options.keys() - {"method", "dt", "rtol", "atol", "max_dt", "max_steps", "precision"}:
            raise TypeError(f"write_deck takes no {min(unknown)!r}: add it to the deck")
        if not any(isinstance(value, Distribution) for value in given.values()):
            ensemble.setdefault("samples", 1)
        if self._translated(given).overflows:
            self._size_queues(given, times, options | ensemble)
        translation = self._translated(given)
        shown = [self._measure(translation.equations, key) for key in outputs]
        solver = self._solver(translation, options)
        plan = self._plan(translation, solver | {"outputs": shown})
        deck = {
            "model": {"equations": translation.text()},
            "ensemble": ensemble,
            "values": self._inputs(translation.equations, given, plan.parameters) | {"t_end": times[-1]},
            "solver": solver,
            "output": {"times": times, "values": shown},
            "tables": translation.tables(),
            "event": translation.events,
        }
        _files.write_text(Path(path), _toml.for_people(deck))

    def _omissions(self) -> list[str]:
        lawless = [one for one in self._model.getListOfReactions() if not with_math([one.getKineticLaw()])]
        found = [f"{describe(one)} has no kinetic law, so its rate is 0" for one in lawless[:1]]
        found = [text + f", as is that of {len(lawless) - 1} more" * (len(lawless) > 1) for text in found]
        constraints = with_math(self._model.getListOfConstraints())
        found += [
            f"the trigger of {describe(one)} asks whether a value that keeps changing equals another. "
            "That may hold for a mere instant, which is missed; compare them with >= or <="
            for one in with_fleeting_trigger(self._model.getListOfEvents(), self._quantities)
        ]
        return found + [f"constraints such as {describe(one)} are not checked" for one in constraints[:1]]

    def _quantity(self, key: str) -> Quantity | None:
        if key.startswith("[") and key.endswith("]"):
            found = self._quantities.get(key[1:-1])
            return found if found is not None and found.element.getElementName() == "species" else None
        return self._quantities.get(key)

    def _unknown(self, key: str) -> str:
        near = difflib.get_close_matches(key, self.ids, 1, 0.75)
        return f"the model has no {key!r}" + "".join(f"; the nearest id is {name!r}" for name in near)

    def _split(self, values: Any, more: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """An id wins over a keyword, unless it has its value in the dictionary."""
        given = _arguments.gathered(values, {})
        keywords = {*_plan.KEYWORDS, *_arguments.SAMPLING_ARGUMENTS} - {
            "events",
            "tables",
            "outputs",
            "stops",
        }
        options = {
            name: more[name]
            for name in more.keys() & keywords
            if name in given or name not in self._quantities
        }
        given = _arguments.gathered(given, {name: more[name] for name in more if name not in options})
        for key in given:
            quantity = self._quantity(key)
            if quantity is None:
                raise ValueError(self._unknown(key))
            if quantity.assignment is not None:
                raise ValueError(
                    f"{key!r} cannot be given: it follows from {describe(quantity.assignment)} at all times"
                )
            if f"[{key}]" in given:
                raise ValueError(f"{key!r} is given both as an amount and as a concentration")
        return given, options

    def _equations(self, given: Collection[str]) -> Equations:
        return Equations(self._path, self._model, self._quantities, self._names, given)

    def _translated(self, given: Collection[str]) -> Translation:
        equations = self._equations(given)
        equations.add_states()
        equations.states += [f"0 = {equations.math(rule).text}" for rule in algebraic_rules(self._model)]
        translation = Translation(equations, *add_events(equations, self._capacities))
        if not equations.states:
            equations.states.append(self._clock())
        # So that results have a column for each that is drawn, and a feature that covey lacks shows at once.
        for quantity in self._quantities.values():
            if quantity.assignment is not None or quantity.initial is not None:
                equations.held(quantity)
        for quantity in (self._quantities[key.strip("[]")] for key in given):
            if not quantity.is_state:
                equations.helpers[self._names("given_{}", quantity.id)] = equations.held(quantity).text
        return translation

    def _clock(self) -> str:
        """For equations that would have no state."""
        return "{0}' = 1; {0}(t0) = 0".format(self._names("clock"))

    def _plan(self, translation: Translation, settings: dict[str, Any]) -> Plan:
        text = translation.text()
        key = repr((text, translation.events, settings))
        if self._last_plan is None or self._last_plan[0] != key:
            events = [Event(keys) for keys in translation.events]
            self._last_plan = (
                key,
                self._new_plan(text, events=events, tables=translation.tables(), **settings),
            )
        return self._last_plan[1]

    def _new_plan(self, text: str, **settings: Any) -> Plan:
        try:
            return Plan(text, **settings)
        except ValueError as error:
            # A line of the equations means nothing to someone who has only the file.
            if limit := re.search(SIZE_LIMIT, str(error)):
                raise UnsupportedError(f"{self._path}: as equations it is too large: {limit[0]}") from error
            raise

    def _inputs(self, equations: Equations, given: dict[str, Any], wanted: Collection[str]) -> dict[str, Any]:
        inputs: dict[str, Any] = {self._names("tie_seed"): uniform(0, 1)}
        for key, name in equations.inputs.items():
            quantity = self._quantities[key.strip("[]")]
            if key not in given and not quantity.has_default and not quantity.is_algebraic and name in wanted:
                raise ValueError(f"{describe(quantity.element)} has no value in the file: give it one")
            inputs[name] = given.get(key, quantity.default if quantity.has_default else 1.0)
        return {name: inputs[name] for name in wanted}

    def _solver(self, translation: Translation, settings: dict[str, Any]) -> dict[str, Any]:
        solver: dict[str, Any] = {"method": "rodas5p"} | settings
        if "sensitivities" in solver:
            inputs = translation.equations.inputs
            solver["sensitivities"] = [
                inputs.get(key, key) for key in np.atleast_1d(solver["sensitivities"]).tolist()
            ]
        return solver

    def _size_queues(self, given: dict[str, Any], times: Any, options: dict[str, Any]) -> None:
        """Where the trial cannot take all the samples, the rest get twice the capacity that it needed."""
        is_partial = options.get("samples", 0) > TRIAL_SAMPLES
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", _warnings.CoveyWarning)
            self.solve(given, times=times, **options | ({"samples": TRIAL_SAMPLES} if is_partial else {}))
        for label in self._translated(given).overflows if is_partial else ():
            self._capacities[label] = min(2 * self._capacities.get(label, 1), MOST_QUEUED)

    def _lengthen_full_queues(self, translation: Translation, result: Result) -> bool:
        full = [
            label for label, name in translation.overflows.items() if (result[f"count({name})"] > 0).any()
        ]
        for label in full:
            if self._capacities.get(label) == MOST_QUEUED:
                raise UnsupportedError(
                    f"the event {label!r} has more firings waiting than the limit of {MOST_QUEUED}"
                )
            self._capacities[label] = min(4 * self._capacities.get(label, 1), MOST_QUEUED)
        return bool(full)

    def _measure(self, equations: Equations, key: str) -> str:
        quantity = self._quantity(key)
        if quantity is None:
            raise KeyError(self._unknown(key))
        return equations.measure(quantity, key != quantity.id).text

    def _stored(self, equations: Equations) -> dict[str, str]:
        states = (one for one in self._quantities.values() if one.is_state)
        return {
            f"[{one.id}]" if one.is_held_as_concentration else one.id: equations.held(one).text
            for one in states
        }

    def _observe(self, given: Collection[str], result: Result, inputs: dict[str, Any], key: str) -> Any:
        """A run of no steps, with a sample for each saved time of each sample."""
        equations = self._equations(given)
        observed = self._names("observed")
        equations.helpers[observed] = f"1 * {self._measure(equations, key)}"
        equations.states.append(self._clock())
        plan = Plan(equations.text(), dt=1, tables=equations.tables(), outputs=[observed], accuracy=False)
        known = inputs | result.saved
        values = {
            name: _arrays.to_numpy(known[name]) if hasattr(known[name], "shape") else known[name]
            for name in plan.parameters
            if name in known
        }
        values |= self._inputs(equations, {}, set(plan.parameters) - set(known))
        absent = np.isnan(_arrays.to_numpy(next(iter(result.saved.values()))))
        times = np.reshape(result.times, (-1,) + (1,) * (absent.ndim - 1))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", _warnings.CoveyWarning)
            return plan.run(values, t0=np.where(absent, np.nan, times), steps=0)[observed]


def _saved_times(times: Iterable[float]) -> tuple[float, ...]:
    listed = _arguments.sorted_times(times)
    if not listed or not listed[0] >= 0:
        raise ValueError("times must be one or more, from 0 on, where a model in SBML starts")
    return listed
