add_library(store_fixture STATIC fixture.c)
target_link_libraries(store_fixture PUBLIC fl_harness PkgConfig::criterion)

faultline_test(store SOURCES checks.c faults.c format.c store.c LIBRARIES store_fixture hdf5::hdf5)

# Debian's Python, which sees Debian's h5py and pandas.
find_program(system_python python3 HINTS /usr/bin)
if(system_python AND NOT FAULTLINE_SANITIZE)
  add_test(NAME h5py COMMAND ${system_python} ${CMAKE_CURRENT_SOURCE_DIR}/documented.py
    $<TARGET_FILE:toy-faultline>)
  set_tests_properties(h5py PROPERTIES SKIP_RETURN_CODE 77)
endif()
