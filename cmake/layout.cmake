# Where files go. The build tree is laid out as an installation is, and either may be moved:
#
#   bin/             what users run
#   lib/faultline/   private files, which fl_private_file (base/file.h) finds from bin/

set(FAULTLINE_PRIVATE lib/faultline)
set(FAULTLINE_PRIVATE_DIR ${PROJECT_BINARY_DIR}/${FAULTLINE_PRIVATE})
file(MAKE_DIRECTORY ${FAULTLINE_PRIVATE_DIR})

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Installed programs keep finding libraries that are not the system's: conda's, CUDA's, a module's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads the built programs' search path with empty entries, to rewrite it when it
# installs them, and the loader takes an empty entry for the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# faultline_private_targets(TARGET...): builds and installs programs and modules as private files.
function(faultline_private_targets)
  set_target_properties(${ARGN} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${FAULTLINE_PRIVATE_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${FAULTLINE_PRIVATE_DIR})
  install(TARGETS ${ARGN} DESTINATION ${FAULTLINE_PRIVATE})
endfunction()

# faultline_private_files(PATH...): installs, with their permissions, files that the build writes
# under FAULTLINE_PRIVATE_DIR by commands of its own. It makes their folders for those commands.
function(faultline_private_files)
  foreach(path ${ARGN})
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_BINARY_DIR})
    install(CODE "file(INSTALL [[${path}]] USE_SOURCE_PERMISSIONS
      DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${folder}\")")
  endforeach()
endfunction()
