# What `cmake --install` and `cpack` deliver. None of it refers to the source or the build folder.

function(covey_install_pkg_config name language include_folder libraries)
  file(RELATIVE_PATH to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  configure_file(cmake/covey.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

function(covey_install_package)
  include(CMakePackageConfigHelpers)
  set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/covey")

  install(TARGETS covey covey_headers EXPORT covey_targets)
  foreach(target covey_mpi covey_c covey_fortran)
    if(TARGET ${target})
      install(TARGETS ${target} EXPORT covey_targets)
    endif()
  endforeach()
  if(TARGET covey_hdf5)
    install(TARGETS covey_hdf5 LIBRARY NAMELINK_SKIP)
  endif()
  if(TARGET covey_fortran)
    install(FILES "${PROJECT_BINARY_DIR}/fortran/covey.mod" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/covey/fortran")
    covey_install_pkg_config(covey-fortran Fortran "${CMAKE_INSTALL_INCLUDEDIR}/covey/fortran" "-lcovey_fortran -lcovey_c")
  endif()
  install(EXPORT covey_targets NAMESPACE covey:: FILE coveyTargets.cmake DESTINATION "${package_folder}")
  install(DIRECTORY src/covey TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp"
    PATTERN builtin EXCLUDE PATTERN capi EXCLUDE PATTERN hdf5 EXCLUDE
    # These need the headers of toml++, nlohmann/json or Random123.
    REGEX "/(json|philox_rows|report|run_rules|variate)[.]hpp$" EXCLUDE
    REGEX "/deck/(distribution_forms|keys|model|rules|samples|section|toml_source)[.]hpp$" EXCLUDE)
  get_target_property(covey_type covey TYPE)
  configure_package_config_file(cmake/coveyConfig.cmake.in coveyConfig.cmake INSTALL_DESTINATION "${package_folder}")
  write_basic_package_version_file(coveyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES "${PROJECT_BINARY_DIR}/coveyConfig.cmake" "${PROJECT_BINARY_DIR}/coveyConfigVersion.cmake"
    DESTINATION "${package_folder}")
endfunction()

# A C++ program would need the same Kokkos and width of SIMD, so this has only the C interface.
function(covey_install_standalone)
  install(TARGETS covey covey_c RUNTIME_DEPENDENCY_SET needed)
  if(TARGET covey_avx512)
    install(TARGETS covey_avx512 LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/${covey_avx512_folder}")
  endif()
  install(RUNTIME_DEPENDENCY_SET needed DESTINATION "${CMAKE_INSTALL_LIBDIR}"
    PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|resolv|stdc[+][+]|gcc_s)[.]so")
endfunction()

if(COVEY_STANDALONE)
  covey_install_standalone()
else()
  covey_install_package()
endif()
if(TARGET covey_c)
  install(FILES src/covey/capi/covey.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/covey/capi")
  covey_install_pkg_config(covey C "${CMAKE_INSTALL_INCLUDEDIR}" -lcovey_c)
endif()
install(FILES CHANGELOG.md CITATION.cff CONTRIBUTING.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(TARGET covey_command)
  file(RELATIVE_PATH to_library "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET covey_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_library}")
  install(TARGETS covey_command)
  install(FILES miniapp/cli/covey.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES miniapp/cli/covey.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME covey)
  install(DIRECTORY bench/ramble bench/reframe DESTINATION "${CMAKE_INSTALL_DATADIR}/covey" PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY inputs DESTINATION "${CMAKE_INSTALL_DATADIR}/covey" USE_SOURCE_PERMISSIONS)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "^${PROJECT_SOURCE_DIR}/build")
  set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
  include(CPack)
endif()
