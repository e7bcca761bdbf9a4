# Writes SOURCE's git revision to OUTPUT as a string literal, touching the file only when that changes.
cmake_minimum_required(VERSION 3.22)
if(EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git describe --always --dirty WORKING_DIRECTORY "${SOURCE}"
    OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT revision)
  set(revision unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "R\"revision(@revision@)revision\"\n" @ONLY)
