# Writes the files that LIST names, relative to ROOT, to OUTPUT as C++ strings.
cmake_minimum_required(VERSION 3.22)
file(STRINGS "${LIST}" headers)
set(text "#pragma once\n#include <string_view>\nstruct RecordedHeader {\n  std::string_view path, text;\n};\n")
# Not constexpr, since Clang gives up on measuring so much text.
string(APPEND text "inline const RecordedHeader recorded_headers[] = {\n")
foreach(header IN LISTS headers)
  file(READ "${ROOT}/${header}" content)
  string(APPEND text "{\"${header}\", R\"covey_header(${content})covey_header\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}};\n")
