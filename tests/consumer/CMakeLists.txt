# A project of a user's own, which cli/test_install.py builds against an installed covey.
cmake_minimum_required(VERSION 3.22)
project(my_study LANGUAGES C CXX)

find_package(covey 0.1 REQUIRED)
add_executable(pendulum pendulum.cpp)
target_link_libraries(pendulum PRIVATE covey::covey)

add_executable(oscillators oscillators.c)
target_link_libraries(oscillators PRIVATE covey::c)

if(TARGET covey::fortran)
  enable_language(Fortran)
  add_executable(split split.f90)
  target_link_libraries(split PRIVATE covey::fortran)
endif()

# The test writes this file, which includes every header that the manual names.
if(EXISTS "${PROJECT_SOURCE_DIR}/headers.cpp")
  add_library(headers OBJECT headers.cpp)
  target_link_libraries(headers PRIVATE covey::covey)
endif()
