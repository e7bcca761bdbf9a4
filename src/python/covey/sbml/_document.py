"""From a file to a valid, flat model of Level 3."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from covey.sbml import _xml
from covey.sbml._math import UnsupportedError, describe, import_libsbml
from covey.sbml._validation import raise_first_error, validate

# libSBML cannot be interrupted. It reads about 10 MB a second, but its checks look each id up in a list.
MOST_BYTES = 64 << 20
LONGEST_VALIDATED_IN_PROCESS = 1 << 20
EXIT_INVALID = 3


def read_text(path: Path) -> str:
    """The file's XML, once it is safe for libSBML to read."""
    if path.stat().st_size > MOST_BYTES:
        raise UnsupportedError(f"{path}: it is beyond the limit of {MOST_BYTES >> 20} MiB")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: SBML is text in UTF-8, and this is not: {error}") from error
    return _xml.screened(text, path)


def parse(text: str, path: Path, *, is_validated: bool) -> Any:
    """libSBML's document, which owns the model."""
    libsbml = import_libsbml()
    document = libsbml.readSBMLFromString(text)
    raise_first_error(document, path)
    if document.getModel() is None:
        raise ValueError(f"{path}: it has no model")
    _refuse_packages(document)
    if not is_validated and len(text) > LONGEST_VALIDATED_IN_PROCESS and sys.executable:
        _validate_in_child(text, path)
    elif not is_validated:
        validate(document, path)
    document.getErrorLog().clearLog()

    is_converted = True
    if document.getPlugin("comp") is not None:
        flattening = libsbml.ConversionProperties()
        flattening.addOption("flatten comp", True)
        flattening.addOption("performValidation", False)
        is_converted = document.convert(flattening) == libsbml.LIBSBML_OPERATION_SUCCESS
    elif document.getLevel() < 3:
        is_converted = document.setLevelAndVersion(3, 1, False)
    if not is_converted:
        raise_first_error(document, path)
        raise ValueError(f"{path}: libSBML cannot turn it into one model of Level 3")
    return document


def _validate_in_child(text: str, path: Path) -> None:
    """Python can answer Ctrl-C while it waits, and then ends the child."""
    code = f"from {__name__} import _validate_standard_input; _validate_standard_input()"
    done = subprocess.run(
        [sys.executable, "-P", "-c", code, path],
        input=text.encode(),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        check=False,
    )
    if done.returncode == 0:
        return
    if done.returncode == EXIT_INVALID:
        raise ValueError(os.fsdecode(done.stdout))
    raise RuntimeError(
        f"{path}: libSBML's checks ended with status {done.returncode}: {os.fsdecode(done.stderr)}"
    )


def _validate_standard_input() -> None:
    document = import_libsbml().readSBMLFromString(sys.stdin.buffer.read().decode())
    try:
        validate(document, Path(sys.argv[1]))
    except ValueError as error:
        sys.stdout.buffer.write(os.fsencode(str(error)))
        sys.exit(EXIT_INVALID)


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
