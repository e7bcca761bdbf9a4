"""covey's recipe, for Spack 1.x and 0.23."""

import json
import os
from pathlib import Path
from typing import Any

from spack.package import (
    Executable,
    SkipTest,
    conflicts,
    depends_on,
    extends,
    license,
    requires,
    run_after,
    variant,
    version,
    when,
)

try:
    from spack_repo.builtin.build_systems.cmake import CMakePackage
    from spack_repo.builtin.build_systems.cuda import CudaPackage
    from spack_repo.builtin.build_systems.python import PythonPipBuilder
    from spack_repo.builtin.build_systems.rocm import ROCmPackage

    IS_SPACK_1 = True
except ImportError:  # Spack 0.23
    from spack.build_systems.python import PythonPipBuilder
    from spack.package import CMakePackage, CudaPackage, ROCmPackage

    IS_SPACK_1 = False

# Annotations are in quotes, because Spack runs on Python 3.6 too.

# Spack 1.x picks a compiler for each language, and a bare %gcc is met by any one of them.
GCC, CLANG = ("%cxx=gcc", "%cxx=llvm") if IS_SPACK_1 else ("%gcc", "%clang")
ONEAPI = "%cxx=intel-oneapi-compilers" if IS_SPACK_1 else "%oneapi"


class Covey(CMakePackage, CudaPackage, ROCmPackage):
    """Integrates millions of small, independent ODEs on Kokkos: a C++ library and a mini-app."""

    # The clone that holds this recipe. packages.yaml can name another: see docs/guide/cluster.md.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")

    version("main", branch="main")
    version("0.2.0", commit="24bebbbc944abfdf13aadcb84b05d3ee72201b34")

    variant("openmp", default=True, description="Use all the cores of a CPU")
    variant("sycl", default=False, description="Run on Intel GPUs, through Kokkos's SYCL back end")
    variant("mpi", default=True, description="Shard ensembles over MPI ranks")
    variant("hdf5", default=True, description="Read samples from HDF5 and write results to it")
    variant("fortran", default=False, description="Install the Fortran module too")
    variant("python", default=False, description="Install the Python package too")

    if IS_SPACK_1:  # early builds of 0.23 do not know the language
        depends_on("c", type="build")
        depends_on("fortran", type="build", when="+fortran")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    # An upper bound is the newest major version that has been tried. It also keeps out `develop`.
    depends_on("boost@1.71:", type="build")
    depends_on("cli11@2.1:2", type="build")
    depends_on("nlohmann-json@3.10:3", type="build")
    depends_on("random123", type="build")
    depends_on("xxhash@0.8:", type="build")
    depends_on("fmt@9:12")
    depends_on("icu4c")
    # SLEEF 4 lacks functions that covey calls, and cmake/FindSleef.cmake refuses it.
    depends_on("sleef@3.5:3", when="~cuda~rocm~sycl")
    depends_on("tomlplusplus@3.3:3", type="build")

    depends_on("kokkos@4.6:5 cxxstd=20")
    # The first is preferred. Spack 1.0 knows no later Kokkos than 4.6, and 1.1 would pick that too.
    requires("^kokkos@4.7:5", "^kokkos@4.6", policy="one_of")
    for back_end in ("openmp", "cuda", "rocm", "sycl"):
        depends_on(f"kokkos+{back_end}", when=f"+{back_end}")
        depends_on(f"kokkos~{back_end}", when=f"~{back_end}")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    for arch in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos amdgpu_target={arch}", when=f"+rocm amdgpu_target={arch}")

    # Under GCC, Kokkos's recipe hands its files to nvcc_wrapper or hipcc, as this one does. Under Clang it
    # would compile them itself, and the two would not match.
    for gpu in ("+cuda", "+rocm"):
        requires(GCC, when=gpu, msg="a GPU build goes through nvcc or hipcc, with GCC as Spack's compiler")
        depends_on(f"kokkos~cmake_lang {GCC}", when=gpu)
        # A GPU has no interpreter: typed equations are compiled when they run, by the build's own compilers.
        depends_on("cxx", type=("build", "run"), when=gpu)
    requires(ONEAPI, when="+sycl", msg="a SYCL build needs Intel's oneAPI compiler")
    with when("+sycl"):
        depends_on(f"kokkos {ONEAPI}")
        depends_on("cxx", type=("build", "run"))
    with when("+rocm"):
        depends_on("hip", type=("build", "link", "run"))
        depends_on("llvm-amdgpu", type=("build", "run"))
    with when("+cuda"):
        depends_on("kokkos+wrapper")
        depends_on(f"kokkos-nvcc-wrapper@4.6:5 {GCC}", type=("build", "link", "run"))
        depends_on("cuda@12:", type=("build", "link", "run"))
        depends_on("cuda@:12", when="^kokkos@:4.7.00")

    depends_on("mpi", when="+mpi")
    depends_on("hdf5@1.10:2 +mpi", when="+hdf5+mpi")
    depends_on("hdf5@1.10:2 ~mpi", when="+hdf5~mpi")

    with when("+python"):
        extends("python")
        conflicts("^kokkos~shared~pic", msg="Python needs a Kokkos that is shared, or position-independent")
        depends_on("python@3.11:3", type=("build", "link", "run"))
        depends_on("py-numpy@1.23:", type="run")
        depends_on("py-nanobind@2.4:3", type="build")
        depends_on("py-pip@23.1:", type="build")
        depends_on("py-scikit-build-core@0.10:", type="build")

    conflicts(f"{GCC}@:10", msg="covey needs GCC 11 or later")
    conflicts(f"{CLANG}@:15", msg="covey needs Clang 16 or later")
    conflicts("^kokkos~shared~pic", when="+fortran", msg="Fortran needs a Kokkos that is shared, or +pic")
    conflicts("+cuda", when="+rocm", msg="covey runs on one GPU back end")
    for gpu in ("+cuda", "+rocm"):
        conflicts(gpu, when="+sycl", msg="covey runs on one GPU back end")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPU, as in cuda_arch=90")
    conflicts("amdgpu_target=none", when="+rocm", msg="name the GPU, as in amdgpu_target=gfx90a")

    def library_args(self) -> "list[str]":
        """What the command's build and the Python package's have in common."""
        arguments = [
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define("COVEY_WITH_KOKKOS_KERNELS", False),
        ]
        if self.spec.satisfies("+rocm"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        elif self.spec.satisfies("+cuda"):
            wrapper = self.spec["kokkos-nvcc-wrapper"].prefix.bin.nvcc_wrapper
            arguments.append(self.define("CMAKE_CXX_COMPILER", wrapper))
        else:  # typed equations are compiled after the build, when Spack's wrapper does not work
            arguments.append(self.define("COVEY_MODEL_COMPILER", self.compiler.cxx))
        return arguments

    def cmake_args(self) -> "list[str]":
        arguments = [
            *self.library_args(),
            self.define_from_variant("COVEY_WITH_MPI", "mpi"),
            self.define_from_variant("COVEY_WITH_HDF5", "hdf5"),
            self.define_from_variant("COVEY_WITH_FORTRAN", "fortran"),
        ]
        # CMake would ask any h5cc or mpicxx on PATH, and mix the system's headers with Spack's library.
        if self.spec.satisfies("+hdf5"):
            arguments.append(self.define("HDF5_ROOT", self.spec["hdf5"].prefix))
        if self.spec.satisfies("+mpi"):
            arguments.append(self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx))
        return arguments

    @run_after("install", when="+python")
    def install_python_package(self) -> None:
        # The package has no MPI, so it can use only a serial HDF5.
        has_hdf5 = self.spec.satisfies("+hdf5~mpi")
        arguments = [*self.library_args(), self.define("COVEY_WITH_HDF5", has_hdf5)]
        if has_hdf5:
            arguments.append(self.define("HDF5_ROOT", self.spec["hdf5"].prefix))
        settings = [f"--config-settings=cmake.args={';'.join(arguments)}"]
        self.spec["python"].command(
            "-m",
            "pip",
            *PythonPipBuilder.std_args(self),
            *settings,
            f"--prefix={self.prefix}",
            self.stage.source_path,
        )

    def run_deck(self, name: str) -> "dict[str, Any]":
        """The report of an installed deck. Equations are compiled afresh, into the test's own folder."""
        covey = Executable(self.prefix.bin.covey)
        covey.add_default_env("COVEY_CACHE_DIR", os.path.abspath("models"))
        covey.add_default_env("COVEY_COMPILE", "always")
        covey("run", str(Path(self.prefix.share.covey.inputs, f"{name}.toml")), "--report", f"{name}.json")
        report: dict[str, Any] = json.loads(Path(f"{name}.json").read_text())
        return report

    def test_headline(self) -> None:
        """Integrate a million oscillators, and verify each"""
        verification = self.run_deck("spread1000")["verification"]
        assert verification["passed"] and verification["checked"] == 1_000_000, verification

    def test_flame(self) -> None:
        """Run a small flame, which verifies itself"""
        Executable(self.prefix.bin.covey)("flame", "--set", "grid.cells=[32,32]", "--set", "steps=10")

    def test_typed_equations(self) -> None:
        """Compile typed equations, and compare their bits with the built-in model's"""
        typed = self.run_deck("typed_oscillator")
        assert typed["model_code"] == "compiled", typed["warnings"]
        assert typed["checksum"] == self.run_deck("spread1000")["checksum"]

    def test_python(self) -> None:
        """Solve an equation from Python"""
        if not self.spec.satisfies("+python"):
            raise SkipTest("covey was installed without +python")
        python = self.spec["python"].command
        python.add_default_env("COVEY_CACHE_DIR", os.path.abspath("models"))
        python("-c", 'import covey; assert abs(covey.solve("x\' = -x", x=1, t_end=1).x[0] - 0.367879) < 1e-5')
