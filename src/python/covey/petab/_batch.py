"""Experiments of one shape, as the samples of one plan."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from covey._events import Event, event
from covey._plan import Plan
from covey._stops import steady
from covey.fitting._simulator import Experiments, Simulator
from covey.imported import _settings
from covey.imported._translation import Equations
from covey.petab._entities import Entities
from covey.petab._protocols import Protocol
from covey.petab._quantities import Quantities

# A shared direction costs more than one by a single input, so sharing must leave at most this part of them.
WORTH_SHARING = 0.75


class Batch:
    """`times` has the rising times of each experiment. Without any, each is observed at its steady state."""

    def __init__(
        self,
        protocols: Sequence[Protocol],
        times: Sequence[Sequence[float]] | None,
        observed: Sequence[str],
        entities: Entities,
        quantities: Quantities,
    ) -> None:
        first, prefix = protocols[0], entities.prefix
        equations, events = _equations_of(first, observed, entities)
        names = [entities.model.names[entities.measure(key)] for key in observed]
        states = set(re.findall(r"^(\w+)' =", equations.text, re.MULTILINE))
        # A parameter can be no output, so whatever is no state gets a helper.
        helpers = {name: f"{prefix}observed{place}" for place, name in enumerate(names) if name not in states}
        text = "\n".join([equations.text, *(f"{helper} = 1 * {name}" for name, helper in helpers.items())])

        formulas = {name: [one.extra[name] for one in protocols] for name in first.extra}
        formulas |= {"t0": [float(one.start) for one in protocols]}
        before = {}
        for place, key in enumerate(sorted(first.first)):
            name = equations.inputs[entities.measure(key)]
            formulas[name] = [one.swapped.get(key, one.first[key]) for one in protocols]
            if formulas[name] != (earlier := [one.first[key] for one in protocols]):
                before[name] = f"{prefix}before{place}"
                formulas[before[name]] = earlier
        needed = _read_by(text, [*helpers.values(), *(repr(one.keys) for one in events)])
        before = {name: earlier for name, earlier in before.items() if name in needed}
        needed |= {*before.values(), "t0"}

        # A steady start holds the time still, but unlike a stop it can take a rest that is unstable, as PEtab
        # does.
        settles_at_start = times is None and not (first.is_equilibrated or first.events or "t" in needed)
        times = [[one.start] for one in protocols] if settles_at_start else times
        settings, constants = _schedule(protocols, times, prefix)
        if first.is_equilibrated or settles_at_start:
            settings["steady_start"] = {"values": before, "stability": False}
        plan = Plan(
            text,
            method="rodas5p",
            events=events,
            tables=equations.tables,
            outputs=list(helpers.values()),
            accuracy=False,
            **settings,
        )
        varying: dict[str, list[int]] = {}
        defaults = equations.with_defaults(formulas, frozenset(plan.parameters))
        for name in (name for name in (*plan.parameters, "t0") if name not in constants):
            if name not in formulas:
                # The one default that is no number is the draw that settles ties between events.
                constants[name] = defaults[name] if isinstance(defaults[name], int | float) else 0.5
            elif name not in needed:
                constants[name] = 1.0
            elif (
                known := quantities.constants(positions := list(map(quantities.position, formulas[name])))
            ) is None:
                varying[name] = positions
            else:
                constants[name] = known if len(set(known)) > 1 else known[0]
        saved = [helpers.get(name, name) for name in names]
        # For each varying input and each experiment, this is the position of its quantity.
        self.positions = np.array(list(varying.values()), int).reshape(len(varying), len(protocols))
        # These are the same for each direction of the sensitivities.
        slots, self.directions = _shared_directions(self.positions, quantities)
        self.simulator = Simulator(Experiments(plan, len(protocols), constants, list(varying), saved, slots))


def _shared_directions(positions: Any, quantities: Quantities) -> tuple[Any, Any]:
    """Each experiment needs a direction only for each quantity that varies in it."""
    varies = quantities.columns()[positions] >= 0
    distinct = [np.unique(own[is_kept]) for own, is_kept in zip(positions.T, varies.T, strict=True)]
    if max(map(len, distinct)) >= WORTH_SHARING * len(positions):
        return None, positions
    slots = np.array([np.searchsorted(one, own) for one, own in zip(distinct, positions.T, strict=True)]).T
    # A direction that an experiment does not use has sensitivities of 0, so any position will do for it.
    directions = np.zeros((max(map(len, distinct)), len(distinct)), int)
    for experiment, own in enumerate(distinct):
        directions[: len(own), experiment] = own
    return np.where(varies, slots, -1), directions


def _equations_of(
    protocol: Protocol, observed: Sequence[str], entities: Entities
) -> tuple[Equations, list[Event]]:
    """A period's changes come before any event of the model's at the same time, as PEtab asks."""
    translation = entities.translation
    events = [
        event(f"{entities.prefix}period{place}", at=at, do=do)
        for place, (at, do) in enumerate(protocol.events)
    ]
    settings, request = _settings.translated({"events": events}, translation)
    words = request.words | {entities.model.names[entities.measure(key)] for key in observed}
    given = translation.by_id({entities.measure(key): None for key in protocol.first})
    equations = translation.equations(translation.form(given, dataclasses.replace(request, words=words)))
    return equations, [*settings["events"], *equations.events]


def _schedule(
    protocols: Sequence[Protocol], times: Sequence[Sequence[float]] | None, prefix: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The plan's settings for when samples are observed, and the inputs that go with them."""
    if times is None:
        return {"stops": [steady("rest")]}, {"t_end": np.inf}
    ends = {"t_end": np.array([own[-1] for own in times])}
    if all(own == max(times, key=len)[: len(own)] for own in times):
        return {"times": max(times, key=len)}, ends
    name = f"{prefix}experiment"
    owners = np.repeat(np.arange(len(times)), list(map(len, times)))
    return {"times": {"at": np.concatenate(times), "by": {name: owners}}}, ends | {
        name: np.arange(len(times))
    }


def _read_by(text: str, others: Iterable[str]) -> set[str]:
    """The names on which the states and these other texts depend.

    Files often hold parameters that only observables read, and each would cost a sensitivity.
    """
    helpers: Mapping[str, str] = dict(re.findall(r"^(?!0 )(\w+) = (.*)", text, re.MULTILINE))
    waiting = [*others, re.sub(r"^(?!0 )\w+ = .*", "", text, flags=re.MULTILINE)]
    found: set[str] = set()
    while waiting:
        new = set(re.findall(r"\w+", waiting.pop().replace("\\n", " "))) - found
        found |= new
        waiting += [helpers[name] for name in new if name in helpers]
    return found
