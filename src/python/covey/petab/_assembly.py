"""Sorts a problem's measurements into batches and readings, and checks what they refer to."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from covey.imported import UnsupportedError
from covey.imported._ids import unknown
from covey.petab._batch import Batch
from covey.petab._entities import Entities
from covey.petab._formulas import Formulas
from covey.petab._protocols import Protocol, protocols_of
from covey.petab._quantities import Quantities
from covey.petab._readings import Readings
from covey.petab._tables import Measurement, Tables, import_sympy, names_in, substituted


def assemble(
    tables: Tables, entities: Entities, quantities: Quantities
) -> list[tuple[Batch, list[Readings]]]:
    return _Assembly(tables, entities, quantities).batches()


class _Assembly:
    def __init__(self, tables: Tables, entities: Entities, quantities: Quantities) -> None:
        self._tables, self._entities, self._quantities = tables, entities, quantities
        if not tables.measurements:
            raise ValueError("the problem has no measurements")
        for measurement in tables.measurements:
            self._check(measurement)
        self._protocols = protocols_of(
            tables, entities, dict.fromkeys(one.experiment for one in tables.measurements)
        )
        self._formulas = {}
        for key in dict.fromkeys(one.observable for one in tables.measurements):
            observable = tables.observables[key]
            own = {} if key in entities else {key: observable.formula}
            self._formulas[key] = Formulas(observable.formula, substituted(observable.sigma, own))
        read = set(
            names_in(*(part for one in tables.observables.values() for part in (one.formula, one.sigma)))
        )
        for key in self._protocols:
            for target in (target for period in tables.experiments[key] for target in period.changes):
                if target not in entities and target not in read:
                    raise ValueError(
                        f"in the experiment {key!r}, {unknown('target', target, entities.model.ids)}"
                    )

    def batches(self) -> list[tuple[Batch, list[Readings]]]:
        shapes = {key: protocol.shape for key, protocol in self._protocols.items()}
        sorted_out = defaultdict(list)
        for index, one in enumerate(self._tables.measurements):
            sorted_out[shapes[one.experiment], math.isinf(one.time)].append(index)
        return [self._batch(indices, is_steady) for (_, is_steady), indices in sorted_out.items()]

    def _check(self, one: Measurement) -> None:
        tables = self._tables
        for kind, key, known in (
            ("observable", one.observable, tables.observables),
            ("experiment", one.experiment, tables.experiments),
        ):
            if key not in known:
                raise ValueError(
                    f"{one.place}: {unknown(kind, key, known).replace('the model', 'the problem')}"
                )
        observable = tables.observables[one.observable]
        start = next(
            period.time for period in tables.experiments[one.experiment] if not period.is_equilibration
        )
        if not one.time >= start:
            raise ValueError(
                f"{one.place}: its time {one.time:g} lies before its experiment's start at {start:g}"
            )
        if not math.isfinite(one.value) or (observable.is_log and one.value <= 0):
            needed = "above 0, for its logarithm" if observable.is_log else "finite"
            raise ValueError(f"{one.place}: its measurement is {one.value:g}, and must be {needed}")
        for title, given, wanted in (
            ("observableParameters", one.overrides, observable.placeholders),
            ("noiseParameters", one.noise_overrides, observable.noise_placeholders),
        ):
            if len(given) != len(wanted):
                raise ValueError(
                    f"{one.place}: it has {len(given)} {title}, and {one.observable!r} takes {len(wanted)}"
                )

    def _batch(self, indices: Sequence[int], is_steady: bool) -> tuple[Batch, list[Readings]]:
        measurements = self._tables.measurements
        times, by_observable = defaultdict(set), defaultdict(list)
        for index in indices:
            times[measurements[index].experiment].add(measurements[index].time)
            by_observable[measurements[index].observable].append(index)
        protocols = [self._protocols[key] for key in times]
        names = {name for key in by_observable for name in self._formulas[key].names}
        observed = sorted(name for name in names if self._is_observed(name, protocols[0]))
        rising = [sorted(own) for own in times.values()]
        batch = Batch(protocols, None if is_steady else rising, observed, self._entities, self._quantities)

        samples = {key: sample for sample, key in enumerate(times)}
        rows = {
            (key, time): row for key, own in zip(times, rising, strict=True) for row, time in enumerate(own)
        }
        readings = []
        for key, own in by_observable.items():
            formulas, listed = self._formulas[key], [measurements[index] for index in own]
            readings.append(
                Readings(
                    formulas,
                    own,
                    [rows[one.experiment, one.time] for one in listed],
                    [samples[one.experiment] for one in listed],
                    {name: observed.index(name) for name in formulas.names if name in observed},
                    {
                        name: [self._position(name, one) for one in listed]
                        for name in formulas.names
                        if name not in observed
                    },
                    batch.directions,
                )
            )
        return batch, readings

    def _is_observed(self, name: str, protocol: Protocol) -> bool:
        """True if the solution must give it.

        A constant's value is known without, and needs no sensitivities.
        """
        entities = self._entities
        if name not in entities:
            return False
        if not entities.is_constant(name) or name in protocol.event_targets:
            return True
        return name not in protocol.first and entities.default(name) is None

    def _position(self, name: str, one: Measurement) -> int:
        formula = self._formula_of(name, one)
        if not isinstance(formula, float):
            for read in set(names_in(formula)) - self._tables.parameters:
                if read in self._entities:
                    raise UnsupportedError(
                        f"{one.place}: {name!r} reads {read!r} of the model, and only the parameter "
                        "table's are supported there"
                    )
                raise ValueError(
                    f"{one.place}: its observable {one.observable!r} reads {read!r}, which is neither in "
                    "the model nor in the parameter table"
                )
        return self._quantities.position(formula)

    def _formula_of(self, name: str, one: Measurement) -> Any:
        """What a name that is not observed stands for in this measurement."""
        observable = self._tables.observables[one.observable]
        if name in observable.placeholders:
            return one.overrides[observable.placeholders.index(name)]
        if name in observable.noise_placeholders:
            return one.noise_overrides[observable.noise_placeholders.index(name)]
        if name in self._entities:
            constant = self._protocols[one.experiment].constant(name)
            return self._entities.default(name) if constant is None else constant
        for period in reversed(self._tables.experiments[one.experiment]):
            if period.time <= one.time and name in period.changes:
                return period.changes[name]
        if name in ("time", "t") and name not in self._tables.parameters:
            return float(one.time)
        return import_sympy().Symbol(name, real=True)
