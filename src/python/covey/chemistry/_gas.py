"""Reads a mechanism with Cantera."""

import os
from pathlib import Path
from typing import Any, Literal, get_args

from covey._tables import optional
from covey.chemistry._reactor import Reactor
from covey.imported import ImportedModel, UnsupportedError

ReactorKind = Literal["constant_pressure", "constant_volume"]


class Gas(ImportedModel):
    """From `from_cantera`. Its values are T in K, P in Pa, and the mass fractions Y or the mole fractions X.

    `species` is the order of the last axis of Y and X, and `reactions` has the equation of each reaction.
    """

    def __init__(self, translation: Reactor, solution: Any) -> None:
        super().__init__(translation)
        self.species: tuple[str, ...] = tuple(solution.species_names)
        self.reactions: tuple[str, ...] = tuple(solution.reaction_equations())


def from_cantera(
    mechanism: str | os.PathLike[str] | Any, reactor: ReactorKind = "constant_pressure", *, phase: str = ""
) -> Gas:
    """An adiabatic reactor, from a YAML file that Cantera can find or from a `cantera.Solution`.

    `phase` names one of the file's phases, and by default it is the first. An invalid file raises ValueError
    with Cantera's message, and a feature that covey lacks `covey.UnsupportedError`, which is one too.
    """
    cantera = optional("cantera", "from_cantera")
    if reactor not in get_args(ReactorKind):
        raise ValueError(f"reactor is 'constant_pressure' or 'constant_volume', not {reactor!r}")
    if isinstance(mechanism, str | os.PathLike):
        solution = _read(cantera, os.fspath(mechanism), phase)
    elif isinstance(mechanism, cantera.Kinetics) and isinstance(mechanism, cantera.ThermoPhase) and not phase:
        solution = mechanism
    else:
        raise TypeError("a mechanism is the path of a YAML file, or a cantera.Solution without `phase`")
    try:
        if solution.thermo_model != "ideal-gas":
            raise UnsupportedError(
                f"the phase {solution.name!r} has the thermo model {solution.thermo_model!r}, and covey has "
                "only 'ideal-gas'; if the file has such a phase, name it with phase="
            )
        if solution.kinetics_model == "none":
            raise UnsupportedError(f"the phase {solution.name!r} has no kinetics")
        source = _found(cantera, solution.source)
        return Gas(Reactor(solution, reactor == "constant_pressure", cantera.gas_constant, source), solution)
    except ValueError as error:
        raise type(error)(f"{solution.source}: {error}") from None


def _read(cantera: Any, path: str, phase: str) -> Any:
    if _found(cantera, path) is None:
        raise FileNotFoundError(f"{path}: there is no such file, here or among Cantera's data")
    try:
        return cantera.Solution(path, phase, transport_model=None)
    except (cantera.CanteraError, UnicodeDecodeError) as error:
        message = str(error).strip().strip("*").strip()
        is_chemkin = Path(path).suffix.lower() in (".inp", ".ck", ".dat", ".mech")
        hint = "\nCantera's ck2yaml converts Chemkin's files." * is_chemkin
        raise ValueError(f"{path}: Cantera cannot read it: {message}{hint}") from None


def _found(cantera: Any, path: str) -> Path | None:
    """Cantera looks for a file in its data folders too."""
    places = (Path(folder, os.path.expanduser(path)) for folder in (".", *cantera.get_data_directories()))
    return next((place.resolve() for place in places if os.path.isfile(place)), None)
