"""Chemical mechanisms of Cantera and MUSICA. docs/guide/chemistry.md is the manual."""

from covey.chemistry._air import Air, from_musica
from covey.chemistry._gas import Gas, from_cantera

__all__ = ["Air", "Gas", "from_cantera", "from_musica"]
