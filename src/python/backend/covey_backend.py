"""scikit-build-core, which makes a wheel that stands alone unless the user has a Kokkos of their own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build

# Without the two hooks for metadata, pip would compile everything while it says that it prepares those.
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, Any] | None


def _names_kokkos(settings: Settings) -> bool:
    in_options = "Kokkos_" in f"{settings} {os.environ.get('CMAKE_ARGS')}"
    return in_options or any(map(os.environ.get, ("Kokkos_ROOT", "Kokkos_DIR")))


def _supplied_kokkos() -> str:
    """Empty if CMake finds one."""
    done = subprocess.run(["bash", "scripts/supply-kokkos"], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)  # the script has said why
    return done.stdout.strip()


def _standalone(settings: Settings) -> Settings:
    """The settings for a Kokkos that covey supplies, or None if the user has one."""
    prefix = "" if _names_kokkos(settings) else _supplied_kokkos()
    if not prefix:
        return None
    os.environ["Kokkos_ROOT"] = prefix  # noqa: SIM112
    return (settings or {}) | {"cmake.define.COVEY_STANDALONE": "ON"}


def get_requires_for_build_editable(config_settings: Settings = None) -> list[str]:
    for_supply = [] if _names_kokkos(config_settings) else ["patchelf"]
    return [*build.get_requires_for_build_editable(config_settings), *for_supply]


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """It is never passed on, so its libraries are used where they lie, without auditwheel."""
    settings = _standalone(config_settings) or config_settings
    return str(build.build_editable(wheel_directory, settings, metadata_directory))


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    for_standalone = [] if _names_kokkos(config_settings) else ["auditwheel>=6", "patchelf"]
    return [*build.get_requires_for_build_wheel(config_settings), *for_standalone]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    settings = _standalone(config_settings)
    if settings is None:
        return str(build.build_wheel(wheel_directory, config_settings, metadata_directory))
    # The folder is beside the target, so that the wheel can be renamed into place.
    Path(wheel_directory).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=wheel_directory) as folder:
        bare = Path(folder, build.build_wheel(folder, settings))
        # auditwheel adds the libraries that the wheel needs, under names of their own, and sets its tag.
        repaired = Path(folder, "repaired")
        subprocess.run([sys.executable, "-m", "auditwheel", "repair", "-w", repaired, bare], check=True)
        (wheel,) = repaired.iterdir()
        wheel.replace(Path(wheel_directory, wheel.name))
    return wheel.name
