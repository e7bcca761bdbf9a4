# Kokkos SIMD is one lane wide unless Kokkos was configured for the CPU, which Spack does not do for a generic
# target such as x86_64_v3. SIMD is all in headers, so covey can turn it on wherever the compiler has the
# instructions. Sets covey_simd_options.
#
# The width is part of the library's binary interface. So it is settled here, and users' models and typed
# equations get the same options, also where a wrapper added the target and is gone.
set(covey_simd_options "")

function(covey_compiler_has condition result)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/simd-trial.cpp")
  file(WRITE "${source}" "#include <Kokkos_Macros.hpp>\n#if !(${condition})\n#error\n#endif\n")
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_TRY_COMPILE_CONFIGURATION "${CMAKE_BUILD_TYPE}")
  try_compile(covey_trial_holds "${CMAKE_CURRENT_BINARY_DIR}/simd-trial" "${source}" LINK_LIBRARIES Kokkos::kokkos)
  set(${result} ${covey_trial_holds} PARENT_SCOPE)
  unset(covey_trial_holds CACHE)
endfunction()

if(Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  return()
endif()
covey_compiler_has("defined(KOKKOS_ARCH_AVX2) || defined(KOKKOS_ARCH_AVX512XEON) || \
  defined(KOKKOS_ARCH_ARM_NEON) || defined(KOKKOS_ARCH_ARM_SVE)" kokkos_has_simd)
if(kokkos_has_simd)
  return()
endif()
covey_compiler_has("__AVX512DQ__ && __AVX512VL__ && __AVX512BW__ && __FMA__" has_avx512)
covey_compiler_has("__AVX2__ && __FMA__" has_avx2)
covey_compiler_has("__aarch64__ && __ARM_NEON" has_neon)
# Kokkos needs SVE's width when it compiles, and at 128 bits NEON is as wide.
covey_compiler_has("__ARM_FEATURE_SVE_BITS == 256" has_sve256)
covey_compiler_has("__ARM_FEATURE_SVE_BITS == 512" has_sve512)
if(has_avx512)
  set(covey_simd_options -DKOKKOS_ARCH_AVX512XEON -mavx512dq -mavx512vl -mavx512bw -mfma)
elseif(has_avx2)
  set(covey_simd_options -DKOKKOS_ARCH_AVX2 -mavx2 -mfma)
elseif(has_sve256)
  set(covey_simd_options -DKOKKOS_ARCH_ARM_SVE -msve-vector-bits=256)
elseif(has_sve512)
  set(covey_simd_options -DKOKKOS_ARCH_ARM_SVE -msve-vector-bits=512)
elseif(has_neon)
  set(covey_simd_options -DKOKKOS_ARCH_ARM_NEON)
endif()
if(covey_simd_options)
  list(JOIN covey_simd_options " " shown)
  message(STATUS "covey: this Kokkos names no CPU, so SIMD follows the compiler's target: ${shown}")
elseif(NOT COVEY_STANDALONE)
  message(STATUS "covey: SIMD is one lane wide; for full speed name the CPU, as with -DCMAKE_CXX_FLAGS=-march=native")
endif()
