"""Reads the XML before libSBML does, which misreads some numbers in silence and crashes on deep nesting."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from covey.sbml._math import UnsupportedError

MATHML = "http://www.w3.org/1998/Math/MathML"
SBML = re.compile(r"http://www\.sbml\.org/sbml/level\d(/version\d(/core)?)?")

# libSBML recurses over the levels of a formula, and holds a sum as a tree with a level for each term.
MOST_LEVELS = 5000
MOST_TERMS = 50_000
# It holds other operands in linked lists, so that its time for them grows with the square of their number.
MOST_OPERANDS = 5000
PIECES_IN_A_GROUP = 100

DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
REAL = re.compile(rf"{DECIMAL}|[+-]?(?i:inf|infinity|nan)")
WHOLE = re.compile(r"[+-]?[0-9]+(\.0*)?")
# The parts of each type of <cn>, between which <sep/> stands, and an example.
FORMS = {
    "real": ((REAL,), "0.5"),
    "integer": ((WHOLE,), "12"),
    "e-notation": ((REAL, WHOLE), "1.5<sep/>-3"),
    "rational": ((WHOLE, WHOLE), "1<sep/>3"),
}
# Those of units are left out, since they have no part in a run.
NUMERIC_ATTRIBUTES = {
    "compartment": ("size", "volume", "spatialDimensions"),
    "species": ("initialAmount", "initialConcentration"),
    "parameter": ("value",),
    "localParameter": ("value",),
    "speciesReference": ("stoichiometry", "denominator"),
}
BLANKS = " \t\r\n"


def screened(text: str, path: Path) -> str:
    """The same model with the same line numbers, in which a long <piecewise> is nested in groups."""
    return _Screen(text.encode(), path).run()


@dataclass(slots=True)
class _Element:
    name: str  # It is empty in notes and annotations, and for an element of a package.
    prefix: str
    line: int
    attributes: dict[str, str]
    is_remark: bool
    children: int = 0
    operator: str = ""
    groups: int = 0
    inner_terms: int = 0  # It is the most along any path through the elements within.
    content: list[str] = field(default_factory=list)


class _Screen:
    def __init__(self, data: bytes, path: Path) -> None:
        self._data, self._path = data, path
        self._open = [_Element("", "", 0, {}, False)]
        self._insertions: list[tuple[int, str]] = []
        self._parser = expat.ParserCreate("utf-8", " ")
        self._parser.namespace_prefixes = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._characters
        self._parser.EntityDeclHandler = self._entity

    def run(self) -> str:
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise ValueError(f"{self._path}:{error.lineno}: this is no well-formed XML: {cause}") from error
        parts, done = [], 0
        for position, tags in self._insertions:
            parts += [self._data[done:position], tags.encode()]
            done = position
        return b"".join([*parts, self._data[done:]]).decode()

    def _entity(self, *_: object) -> None:
        raise UnsupportedError(f"{self._path}: it declares an XML entity, and covey expands none")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        namespace, local, prefix, *_ = *(tag if " " in tag else f" {tag}").split(" "), ""
        parent = self._open[-1]
        is_read = not parent.is_remark and (namespace == MATHML or SBML.fullmatch(namespace))
        name = local if is_read else ""
        is_remark = parent.is_remark or local in ("notes", "annotation", "annotation-xml")
        element = _Element(
            name, prefix and f"{prefix}:", self._parser.CurrentLineNumber, attributes, is_remark
        )
        self._open.append(element)
        if len(self._open) - 1 > MOST_LEVELS:
            raise self._beyond(element, f"{MOST_LEVELS:,} levels of nesting")
        if parent.name == "cn":
            parent.content.append(f"<{local}/>")
        elif parent.name in ("apply", "piecewise"):
            self._count_operand(parent, name)
        for key in NUMERIC_ATTRIBUTES.get(name, ()):
            if key in attributes and not REAL.fullmatch(attributes[key].strip(BLANKS)):
                raise self._bad(element, f"the {key} of a {name} is {attributes[key]!r}", "0.5")

    def _count_operand(self, parent: _Element, name: str) -> None:
        if parent.children == 0:
            parent.operator = name
        if name == "piece" and parent.children > 0 and parent.children % PIECES_IN_A_GROUP == 0:
            parent.groups += 1
            self._insert(f"<{parent.prefix}otherwise><{parent.prefix}piecewise>")
        if name != "otherwise":
            parent.children += 1

    def _check_size(self, element: _Element) -> None:
        operands = element.children - (element.name == "apply")  # The first child is the operator.
        terms = element.inner_terms
        if element.operator in ("plus", "times", "piece"):
            terms += operands
        elif operands > MOST_OPERANDS:
            raise self._beyond(element, f"{MOST_OPERANDS:,} operands")
        if terms > MOST_TERMS:
            raise self._beyond(element, f"{MOST_TERMS:,} terms, factors or pieces")
        self._open[-1].inner_terms = max(self._open[-1].inner_terms, terms)

    def _characters(self, text: str) -> None:
        if self._open[-1].name == "cn":
            self._open[-1].content.append(text)

    def _end(self, _: str) -> None:
        element = self._open.pop()
        self._check_size(element)
        if element.groups:
            self._insert(f"</{element.prefix}piecewise></{element.prefix}otherwise>" * element.groups)
        if element.name == "cn":
            self._check_number(element)

    def _insert(self, tags: str) -> None:
        self._insertions.append((self._parser.CurrentByteIndex, tags))

    def _check_number(self, element: _Element) -> None:
        kind = element.attributes.get("type", "real").strip(BLANKS)
        if kind not in FORMS:
            return  # libSBML refuses it.
        patterns, example = FORMS[kind]
        text = "".join(element.content).strip(BLANKS)
        parts = [part.strip(BLANKS) for part in text.split("<sep/>")]
        if len(parts) > len(patterns) or not all(map(re.Pattern.fullmatch, patterns, parts)):
            raise self._bad(element, f"a <cn> of the type {kind} holds {text!r}", example)
        if (base := element.attributes.get("base", "10")).strip(BLANKS) != "10":
            raise self._bad(
                element, f"a <cn> holds {text!r} in the base {base!r}", f"{example} in the base 10"
            )

    def _bad(self, element: _Element, found: str, example: str) -> ValueError:
        return ValueError(f"{self._path}:{element.line}: {found}, which is no number such as {example}")

    def _beyond(self, element: _Element, limit: str) -> UnsupportedError:
        return UnsupportedError(f"{self._path}:{element.line}: this is beyond the limit of {limit}")
