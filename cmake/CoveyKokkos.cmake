# Kokkos's version file accepts only its own major version, so the minimum is checked here.
find_package(Kokkos REQUIRED)
if(Kokkos_VERSION VERSION_LESS 4.7)
  message(FATAL_ERROR "covey needs Kokkos 4.7 or later, and ${Kokkos_DIR} has ${Kokkos_VERSION}. "
                      "Name another with -DKokkos_ROOT=PREFIX in a fresh build folder.")
endif()
message(STATUS "covey: Kokkos ${Kokkos_VERSION} (${Kokkos_DEVICES}) from ${Kokkos_DIR}")
