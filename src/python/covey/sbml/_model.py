"""A published model in SBML, as a whole model."""

import os
from pathlib import Path

from covey import _warnings
from covey.imported import ImportedModel
from covey.imported._translation import Request
from covey.sbml._translation import SbmlTranslation


def from_sbml(path: str | os.PathLike[str]) -> "Model":
    """Reads a model of SBML Level 2 or 3. It needs python-libsbml, which the extra `sbml` installs.

    An invalid file raises ValueError with libSBML's message and line, and a feature that covey lacks
    `covey.UnsupportedError`, which is one too.
    """
    return Model(Path(path))


class Model(ImportedModel):
    """From `from_sbml`. `ids` are those of the file, and `defaults` the numbers that it gives.

    A value, an array or a distribution may be given for any parameter or compartment, for an initial amount
    as `S1`, and for an initial concentration as `{"[S1]": ...}`. It replaces any initial assignment.
    """

    def __init__(self, path: Path) -> None:
        translation = SbmlTranslation(path)
        super().__init__(translation)
        self.ids, self.species = tuple(translation.quantities), translation.species
        self.defaults = {
            f"[{one.id}]" if one.starts_as_concentration else one.id: one.default
            for one in translation.quantities.values()
            if one.has_default and one.initial is None and one.assignment is None
        }
        translation.equations(translation.form({}, Request()))  # A feature that covey lacks shows at once.
        _warnings.warn(translation.omissions())
