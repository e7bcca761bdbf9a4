"""libSBML's checks of a model, on copies in which no formula leads to another.

libSBML follows chains of rules and of functions in a time that grows with a high power of their length, and
cannot be interrupted. covey looks for their cycles itself: here for functions, and in Equations for the rest.
"""

import graphlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from covey.sbml._math import describe, import_libsbml, kind_of, nodes_in
from covey.sbml._quantities import with_math

IDS, GENERAL = "IDENTIFIER_CONSISTENCY", "GENERAL_CONSISTENCY"
MATH, OVERDETERMINED = "MATHML_CONSISTENCY", "OVERDETERMINED_MODEL"
UNUSED_CHECKS = ("UNITS_CONSISTENCY", "SBO_CONSISTENCY", "MODELING_PRACTICE")
# It ends the id of a function that has another's arguments and type, and a constant for its body.
STUB = "__covey_stub"


def validate(document: Any, path: Path) -> None:
    without_calls = document.clone()
    for model in _models_of(without_calls):
        _stub_inner_calls(model, path)
    without_chains = without_calls.clone()
    for model in _models_of(without_chains):
        _cut_chains(model)
    # A fault that is passed over still cuts libSBML's checks short, so the rest get a second round.
    if _check(without_chains, (IDS, GENERAL), path) > 0:
        _check(without_chains, (GENERAL,), path)
    _check(without_calls, (MATH, OVERDETERMINED), path)


def raise_first_error(document: Any, path: Path) -> None:
    libsbml = import_libsbml()
    for error in map(document.getError, range(document.getNumErrors())):
        # Units and diagrams have no part in a run, and many published models are at fault in them.
        is_about_units = error.getErrorId() in (libsbml.DanglingUnitSIdRef, libsbml.DanglingUnitReference)
        is_about_diagrams = re.search(r"[Pp]ackage '?(layout|render)", error.getMessage())
        if error.isFatal() or (error.isError() and not is_about_units and not is_about_diagrams):
            message = " ".join(error.getMessage().replace(STUB, "").split())
            raise ValueError(f"{path}:{error.getLine()}: {message}")


def _check(document: Any, checks: Collection[str], path: Path) -> int:
    """Returns the number of faults that were passed over."""
    for check in (IDS, GENERAL, MATH, OVERDETERMINED, *UNUSED_CHECKS):
        document.setConsistencyChecks(getattr(import_libsbml(), f"LIBSBML_CAT_{check}"), check in checks)
    document.getErrorLog().clearLog()
    document.checkConsistency()
    raise_first_error(document, path)
    return int(document.getNumErrors())


def _models_of(document: Any) -> list[Any]:
    comp = document.getPlugin("comp")
    return [document.getModel(), *(comp.getListOfModelDefinitions() if comp is not None else ())]


def _stub_inner_calls(model: Any, path: Path) -> None:
    """Makes each function call stubs in place of the other functions."""
    functions = {
        one.getId(): one for one in model.getListOfFunctionDefinitions() if one.getBody() is not None
    }
    calls = {
        name: [node for node in nodes_in(one.getBody()) if kind_of(node) == "FUNCTION"]
        for name, one in functions.items()
    }
    callees = {name: {node.getName() for node in nodes} & functions.keys() for name, nodes in calls.items()}
    try:
        order = list(graphlib.TopologicalSorter(callees).static_order())
    except graphlib.CycleError as error:
        function = functions[error.args[1][0]]
        raise ValueError(
            f"{path}:{function.getLine()}: {describe(function)} calls itself, perhaps by way of others"
        ) from None
    called = set().union(*callees.values())
    for name in order:
        for node in calls[name]:
            if node.getName() in functions:
                node.setName(node.getName() + STUB)
        if name in called:
            # Before Level 2 Version 4 a function must stand before those that call it.
            model.getListOfFunctionDefinitions().insert(0, _stub_of(functions[name], model))


def _stub_of(function: Any, model: Any) -> Any:
    libsbml = import_libsbml()
    arguments = (function.getArgument(k).deepCopy() for k in range(function.getNumArguments()))
    body = libsbml.parseL3Formula("true" if function.getBody().returnsBoolean(model) else "0")
    stub = libsbml.FunctionDefinition(function.getSBMLNamespaces())
    stub.setId(function.getId() + STUB)
    stub.setMath(_applied(libsbml.AST_LAMBDA, [*arguments, body]))
    return stub


def _cut_chains(model: Any) -> None:
    """A kinetic law keeps its species, since the reaction must list them."""
    libsbml = import_libsbml()
    zero = libsbml.parseL3Formula("0")
    rules = (rule for rule in model.getListOfRules() if not rule.isAlgebraic())
    for element in with_math([*rules, *model.getListOfInitialAssignments()]):
        element.setMath(zero)
    species = {one.getId() for one in model.getListOfSpecies()}
    for law in with_math(reaction.getKineticLaw() for reaction in model.getListOfReactions()):
        names = {node.getName(): node for node in nodes_in(law.getMath()) if kind_of(node) == "NAME"}
        kept = (node.deepCopy() for name, node in names.items() if name in species)
        law.setMath(_applied(libsbml.AST_PLUS, kept))


def _applied(operator: int, operands: Iterable[Any]) -> Any:
    node = import_libsbml().ASTNode(operator)
    for operand in operands:
        node.addChild(operand)
    return node
