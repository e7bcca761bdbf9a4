"""The operations that a traced function made, and their text."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping
from enum import IntEnum


class Untraceable(BaseException):
    """It passes the traced function's own `except Exception`, which would go on with a wrong value.

    `trace` turns it into a TypeError.
    """


class Binding(IntEnum):
    """How tightly an operator holds its operands."""

    ANY = 0
    OR = 1
    AND = 2
    COMPARISON = 3
    SUM = 4
    PRODUCT = 5
    SIGN = 6
    POWER = 7
    ATOM = 8


INFIX = {
    "or": Binding.OR,
    "and": Binding.AND,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), Binding.COMPARISON),
    **dict.fromkeys("+-", Binding.SUM),
    **dict.fromkeys("*/", Binding.PRODUCT),
    "^": Binding.POWER,
}

# A longer expression becomes a helper, which keeps lines readable and within the parser's depth.
LONGEST_INLINE = 100

_serial_numbers = itertools.count()


class Node:
    """An operator or a function with its operands, or without any a name."""

    def __init__(self, operator: str, *operands: "Node | float") -> None:
        self.operator = operator
        self.operands = operands
        self.serial = next(_serial_numbers)


Text = tuple[str, Binding]


def _number_text(number: float) -> Text:
    if not math.isfinite(number):
        raise ValueError(
            f"the function's result uses the number {number}, and equations hold only finite ones"
        )
    return repr(number).removesuffix(".0"), Binding.SIGN if math.copysign(1, number) < 0 else Binding.ATOM


def _within(operand: Text, least: int) -> str:
    text, binding = operand
    return text if binding >= least else f"({text})"


def _node_text(operator: str, operands: list[Text]) -> Text:
    if not operands:
        return operator, Binding.ATOM
    if operator == "negative":
        return "-" + _within(operands[0], Binding.POWER), Binding.SIGN
    if operator not in INFIX:
        return f"{operator}({', '.join(text for text, _ in operands)})", Binding.ATOM
    binding = INFIX[operator]
    if binding == Binding.POWER:
        return "^".join(_within(operand, Binding.ATOM) for operand in operands), binding
    left = _within(operands[0], binding + (binding == Binding.COMPARISON))
    return f"{left} {operator} {_within(operands[1], binding + 1)}", binding


def _reached(results: list[Node | float]) -> tuple[list[Node], Counter[int]]:
    """The nodes in the order of their making, and the uses of each by its serial number."""
    nodes = []
    uses: Counter[int] = Counter()
    pending = list(results)
    while pending:
        node = pending.pop()
        if isinstance(node, Node):
            uses[node.serial] += 1
            if uses[node.serial] == 1:
                nodes.append(node)
                pending.extend(node.operands)
    return sorted(nodes, key=lambda node: node.serial), uses


def equations_text(derivatives: Mapping[str, Node | float], taken: set[str]) -> str:
    """A line for each state. A value that is used twice is a helper, whose name is not among `taken`."""
    nodes, uses = _reached(list(derivatives.values()))
    free_names = (name for k in itertools.count(1) if (name := f"term{k}") not in taken)
    texts: dict[int, Text] = {}
    lines = []

    def text_of(value: Node | float) -> Text:
        return texts[value.serial] if isinstance(value, Node) else _number_text(value)

    for node in nodes:
        texts[node.serial] = _node_text(node.operator, [text_of(operand) for operand in node.operands])
        if node.operands and (uses[node.serial] > 1 or len(texts[node.serial][0]) > LONGEST_INLINE):
            name = next(free_names)
            lines.append(f"{name} = {texts[node.serial][0]}")
            texts[node.serial] = name, Binding.ATOM
    lines += [f"{state}' = {text_of(value)[0]}" for state, value in derivatives.items()]
    return "\n".join(lines) + "\n"
