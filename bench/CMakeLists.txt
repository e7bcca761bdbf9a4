find_package(benchmark REQUIRED)

covey_host_library(covey_bench_main OBJECT ensembles.cpp)
target_link_libraries(covey_bench_main PRIVATE covey_app benchmark::benchmark)

add_executable(covey_bench $<TARGET_OBJECTS:covey_bench_main>)
set_target_properties(covey_bench PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(covey_bench PRIVATE covey_app benchmark::benchmark)

add_executable(covey_bench_cells cells.cpp)
covey_own_target(covey_bench_cells)
target_link_libraries(covey_bench_cells PRIVATE covey benchmark::benchmark)

add_subdirectory(peers)

if(COVEY_HAS_KOKKOS_KERNELS)
  add_subdirectory(costs)
  add_executable(covey_bench_lu lu.cpp)
  covey_own_target(covey_bench_lu)
  target_link_libraries(covey_bench_lu PRIVATE covey Kokkos::kokkoskernels benchmark::benchmark)
endif()
