# Joe and Kuo's direction numbers, from Boost.Random 1.71 or later. Defines SobolTable::header.
find_path(SobolTable_INCLUDE_DIR boost/random/sobol.hpp)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(SobolTable REQUIRED_VARS SobolTable_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "covey needs the headers of Boost 1.71 or later")
if(SobolTable_FOUND AND NOT TARGET SobolTable::header)
  add_library(SobolTable::header INTERFACE IMPORTED)
  target_include_directories(SobolTable::header INTERFACE "${SobolTable_INCLUDE_DIR}")
endif()
