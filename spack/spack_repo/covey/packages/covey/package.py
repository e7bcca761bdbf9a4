"""covey's recipe, for Spack 1.x and 0.23."""

from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version, which

try:
    from spack_repo.builtin.build_systems.cmake import CMakePackage
    from spack_repo.builtin.build_systems.cuda import CudaPackage
    from spack_repo.builtin.build_systems.rocm import ROCmPackage

    IS_SPACK_1 = True
except ImportError:  # Spack 0.23
    from spack.package import CMakePackage, CudaPackage, ROCmPackage

    IS_SPACK_1 = False


class Covey(CMakePackage, CudaPackage, ROCmPackage):
    """Integrates millions of small, independent ODEs on Kokkos: a C++ library and a mini-app."""

    # The clone that holds this recipe. packages.yaml can name another: see docs/cluster.md.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant("openmp", default=True, description="Use all the cores of a CPU")
    variant("mpi", default=True, description="Shard ensembles over MPI ranks")
    variant("hdf5", default=True, description="Read samples from HDF5 and write results to it")
    variant("kernels", default=False, description="Step linear models by their one-step matrix")

    if IS_SPACK_1:  # early builds of 0.23 do not know the language
        depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.10:", type="build")
    depends_on("random123", type="build")
    depends_on("xxhash@0.8:", type="build")
    depends_on("fmt@9:")
    depends_on("sleef@3.5:", when="~cuda~rocm")
    depends_on("tomlplusplus@3.3:")

    depends_on("kokkos@4.7: cxxstd=20")
    for back_end in ("openmp", "cuda", "rocm"):
        depends_on(f"kokkos+{back_end}", when=f"+{back_end}")
        depends_on(f"kokkos~{back_end}", when=f"~{back_end}")
    depends_on("kokkos+wrapper", when="+cuda %gcc")
    depends_on("kokkos+cuda_lambda", when="+cuda ^kokkos@:4")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    for arch in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos amdgpu_target={arch}", when=f"+rocm amdgpu_target={arch}")

    depends_on("kokkos-kernels@4.7:", when="+kernels")
    depends_on("mpi", when="+mpi")
    depends_on("hdf5@1.10: +mpi", when="+hdf5+mpi")
    depends_on("hdf5@1.10: ~mpi", when="+hdf5~mpi")

    conflicts("+cuda", when="+rocm", msg="covey runs on one GPU back end")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPU, as in cuda_arch=90")
    conflicts("amdgpu_target=none", when="+rocm", msg="name the GPU, as in amdgpu_target=gfx90a")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define_from_variant("COVEY_WITH_MPI", "mpi"),
            self.define_from_variant("COVEY_WITH_HDF5", "hdf5"),
            self.define_from_variant("COVEY_WITH_KOKKOS_KERNELS", "kernels"),
        ]
        if self.spec.satisfies("+rocm"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        elif self.spec.satisfies("+cuda"):
            kokkos = self.spec["kokkos"]
            compiler = getattr(kokkos.package, "kokkos_cxx", None) or kokkos.kokkos_cxx
            arguments.append(self.define("CMAKE_CXX_COMPILER", compiler))
        else:  # typed equations are compiled after the build, when Spack's wrapper does not work
            arguments.append(self.define("COVEY_MODEL_COMPILER", self.compiler.cxx))
        return arguments

    def test_headline(self) -> None:
        """Integrate and verify the headline problem"""
        which(self.prefix.bin.covey, required=True)()
