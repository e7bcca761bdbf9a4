find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenMP QUIET COMPONENTS CXX)

# Only the benchmarks' scripts build these. They do not link covey, whose flags forbid contraction into FMAs.
function(covey_peer name)
  add_executable(covey_peer_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(covey_peer_${name} PRIVATE nlohmann_json::nlohmann_json ${ARGN})
  target_compile_options(covey_peer_${name} PRIVATE -ffp-contract=fast)
  # A GPU's peers are often built on another machine.
  if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
    target_compile_options(covey_peer_${name} PRIVATE -march=native)
  endif()
  covey_own_target(covey_peer_${name})
endfunction()

covey_peer(kokkos Kokkos::kokkos)
if(Kokkos_ENABLE_CUDA)
  # It includes nothing of Kokkos, whose target only gives it the same flags and GPU architecture.
  covey_peer(cuda Kokkos::kokkos)
endif()

if(COVEY_HAS_KOKKOS_KERNELS)
  covey_peer(kokkos_ode Kokkos::kokkoskernels)
  if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
    add_library(covey_peer_kokkos_bdf MODULE EXCLUDE_FROM_ALL kokkos_bdf.cpp)
    target_link_libraries(covey_peer_kokkos_bdf PRIVATE Kokkos::kokkoskernels)
    target_compile_options(covey_peer_kokkos_bdf PRIVATE -march=native -ffp-contract=fast)
  endif()
endif()

# Boost is not looked for: its headers may be installed after this is configured.
if(OpenMP_CXX_FOUND)
  covey_peer(openmp OpenMP::OpenMP_CXX)
  covey_peer(odeint OpenMP::OpenMP_CXX)
  covey_peer(odeint_rkf78 OpenMP::OpenMP_CXX)
  covey_peer(odeint_events OpenMP::OpenMP_CXX)
  # Otherwise the steppers multiply by the zeros of their tableaux.
  foreach(name odeint odeint_rkf78 odeint_events)
    target_compile_options(covey_peer_${name} PRIVATE -ffast-math)
  endforeach()
endif()

# SUNDIALS's own package file would bring in its MPI, PETSc and Kokkos. Version 7 split off the core library.
find_path(COVEY_CVODE_INCLUDE cvode/cvode.h HINTS ENV SUNDIALS_ROOT PATH_SUFFIXES include)
find_library(COVEY_CVODE_LIBRARY sundials_cvode HINTS ENV SUNDIALS_ROOT PATH_SUFFIXES lib)
find_library(COVEY_SUNDIALS_CORE sundials_core HINTS ENV SUNDIALS_ROOT PATH_SUFFIXES lib)
if(OpenMP_CXX_FOUND AND COVEY_CVODE_INCLUDE AND COVEY_CVODE_LIBRARY)
  set(sundials ${COVEY_CVODE_LIBRARY})
  if(COVEY_SUNDIALS_CORE)
    list(APPEND sundials ${COVEY_SUNDIALS_CORE})
  endif()
  foreach(name cvode cvode_banded)
    covey_peer(${name} ${sundials} OpenMP::OpenMP_CXX)
    target_include_directories(covey_peer_${name} SYSTEM PRIVATE ${COVEY_CVODE_INCLUDE})
  endforeach()
endif()
