if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

add_subdirectory(runtime)

find_program(FAULTLINE_LLVM_CONFIG NAMES llvm-config-19 llvm-config NAMES_PER_DIR
  DOC "llvm-config of LLVM 19, for faultline-cc; OFF builds without it")
if(FAULTLINE_LLVM_CONFIG)
  execute_process(COMMAND ${FAULTLINE_LLVM_CONFIG} --version --bindir --includedir --libdir
    OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" llvm "${llvm}")
  list(POP_FRONT llvm llvm_version llvm_programs llvm_headers llvm_libraries)
  find_library(FAULTLINE_LLVM_LIBRARY NAMES LLVM-19 LLVM PATHS ${llvm_libraries} NO_DEFAULT_PATH)
endif()
if(NOT llvm_version MATCHES "^19[.]" OR NOT FAULTLINE_LLVM_LIBRARY
   OR NOT EXISTS ${llvm_programs}/clang OR NOT EXISTS ${llvm_headers}/llvm-c/Core.h)
  unset(FAULTLINE_LLVM_LIBRARY CACHE)
  return()
endif()

add_library(fl_compiler STATIC
  instrument/duplicate.c
  instrument/graph.c
  instrument/instrument.c
  instrument/ir.c
  instrument/meaning.c
  instrument/operands.c
  instrument/prepare.c
  instrument/segments.c
  instrument/source.c
  instrument/tables.c
  jobs.c)
target_include_directories(fl_compiler SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(fl_compiler PUBLIC fl_base ${FAULTLINE_LLVM_LIBRARY} stdc++)

# A link, so that a package which brings its own Clang can put that here.
file(CREATE_LINK ${llvm_programs}/clang ${FAULTLINE_PRIVATE_DIR}/clang SYMBOLIC)
faultline_private_files(${FAULTLINE_PRIVATE_DIR}/clang)

# Debian lets only one LLVM's OpenMP be installed, and Clang 19 can use an older one's.
set(definitions "")
file(GLOB own_openmp ${llvm_libraries}/clang/*/include/omp.h)
file(GLOB other_openmp /usr/lib/llvm-*/lib/clang/*/include/omp.h)
if(other_openmp AND NOT own_openmp)
  list(GET other_openmp -1 header)
  cmake_path(GET header PARENT_PATH headers)
  cmake_path(SET libraries NORMALIZE ${headers}/../../..)
  list(APPEND definitions FL_OPENMP_HEADERS="${headers}" FL_OPENMP_LIBRARIES="${libraries}")
endif()

function(faultline_compiler name mode)
  add_executable(${name} main.c)
  target_link_libraries(${name} PRIVATE fl_compiler)
  target_compile_definitions(${name} PRIVATE ${definitions} FL_DRIVER_MODE="--driver-mode=${mode}")
  install(TARGETS ${name} DESTINATION bin)
endfunction()
faultline_compiler(faultline-cc gcc)
faultline_compiler(faultline-c++ g++)
