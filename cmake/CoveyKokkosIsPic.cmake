# Sets COVEY_KOKKOS_IS_PIC: whether the static target `kokkos_library` can go into a shared library. Kokkos does
# not record that, so this tries it.
get_target_property(archive ${kokkos_library} LOCATION)
set(trial "${CMAKE_CURRENT_BINARY_DIR}/kokkos-trial.so")
execute_process(
  COMMAND "${CMAKE_CXX_COMPILER}" -shared "-Wl,--whole-archive,${archive},--no-whole-archive" -o "${trial}"
  RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
file(REMOVE "${trial}")
if(failure)
  set(COVEY_KOKKOS_IS_PIC OFF)
endif()
