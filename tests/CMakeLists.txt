enable_language(C)
find_package(GTest REQUIRED)
find_package(rapidcheck QUIET)
find_program(COVEY_PYTEST NAMES pytest-3 pytest REQUIRED)

# Each kernel is compiled once, in the library or in support/, and the test bodies only call them. Those in
# support/ take three times as long at full optimisation, which the built-in and typed models cover.
add_library(covey_test_kernels OBJECT support/derivatives.cpp support/models.cpp)
covey_own_target(covey_test_kernels)
covey_unity_build(covey_test_kernels 2)
# Intel's OpenCL device for the CPU never ends some kernels that were built at -O1.
if(NOT Kokkos_ENABLE_SYCL)
  target_compile_options(covey_test_kernels PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
target_include_directories(covey_test_kernels PUBLIC .)
target_link_libraries(covey_test_kernels PUBLIC covey)

add_executable(covey_tests
  library/adaptive_test.cpp
  library/arrays_test.cpp
  library/cpp_models_test.cpp
  library/device_test.cpp
  library/equations_test.cpp
  library/events_test.cpp
  library/gradient_test.cpp
  library/growth_test.cpp
  library/histogram_test.cpp
  library/kokkos_ode_test.cpp
  library/lanes_test.cpp
  library/linear_test.cpp
  library/methods_test.cpp
  library/normals_test.cpp
  library/orders_test.cpp
  library/plan_test.cpp
  library/properties_test.cpp
  library/quiet_banks_test.cpp
  library/rules_test.cpp
  library/sampling_test.cpp
  library/sensitivities_test.cpp
  library/shape_test.cpp
  library/sharding_test.cpp
  library/sparse_lu_test.cpp
  library/stepper_test.cpp
  library/stops_test.cpp
  library/time_slice_test.cpp
  library/variants_test.cpp
  library/verification_test.cpp
  support/main.cpp
  library/cells_test.cpp)
covey_own_target(covey_tests)
covey_unity_build(covey_tests 15)
target_compile_options(covey_tests PRIVATE -O0)
target_link_libraries(covey_tests PRIVATE covey_test_kernels GTest::gmock GTest::gtest Random123::Random123)
if(COVEY_HAS_KOKKOS_KERNELS)
  target_link_libraries(covey_tests PRIVATE Kokkos::kokkoskernels)
  target_compile_definitions(covey_tests PRIVATE COVEY_HAS_KOKKOS_KERNELS)
endif()
if(rapidcheck_FOUND)
  target_link_libraries(covey_tests PRIVATE rapidcheck)
  target_compile_definitions(covey_tests PRIVATE COVEY_HAS_RAPIDCHECK)
endif()

set(models "${CMAKE_CURRENT_BINARY_DIR}/models")
set(model_cache "COVEY_CACHE_DIR=${models}")
include(GoogleTest)

if(TARGET covey_c)
  add_executable(covey_c_tests library/c_interface_test.cpp)
  covey_own_target(covey_c_tests)
  target_compile_options(covey_c_tests PRIVATE -O0)
  target_compile_definitions(covey_c_tests PRIVATE $<$<BOOL:${COVEY_SIMULATED_GPU}>:COVEY_SIMULATED_GPU>
    $<$<BOOL:${Kokkos_ENABLE_THREADS}>:COVEY_ON_THREADS>)
  target_link_libraries(covey_c_tests PRIVATE covey::c GTest::gmock GTest::gtest_main)
  gtest_discover_tests(covey_c_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT "${model_cache}")

  add_executable(covey_oscillators examples/oscillators.c)
  covey_own_target(covey_oscillators)
  set_target_properties(covey_oscillators PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
  target_link_libraries(covey_oscillators PRIVATE covey::c)

  if(TARGET covey_fortran)
    add_executable(covey_fortran_tests library/fortran_test.f90)
    # A sanitizer's library comes with the flags of C++.
    set_target_properties(covey_fortran_tests PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(covey_fortran_tests PRIVATE covey::fortran)
    add_test(NAME Fortran COMMAND covey_fortran_tests)
    set_tests_properties(Fortran PROPERTIES ENVIRONMENT "${model_cache}")
  else()
    add_test(NAME Fortran COMMAND "${CMAKE_COMMAND}" -E echo "skipped: this build has no Fortran")
    set_tests_properties(Fortran PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  endif()
else()
  add_test(NAME CInterface COMMAND "${CMAKE_COMMAND}" -E echo "skipped: this build has no C interface")
  set_tests_properties(CInterface PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

# The command of a real GPU's build does not start without the driver, which a build machine may lack.
if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  add_executable(covey_emitted_tests library/emitted_test.cpp support/main.cpp)
  foreach(deck IN ITEMS tests/examples/catalyst.toml tests/examples/reactors.toml inputs/pendulum.toml)
    get_filename_component(name "${deck}" NAME_WE)
    add_custom_command(OUTPUT emitted/${name}.hpp DEPENDS covey_command "${PROJECT_SOURCE_DIR}/${deck}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory emitted
      COMMAND covey_command emit "${PROJECT_SOURCE_DIR}/${deck}" --output emitted/${name}.hpp)
    target_sources(covey_emitted_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/emitted/${name}.hpp")
  endforeach()
  covey_own_target(covey_emitted_tests)
  target_include_directories(covey_emitted_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/emitted")
  target_compile_definitions(covey_emitted_tests PRIVATE "COVEY_SOURCES=\"${PROJECT_SOURCE_DIR}\"")
  target_compile_options(covey_emitted_tests PRIVATE -O0)
  target_link_libraries(covey_emitted_tests PRIVATE covey::covey GTest::gtest)
  gtest_discover_tests(covey_emitted_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT "${model_cache}")
endif()

add_executable(covey_hydrogen_rates support/hydrogen_rates.cpp)
covey_own_target(covey_hydrogen_rates)
target_include_directories(covey_hydrogen_rates PRIVATE ../miniapp)
target_compile_options(covey_hydrogen_rates PRIVATE -O0)
target_link_libraries(covey_hydrogen_rates PRIVATE covey::covey)

set(cli_environment "COVEY=$<TARGET_FILE:covey_command>" "COVEY_BUILD=${PROJECT_BINARY_DIR}"
  "COVEY_MPIEXEC=${MPIEXEC_EXECUTABLE}" "${model_cache}" PYTHONDONTWRITEBYTECODE=1)
function(covey_command_tests file)
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME Cli.${name} COMMAND "${COVEY_PYTEST}" -q -ra -p no:cacheprovider "${file}")
  # conftest.py gives this status if none of a file's tests ran.
  set_tests_properties(Cli.${name} PROPERTIES ENVIRONMENT "${cli_environment}" SKIP_RETURN_CODE 77)
endfunction()

if(COVEY_SIMULATED_GPU)
  covey_command_tests("${CMAKE_CURRENT_SOURCE_DIR}/cli/on_simulated_gpu.py")
  foreach(width 32 64)
    gtest_discover_tests(covey_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_TYPES
      TEST_PREFIX "Warp${width}." PROPERTIES ENVIRONMENT "RC_PARAMS=seed=${width} max_success=100"
      ENVIRONMENT_MODIFICATION "COVEY_SIMULATED_WARP=set:${width}\;COVEY_CACHE_DIR=set:${models}")
  endforeach()
  return()
endif()
# A team's threads spin at its barriers, so these tests take twenty times as long if they share their cores.
set(cores 1)
if(Kokkos_DEVICES MATCHES "OPENMP|THREADS")
  set(cores 2)
endif()
gtest_discover_tests(covey_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_TYPES
  PROPERTIES PROCESSORS ${cores} ENVIRONMENT "RC_PARAMS=seed=1 max_success=300"
  ENVIRONMENT_MODIFICATION "COVEY_CACHE_DIR=set:${models}")

covey_host_library(covey_print_gpu_source_main OBJECT support/print_gpu_source.cpp)
target_compile_options(covey_print_gpu_source_main PRIVATE -O0)
add_executable(covey_print_gpu_source $<TARGET_OBJECTS:covey_print_gpu_source_main>)
set_target_properties(covey_print_gpu_source PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(covey_print_gpu_source PRIVATE covey)

add_executable(covey_pendulum examples/pendulum.cpp)
covey_own_target(covey_pendulum)
target_link_libraries(covey_pendulum PRIVATE covey::covey)
target_compile_options(covey_pendulum PRIVATE $<$<CONFIG:Release>:-O1>)

# Its fibers and its count of the heap do not work under AddressSanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  covey_host_library(covey_startup_cases OBJECT library/balance_test.cpp library/compatibility_test.cpp
    library/power_meter_test.cpp library/startup_test.cpp)
  target_include_directories(covey_startup_cases PRIVATE .)
  # nvcc_wrapper garbles a definition in quotes.
  file(CONFIGURE OUTPUT generated/inputs_folder.hpp CONTENT "#define COVEY_INPUTS \"${PROJECT_SOURCE_DIR}/inputs\"\n")
  target_include_directories(covey_startup_cases PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
  target_compile_options(covey_startup_cases PRIVATE -O1)
  target_link_libraries(covey_startup_cases PRIVATE covey_app GTest::gmock)
  add_executable(covey_startup_tests $<TARGET_OBJECTS:covey_startup_cases>)
  set_target_properties(covey_startup_tests PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(covey_startup_tests PRIVATE covey_app GTest::gmock GTest::gtest_main)
  gtest_discover_tests(covey_startup_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endif()

if(COVEY_HAS_MPI)
  foreach(name sharded split)
    add_executable(covey_${name} examples/${name}.cpp)
    covey_own_target(covey_${name})
    target_compile_options(covey_${name} PRIVATE -O0)
    target_link_libraries(covey_${name} PRIVATE covey::covey)
  endforeach()
  if(TARGET covey_c)
    add_executable(covey_c_ranks examples/ranks.c)
    set_target_properties(covey_c_ranks PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(covey_c_ranks PRIVATE covey::c MPI::MPI_CXX)
    target_include_directories(covey_c_ranks SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
  endif()
endif()

# The command as a build without HDF5 has it, for the price of a link: a program's own functions come before
# those of a shared library.
get_target_property(library_type covey TYPE)
if(COVEY_HAS_HDF5 AND library_type STREQUAL "SHARED_LIBRARY")
  covey_host_library(covey_absent_hdf5 OBJECT ../src/covey/detail/io/hdf5/absent.cpp)
  add_executable(covey_without_hdf5)
  set_target_properties(covey_without_hdf5 PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(covey_without_hdf5 PRIVATE covey_main covey_absent_hdf5)
endif()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS cli_tests)
  covey_command_tests("${file}")
endforeach()
set_tests_properties(Cli.test_configure Cli.test_install Cli.test_slurm PROPERTIES LABELS deployment)
