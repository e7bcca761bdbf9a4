# The library of a wheel or an archive that moves between machines.
#
# On x86-64 it is built twice, under one name. glibc's loader looks in glibc-hwcaps/x86-64-v4 first if the CPU has
# AVX-512, and refuses the other library with a message if the CPU lacks AVX2.
include(CoveySimd)
if(NOT has_interpreter OR NOT library_type STREQUAL "SHARED" OR kokkos_has_simd OR COVEY_HAS_MPI)
  message(FATAL_ERROR "COVEY_STANDALONE needs COVEY_WITH_MPI=OFF, and a shared Kokkos with a host back end and "
                      "no Kokkos_ARCH option.")
endif()

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  covey_library(covey "${covey_simd_options}")
  return()
endif()

covey_library(covey "-DKOKKOS_ARCH_AVX2;-march=x86-64-v3")
target_link_options(covey PRIVATE LINKER:-z,x86-64-v3)

set(covey_avx512_folder glibc-hwcaps/x86-64-v4 CACHE INTERNAL "")
covey_library(covey_avx512 "-DKOKKOS_ARCH_AVX512XEON;-march=x86-64-v4")
set_target_properties(covey_avx512 PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${covey_avx512_folder}")
# Its callers are compiled for AVX2, and their copies of an inline function must not replace its own.
target_link_options(covey_avx512 PRIVATE LINKER:-Bsymbolic-functions)
add_dependencies(covey covey_avx512)
