"""Published models in SBML. docs/guide/sbml.md is the manual."""

from covey.sbml._math import UnsupportedError
from covey.sbml._model import Model, from_sbml

__all__ = ["Model", "UnsupportedError", "from_sbml"]
