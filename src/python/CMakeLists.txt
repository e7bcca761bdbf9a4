find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(covey_python NB_STATIC core.cpp)
target_link_libraries(covey_python PRIVATE covey::c)
set_target_properties(covey_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN")

install(TARGETS covey_python covey_c LIBRARY DESTINATION covey COMPONENT python)
if(library_type STREQUAL "SHARED")
  install(TARGETS covey LIBRARY DESTINATION covey COMPONENT python)
endif()
