pkg_check_modules(benchmark REQUIRED IMPORTED_TARGET GLOBAL benchmark)
target_sources(fl_harness PRIVATE slices.cc timing.c)
target_link_libraries(fl_harness PRIVATE PkgConfig::benchmark)
