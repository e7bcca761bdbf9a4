# Makes the library run a GPU's kernels on the CPU: threads are fibers, and the host cannot touch the planes.
# It is for tests, and is far slower than a CPU build.
if(NOT Kokkos_DEVICES STREQUAL "SERIAL")
  message(FATAL_ERROR "The simulated GPU needs a Kokkos whose only back end is Serial.")
endif()
find_package(Boost CONFIG REQUIRED COMPONENTS context)
target_sources(covey PRIVATE "${CMAKE_CURRENT_LIST_DIR}/device.cpp" "${CMAKE_CURRENT_LIST_DIR}/fibers.cpp"
  "${CMAKE_CURRENT_LIST_DIR}/memory.cpp")
target_link_libraries(covey PRIVATE Boost::context)
# As options, since those are what typed equations are compiled with too.
target_compile_options(covey PUBLIC -DCOVEY_SIMULATED_GPU "$<BUILD_INTERFACE:-I${PROJECT_SOURCE_DIR}/tests>")
