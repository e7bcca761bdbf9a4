"""The interface of a whole model."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from covey import _plan, _snapshots
from covey.imported import _deck, _queues
from covey.imported._plan import ModelPlan
from covey.imported._prepared import claimed
from covey.imported._result import ModelResult
from covey.imported._translation import Request, Translation


class ImportedModel:
    """A model from another program's file. Its values, settings and results go by that file's ids."""

    def __init__(self, translation: Translation[Any]) -> None:
        self._translation = translation
        self._last_plan: tuple[str, ModelPlan] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last_plan": None}

    @property
    def names(self) -> dict[str, str]:
        """For each id, its name in the equations, in a deck and in a result's columns."""
        return dict(self._translation.ids.names)

    @property
    def equations(self) -> str:
        """The text that `covey.Plan` and a deck take."""
        return self._translation.equations(self._translation.form({}, Request())).text

    def plan(self, **settings: Any) -> ModelPlan:
        """Takes the settings of `covey.Plan`, for many runs. The method is a stiff one by default."""
        plan = ModelPlan(self._translation, settings)
        plan._plan_of(self._translation.form({}, plan._request))  # A bad setting then shows at once.
        return plan

    def solve(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> ModelResult:
        """Takes the model's values, and every keyword of `covey.solve`. `t_end` defaults to the last time."""
        values, more = claimed(self._translation.ids, values, more)
        settings = _take_settings(more)
        key = repr(sorted(settings.items()))
        # A table's or a schedule's file may have changed since the last call.
        if (last := self._last_plan) is None or last[0] != key or "'file'" in key:
            last = self._last_plan = (key, ModelPlan(self._translation, settings))
        return last[1].run(values, **more)

    def write_deck(
        self, path: str | os.PathLike[str], values: Mapping[str, Any] | None = None, /, **more: Any
    ) -> None:
        """Writes the run that `solve` would make. Arrays go beside NAME.toml, into NAME.samples.csv."""
        values, more = claimed(self._translation.ids, values, more)
        for key in more.keys() & {"out", "in_place", "progress"}:
            raise TypeError(f"a deck has no {key!r}")
        plan = ModelPlan(self._translation, _take_settings(more))
        prepared = _queues.for_deck(self._translation, lambda: plan._prepare(values, more, plan._request))
        _deck.write_deck(Path(path), prepared.plan, plan._settings, prepared.inputs, self._translation.source)


def _take_settings(keywords: dict[str, Any]) -> dict[str, Any]:
    return {key: _snapshots.plain(keywords.pop(key)) for key in keywords.keys() & _plan.SETTINGS}
