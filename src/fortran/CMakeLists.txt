# Static, since a module's code fits only the compiler that made it, and is small.
add_library(covey_fortran STATIC covey.f90)
add_library(covey::fortran ALIAS covey_fortran)
set_target_properties(covey_fortran PROPERTIES EXPORT_NAME fortran POSITION_INDEPENDENT_CODE ON
  Fortran_MODULE_DIRECTORY "${PROJECT_BINARY_DIR}/fortran")
target_include_directories(covey_fortran INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/fortran>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/covey/fortran>")
target_link_libraries(covey_fortran PUBLIC covey_c)
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  target_compile_options(covey_fortran PRIVATE -std=f2018 -Wall -Wextra $<$<BOOL:${COVEY_WARNINGS_AS_ERRORS}>:-Werror>)
endif()
