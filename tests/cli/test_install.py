import os
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, HAS_MPI, ROOT, cached

HAS_FORTRAN = (BUILD / "lib/libcovey_fortran.a").exists()


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def model_compiler():
    recorded = (BUILD / "src/generated/recorded_build.hpp").read_text()
    return re.search(r'compiler = R"text\((.*)\)text"', recorded)[1]


@pytest.fixture
def installed(tmp_path):
    """Moved after its installation, so that no path in it can be absolute."""
    run(cached("CMAKE_COMMAND"), "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved")


def assert_stands_alone(prefix):
    program = prefix / "bin/covey"
    assert str(BUILD) not in run("ldd", program)
    for path in prefix.rglob("*.cmake"):
        assert f"{ROOT}/" not in path.read_text()
    assert "passed" in run(program, "run", "from_csv", cwd=prefix)
    assert str(prefix / "share/covey/inputs") in run(program, "decks")
    assert (prefix / "share/covey/inputs/slurm/cpu.sbatch").exists()


def test_an_installed_covey_runs_its_decks(installed):
    assert_stands_alone(installed)


def test_an_installed_covey_compiles_equations_without_its_source(installed, tmp_path):
    (tmp_path / "spy").write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/call\nexec "{model_compiler()}" "$@"\n')
    (tmp_path / "spy").chmod(0o700)
    # No variable of the build's is left.
    environment = {
        "COVEY_CACHE_DIR": str(tmp_path / "cache"),
        "COVEY_CXX": str(tmp_path / "spy"),
        "COVEY_COMPILE": "always",
    }
    deck = installed / "share/covey/inputs/pendulum.toml"
    assert "10 finished" in run(
        installed / "bin/covey", "run", deck, "--set", "ensemble.samples=10", env=environment
    )
    assert f"{ROOT}/" not in (tmp_path / "call").read_text()


def test_an_archive_runs_its_decks(tmp_path):
    run(cached("CMAKE_CPACK_COMMAND"), "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "packed")
    (archive,) = (tmp_path / "packed").glob("*.tar.gz")
    shutil.unpack_archive(archive, tmp_path / "unpacked")
    (prefix,) = (tmp_path / "unpacked").iterdir()
    assert_stands_alone(prefix)


def documented_headers():
    """Those that the manual names, and that this build can compile."""
    needs = {"covey/cluster/mpi.hpp": HAS_MPI}
    text = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    headers = set(re.findall(r"(?<!src/)covey/[\w/]+\.hpp", text))
    assert "covey/covey.hpp" in headers
    return sorted(header for header in headers if needs.get(header, True))


def test_another_project_builds_its_own_model(installed, tmp_path):
    project = shutil.copytree(ROOT / "tests/consumer", tmp_path / "project")
    shutil.copy(ROOT / "tests/examples/pendulum.cpp", project)
    shutil.copy(ROOT / "tests/examples/oscillators.c", project)
    shutil.copy(ROOT / "tests/examples/split.f90", project)
    (project / "headers.cpp").write_text("".join(f"#include <{header}>\n" for header in documented_headers()))
    cmake = cached("CMAKE_COMMAND")
    options = [f"-DCMAKE_PREFIX_PATH={installed}", f"-DCMAKE_CXX_COMPILER={cached('CMAKE_CXX_COMPILER')}"]
    run(
        cmake,
        "-B",
        "build",
        "-G",
        cached("CMAKE_GENERATOR"),
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        *options,
        cwd=project,
    )
    run(cmake, "--build", "build", cwd=project)
    assert "1000000 steps, mean angle -0.49" in run(project / "build/pendulum")
    assert "x[0] = 0.540302" in run(project / "build/oscillators")
    assert not HAS_FORTRAN or "in all 100.100" in run(project / "build/split")
    assert "-ffp-contract=off" in (project / "build/compile_commands.json").read_text()


@pytest.mark.skipif(
    not HAS_FORTRAN or not shutil.which("pkg-config"), reason="it needs Fortran and pkg-config"
)
def test_pkg_config_serves_fortran_and_c(installed, tmp_path):
    environment = os.environ | {"PKG_CONFIG_PATH": str(next(installed.glob("lib*/pkgconfig")))}
    for compiler, source, package, words in (
        (cached("CMAKE_Fortran_COMPILER"), "split.f90", "covey-fortran", "in all 100.100"),
        (cached("CMAKE_C_COMPILER"), "oscillators.c", "covey", "x[0] = 0.540302"),
    ):
        flags = run("pkg-config", "--cflags", "--libs", package, env=environment).split()
        run(compiler, ROOT / "tests/examples" / source, *flags, "-lm", "-o", tmp_path / "program")
        assert words in run(tmp_path / "program")
    assert (ROOT / "tests/examples/split.f90").read_text() in (ROOT / "docs/guide/simulation.md").read_text()


@pytest.mark.skipif(not (BUILD / "lib/libcovey.so").exists(), reason="a static libcovey holds MPI and HDF5")
def test_the_c_library_loads_neither_mpi_nor_hdf5(installed):
    loaded = run("ldd", next(installed.glob("lib*/libcovey_c.so")))
    assert ("libcovey.so" in loaded, "libmpi" in loaded, "hdf5" in loaded) == (True, False, False)
