# Each FAMILY/NAME.c is a program. `faultline list` gets a line for each family.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE families)
list(REMOVE_DUPLICATES families)

set(programs "")
set(examples "")
foreach(family ${families})
  set(names ${sources})
  list(FILTER names INCLUDE REGEX "^${family}/")
  list(TRANSFORM names REPLACE "^.*/(.*)\\.c$" "\\1")
  foreach(name ${names})
    string(APPEND programs "    {\"${name}\", \"${family}\"},\n")
  endforeach()
  list(POP_FRONT names first)
  list(JOIN names ", " others)
  string(APPEND examples "    {\"corpus:${first}\", \"Of the family ${family}, as are ${others}\"},\n")
endforeach()
file(CONFIGURE OUTPUT programs.c @ONLY CONTENT [[
#include "workloads/corpus/corpus.h"

const fl_corpus_program fl_corpus_programs[] = {
@programs@    {0},
};

const fl_example fl_corpus_examples[] = {
@examples@    {0},
};
]])

add_library(fl_corpus STATIC corpus.c ${CMAKE_CURRENT_BINARY_DIR}/programs.c)
target_link_libraries(fl_corpus PUBLIC fl_harness PRIVATE fl_program)

# Never built: it gives clang-tidy the programs' flags. Like most C, they convert implicitly.
add_library(fl_corpus_lint OBJECT EXCLUDE_FROM_ALL ${sources})
target_compile_options(fl_corpus_lint PRIVATE -Wno-conversion)

if(NOT TARGET faultline-cc)
  return()
endif()
if(FAULTLINE_SANITIZE) # which makes faultline-cc slow
  set(sources sorting/heapsort.c sparse/conjugate_gradient.c)
endif()

# Loading LLVM is much of the cost, so one call compiles a family, and the C compiler links.
set(executables "")
foreach(family ${families})
  set(members ${sources})
  list(FILTER members INCLUDE REGEX "^${family}/")
  list(TRANSFORM members PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set(objects "")
  foreach(member ${members})
    cmake_path(GET member STEM name)
    set(executable ${FAULTLINE_PRIVATE_DIR}/corpus/${name})
    add_custom_command(OUTPUT ${executable}
      COMMAND ${CMAKE_C_COMPILER} ${name}.o -o ${executable} -lm
      DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
      VERBATIM)
    list(APPEND objects ${name}.o)
    list(APPEND executables ${executable})
  endforeach()
  if(members)
    add_custom_command(OUTPUT ${objects}
      COMMAND faultline-cc -O2 -std=c11 -I${PROJECT_SOURCE_DIR} -fdebug-compilation-dir=/
        -ffile-prefix-map=${PROJECT_SOURCE_DIR}=/faultline -c ${members}
      DEPENDS faultline-cc ${members} support.h
      VERBATIM)
  endif()
endforeach()
add_custom_target(corpus ALL DEPENDS ${executables})
faultline_private_files(${executables})
