"""The helpers of the equations, each defined when it is first asked for, however long their chains are."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from covey.sbml._math import Text, describe

MOST_NAMES_SHOWN = 8


class Definition(NamedTuple):
    name: str
    text: Callable[[], Text]
    element: Any  # It holds the math, unless that is covey's own.


class Helpers:
    """`texts` has each helper after those that it uses."""

    def __init__(self, path: Path) -> None:
        self.texts: dict[str, str] = {}
        self._path = path
        self._asked: list[Definition] | None = None  # It is a list while a helper's text is written.

    def define(self, definition: Definition) -> None:
        """One that another's text asks for waits until that text is written, so that nothing recurses."""
        if definition.name in self.texts:
            return
        if self._asked is not None:
            self._asked.append(definition)
            return
        unfinished = {definition.name: self._write(definition)}
        stack = [definition]
        while stack:
            text, needs = unfinished[stack[-1].name]
            needed = next(needs, None)
            if needed is None:
                name = stack.pop().name
                self.texts[name] = text
                del unfinished[name]
            elif needed.name in unfinished:
                raise self._cycle(stack[list(unfinished).index(needed.name) :])
            elif needed.name not in self.texts:
                unfinished[needed.name] = self._write(needed)
                stack.append(needed)

    def _write(self, definition: Definition) -> tuple[str, Iterator[Definition]]:
        asked: list[Definition] = []
        self._asked = asked
        try:
            return definition.text().text, iter(asked)
        finally:
            self._asked = None

    def _cycle(self, cycle: list[Definition]) -> ValueError:
        element = next(one.element for one in cycle if one.element is not None)
        names = [one.name for one in cycle[:MOST_NAMES_SHOWN]] + ["..."] * (len(cycle) > MOST_NAMES_SHOWN)
        return ValueError(
            f"{self._path}:{element.getLine()}: {describe(element)} depends on itself, in the circular chain "
            + " -> ".join([*names, cycle[0].name])
        )
