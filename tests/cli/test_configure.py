"""What CMake makes of a compiler and its target."""

import platform
import subprocess

import pytest
from conftest import INPUTS, ROOT, VERSION, cached, settings


@pytest.mark.parametrize(
    ("disguise", "words"),
    [
        ("-U__GNUC__ -D__GNUC__=10 -U__clang_major__ -D__clang_major__=10", ["GCC 11 or Clang 16", " 10."]),
        ("-I{old}", ["its library is too old"]),
    ],
    ids=["version", "library"],
)
def test_a_compiler_that_is_too_old_is_named(tmp_path, disguise, words):
    (tmp_path / "charconv").write_text("")
    compiler = tmp_path / "old-c++"
    compiler.write_text(
        f'#!/bin/sh\nexec {cached("CMAKE_CXX_COMPILER")} -w {disguise.format(old=tmp_path)} "$@"\n'
    )
    compiler.chmod(0o700)
    command = [
        cached("CMAKE_COMMAND"),
        ROOT,
        f"-DCMAKE_CXX_COMPILER={compiler}",
        "-G",
        cached("CMAKE_GENERATOR"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    for word in ["old-c++", *words]:
        assert word in " ".join(done.stderr.split())


def sleef_prefix(folder, version):
    prefix = folder / f"sleef-{version}"
    for name in ("include", "lib"):
        (prefix / name).mkdir(parents=True)
    parts = zip(("MAJOR", "MINOR", "PATCHLEVEL"), version.split("."), strict=True)
    (prefix / "include/sleef.h").write_text("".join(f"#define SLEEF_VERSION_{k} {n}\n" for k, n in parts))
    (prefix / "lib/libsleef.so").write_text("")
    return prefix


@pytest.mark.parametrize(("version", "cause"), [("4.0.0", "lacks the cinz_"), ("3.4.1", "is too old")])
def test_a_sleef_without_coveys_functions_is_refused_until_another_is_named(tmp_path, version, cause):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nfind_package(Sleef REQUIRED)\n"
    )

    def configure(version):
        options = [f"-DCMAKE_MODULE_PATH={ROOT / 'cmake'}", f"-DSleef_ROOT={sleef_prefix(tmp_path, version)}"]
        command = [cached("CMAKE_COMMAND"), "-B", "build", "-G", cached("CMAKE_GENERATOR"), *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    refused = configure(version)
    assert refused.returncode != 0
    assert f"has SLEEF {version}, which {cause}" in " ".join(refused.stderr.split())
    accepted = configure("3.10.0")
    assert accepted.returncode == 0, accepted.stderr
    assert "sleef-3.10.0/lib/libsleef.so" in accepted.stdout


@pytest.mark.skipif(
    platform.machine() != "x86_64" or "-march=x86-64-v3" not in cached("CMAKE_CXX_FLAGS"),
    reason="this build is not for a generic target",
)
def test_a_generic_target_has_full_width_in_built_in_and_typed_models(covey):
    assert "SIMD width 4" in VERSION
    # One sample fills one lane of a pack, which is two registers.
    for deck in ("spread1000.toml", "typed_oscillator.toml"):
        assert covey.report("run", INPUTS / deck, *settings("ensemble.samples=1"))["slot_fill"] == 1 / 8
