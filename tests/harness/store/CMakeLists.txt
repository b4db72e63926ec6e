add_library(store_fixture STATIC fixture.c)
target_link_libraries(store_fixture PUBLIC fl_harness PkgConfig::criterion)

faultline_test(store SOURCES checks.c faults.c store.c LIBRARIES store_fixture hdf5::hdf5)
