if(NOT TARGET faultline-cc)
  return()
endif()

pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
faultline_test(program
  SOURCES ../../cli/driver.c ../../compiler/builds.c ../../compiler/languages.c
    build.c campaigns.c confinement.c judging.c rates.c
  LIBRARIES fl_base PkgConfig::seccomp)
add_dependencies(test-program faultline faultline-cc faultline-c++)
