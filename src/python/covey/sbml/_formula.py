"""The math of one element as one expression, with the model's functions written out."""

import itertools
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from covey.sbml._math import (
    AVOGADRO,
    COMPARISONS,
    CONSTANTS,
    TRUE,
    Binding,
    Text,
    UnsupportedError,
    arithmetic,
    chain,
    describe,
    exclusive_or,
    kind_of,
    logical,
    nodes_in,
    number,
    operands_of,
    piecewise,
)

# An operand beyond either becomes a helper. Each of these marks opens at most two of the 100 levels that the
# equations allow, and the length bounds what an operator or a function can repeat.
NESTING_MARKS, MOST_MARKS = "(?^", 40
LONGEST_OPERAND = 1000
# Functions that call each other with ever new arguments can double their calls at each level.
MOST_CALLS = 20_000


class Argument(NamedTuple):
    text: Text
    id: str | None  # rateOf needs it, if the argument is a plain name.


class Function(NamedTuple):
    body: Any
    arguments: tuple[str, ...]
    used: frozenset[str]


Arguments = Mapping[str, Argument]
# It yields a node and the arguments there, and is sent that node's text.
Walk = Generator[tuple[Any, Arguments], Text, Text]


def functions_of(model: Any) -> dict[str, Function | None]:
    """One that has no math is None."""
    functions: dict[str, Function | None] = {}
    for one in model.getListOfFunctionDefinitions():
        functions[one.getId()] = None
        if (body := one.getBody()) is not None:
            arguments = tuple(one.getArgument(k).getName() for k in range(one.getNumArguments()))
            used = frozenset(node.getName() for node in nodes_in(body) if kind_of(node) == "NAME")
            functions[one.getId()] = Function(body, arguments, used)
    return functions


@dataclass
class Formula:
    """The math of one element, and what its names stand for. `as_helper` gives a part of it a name."""

    element: Any
    functions: Mapping[str, Function | None]
    value_of: Callable[[str], Text]
    rate_of: Callable[[str], Text]
    as_helper: Callable[[Text], Text]
    time: Text
    is_trigger: bool = False
    _calls: dict[tuple[Any, ...], Text] = field(default_factory=dict, init=False)

    def text(self) -> Text:
        """The walk keeps a stack of its own, since a formula may be deeper than Python's."""
        stack = [self._of(self.element.getMath(), {})]
        answer: Any = None
        while True:
            try:
                stack.append(self._of(*stack[-1].send(answer)))
                answer = None
            except StopIteration as end:
                stack.pop()
                text: Text = end.value
                if not stack:
                    return text
                answer = self._bounded(text)

    def _bounded(self, operand: Text) -> Text:
        text = operand.text
        is_small = len(text) <= MOST_MARKS or (
            len(text) <= LONGEST_OPERAND and sum(map(text.count, NESTING_MARKS)) <= MOST_MARKS
        )
        return operand if is_small else self.as_helper(operand)

    def _of(self, node: Any, arguments: Arguments) -> Walk:
        kind = kind_of(node)
        if kind == "NAME":
            name = node.getName()
            return arguments[name].text if name in arguments else self.value_of(name)
        if kind in ("NAME_TIME", "NAME_AVOGADRO"):
            return self.time if kind == "NAME_TIME" else number(AVOGADRO)
        if node.isNumber() or kind in CONSTANTS:
            return CONSTANTS.get(kind) or number(node.getValue())
        children = operands_of(node)
        if kind == "FUNCTION":
            return (yield from self._call(node.getName(), children, arguments))
        if kind == "FUNCTION_RATE_OF":
            if (target := self._id_of(children[0], arguments)) is None:
                raise ValueError(f"{describe(self.element)} asks for the rateOf of what is no id")
            return self.rate_of(target)
        parts = []
        for child in children:
            parts.append((yield child, arguments))
        return self._operation(node, parts)

    def _operation(self, node: Any, parts: list[Text]) -> Text:
        family, _, name = kind_of(node).rpartition("_")
        if family == "RELATIONAL":
            return self._comparison(COMPARISONS[name], parts)
        if name == "PIECEWISE":
            return piecewise(parts, self._bounded)
        if name == "XOR":
            return exclusive_or(parts, self._bounded)
        text = logical(name, parts) if family == "LOGICAL" else arithmetic(name, parts)
        if text is None:
            feature = "a delay equation" if name == "DELAY" else f"the function {node.getName()!r}"
            raise UnsupportedError(f"{feature} is not supported, and {describe(self.element)} has one")
        return text

    def _id_of(self, node: Any, arguments: Arguments) -> str | None:
        if kind_of(node) != "NAME":
            return None
        name: str = node.getName()
        return arguments[name].id if name in arguments else name

    def _call(self, name: str, children: list[Any], outer: Arguments) -> Walk:
        caller = describe(self.element)
        if name not in self.functions:
            raise ValueError(f"{caller} calls {name!r}, which the model does not define")
        if (function := self.functions[name]) is None:
            raise UnsupportedError(f"the functionDefinition {name!r} has no math, and {caller} calls it")
        if len(children) != len(function.arguments):
            raise ValueError(
                f"{name!r} takes {len(function.arguments)} arguments, and {caller} gives it {len(children)}"
            )
        inner = {}
        for argument, child in zip(function.arguments, children, strict=True):
            if argument in function.used:
                inner[argument] = Argument((yield child, outer), self._id_of(child, outer))
        key = (name, *inner.values())
        if key not in self._calls:
            if len(self._calls) >= MOST_CALLS:
                raise UnsupportedError(
                    f"{caller} is beyond the limit of {MOST_CALLS:,} different calls of functions"
                )
            self._calls[key] = yield function.body, inner
        return self._calls[key]

    def _comparison(self, symbol: str, parts: list[Text]) -> Text:
        tests = []
        for left, right in itertools.pairwise(parts):
            if self.is_trigger and self.time in (left, right):
                tests.append(self._test_of_time(symbol, left, right))
            else:
                tests.append(_compared(symbol, left, right))
        return chain("and", Binding.AND, tests) if len(tests) > 1 else tests[0] if tests else TRUE

    def _test_of_time(self, symbol: str, left: Text, right: Text) -> Text:
        """covey takes times within a few roundings for one instant, so "after" must lie beyond them."""
        if right == self.time:
            symbol, right = symbol.translate(str.maketrans("<>", "><")), left
        just_after = Text(f"{right.within(Binding.PRODUCT)} * (1 + 1e-14)", Binding.PRODUCT)
        if symbol == "==":
            return chain(
                "and",
                Binding.AND,
                [_compared(">=", self.time, right), _compared("<=", self.time, just_after)],
            )
        return _compared(symbol, self.time, just_after if symbol in (">", "<=") else right)


def _compared(symbol: str, left: Text, right: Text) -> Text:
    return Text(f"{left.within(Binding.SUM)} {symbol} {right.within(Binding.SUM)}", Binding.COMPARISON, True)
