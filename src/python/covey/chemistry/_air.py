"""Reads a mechanism with MUSICA."""

import json
import os
from pathlib import Path
from typing import Any

from covey._tables import optional
from covey.chemistry._box import Box
from covey.imported import ImportedModel, UnsupportedError

LAMBDA_RATE = "LAMBDA_RATE_CONSTANT"


class Air(ImportedModel):
    """From `from_musica`. Its values are T in K, P in Pa, `concentrations` in mol/m³, and `rates`.

    `species` is the order of the last axis of `concentrations`, `rate_parameters` are the keys of `rates`,
    and `reactions` has the equation of each reaction.
    """

    def __init__(self, translation: Box) -> None:
        super().__init__(translation)
        self.species = translation.species
        self.rate_parameters = tuple(translation.parameters)
        self.reactions = tuple(rate.equation for rate in translation.rates)


def from_musica(path: str | os.PathLike[str]) -> Air:
    """The gas-phase chemistry of a MUSICA configuration. A path such as "configs/v1/ts1/ts1.json" may also be
    that of a file within the musica package.

    An invalid file raises ValueError with MUSICA's message, and a feature that covey lacks
    `covey.UnsupportedError`, which is one too.
    """
    musica = optional("musica", "from_musica")
    places = (Path(path), Path(musica.__file__).parent / path)
    source = next((place.resolve() for place in places if place.exists()), None)
    if source is None:
        raise FileNotFoundError(f"{path}: there is no such file, here or in the musica package")
    try:
        mechanism = optional("musica.mechanism_configuration", "from_musica").parse(os.fspath(source))
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"{path}: MUSICA cannot read it: {str(error).strip()}") from None
    try:
        _refuse_lambda_rates(source)
        return Air(Box(mechanism, _gas_phase(mechanism), source))
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None


def _refuse_lambda_rates(source: Path) -> None:
    """MUSICA reads such a reaction but does not show it to Python, so it would be left out in silence."""
    configuration = _document(source, words=(LAMBDA_RATE, "files"))
    reactions = configuration.get("reactions") if isinstance(configuration, dict) else None
    if isinstance(reactions, dict):
        parts = (_document(source.parent / name, words=(LAMBDA_RATE,)) for name in reactions.get("files", ()))
        reactions = [one for part in parts for one in part or ()]
    for index, one in enumerate(reactions or ()):
        if one.get("type") == LAMBDA_RATE:
            title = f"reaction {index}, {one.get('name', '')!r}"
            raise UnsupportedError(f"{title}: covey has no rate of the type {LAMBDA_RATE!r}")


def _document(path: Path, words: tuple[str, ...]) -> Any:
    """None for a file that has none of these words, which then need not be parsed a second time."""
    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    if not any(word in text for word in words):
        return None
    try:
        return json.loads(text)
    except ValueError:
        yaml = optional("yaml", "from_musica", "pyyaml")
        try:
            return yaml.safe_load(text)
        except yaml.YAMLError as error:
            raise ValueError(f"it is neither JSON nor YAML: {error}") from None


def _gas_phase(mechanism: Any) -> Any:
    if mechanism.aerosol is not None:
        raise UnsupportedError("it has aerosol processes, and covey has only reactions of the gas phase")
    for phase in mechanism.phases:
        if phase.name == "gas":
            return phase
    raise UnsupportedError("it has no phase called 'gas'")
