"""From a file to a valid, flat model of Level 3. All of this is libSBML's work."""

import re
from pathlib import Path
from typing import Any

from covey.sbml._math import UnsupportedError, describe, import_libsbml


def read(path: Path) -> Any:
    """libSBML's document, which owns the model."""
    libsbml = import_libsbml()
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: SBML is text in UTF-8, and this is not: {error}") from error
    if "<!ENTITY" in text:
        raise UnsupportedError(f"{path}: it declares an XML entity, and covey expands none")
    document = libsbml.readSBMLFromString(text)
    _raise_first_error(document, path)
    if document.getModel() is None:
        raise ValueError(f"{path}: it has no model")
    _refuse_packages(document)
    _validate(document, path)

    is_converted = True
    if document.getPlugin("comp") is not None:
        flattening = libsbml.ConversionProperties()
        flattening.addOption("flatten comp", True)
        flattening.addOption("performValidation", False)
        is_converted = document.convert(flattening) == libsbml.LIBSBML_OPERATION_SUCCESS
    elif document.getLevel() < 3:
        is_converted = document.setLevelAndVersion(3, 1, False)
    if not is_converted:
        _raise_first_error(document, path)
        raise ValueError(f"{path}: libSBML cannot turn it into one model of Level 3")
    return document


def _validate(document: Any, path: Path) -> None:
    """A fault that is passed over still cuts libSBML's checks short, so the rest get a second round."""
    for left_out in (
        ("UNITS_CONSISTENCY", "SBO_CONSISTENCY", "MODELING_PRACTICE"),
        ("IDENTIFIER_CONSISTENCY",),
    ):
        for check in left_out:
            document.setConsistencyChecks(getattr(import_libsbml(), f"LIBSBML_CAT_{check}"), False)
        document.getErrorLog().clearLog()
        document.checkConsistency()
        _raise_first_error(document, path)
        if document.getNumErrors() == 0:
            return


def _raise_first_error(document: Any, path: Path) -> None:
    libsbml = import_libsbml()
    for error in map(document.getError, range(document.getNumErrors())):
        # Units and diagrams have no part in a run, and many published models are at fault in them.
        is_about_units = error.getErrorId() in (libsbml.DanglingUnitSIdRef, libsbml.DanglingUnitReference)
        is_about_diagrams = re.search(r"[Pp]ackage '?(layout|render)", error.getMessage())
        if error.isFatal() or (error.isError() and not is_about_units and not is_about_diagrams):
            raise ValueError(f"{path}:{error.getLine()}: {' '.join(error.getMessage().split())}")


def _refuse_packages(document: Any) -> None:
    """It comes before the validation, which would open the files of external models."""
    comp = document.getPlugin("comp")
    for external in comp.getListOfExternalModelDefinitions() if comp is not None else ():
        raise UnsupportedError(f"{describe(external)} refers to an external model, and covey opens none")
    balance = document.getModel().getPlugin("fbc")
    if balance is not None and balance.getNumObjectives() > 0:
        raise UnsupportedError(
            f"flux balance is not supported, and {describe(balance.getObjective(0))} asks for it"
        )
    for plugin in map(document.getPlugin, range(document.getNumPlugins())):
        name = plugin.getPackageName()
        if document.getLevel() == 3 and name not in ("comp", "l3v2extendedmath") and plugin.getRequired():
            raise UnsupportedError(
                f"the package {name!r} is not supported, and {describe(document.getModel())} needs it"
            )
