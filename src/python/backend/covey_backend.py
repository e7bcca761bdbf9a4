"""scikit-build-core, with the Kokkos that scripts/run would use where CMake finds none."""

import os
import subprocess
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    if "Kokkos_" not in f"{config_settings} {os.environ.get('CMAKE_ARGS')}":
        done = subprocess.run(
            ["bash", "scripts/supply-kokkos"], stdout=subprocess.PIPE, text=True, check=True
        )
        if prefix := done.stdout.strip():
            os.environ["Kokkos_ROOT"] = prefix  # noqa: SIM112
    return str(build.build_wheel(wheel_directory, config_settings, metadata_directory))
