find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
include(CoveyGenerated)
covey_write_build_info("${generated}")
covey_embed_decks("${generated}/builtin_decks.hpp" spread100 spread1000 uniform1000
  lorenz kepler robertson projectile typed_oscillator pendulum coupled)

covey_host_library(covey_verify STATIC verify/closed_forms.cpp verify/coupled_reference.cpp
  verify/oscillator_reference.cpp)
target_include_directories(covey_verify PUBLIC .)
if(COVEY_SIMULATED_GPU)
  return()  # its tests need only the references
endif()

# The only part of the mini-app that sees Kokkos.
add_library(covey_engine OBJECT engine/affinity.cpp engine/probes.cpp engine/runtime.cpp engine/study.cpp)
covey_own_target(covey_engine)
covey_unity_build(covey_engine 4)
target_include_directories(covey_engine PRIVATE "${generated}")
target_link_libraries(covey_engine PRIVATE covey covey_verify)
add_dependencies(covey_engine covey_revision)

covey_host_library(covey_app STATIC
  $<TARGET_OBJECTS:covey_engine>
  card/accuracy.cpp
  card/arms.cpp
  card/cells.cpp
  card/gpu_monitor.cpp
  card/measure.cpp
  card/peers.cpp
  card/worker.cpp
  checkpoint/checkpoint.cpp
  checkpoint/claim.cpp
  checkpoint/manifest.cpp
  checkpoint/resumable_run.cpp
  cluster/agreement.cpp
  cluster/capacity.cpp
  cluster/job.cpp
  cluster/launcher.cpp
  cluster/placement.cpp
  cluster/signals.cpp
  commands/card.cpp
  commands/compare.cpp
  commands/compile.cpp
  commands/report.cpp
  commands/run.cpp
  commands/serve.cpp
  compare/contender.cpp
  compare/table.cpp
  deck/deck.cpp
  deck/model.cpp
  deck/sample_file.cpp
  deck/samples.cpp
  deck/section.cpp
  deck/sweep.cpp
  deck/toml_source.cpp
  engine/host_facts.cpp
  engine/integrate.cpp
  engine/kokkos_options.cpp
  engine/outcome.cpp
  engine/typed_model.cpp
  output/audit.cpp
  output/console.cpp
  output/json_report.cpp
  output/output_file.cpp
  output/progress_bar.cpp
  output/results_file.cpp
  output/streams.cpp
  pages/audit_tables.cpp
  pages/benchmark_rows.cpp
  pages/card_page.cpp
  pages/charts.cpp
  pages/comparison_page.cpp
  pages/costs_page.cpp
  pages/html.cpp
  pages/measurements.cpp
  pages/plain_text.cpp
  pages/scaling_page.cpp
  pages/timings_csv.cpp)
covey_unity_build(covey_app 20)
target_include_directories(covey_app PRIVATE "${generated}")
target_link_libraries(covey_app
  PUBLIC covey_verify nlohmann_json::nlohmann_json
  PRIVATE tomlplusplus::tomlplusplus Threads::Threads
  INTERFACE $<LINK_ONLY:covey>)
if(COVEY_HAS_MPI)
  target_sources(covey_app PRIVATE cluster/failure.cpp)
  target_link_libraries(covey_app PRIVATE MPI::MPI_CXX)
endif()

covey_host_library(covey_main OBJECT main.cpp)
target_link_libraries(covey_main PRIVATE covey_app CLI11::CLI11)

# Nothing here is hot, and these header-heavy files compile in half the time.
set(COVEY_APP_OPTIMISATION "$<$<CONFIG:Release,RelWithDebInfo>:-O1>" CACHE STRING "For the command's own files")
mark_as_advanced(COVEY_APP_OPTIMISATION)
foreach(target covey_app covey_main)
  target_compile_options(${target} PRIVATE ${COVEY_APP_OPTIMISATION})
endforeach()

add_executable(covey_command $<TARGET_OBJECTS:covey_main>)
set_target_properties(covey_command PROPERTIES OUTPUT_NAME covey LINKER_LANGUAGE CXX)
target_link_libraries(covey_command PRIVATE covey_app CLI11::CLI11)
