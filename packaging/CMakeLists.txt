# What is installed besides the private files (cmake/layout.cmake), and the Debian package.

add_subdirectory(manual)

install(TARGETS faultline EXPORT faultline DESTINATION bin)
foreach(script nightly slurm)
  install(PROGRAMS ${PROJECT_SOURCE_DIR}/ci/${script} DESTINATION bin RENAME faultline-${script}
    OPTIONAL)
endforeach()

set(documents share/doc/faultline)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${documents})
install(FILES ../LICENSE DESTINATION ${documents} RENAME copyright)
install(DIRECTORY ../docs ../examples DESTINATION ${documents})

# The C API is a header, which find_package offers as faultline::kernel.
add_library(kernel INTERFACE)
target_link_libraries(kernel INTERFACE m)
install(FILES ../include/faultline.h DESTINATION include)
install(TARGETS kernel EXPORT faultline INCLUDES DESTINATION include)
install(EXPORT faultline NAMESPACE faultline:: FILE faultline-config.cmake
  DESTINATION share/cmake/faultline)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(faultline-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(faultline.pc.in faultline.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/faultline-config-version.cmake
  DESTINATION share/cmake/faultline)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/faultline.pc DESTINATION share/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Faultline authors")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It injects faults into vision transformers, GEMM shapes, HPC kernels and C or
C++ programs, on the CPU and on NVIDIA GPUs, and stores every trial in HDF5.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian.cmake)
# dpkg-shlibdeps names the libraries. The rest is what the programs run or read.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libseccomp2 (>= 2.5.4)") # older ones lack calls that we name
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, gdb")
if(TARGET faultline-cc)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", clang-19")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libomp-dev")
endif()
set(CPACK_FAULTLINE_CUDA_VERSION ${CUDAToolkit_VERSION_MAJOR})
include(CPack)
