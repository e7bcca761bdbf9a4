# MPI and HDF5 load some forty further libraries, which a caller of the C interface seldom needs. So beside a
# shared libcovey they are libraries of their own, libcovey_mpi and libcovey_hdf5. Any other build holds them itself.

set(mpi_sources covey/detail/cluster/mpi.cpp)
set(hdf5_sources attributes.cpp handles.cpp packing.cpp reader.cpp storage.cpp writer.cpp)
list(TRANSFORM hdf5_sources PREPEND covey/detail/io/hdf5/)
set(version_of_modules ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

target_sources(covey_host PRIVATE covey/detail/base/modules.cpp)
set_source_files_properties(covey/detail/base/modules.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT COVEY_HAS_HDF5)
  target_sources(covey_host PRIVATE covey/detail/io/hdf5/absent.cpp)
endif()

if(library_type STREQUAL "STATIC" OR COVEY_STANDALONE OR COVEY_BUILD_PYTHON)
  if(COVEY_HAS_MPI)
    target_sources(covey_host PRIVATE ${mpi_sources})
    target_link_libraries(covey_host PRIVATE MPI::MPI_CXX)
  endif()
  if(COVEY_HAS_HDF5)
    target_sources(covey_host PRIVATE ${hdf5_sources})
    target_link_libraries(covey_host PRIVATE HDF5::HDF5)
    foreach(library IN LISTS HDF5_LIBRARIES)
      if(TARGET ${library})
        get_target_property(library ${library} LOCATION)
      endif()
      list(APPEND library_files "${library}")
    endforeach()
  endif()
  return()
endif()

set_source_files_properties(covey/detail/base/modules.cpp PROPERTIES
  COMPILE_DEFINITIONS "COVEY_MODULE_MAJOR=${PROJECT_VERSION_MAJOR};COVEY_MODULE_MINOR=${PROJECT_VERSION_MINOR}")

# It links libcovey by its file, since the target would bring Kokkos, and with it nvcc.
function(covey_module target)
  covey_host_library(${target} SHARED ${ARGN})
  covey_unity_build(${target} 8)
  add_dependencies(${target} covey)
  target_link_libraries(${target} PRIVATE "$<TARGET_FILE:covey>")
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${version_of_modules} INSTALL_RPATH "$ORIGIN")
endfunction()

if(COVEY_HAS_MPI)
  covey_module(covey_mpi ${mpi_sources})
  target_link_libraries(covey_mpi PUBLIC MPI::MPI_CXX)
endif()
if(COVEY_HAS_HDF5)
  target_sources(covey_host PRIVATE covey/detail/io/hdf5/in_module.cpp)
  covey_module(covey_hdf5 ${hdf5_sources} covey/detail/io/hdf5/module.cpp)
  target_link_libraries(covey_hdf5 PRIVATE HDF5::HDF5 $<TARGET_NAME_IF_EXISTS:covey_mpi>)
  target_link_options(covey_hdf5 PRIVATE LINKER:-Bsymbolic-functions)
endif()
