# What the library keeps of its own build, to compile typed equations in the same way at run time.

set(default_compiler "${CMAKE_CXX_COMPILER}")
set(covey_wrapper_flags "")
if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" AND NOT CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  # Kokkos puts its wrapper in the compiler's place for covey's own files.
  find_program(COVEY_NVCC_WRAPPER nvcc_wrapper HINTS "${Kokkos_DIR}/../../../bin" REQUIRED)
  set(default_compiler "${COVEY_NVCC_WRAPPER}")
  set(covey_wrapper_flags "-ccbin ${CMAKE_CXX_COMPILER}")
endif()
set(COVEY_MODEL_COMPILER "" CACHE FILEPATH
  "Compiles typed equations, if CMAKE_CXX_COMPILER is a wrapper that works only during the build")
set(covey_model_compiler "${COVEY_MODEL_COMPILER}")
if(NOT covey_model_compiler)
  set(covey_model_compiler "${default_compiler}")
endif()

# A GPU's compiler is a wrapper that finds the real ones through variables, which Spack or a module sets only
# for the build.
set(covey_compiler_variables "")
if(Kokkos_DEVICES MATCHES "CUDA|HIP")
  foreach(variable CUDA_ROOT NVCC_WRAPPER_DEFAULT_COMPILER ROCM_PATH HIP_PATH HIP_PLATFORM HIP_CLANG_PATH
          HIP_DEVICE_LIB_PATH DEVICE_LIB_PATH HIPCC_COMPILE_FLAGS_APPEND HIPCC_LINK_FLAGS_APPEND)
    if(NOT "$ENV{${variable}}" STREQUAL "")
      string(APPEND covey_compiler_variables "${variable}=$ENV{${variable}}\n")
    endif()
  endforeach()
endif()
if(Kokkos_ENABLE_CUDA AND "$ENV{CUDA_ROOT}" STREQUAL "")
  find_program(COVEY_NVCC nvcc)
  if(COVEY_NVCC MATCHES "(.*)/bin/nvcc$")
    string(APPEND covey_compiler_variables "CUDA_ROOT=${CMAKE_MATCH_1}\n")
  endif()
endif()

# Sets `result` to the flags that `native` stands for here, one a line. On another node it would mean others.
function(covey_native_flags result)
  set(native -mcpu=native)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(native -march=native)
  endif()
  set(host_only "")
  if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
    set(host_only --host-only)
  endif()
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" ${host_only} ${native} "-###" -E -x c++ /dev/null
    ERROR_VARIABLE calls OUTPUT_QUIET)
  string(REPLACE "\"" "" calls "${calls}")
  if(calls MATCHES "cc1plus([^\n]*)")
    string(REGEX MATCHALL " -m[^ ]+" flags "${CMAKE_MATCH_1}")
  elseif(calls MATCHES "-target-cpu ([^ ]+)")
    string(REPLACE native "${CMAKE_MATCH_1}" cpu "${native}")
    string(REGEX MATCHALL "-target-feature [^ ]+" flags "${calls}")
    list(TRANSFORM flags REPLACE "-target-feature " " -Xclang -target-feature -Xclang ")
    list(PREPEND flags "${cpu}")
  else()
    set(flags "${native}")
    message(WARNING "covey cannot tell what ${native} means to this compiler. If the flags have it, "
                    "compile equations only on a node of the same kind.")
  endif()
  string(REGEX REPLACE "[ ;]+" "\n" flags "${flags}")
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Writes recorded_build.hpp, and recorded_headers.hpp with every header that a model's source includes. An
# installed covey or a wheel so needs none of its own files beside it.
function(covey_record_build folder)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(native_flags "")
  if(NOT CMAKE_CROSSCOMPILING)
    covey_native_flags(native_flags)
  endif()
  set(flags "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}")
  if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA")
    # nvcc optimises the device's code whatever this says, and the host's only launches it.
    string(REGEX REPLACE "-O[123]" "-O0" flags "${flags}")
    if(Kokkos_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
      # ptxas then works on several kernels at once.
      string(APPEND flags " -Xptxas --split-compile=0")
    endif()
  endif()
  set(options "$<JOIN:$<FILTER:$<TARGET_PROPERTY:covey,COMPILE_OPTIONS>,EXCLUDE,^-W[a-z][a-z]>, >")
  file(GENERATE OUTPUT "${folder}/recorded_build.hpp" CONTENT "#pragma once
namespace recorded_build {
inline constexpr const char* versions = \"covey ${PROJECT_VERSION}, Kokkos ${Kokkos_VERSION} (${Kokkos_DEVICES}; \\
${Kokkos_OPTIONS}; ${Kokkos_ARCH}), ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, ${CMAKE_SYSTEM_PROCESSOR}\";
inline constexpr const char* compiler = R\"text(${covey_model_compiler})text\";
inline constexpr const char* compiler_variables = R\"text(${covey_compiler_variables})text\";
inline constexpr const char* flags = R\"text(${covey_wrapper_flags} ${flags}
${CMAKE_CXX20_STANDARD_COMPILE_OPTION} ${options})text\";
inline constexpr const char* native_flags = R\"text(${native_flags})text\";
inline constexpr const char* definitions =
    R\"text($<JOIN:$<TARGET_PROPERTY:Kokkos::kokkos,INTERFACE_COMPILE_DEFINITIONS>,\n>)text\";
inline constexpr const char* include_folders =
    R\"text($<JOIN:$<TARGET_PROPERTY:Kokkos::kokkos,INTERFACE_INCLUDE_DIRECTORIES>,\n>)text\";
}
" CONDITION $<COMPILE_LANGUAGE:CXX>)

  set(root "${PROJECT_SOURCE_DIR}/src")
  set(patterns base simd autodiff models methods ensemble kernels)
  list(TRANSFORM patterns REPLACE "(.+)" "${root}/covey/detail/\\1/*.hpp")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${root}" ${patterns})
  list(JOIN headers "\n" lines)
  file(CONFIGURE OUTPUT "${folder}/recorded_headers.txt" CONTENT "@lines@\n" @ONLY)
  list(TRANSFORM headers PREPEND "${root}/")
  add_custom_command(OUTPUT "${folder}/recorded_headers.hpp"
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${root}" "-DLIST=${folder}/recorded_headers.txt"
            "-DOUTPUT=${folder}/recorded_headers.hpp" -P "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake"
    DEPENDS ${headers} "${folder}/recorded_headers.txt" "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake"
    VERBATIM)
endfunction()
