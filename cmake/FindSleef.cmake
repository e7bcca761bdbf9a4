# Most packages of SLEEF have no CMake files. Sets Sleef_INCLUDE_DIR, Sleef_LIBRARY and Sleef_VERSION, and accepts only
# the versions that have the functions which covey calls.
find_path(Sleef_INCLUDE_DIR sleef.h)
find_library(Sleef_LIBRARY sleef)

set(Sleef_VERSION "")
set(Sleef_HAS_USABLE_VERSION FALSE)
set(sleef_advice "covey needs SLEEF 3.5 or a later 3.x. Name the prefix of one in Sleef_ROOT.")
if(EXISTS "${Sleef_INCLUDE_DIR}/sleef.h")
  file(STRINGS "${Sleef_INCLUDE_DIR}/sleef.h" sleef_defines REGEX "^#define SLEEF_VERSION_(MAJOR|MINOR|PATCHLEVEL) ")
  string(REGEX MATCHALL "[0-9]+" sleef_numbers "${sleef_defines}")
  list(JOIN sleef_numbers . Sleef_VERSION)
  if(Sleef_VERSION STREQUAL "")
    string(PREPEND sleef_advice "${Sleef_INCLUDE_DIR}/sleef.h states no version. ")
  elseif(Sleef_VERSION VERSION_LESS 3.5)
    string(PREPEND sleef_advice "${Sleef_INCLUDE_DIR} has SLEEF ${Sleef_VERSION}, which is too old. ")
  elseif(Sleef_VERSION VERSION_GREATER_EQUAL 4)
    string(PREPEND sleef_advice "${Sleef_INCLUDE_DIR} has SLEEF ${Sleef_VERSION}, which lacks the cinz_ functions. ")
  else()
    set(Sleef_HAS_USABLE_VERSION TRUE)
  endif()
endif()
if(NOT Sleef_HAS_USABLE_VERSION)
  # The next configuration must search again, or it would not see Sleef_ROOT.
  unset(Sleef_INCLUDE_DIR CACHE)
  unset(Sleef_LIBRARY CACHE)
  unset(Sleef_INCLUDE_DIR)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Sleef REQUIRED_VARS Sleef_LIBRARY Sleef_INCLUDE_DIR VERSION_VAR Sleef_VERSION
  REASON_FAILURE_MESSAGE "${sleef_advice}")
