find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

# The stable ABI has what nanobind needs from Python 3.12 on. For 3.11 the module serves that version alone.
nanobind_add_module(covey_python NB_STATIC STABLE_ABI core.cpp)
target_link_libraries(covey_python PRIVATE covey::c)
# nvcc knows neither nanobind's options nor any need for its files.
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  foreach(target covey_python nanobind-static nanobind-static-abi3)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE --host-only)
    endif()
  endforeach()
endif()
set_target_properties(covey_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN")
if(NOT COVEY_BUILD_PYTHON)
  # The folder python/ of the build is then a package to import, with links to the sources.
  set(packages "${PROJECT_BINARY_DIR}/python")
  set_target_properties(covey_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${packages}/covey")
  file(CONFIGURE OUTPUT "${packages}/covey-${PROJECT_VERSION}.dist-info/METADATA"
    CONTENT "Name: covey\nVersion: ${PROJECT_VERSION}\n")
  file(MAKE_DIRECTORY "${packages}/covey")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" covey/*)
  list(FILTER sources EXCLUDE REGEX __pycache__)
  foreach(source IN LISTS sources)
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${source}" "${packages}/${source}" SYMBOLIC)
  endforeach()
  # A wheel has the C library beside the module, where a user of ctypes looks for it.
  file(CREATE_LINK ../../lib/libcovey_c.so.1 "${packages}/covey/libcovey_c.so" SYMBOLIC)
  return()
endif()

install(TARGETS covey_python covey_c LIBRARY DESTINATION covey COMPONENT python)
if(library_type STREQUAL "SHARED")
  install(TARGETS covey LIBRARY DESTINATION covey COMPONENT python)
endif()
if(TARGET covey_avx512)
  install(TARGETS covey_avx512 LIBRARY DESTINATION "covey/${covey_avx512_folder}" COMPONENT python)
endif()
