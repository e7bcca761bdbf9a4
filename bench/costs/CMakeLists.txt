add_library(covey_cost_calls OBJECT calls.cpp)
covey_own_target(covey_cost_calls)
set_target_properties(covey_cost_calls PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(covey_cost_calls PUBLIC covey Kokkos::kokkoskernels)

add_executable(covey_bench_costs elementwise.cpp ladder.cpp main.cpp products.cpp)
covey_own_target(covey_bench_costs)
covey_unity_build(covey_bench_costs 4)
target_link_libraries(covey_bench_costs PRIVATE covey_cost_calls benchmark::benchmark)

if(TARGET covey_c)
  # The same calls for Python.
  add_library(covey_cost_module MODULE $<TARGET_OBJECTS:covey_cost_calls>)
  set_target_properties(covey_cost_module PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(covey_cost_module PRIVATE covey Kokkos::kokkoskernels)
endif()
