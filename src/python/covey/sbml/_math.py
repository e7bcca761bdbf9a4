"""The operators of SBML's MathML as the text of covey's expressions."""

import math
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from covey._tables import optional
from covey.imported import UnsupportedError as UnsupportedError


def describe(element: Any) -> str:
    """As in "the reaction 'R1'". What has no id is named by what holds it."""
    parent = element.getParentSBMLObject()
    if (
        not element.getId()
        and parent is not None
        and element.getElementName() in ("kineticLaw", "trigger", "delay", "priority")
    ):
        return describe(parent)
    name = repr(element.getId()) if element.getId() else f"in line {element.getLine()}"
    return f"the {element.getElementName()} {name}"


class Binding(IntEnum):
    """How tightly an expression holds together."""

    CHOICE = 0
    OR = 1
    AND = 2
    COMPARISON = 3
    SUM = 4
    PRODUCT = 5
    POWER = 6
    ATOM = 7


class Text(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    is_boolean: bool = False

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def as_boolean(self) -> "Text":
        return self if self.is_boolean else Text(f"{self.within(Binding.SUM)} != 0", Binding.COMPARISON, True)


def number(value: float) -> Text:
    if not math.isfinite(value):
        return Text("(0 / 0)" if math.isnan(value) else f"({math.copysign(1, value):g} / 0)")
    return Text(
        repr(float(value)).removesuffix(".0"), Binding.SUM if math.copysign(1, value) < 0 else Binding.ATOM
    )


def chain(symbol: str, binding: Binding, parts: list[Text]) -> Text:
    later = (part.within(binding + 1) for part in parts[1:])
    text = f" {symbol} ".join([parts[0].within(binding), *later])
    return Text(text, binding, binding <= Binding.COMPARISON)


TRUE, FALSE = (Text(text, Binding.COMPARISON, True) for text in ("1 == 1", "1 == 0"))
FACTORIALS = "factorial_table"
POWER = "power"
POWER_LINES = [
    "# Steps that leave zero may dip a hair below it, where a fractional power has no value.",
    f"{POWER}(base, exponent) = max(base, min(base + 1e-30, 0))^exponent",
]

# By libSBML's names of them. Each is one atom, and its arguments are too.
FUNCTIONS = {
    **{
        name.upper(): f"{name}({{0}})"
        for name in ("abs", "exp", "floor", "sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    **{f"ARC{name.upper()}": f"a{name}({{0}})" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "CEILING": "ceil({0})",
    "LN": "log({0})",
    "SEC": "(1 / cos({0}))",
    "CSC": "(1 / sin({0}))",
    "COT": "(1 / tan({0}))",
    "SECH": "(1 / cosh({0}))",
    "CSCH": "(1 / sinh({0}))",
    "COTH": "(1 / tanh({0}))",
    "ARCSEC": "acos(1 / {0})",
    "ARCCSC": "asin(1 / {0})",
    "ARCCOT": "atan(1 / {0})",
    "ARCSECH": "acosh(1 / {0})",
    "ARCCSCH": "asinh(1 / {0})",
    "ARCCOTH": "atanh(1 / {0})",
    "QUOTIENT": "({0} / {1} < 0 ? ceil({0} / {1}) : floor({0} / {1}))",
    "REM": "({0} - {1} * ({0} / {1} < 0 ? ceil({0} / {1}) : floor({0} / {1})))",
    "FACTORIAL": f"({{0}} == floor({{0}}) and {{0}} >= 0 and {{0}} <= 170 ? {FACTORIALS}({{0}}) : 0 / 0)",
}
COMPARISONS = {"EQ": "==", "NEQ": "!=", "LT": "<", "LEQ": "<=", "GT": ">", "GEQ": ">="}
CONSTANTS = {
    "CONSTANT_E": number(math.e),
    "CONSTANT_PI": Text("pi"),
    "CONSTANT_TRUE": TRUE,
    "CONSTANT_FALSE": FALSE,
}
# SBML fixes it at this value.
AVOGADRO = 6.02214179e23


def import_libsbml() -> Any:
    return optional("libsbml", "from_sbml", "python-libsbml")


@cache
def _kinds() -> dict[int, str]:
    libsbml = import_libsbml()
    names = (name for name in dir(libsbml) if name.startswith("AST_") and not name.startswith("AST_TYPECODE"))
    return {getattr(libsbml, name): name.removeprefix("AST_") for name in names}


def kind_of(node: Any) -> str:
    return _kinds()[node.getType()]


def operands_of(node: Any) -> list[Any]:
    """libSBML holds a long sum as a tree that is too deep for recursion."""
    later: list[Any] = []
    is_associative = kind_of(node) in ("PLUS", "TIMES")
    while is_associative and node.getNumChildren() == 2 and node.getChild(0).getType() == node.getType():
        later.append(node.getChild(1))
        node = node.getChild(0)
    return [*map(node.getChild, range(node.getNumChildren())), *reversed(later)]


def nodes_in(root: Any) -> Iterator[Any]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += operands_of(node)


def exclusive_or(parts: list[Text], bounded: Callable[[Text], Text]) -> Text:
    """Each operand stands twice, so `bounded` must name the text so far before it grows."""
    result = parts[0].as_boolean() if parts else FALSE
    for part in parts[1:]:
        one, other = bounded(result).within(Binding.ATOM), part.as_boolean().within(Binding.ATOM)
        result = Text(f"{one} and not {other} or {other} and not {one}", Binding.OR, True)
    return result


def logical(name: str, parts: list[Text]) -> Text | None:
    tests = [part.as_boolean() for part in parts]
    denials = [Text(f"not {test.within(Binding.ATOM)}", Binding.AND, True) for test in tests]
    if name == "NOT":
        return denials[0]
    if name == "IMPLIES":
        return chain("or", Binding.OR, [denials[0], tests[1]])
    if not tests:
        return TRUE if name == "AND" else FALSE
    return chain(name.lower(), Binding[name], tests) if name in ("AND", "OR") else None


def arithmetic(name: str, parts: list[Text]) -> Text | None:
    if name in FUNCTIONS:
        is_plain_call = FUNCTIONS[name].endswith("({0})")
        return Text(
            FUNCTIONS[name].format(
                *(part.text if is_plain_call else part.within(Binding.ATOM) for part in parts)
            )
        )
    if name in ("PLUS", "TIMES") and not parts:
        return number(name == "TIMES")
    if name == "MINUS" and len(parts) == 1:
        return Text(f"-{parts[0].within(Binding.POWER)}", Binding.SUM)
    if name in ("PLUS", "MINUS", "TIMES", "DIVIDE"):
        symbol = {"PLUS": "+", "MINUS": "-", "TIMES": "*", "DIVIDE": "/"}[name]
        return (
            parts[0]
            if len(parts) == 1
            else chain(symbol, Binding.SUM if symbol in "+-" else Binding.PRODUCT, parts)
        )
    if name == "POWER":
        return _power(*parts)
    if name in ("MIN", "MAX"):
        return (
            parts[0] if len(parts) == 1 else Text(f"{name.lower()}({', '.join(part.text for part in parts)})")
        )
    if name in ("ROOT", "LOG"):
        return _root(*parts) if name == "ROOT" else _logarithm(*parts)
    return None


def _power(base: Text, exponent: Text) -> Text:
    if exponent.text.removeprefix("-").isdigit():
        return Text(f"{base.within(Binding.ATOM)}^{exponent.within(Binding.ATOM)}", Binding.POWER)
    return Text(f"{POWER}({base.text}, {exponent.text})")


def _root(degree: Text, value: Text) -> Text:
    if degree.text in ("2", "3"):
        return Text(f"{'sqrt' if degree.text == '2' else 'cbrt'}({value.text})")
    return Text(f"pow({value.text}, 1 / {degree.within(Binding.ATOM)})")


def _logarithm(base: Text, value: Text) -> Text:
    return Text(f"log10({value.text})" if base.text == "10" else f"(log({value.text}) / log({base.text}))")


def piecewise(parts: list[Text], bounded: Callable[[Text], Text]) -> Text:
    """Where no piece applies, the value is NaN. Each piece nests the later ones, which `bounded` may name."""
    rest = parts[-1] if len(parts) % 2 == 1 else number(math.nan)
    for value, test in reversed(list(zip(parts[::2], parts[1::2], strict=False))):
        choice = f"{test.as_boolean().within(Binding.OR)} ? {value.within(Binding.OR)} : {bounded(rest).text}"
        rest = Text(choice, Binding.CHOICE)
    return Text(rest.text, Binding.CHOICE)
