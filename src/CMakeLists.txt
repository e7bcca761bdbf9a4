# The same bits on any layout need the compiler to fuse nothing, in a user's model as in the library.
add_library(covey_headers INTERFACE)
target_include_directories(covey_headers INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(covey_headers INTERFACE cxx_std_20)
# Intel's compiler also reorders arithmetic unless it is told not to.
target_compile_options(covey_headers INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise;-Wno-overriding-option>"
  $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

covey_host_library(covey_host OBJECT
  covey/detail/base/hash.cpp
  covey/detail/base/interruption.cpp
  covey/detail/base/text.cpp
  covey/detail/cluster/agreement.cpp
  covey/detail/cluster/balancer.cpp
  covey/detail/cluster/lending.cpp
  covey/detail/cluster/ranks.cpp
  covey/detail/cluster/round.cpp
  covey/detail/sampling/correlations.cpp
  covey/detail/sampling/design.cpp
  covey/detail/statistics/even_counts.cpp
  covey/detail/statistics/exact_column.cpp
  covey/detail/statistics/histogram.cpp
  covey/detail/statistics/kept_values.cpp
  covey/detail/ensemble/compatibility.cpp
  covey/detail/ensemble/layout.cpp
  covey/detail/ensemble/measures.cpp
  covey/detail/ensemble/outputs.cpp
  covey/detail/statistics/quantiles.cpp
  covey/detail/ensemble/schema.cpp
  covey/detail/statistics/subsample.cpp
  covey/detail/statistics/summary.cpp
  covey/detail/statistics/summary_bytes.cpp
  covey/detail/sampling/values.cpp
  covey/detail/equations/builder.cpp
  covey/detail/codegen/cache_pruning.cpp
  covey/detail/codegen/compiler_process.cpp
  covey/detail/equations/variations.cpp
  covey/detail/equations/equations.cpp
  covey/detail/equations/from_recording.cpp
  covey/detail/equations/graph.cpp
  covey/detail/equations/halves.cpp
  covey/detail/equations/linearity.cpp
  covey/detail/equations/lowering.cpp
  covey/detail/equations/margins.cpp
  covey/detail/codegen/model_cache.cpp
  covey/detail/equations/operation_counts.cpp
  covey/detail/equations/operations.cpp
  covey/detail/equations/noise.cpp
  covey/detail/equations/non_finite.cpp
  covey/detail/equations/parts.cpp
  covey/detail/equations/pulses.cpp
  covey/detail/equations/source_text.cpp
  covey/detail/equations/suitability.cpp
  covey/detail/equations/switches.cpp
  covey/detail/equations/syntax.cpp
  covey/detail/equations/tables.cpp
  covey/detail/equations/tokens.cpp
  covey/detail/codegen/toolchain.cpp
  covey/detail/equations/unknowns.cpp
  covey/detail/io/atomic_file.cpp
  covey/detail/io/csv_fields.cpp
  covey/detail/io/csv_header.cpp
  covey/detail/io/csv_lines.cpp
  covey/detail/io/csv_reader.cpp
  covey/detail/io/csv_totals.cpp
  covey/detail/io/csv_writer.cpp
  covey/detail/io/file_kind.cpp
  covey/detail/io/line_reader.cpp
  covey/detail/io/output_file.cpp
  covey/detail/io/snapshot_folder.cpp
  covey/detail/io/spool.cpp
  covey/detail/io/text_decoder.cpp
  covey/detail/loops/automatic.cpp
  covey/detail/loops/binned.cpp
  covey/detail/loops/compacted.cpp
  covey/detail/loops/driver.cpp
  covey/detail/loops/fused.cpp
  covey/detail/loops/graph.cpp
  covey/detail/loops/graph_while.cpp
  covey/detail/loops/masked.cpp
  covey/detail/loops/per_sample.cpp
  covey/detail/loops/per_step.cpp
  covey/detail/loops/persistent.cpp
  covey/detail/loops/plain.cpp
  covey/detail/loops/reordered.cpp
  covey/detail/passes/adjoint.cpp
  covey/detail/passes/equation_text.cpp
  covey/detail/passes/hazard_finder.cpp
  covey/detail/passes/jacobian.cpp
  covey/detail/passes/reverse_mode.cpp
  covey/detail/passes/hazards.cpp
  covey/detail/passes/hubs.cpp
  covey/detail/passes/increments.cpp
  covey/detail/passes/model_graph.cpp
  covey/detail/passes/noise_pace.cpp
  covey/detail/passes/removable_zeros.cpp
  covey/detail/passes/rewriting.cpp
  covey/detail/passes/shared_rates.cpp
  covey/detail/passes/sliding.cpp
  covey/detail/passes/step_values.cpp
  covey/detail/passes/traced.cpp
  covey/detail/methods/solver.cpp
  covey/detail/methods/sparse_pattern.cpp
  covey/detail/methods/step_cost.cpp
  covey/detail/codegen/compile_mode.cpp
  covey/detail/codegen/emitted_header.cpp
  covey/detail/codegen/gpu_source.cpp
  covey/detail/codegen/printer.cpp
  covey/detail/codegen/program.cpp
  covey/detail/codegen/request.cpp
  covey/detail/verify/closed_forms.cpp
  covey/detail/verify/oscillator_reference.cpp
  covey/detail/equations/blocks.cpp
  covey/detail/equations/course.cpp
  covey/detail/equations/covariates.cpp
  covey/detail/equations/doses.cpp
  covey/detail/equations/pauses.cpp
  covey/detail/equations/records.cpp
  covey/detail/equations/steady.cpp
  covey/detail/equations/tracks.cpp
  covey/detail/equations/trial_builder.cpp
  covey/detail/io/data_table.cpp)
target_link_libraries(covey_host PRIVATE xxHash::header SobolTable::header ICU::uc)
covey_unity_build(covey_host 44)
include(CoveyToolchain)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
covey_record_build("${generated}")
target_sources(covey_host PRIVATE "${generated}/recorded_headers.hpp")
target_include_directories(covey_host PRIVATE "${generated}")
# It changes with every header that it holds.
set_source_files_properties(covey/detail/codegen/toolchain.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

covey_host_library(covey_front OBJECT
  covey/detail/deck/deck.cpp
  covey/detail/deck/distribution_forms.cpp
  covey/detail/deck/column_file.cpp
  covey/detail/deck/extras.cpp
  covey/detail/deck/keys.cpp
  covey/detail/deck/model.cpp
  covey/detail/deck/objective_keys.cpp
  covey/detail/deck/records_keys.cpp
  covey/detail/deck/resolved_deck.cpp
  covey/detail/deck/rules.cpp
  covey/detail/deck/short_pulses.cpp
  covey/detail/deck/run_spec.cpp
  covey/detail/deck/sample_file.cpp
  covey/detail/deck/samples.cpp
  covey/detail/deck/section.cpp
  covey/detail/deck/step_counts.cpp
  covey/detail/deck/toml_source.cpp
  covey/detail/io/json.cpp
  covey/detail/check/accuracy.cpp
  covey/detail/session/array_sink.cpp
  covey/detail/check/discrepancy.cpp
  covey/detail/check/failures.cpp
  covey/detail/check/finer.cpp
  covey/detail/check/gradient_check.cpp
  covey/detail/check/review.cpp
  covey/detail/run/bindings.cpp
  covey/detail/session/batch_objective.cpp
  covey/detail/session/capacity.cpp
  covey/detail/check/check_budget.cpp
  covey/detail/session/checkpoint.cpp
  covey/detail/session/claim.cpp
  covey/detail/run/compile.cpp
  covey/detail/session/manifest.cpp
  covey/detail/check/noise_check.cpp
  covey/detail/direct/objective.cpp
  covey/detail/session/outcome.cpp
  covey/detail/session/report.cpp
  covey/detail/session/run_rules.cpp
  covey/detail/session/results_file.cpp
  covey/detail/session/rounds.cpp
  covey/detail/session/session.cpp
  covey/detail/session/share_workload.cpp
  covey/detail/session/statistics_report.cpp
  covey/detail/check/tangent_growth.cpp
  covey/detail/check/unmended.cpp
  covey/detail/cells/balance.cpp
  covey/detail/cells/cell_array.cpp
  covey/detail/cells/same_problem.cpp)
# Only toml++'s headers, so that a program that links covey need not find it.
target_include_directories(covey_front SYSTEM PRIVATE
  "$<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>")
target_include_directories(covey_front PRIVATE "${generated}")
target_link_libraries(covey_front PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(covey_front PRIVATE ${COVEY_APP_OPTIMISATION})
covey_unity_build(covey_front 20)
# It alone differs between a CPU's build and a GPU's.
set_source_files_properties(covey/detail/run/compile.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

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

if(COVEY_HAS_MPI)
  target_compile_definitions(covey_headers INTERFACE COVEY_HAS_MPI)
endif()
# By path, so that a project that links a static covey need not find them, or have a C compiler.
set(library_files ${ICU_LIBRARIES})
include(CoveyModules)

# These run the device's steps and rules of differentiation on the nodes of a graph, and only on the host.
set(tracing_sources
  covey/detail/passes/forward_mode.cpp
  covey/detail/passes/function_graphs.cpp
  covey/detail/passes/steepness.cpp
  covey/detail/passes/steps.cpp
  covey/detail/passes/taylor.cpp)
set(bank_sources
  covey/detail/kernels/stepwise/explicit_banks.cpp
  covey/detail/kernels/stepwise/stiff_banks.cpp
  covey/detail/kernels/stepwise/taylor_banks.cpp)
set(kokkos_sources
  covey/detail/arrays/products.cpp
  covey/detail/base/build.cpp
  covey/detail/base/host_threads.cpp
  covey/detail/deck/builtin_models.cpp
  covey/detail/statistics/count_buckets.cpp
  covey/detail/ensemble/ensemble.cpp
  covey/detail/ensemble/gradient.cpp
  covey/detail/sampling/sampling.cpp
  covey/detail/statistics/find_notables.cpp
  covey/detail/statistics/summarize.cpp
  covey/detail/kernels/ceiling.cpp
  covey/detail/kernels/common_kernels.cpp
  covey/detail/kernels/compactor.cpp
  covey/detail/kernels/launch/device_loop.cpp
  covey/detail/kernels/launch/launcher.cpp
  covey/detail/kernels/cpu/shared_kernels.cpp
  covey/detail/kernels/plain_launch.cpp
  covey/detail/kernels/reverse/sliced_kernels.cpp
  ${bank_sources}
  covey/detail/kernels/stepwise/device_refinement.cpp
  covey/detail/kernels/stepwise/device_rules.cpp
  covey/detail/kernels/gpu/tile_sorter.cpp
  covey/detail/simd/elementary.cpp
  covey/detail/simd/simd_width.cpp
  covey/detail/loops/plan.cpp
  ${tracing_sources}
  covey/detail/direct/array_runner.cpp
  covey/detail/direct/gradient_plan.cpp
  covey/detail/run/batch_runner.cpp
  covey/detail/run/host_columns.cpp
  covey/detail/run/model_code.cpp
  covey/detail/run/parcels.cpp
  covey/detail/direct/objective_runner.cpp
  covey/detail/direct/objective_tile.cpp
  covey/detail/check/repeat.cpp
  covey/detail/verify/oscillator_screen.cpp
  covey/detail/verify/verify_batch.cpp
  covey/detail/cells/integrator.cpp
  covey/detail/direct/cell_runner.cpp)
if(NOT COVEY_SIMULATED_GPU)
  list(APPEND kokkos_sources covey/detail/base/device.cpp)
endif()
if(has_builtin_kernels)
  list(APPEND kokkos_sources
    covey/detail/kernels/builtin/kepler.cpp
    covey/detail/kernels/builtin/lorenz.cpp
    covey/detail/kernels/builtin/oscillator.cpp
    covey/detail/kernels/builtin/projectile.cpp
    covey/detail/kernels/builtin/robertson.cpp)
endif()
# The compiler's inlining depends on the size of a unit, and these hold the kernels that are benchmarked.
set_source_files_properties(covey/detail/kernels/builtin/lorenz.cpp covey/detail/kernels/builtin/oscillator.cpp
  ${bank_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(Kokkos_DEVICES MATCHES "CUDA|HIP")
  # A GPU's compiler takes minutes over each of these, on one core.
  set_source_files_properties(covey/detail/kernels/builtin/kepler.cpp covey/detail/kernels/builtin/projectile.cpp
    covey/detail/kernels/builtin/robertson.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

if(Kokkos_DEVICES MATCHES "CUDA" AND CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  set_source_files_properties(${tracing_sources} PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_FLAGS "-Xcudafe --diag_suppress=20011 -Xcudafe --diag_suppress=20014")
endif()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  # Inlining its instrumented kernels would take four minutes.
  set_source_files_properties(${bank_sources} PROPERTIES COMPILE_OPTIONS -O0)
endif()

# A model as data: its two back ends, and the kernels that call its table.
set(table_sources
  covey/detail/codegen/background.cpp
  covey/detail/codegen/c_compiler.cpp
  covey/detail/codegen/c_source.cpp
  covey/detail/codegen/model_as_data.cpp
  covey/detail/codegen/runnable.cpp
  covey/detail/codegen/trial.cpp
  covey/detail/codegen/interpreter.cpp
  covey/detail/kernels/reverse/adjoint_kernels.cpp
  covey/detail/kernels/table/table_kernels.cpp)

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
  if(TARGET covey_mpi)
    target_link_libraries(${target} INTERFACE covey_mpi)
  elseif(COVEY_HAS_MPI)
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
if(Kokkos_ENABLE_SYCL)
  # A sub-group stands for a warp, and the compiler would otherwise pick its size kernel by kernel.
  set(COVEY_SUB_GROUP_SIZE 16 CACHE STRING "A size of sub-groups that the SYCL device supports")
  target_compile_options(covey PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-DCOVEY_SUB_GROUP_SIZE=${COVEY_SUB_GROUP_SIZE}>"
    "$<$<COMPILE_LANGUAGE:CXX>:-fsycl-default-sub-group-size=${COVEY_SUB_GROUP_SIZE}>")
  # Otherwise the first launch has the driver compile the kernels of every model, which takes minutes.
  target_link_options(covey PUBLIC "$<$<LINK_LANGUAGE:CXX>:-fsycl-device-code-split=per_kernel>")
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
  add_subdirectory(covey/detail/capi)
elseif(COVEY_BUILD_PYTHON)
  message(FATAL_ERROR "The Python package needs a Kokkos that is shared, or position-independent.")
else()
  message(STATUS "covey: no C interface, because this static Kokkos is not position-independent")
endif()
if(COVEY_HAS_FORTRAN AND TARGET covey_c)
  add_subdirectory(fortran)
endif()
if(COVEY_BUILD_PYTHON OR COVEY_WITH_PYTHON_MODULE)
  add_subdirectory(python)
endif()
