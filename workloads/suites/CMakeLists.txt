# Each YAML file here becomes a row of fl_built_in_suites.
file(GLOB suites CONFIGURE_DEPENDS *.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suites})

set(rows "")
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WLE)
  file(READ ${suite} text HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
  string(APPEND rows "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT suites.c @ONLY CONTENT [[
#include "workloads/suites/suites.h"

const fl_built_in_suite fl_built_in_suites[] = {
@rows@    {0},
};
]])

add_library(fl_suites STATIC ${CMAKE_CURRENT_BINARY_DIR}/suites.c)
