"""toml++, for Spack 0.23, which has no recipe for it."""

from spack.package import depends_on, license, version

try:
    from spack_repo.builtin.build_systems.cmake import CMakePackage
except ImportError:  # Spack 0.23
    from spack.package import CMakePackage


class Tomlplusplus(CMakePackage):
    """Reads covey's decks."""

    url = "https://github.com/marzer/tomlplusplus/archive/refs/tags/v3.4.0.tar.gz"

    license("MIT")

    version("3.4.0", sha256="8517f65938a4faae9ccf8ebb36631a38c1cadfb5efa85d9a72e15b9e97d25155")

    depends_on("cxx", type="build")
