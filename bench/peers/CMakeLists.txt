find_package(nlohmann_json 3.10 REQUIRED)
find_package(KokkosKernels QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)

# Only scripts/peers builds these. They do not link covey, whose flags forbid contraction into FMAs.
function(covey_peer name)
  add_executable(covey_peer_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(covey_peer_${name} PRIVATE nlohmann_json::nlohmann_json ${ARGN})
  target_compile_options(covey_peer_${name} PRIVATE -march=native -ffp-contract=fast)
  covey_own_target(covey_peer_${name})
endfunction()

if(KokkosKernels_FOUND)
  covey_peer(kokkos_ode Kokkos::kokkoskernels)
endif()

# Boost is not looked for: its headers may be installed after this is configured.
if(OpenMP_CXX_FOUND)
  covey_peer(odeint OpenMP::OpenMP_CXX)
  # Otherwise the stepper multiplies by the zeros of its tableau.
  target_compile_options(covey_peer_odeint PRIVATE -ffast-math)
endif()
