"""The wheel that pip makes where no Kokkos is named, and an editable install."""

import importlib.metadata
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, run, run_python

import covey

PACKAGES = Path(covey.__file__).parents[1]
FROM_THE_SYSTEM = r"lib(c|m|z|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so"

needs_standalone = pytest.mark.skipif(
    not (PACKAGES / "covey.libs").is_dir(), reason="covey uses the user's own Kokkos"
)


@needs_standalone
def test_it_has_a_manylinux_tag_and_carries_its_libraries():
    assert "manylinux_2_" in importlib.metadata.distribution("covey").read_text("WHEEL")
    for library in (PACKAGES / "covey").rglob("*.so"):
        for name, path in re.findall(r"(\S+) => (.*)", run("ldd", library).stdout):
            assert path.startswith(str(PACKAGES)) or re.match(FROM_THE_SYSTEM, name), library


@needs_standalone
def test_it_solves_without_a_compiler_or_a_home(tmp_path):
    code = "print(round(plan.run(x=1, v=0, omega=1, zeta=0, t_end=np.pi).x[0], 6))"
    done = run_python(code, env={"PATH": str(tmp_path)}, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("-1.0\n", "")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has two widths")
@needs_standalone
def test_it_takes_the_widest_library_that_the_cpu_can_run():
    code = (
        "angles = covey.uniform(-3, 3)\n"
        "print(covey.solve(\"x' = v; v' = -sin(x)\", x=angles, v=0, t_end=9, samples=999).checksum)\n"
        "print('x86-64-v4/libcovey' in open('/proc/self/maps').read())"
    )
    assert (PACKAGES / "covey/glibc-hwcaps/x86-64-v4/libcovey.so").exists()
    checksum, is_wide = run_python(code).stdout.split()
    assert is_wide == str("avx512dq" in Path("/proc/cpuinfo").read_text())
    narrow = run_python(code, env=os.environ | {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F"})
    assert narrow.stdout.split() == [checksum, "False"]


@needs_standalone
def test_a_missing_system_package_is_named_and_not_installed(tmp_path):
    for name, script in (("dpkg-query", "exit 1"), ("apt-get", f"touch {tmp_path}/installed")):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    command = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        "-w",
        tmp_path,
        ROOT,
    ]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode != 0
    assert "sudo apt-get install g++" in done.stdout + done.stderr
    assert not (tmp_path / "installed").exists()


# In place of the compiled module it installs one that tells how CMake was called.
STAND_IN = """cmake_minimum_required(VERSION 3.18)
project(covey VERSION 1.2.3 LANGUAGES NONE)
add_custom_target(covey_python)
file(WRITE ${CMAKE_BINARY_DIR}/_core.py "built = '$ENV{Kokkos_ROOT}:${COVEY_STANDALONE}'")
install(FILES ${CMAKE_BINARY_DIR}/_core.py DESTINATION covey COMPONENT python)
"""


@pytest.mark.parametrize(("named", "built"), [({"Kokkos_ROOT": "own"}, "own:"), ({}, "supplied:ON")])
def test_an_editable_install_follows_its_sources(tmp_path, named, built):
    pytest.importorskip("scikit_build_core")
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "src/python/backend", clone / "src/python/backend")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    source = clone / "src/python/covey/__init__.py"
    supply = clone / "scripts/supply-kokkos"
    for path, text in ((clone / "CMakeLists.txt", STAND_IN), (source, ""), (supply, "echo supplied")):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    environment = {key: value for key, value in os.environ.items() if "Kokkos_" not in key + value} | named
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        *options,
        "--prefix",
        tmp_path / "prefix",
        "-e",
        clone,
        env=environment,
    )

    source.write_text("edited = True")
    (packages,) = {path.parent for path in (tmp_path / "prefix").rglob("*.pth")}
    code = f"import site; site.addsitedir({str(packages)!r})\n"
    code += "import covey._core; print(covey.edited, covey._core.built)"
    assert run(sys.executable, "-c", code).stdout == f"True {built}\n"
