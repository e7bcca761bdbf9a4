# Headers that the mini-app gets from the build.

# Writes build_info.hpp, and adds the target covey_revision, which keeps its revision current.
function(covey_write_build_info folder)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}" flags)
  file(RELATIVE_PATH inputs "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/covey/inputs")
  # The link gives the program the same path to its decks in the build folder as in an installation.
  get_filename_component(link "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${inputs}" ABSOLUTE)
  cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${link}" is_in_build)
  if(is_in_build)
    get_filename_component(share "${link}" DIRECTORY)
    file(MAKE_DIRECTORY "${share}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/inputs" "${link}" SYMBOLIC)
  endif()
  file(GENERATE OUTPUT "${folder}/build_info.hpp" CONTENT "#pragma once
namespace build_info {
inline constexpr const char* version = \"${PROJECT_VERSION}\";
inline constexpr const char* inputs_from_program = \"${inputs}\";
inline constexpr const char* revision =
#include \"revision.inc\"
    ;
inline constexpr const char* compiler = \"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\";
inline constexpr const char* flags =
    R\"flags(${flags} $<JOIN:$<FILTER:$<TARGET_PROPERTY:covey,COMPILE_OPTIONS>,EXCLUDE,^-W>, >)flags\";
}
" CONDITION $<COMPILE_LANGUAGE:CXX>)
  add_custom_target(covey_revision
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DOUTPUT=${folder}/revision.inc"
            -P "${PROJECT_SOURCE_DIR}/cmake/WriteRevision.cmake"
    BYPRODUCTS "${folder}/revision.inc"
    COMMENT "Checking the revision"
    VERBATIM)
endfunction()

# Puts the named decks of inputs/ into the program, which so needs no file to run them.
function(covey_embed_decks header)
  set(entries "")
  foreach(name IN LISTS ARGN)
    set(deck "${PROJECT_SOURCE_DIR}/inputs/${name}.toml")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${deck}")
    file(READ "${deck}" text)
    string(APPEND entries "    {\"${name}\", R\"deck(${text})deck\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${header}" @ONLY CONTENT "#pragma once
#include <string_view>
#include <utility>
inline constexpr std::pair<std::string_view, std::string_view> builtin_decks[] = {
@entries@};
")
endfunction()
