"""A problem's YAML file, which names its other files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from covey._tables import optional
from covey.imported import UnsupportedError


def read_config(path: Path) -> tuple[int, Mapping[str, Any], Path]:
    """The version of PEtab, the file's content, and the model's file."""
    petab_yaml = optional("petab.v1.yaml", "from_petab")
    yaml, jsonschema = (optional(name, "from_petab", "petab") for name in ("yaml", "jsonschema"))
    try:
        config = yaml.safe_load(path.read_text("utf-8-sig"))
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise ValueError(f"{path}: it is no YAML: {error}") from error
    if not isinstance(config, dict) or "format_version" not in config:
        raise ValueError(f"{path}: it has no format_version, so it is not the YAML file of a PEtab problem")
    version = str(config["format_version"]).partition(".")[0]
    if version not in ("1", "2"):
        raise UnsupportedError(f"{path}: PEtab's version {config['format_version']} is not supported")
    for name in config.get("extensions") or ():
        raise UnsupportedError(f"{path}: the extension {name!r} is not supported")
    try:
        petab_yaml.validate_yaml_syntax(config)
    except jsonschema.ValidationError as error:
        raise ValueError(f"{path}: {error.message}") from error

    if version == "1":
        parts = config["problems"]
        models = [{"language": "sbml", "location": file} for part in parts for file in part["sbml_files"]]
    else:
        parts, models = [], list(config["model_files"].values())
    if len(models) != 1 or len(parts) > 1:
        raise UnsupportedError(f"{path}: it has {len(models)} models, and only problems of one are supported")
    if models[0]["language"] != "sbml":
        raise UnsupportedError(
            f"{path}: models in {models[0]['language']} are not supported, only those in SBML"
        )
    listed = [part[key] for part in (config, *parts) for key in part if key.endswith(("_file", "_files"))]
    files = [
        file
        for one in listed
        if not isinstance(one, dict)
        for file in ([one] if isinstance(one, str) else one)
    ]
    for file in (models[0]["location"], *files):
        if "://" in file:
            raise UnsupportedError(f"{path}: it names the address {file}, and covey opens only files")
    return int(version), config, path.parent / models[0]["location"]
