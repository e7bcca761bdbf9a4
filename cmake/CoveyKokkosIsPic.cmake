# Sets COVEY_KOKKOS_IS_PIC: whether the static target `kokkos_library` can go into a shared library. Kokkos does
# not record that, so this tries it.
get_target_property(archive ${kokkos_library} LOCATION)
set(trial "${CMAKE_CURRENT_BINARY_DIR}/kokkos-trial.so")
set(inputs "-Wl,--whole-archive,${archive},--no-whole-archive")
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  # nvcc wants a file named outside the options.
  set(inputs -Xcompiler "-Xlinker,--whole-archive,-Xlinker,${archive},-Xlinker,--no-whole-archive" "${archive}")
endif()
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -shared ${inputs} -o "${trial}"
  RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
file(REMOVE "${trial}")
if(failure)
  set(COVEY_KOKKOS_IS_PIC OFF)
endif()
