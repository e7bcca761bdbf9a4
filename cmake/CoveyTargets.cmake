# Where nothing is hot, files that are heavy with headers compile in half the time.
set(COVEY_APP_OPTIMISATION "$<$<CONFIG:Release,RelWithDebInfo>:-O1>" CACHE STRING "For decks, reports and the command")
# A build that changes only these has the same host code as the usual one, which ccache then need not compile again.
set(COVEY_KERNEL_OPTIONS "" CACHE STRING "Further options for covey's own files that see Kokkos")
mark_as_advanced(COVEY_APP_OPTIMISATION COVEY_KERNEL_OPTIONS)

function(covey_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
    $<$<BOOL:${COVEY_WARNINGS_AS_ERRORS}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    # GCC mistakes the reference counts of a Serial build's Views for this fault.
    target_compile_options(${target} PRIVATE -Wno-use-after-free)
    if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
      # It warns of its own AVX-512 intrinsics: GCC bug 105593.
      target_compile_options(${target} PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
    endif()
  endif()
endfunction()

# Settings for covey's own targets that see Kokkos, which consumers do not inherit.
function(covey_own_target target)
  covey_warnings(${target})
  target_compile_options(${target} PRIVATE ${COVEY_KERNEL_OPTIONS})
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address,undefined")
    # These checks stand at every reference, so in kernels that are inlined whole they take most of the time to
    # compile. A bad address there still fails, under AddressSanitizer or in the CPU.
    target_compile_options(${target} PRIVATE -fno-sanitize=alignment,pointer-overflow
      -fno-sanitize-address-use-after-scope)
  endif()
endfunction()

# Most of a small file's time goes to Kokkos's or the JSON library's headers, which a unit parses only once.
function(covey_unity_build target files_in_a_unit)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${COVEY_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE ${files_in_a_unit})
endfunction()

# In a CUDA build nvcc compiles every file that links Kokkos, so host-only code has targets of its own.
function(covey_host_library target type)
  add_library(${target} ${type} ${ARGN})
  target_link_libraries(${target} PUBLIC covey_headers PRIVATE fmt::fmt)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # As the project's compiler, which is how Spack uses it, the wrapper would give nvcc these files too.
  if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
    target_compile_options(${target} PRIVATE --host-only)
  endif()
  covey_warnings(${target})
endfunction()
