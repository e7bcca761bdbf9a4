# MPI, HDF5, Fortran and Kokkos Kernels. Sets COVEY_HAS_MPI and its like.
foreach(package MPI HDF5 FORTRAN KOKKOS_KERNELS)
  set(COVEY_WITH_${package} AUTO CACHE STRING "Use ${package}: ON, OFF, or AUTO if it is found")
  set_property(CACHE COVEY_WITH_${package} PROPERTY STRINGS AUTO ON OFF)
  set(COVEY_HAS_${package} OFF)
  set(need_${package} REQUIRED)
  if(COVEY_WITH_${package} STREQUAL "AUTO")
    set(need_${package} QUIET)
  endif()
endforeach()

if(COVEY_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "covey uses MPI's C interface alone")
  find_package(MPI ${need_MPI} COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    set(COVEY_HAS_MPI ON)
  endif()
endif()

if(COVEY_WITH_HDF5)
  enable_language(C)  # FindHDF5 tries its compiler wrapper on a C file
  set(HDF5_PREFER_PARALLEL ${COVEY_HAS_MPI})
  find_package(HDF5 1.10 ${need_HDF5} COMPONENTS C)
  if(HDF5_FOUND AND (COVEY_HAS_MPI OR NOT HDF5_IS_PARALLEL))
    set(COVEY_HAS_HDF5 ON)
  elseif(need_HDF5 STREQUAL "REQUIRED")
    message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is the parallel one, which needs COVEY_WITH_MPI.")
  endif()
  if(COVEY_HAS_HDF5 AND COVEY_HAS_MPI AND NOT HDF5_IS_PARALLEL)
    message(WARNING "This HDF5 is not the parallel one, so several ranks will not be able to write HDF5.")
  endif()
endif()

# A wheel or an archive moves between machines, and a Fortran module fits only the compiler that made it.
if(COVEY_WITH_FORTRAN AND NOT COVEY_BUILD_PYTHON AND NOT COVEY_STANDALONE)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER OR need_FORTRAN STREQUAL "REQUIRED")
    enable_language(Fortran)
    set(COVEY_HAS_FORTRAN ON)
  endif()
  # A compiler that has not been tried must not fail a build that has not asked for Fortran.
  if(need_FORTRAN STREQUAL "QUIET" AND NOT (CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" AND
      CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 11))
    set(COVEY_HAS_FORTRAN OFF)
  endif()
endif()

# Only tests and benchmarks use it, as a peer.
if(COVEY_WITH_KOKKOS_KERNELS)
  find_package(KokkosKernels ${need_KOKKOS_KERNELS} HINTS "${Kokkos_DIR}/../KokkosKernels")
  if(KokkosKernels_FOUND)
    set(COVEY_HAS_KOKKOS_KERNELS ON)
  endif()
endif()
message(STATUS "covey: MPI ${COVEY_HAS_MPI}, HDF5 ${COVEY_HAS_HDF5}, Fortran ${COVEY_HAS_FORTRAN}, "
               "Kokkos Kernels ${COVEY_HAS_KOKKOS_KERNELS}")
