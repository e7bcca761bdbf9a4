find_package(CLI11 2.1 REQUIRED)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
include(CoveyGenerated)
covey_write_build_info("${generated}")
covey_embed_decks("${generated}/builtin_deck_texts.hpp" spread100 spread1000 uniform1000
  lorenz kepler robertson projectile typed_oscillator pendulum coupled)

# These two are the only parts of the mini-app that see Kokkos.
add_library(covey_machine OBJECT machine/affinity.cpp machine/ceiling.cpp machine/probes.cpp machine/runtime.cpp)
covey_own_target(covey_machine)
covey_unity_build(covey_machine 4)
target_include_directories(covey_machine PRIVATE . "${generated}")
target_link_libraries(covey_machine PRIVATE covey)
add_dependencies(covey_machine covey_revision)

add_library(covey_flame OBJECT flame/simulation.cpp)
covey_own_target(covey_flame)
target_include_directories(covey_flame PRIVATE .)
target_link_libraries(covey_flame PRIVATE covey)

covey_host_library(covey_app STATIC
  $<TARGET_OBJECTS:covey_machine>
  $<TARGET_OBJECTS:covey_flame>
  card/accuracy.cpp
  card/contenders.cpp
  card/cases.cpp
  card/coupled_reference.cpp
  card/flame_contender.cpp
  card/measure.cpp
  card/merit.cpp
  card/peers.cpp
  card/worker.cpp
  cluster/job.cpp
  cluster/launcher.cpp
  cluster/placement.cpp
  cluster/signals.cpp
  commands/card.cpp
  commands/compare.cpp
  commands/compile.cpp
  commands/decks.cpp
  commands/emit.cpp
  commands/flame.cpp
  commands/report.cpp
  commands/run.cpp
  commands/serve.cpp
  compare/contender.cpp
  compare/sweep.cpp
  compare/table.cpp
  flame/benchmark.cpp
  flame/block.cpp
  flame/comparison.cpp
  flame/report.cpp
  flame/settings.cpp
  flame/survey.cpp
  flame/verification.cpp
  machine/contention.cpp
  machine/host_facts.cpp
  machine/kokkos_options.cpp
  machine/nvidia_gpu.cpp
  machine/power_meter.cpp
  output/audit.cpp
  output/console.cpp
  output/energy.cpp
  output/json_report.cpp
  output/profile_labels.cpp
  output/progress_bar.cpp
  output/report_files.cpp
  pages/audit_tables.cpp
  pages/axis.cpp
  pages/benchmark_rows.cpp
  pages/card_page.cpp
  pages/charts.cpp
  pages/comparison_page.cpp
  pages/costs_page.cpp
  pages/grid_means.cpp
  pages/html.cpp
  pages/measurements.cpp
  pages/merit_table.cpp
  pages/plain_text.cpp
  pages/plots.cpp
  pages/results_page.cpp
  pages/scaling_page.cpp
  pages/sweep_curves.cpp
  pages/timings_csv.cpp
  pages/winners.cpp
  problems/builtin_decks.cpp
  problems/installed_files.cpp
  process/streams.cpp)
covey_unity_build(covey_app 20)
add_dependencies(covey_app covey_revision)
target_include_directories(covey_app PUBLIC . PRIVATE "${generated}")
target_include_directories(covey_app SYSTEM PRIVATE
  "$<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(covey_app
  PUBLIC nlohmann_json::nlohmann_json
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS}
  INTERFACE $<LINK_ONLY:covey>)
if(TARGET covey_hdf5)
  add_dependencies(covey_app covey_hdf5)
endif()
if(COVEY_HAS_MPI)
  target_sources(covey_app PRIVATE cluster/failure.cpp)
  target_link_libraries(covey_app PRIVATE MPI::MPI_CXX)
endif()

covey_host_library(covey_main OBJECT main.cpp)
target_link_libraries(covey_main PRIVATE covey_app CLI11::CLI11)

foreach(target covey_app covey_main)
  target_compile_options(${target} PRIVATE ${COVEY_APP_OPTIMISATION})
endforeach()

add_executable(covey_command $<TARGET_OBJECTS:covey_main>)
set_target_properties(covey_command PROPERTIES OUTPUT_NAME covey LINKER_LANGUAGE CXX)
target_link_libraries(covey_command PRIVATE covey_app CLI11::CLI11)
