# The same bits on any layout need the compiler to fuse nothing, in a user's model as in the library.
add_library(covey_headers INTERFACE)
target_include_directories(covey_headers INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(covey_headers INTERFACE cxx_std_20)
target_compile_options(covey_headers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

covey_host_library(covey_host OBJECT
  covey/base/hash.cpp
  covey/base/interruption.cpp
  covey/base/text.cpp
  covey/cluster/agreement.cpp
  covey/cluster/ranks.cpp
  covey/cluster/round.cpp
  covey/sampling/correlations.cpp
  covey/sampling/design.cpp
  covey/statistics/even_counts.cpp
  covey/statistics/exact_column.cpp
  covey/statistics/histogram.cpp
  covey/statistics/kept_values.cpp
  covey/ensemble/layout.cpp
  covey/ensemble/measures.cpp
  covey/ensemble/outputs.cpp
  covey/statistics/quantiles.cpp
  covey/ensemble/schema.cpp
  covey/statistics/subsample.cpp
  covey/statistics/summary.cpp
  covey/statistics/summary_bytes.cpp
  covey/sampling/values.cpp
  covey/equations/builder.cpp
  covey/equations/cache_pruning.cpp
  covey/equations/compiler_process.cpp
  covey/equations/courses.cpp
  covey/equations/equations.cpp
  covey/equations/graph.cpp
  covey/equations/halves.cpp
  covey/equations/linearity.cpp
  covey/equations/lowering.cpp
  covey/equations/margins.cpp
  covey/equations/model_cache.cpp
  covey/equations/model_source.cpp
  covey/equations/operations.cpp
  covey/equations/noise.cpp
  covey/equations/non_finite.cpp
  covey/equations/parts.cpp
  covey/equations/pulses.cpp
  covey/equations/source_text.cpp
  covey/equations/suitability.cpp
  covey/equations/switches.cpp
  covey/equations/syntax.cpp
  covey/equations/tables.cpp
  covey/equations/tokens.cpp
  covey/equations/toolchain.cpp
  covey/equations/unknowns.cpp
  covey/io/atomic_file.cpp
  covey/io/csv_fields.cpp
  covey/io/csv_header.cpp
  covey/io/csv_lines.cpp
  covey/io/csv_reader.cpp
  covey/io/csv_totals.cpp
  covey/io/csv_writer.cpp
  covey/io/file_kind.cpp
  covey/io/line_reader.cpp
  covey/io/output_file.cpp
  covey/io/snapshot_folder.cpp
  covey/io/spool.cpp
  covey/io/text_decoder.cpp
  covey/loops/automatic.cpp
  covey/loops/binned.cpp
  covey/loops/compacted.cpp
  covey/loops/driver.cpp
  covey/loops/fused.cpp
  covey/loops/graph.cpp
  covey/loops/graph_while.cpp
  covey/loops/masked.cpp
  covey/loops/per_sample.cpp
  covey/loops/per_step.cpp
  covey/loops/persistent.cpp
  covey/loops/plain.cpp
  covey/loops/reordered.cpp
  covey/passes/hazard_finder.cpp
  covey/passes/hazards.cpp
  covey/passes/increments.cpp
  covey/passes/noise_pace.cpp
  covey/passes/pipeline.cpp
  covey/passes/removable_zeros.cpp
  covey/passes/rewriting.cpp
  covey/passes/sliding.cpp
  covey/passes/step_values.cpp
  covey/passes/traced.cpp
  covey/steppers/rosenbrock_tableaux.cpp
  covey/steppers/solver.cpp
  covey/steppers/sparse_pattern.cpp
  covey/steppers/tableaux.cpp
  covey/typed/compile_mode.cpp
  covey/typed/gpu_source.cpp
  covey/verify/closed_forms.cpp
  covey/verify/oscillator_reference.cpp)
target_link_libraries(covey_host PRIVATE xxHash::header SobolTable::header ICU::uc)
covey_unity_build(covey_host 44)
include(CoveyToolchain)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
covey_record_build("${generated}")
target_sources(covey_host PRIVATE "${generated}/recorded_headers.hpp")
target_include_directories(covey_host PRIVATE "${generated}")
# It changes with every header that it holds.
set_source_files_properties(covey/equations/toolchain.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

covey_host_library(covey_front OBJECT
  covey/deck/deck.cpp
  covey/deck/distribution_forms.cpp
  covey/deck/column_file.cpp
  covey/deck/extras.cpp
  covey/deck/keys.cpp
  covey/deck/model.cpp
  covey/deck/resolved_deck.cpp
  covey/deck/rules.cpp
  covey/deck/short_pulses.cpp
  covey/deck/run_spec.cpp
  covey/deck/sample_file.cpp
  covey/deck/samples.cpp
  covey/deck/section.cpp
  covey/deck/step_counts.cpp
  covey/deck/toml_source.cpp
  covey/io/json.cpp
  covey/run/accuracy.cpp
  covey/run/array_sink.cpp
  covey/run/discrepancy.cpp
  covey/run/failures.cpp
  covey/run/finer.cpp
  covey/run/gradient_check.cpp
  covey/run/review.cpp
  covey/run/bindings.cpp
  covey/run/capacity.cpp
  covey/run/check_budget.cpp
  covey/run/checkpoint.cpp
  covey/run/claim.cpp
  covey/run/compile.cpp
  covey/run/manifest.cpp
  covey/run/noise_check.cpp
  covey/run/objective.cpp
  covey/run/outcome.cpp
  covey/run/report.cpp
  covey/run/results_file.cpp
  covey/run/rounds.cpp
  covey/run/session.cpp
  covey/run/statistics_report.cpp
  covey/run/tangent_growth.cpp
  covey/run/unmended.cpp)
# Only toml++'s headers, so that a program that links covey need not find it.
target_include_directories(covey_front SYSTEM PRIVATE
  "$<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>")
target_include_directories(covey_front PRIVATE "${generated}")
target_link_libraries(covey_front PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(covey_front PRIVATE ${COVEY_APP_OPTIMISATION})
covey_unity_build(covey_front 20)
# It alone differs between a CPU's build and a GPU's.
set_source_files_properties(covey/run/compile.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(has_interpreter 1)
if(COVEY_SIMULATED_GPU OR Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  set(has_interpreter 0)
endif()
# A wheel treats a built-in model as it does typed equations.
set(has_builtin_kernels 1)
if(COVEY_BUILD_PYTHON)
  set(has_builtin_kernels 0)
endif()
file(CONFIGURE OUTPUT "${generated}/library_facts.hpp" @ONLY CONTENT [[#pragma once
#define COVEY_VERSION_TEXT "@PROJECT_VERSION@"
#define COVEY_COMPILER_TEXT "@CMAKE_CXX_COMPILER_ID@ @CMAKE_CXX_COMPILER_VERSION@"
#define COVEY_HAS_BUILTIN_KERNELS @has_builtin_kernels@
#define COVEY_HAS_INTERPRETER @has_interpreter@
]])

# A process must hold one Kokkos runtime, so the library is shared only where Kokkos is.
set(kokkos_library Kokkos::kokkos)
if(TARGET Kokkos::kokkoscore)
  set(kokkos_library Kokkos::kokkoscore)
endif()
get_target_property(kokkos_type ${kokkos_library} TYPE)
if(kokkos_type STREQUAL "SHARED_LIBRARY")
  set(library_type SHARED)
else()
  set(library_type STATIC)
endif()

if(COVEY_HAS_KOKKOS_KERNELS)
  target_compile_definitions(covey_headers INTERFACE COVEY_HAS_KOKKOS_KERNELS)
endif()
if(COVEY_HAS_MPI)
  target_compile_definitions(covey_headers INTERFACE COVEY_HAS_MPI)
  target_sources(covey_host PRIVATE covey/cluster/mpi.cpp)
  target_link_libraries(covey_host PRIVATE MPI::MPI_CXX)
endif()

# By path, so that a project that links a static covey need not find them, or have a C compiler.
set(library_files ${ICU_LIBRARIES})
if(COVEY_HAS_HDF5)
  target_sources(covey_host PRIVATE covey/io/hdf5/attributes.cpp covey/io/hdf5/handles.cpp
    covey/io/hdf5/packing.cpp covey/io/hdf5/reader.cpp covey/io/hdf5/storage.cpp covey/io/hdf5/writer.cpp)
  target_link_libraries(covey_host PRIVATE HDF5::HDF5)
  foreach(library IN LISTS HDF5_LIBRARIES)
    if(TARGET ${library})
      get_target_property(library ${library} LOCATION)
    endif()
    list(APPEND library_files "${library}")
  endforeach()
else()
  target_sources(covey_host PRIVATE covey/io/hdf5/absent.cpp)
endif()

set(kokkos_sources
  covey/arrays/products.cpp
  covey/base/build.cpp
  covey/base/host_threads.cpp
  covey/deck/builtin_models.cpp
  covey/statistics/count_buckets.cpp
  covey/ensemble/ensemble.cpp
  covey/ensemble/gradient.cpp
  covey/sampling/sampling.cpp
  covey/statistics/find_notables.cpp
  covey/statistics/summarize.cpp
  covey/kernels/ceiling.cpp
  covey/kernels/common_kernels.cpp
  covey/kernels/compactor.cpp
  covey/kernels/launch/device_loop.cpp
  covey/kernels/launch/launcher.cpp
  covey/kernels/cpu/shared_kernels.cpp
  covey/kernels/plain_launch.cpp
  covey/kernels/reverse/sliced_kernels.cpp
  covey/kernels/stepwise/cpu_kernels.cpp
  covey/kernels/stepwise/device_refinement.cpp
  covey/kernels/stepwise/device_rules.cpp
  covey/kernels/gpu/tile_sorter.cpp
  covey/lanes/elementary.cpp
  covey/lanes/simd_width.cpp
  covey/loops/plan.cpp
  covey/passes/forward_mode.cpp
  covey/passes/steepness.cpp
  covey/run/array_runner.cpp
  covey/run/batch_runner.cpp
  covey/run/host_columns.cpp
  covey/run/model_code.cpp
  covey/run/objective_runner.cpp
  covey/run/objective_tile.cpp
  covey/run/repeat.cpp
  covey/verify/oscillator_screen.cpp
  covey/verify/verify_batch.cpp)
if(NOT COVEY_SIMULATED_GPU)
  list(APPEND kokkos_sources covey/base/device.cpp)
endif()
if(has_builtin_kernels)
  list(APPEND kokkos_sources
    covey/kernels/builtin/kepler.cpp
    covey/kernels/builtin/lorenz.cpp
    covey/kernels/builtin/oscillator.cpp
    covey/kernels/builtin/projectile.cpp
    covey/kernels/builtin/robertson.cpp)
endif()
# The compiler's inlining depends on the size of a unit, and these hold the kernels that are benchmarked.
set_source_files_properties(covey/kernels/builtin/lorenz.cpp covey/kernels/builtin/oscillator.cpp
  covey/kernels/stepwise/cpu_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(Kokkos_DEVICES MATCHES "CUDA" AND CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  # These run the device's rules of differentiation on the nodes of a graph, and only on the host.
  set_source_files_properties(covey/passes/forward_mode.cpp covey/passes/steepness.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_FLAGS "-Xcudafe --diag_suppress=20011 -Xcudafe --diag_suppress=20014")
endif()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  # Inlining its instrumented kernels would take four minutes.
  set_source_files_properties(covey/kernels/stepwise/cpu_kernels.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

# A model as data: the passes over its graph, its two back ends, and the kernels that call its table.
set(table_sources
  covey/passes/adjoint.cpp
  covey/passes/function_graphs.cpp
  covey/passes/jacobian.cpp
  covey/passes/model_graph.cpp
  covey/passes/reverse_mode.cpp
  covey/passes/steps.cpp
  covey/typed/background.cpp
  covey/typed/c_compiler.cpp
  covey/typed/c_source.cpp
  covey/typed/model_as_data.cpp
  covey/typed/program.cpp
  covey/typed/runnable.cpp
  covey/typed/trial.cpp
  covey/typed/interpreter.cpp
  covey/kernels/reverse/adjoint_kernels.cpp
  covey/kernels/table/table_kernels.cpp)

if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  find_package(Sleef REQUIRED)
endif()

# The library for one width of SIMD. A standalone build has two, which share the code that does not see Kokkos.
function(covey_library target simd_options)
  add_library(${target} ${library_type} $<TARGET_OBJECTS:covey_host> $<TARGET_OBJECTS:covey_front> ${kokkos_sources})
  covey_own_target(${target})
  covey_unity_build(${target} 12)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME covey POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE "${generated}")
  target_compile_options(${target} PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${simd_options}>")
  target_link_libraries(${target} PUBLIC covey_headers Kokkos::kokkos PRIVATE
    fmt::fmt $<BUILD_INTERFACE:Random123::Random123> ${library_files} ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
  if(Sleef_FOUND)
    target_include_directories(${target} SYSTEM PRIVATE "${Sleef_INCLUDE_DIR}")
    target_link_libraries(${target} PRIVATE "${Sleef_LIBRARY}")
  endif()
  if(has_interpreter)
    add_library(${target}_tables OBJECT ${table_sources})
    covey_own_target(${target}_tables)
    covey_unity_build(${target}_tables 16)
    set_target_properties(${target}_tables PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # The interpreter's switch is faster as branches, which a processor predicts better than a jump through a table.
    target_compile_options(${target}_tables PRIVATE ${simd_options} -fno-jump-tables)
    target_link_libraries(${target}_tables PRIVATE covey_headers Kokkos::kokkos fmt::fmt)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_tables>)
  endif()
  if(COVEY_HAS_KOKKOS_KERNELS)
    # Its batched products are in headers, so a shared covey and compiled equations need none of its library.
    target_include_directories(${target} SYSTEM INTERFACE ${covey_kokkos_kernels_folders})
  endif()
  if(COVEY_HAS_MPI)
    target_link_libraries(${target} PUBLIC MPI::MPI_CXX)
  endif()
  # A wheel cannot hold the links of a versioned library.
  if(NOT COVEY_BUILD_PYTHON)
    set_target_properties(${target} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
endfunction()

if(COVEY_STANDALONE)
  include(CoveyStandalone)
else()
  include(CoveySimd)
  covey_library(covey "${covey_simd_options}")
endif()
add_library(covey::covey ALIAS covey)

if(COVEY_SIMULATED_GPU)
  include("${PROJECT_SOURCE_DIR}/tests/simulated_gpu/SimulatedGpu.cmake")
endif()
if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA")
  target_compile_options(covey PUBLIC $<$<COMPILE_LANGUAGE:CXX>:--fmad=false --expt-relaxed-constexpr>)
endif()
if(library_type STREQUAL "STATIC")
  # Compiled equations find covey and Kokkos in what loads them, which must therefore hold and export it all.
  set(whole "--whole-archive,$<TARGET_FILE:covey::covey>,$<TARGET_FILE:${kokkos_library}>,--no-whole-archive")
  if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA")
    # nvcc puts linker options after the libraries, which is too late, and the host compiler's before them.
    string(REPLACE "," ",-Xlinker," whole "${whole}")
    set(covey_whole_runtime -rdynamic "SHELL:-Xcompiler -Xlinker,${whole}")
  else()
    set(covey_whole_runtime -rdynamic "LINKER:${whole}")
  endif()
  target_link_options(covey INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${covey_whole_runtime}>")
endif()

set(COVEY_KOKKOS_IS_PIC ON)
if(library_type STREQUAL "STATIC")
  include(CoveyKokkosIsPic)
endif()
if(COVEY_KOKKOS_IS_PIC)
  add_subdirectory(covey/capi)
elseif(COVEY_BUILD_PYTHON)
  message(FATAL_ERROR "The Python package needs a Kokkos that is shared, or position-independent.")
else()
  message(STATUS "covey: no C interface, because this static Kokkos is not position-independent")
endif()
if(COVEY_BUILD_PYTHON OR COVEY_WITH_PYTHON_MODULE)
  add_subdirectory(python)
endif()
