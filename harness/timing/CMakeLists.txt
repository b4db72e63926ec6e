pkg_check_modules(benchmark REQUIRED IMPORTED_TARGET GLOBAL benchmark)
target_sources(fl_harness PRIVATE estimates.c rounds.c side_by_side.c slices.cc timing.c turn.c)
target_link_libraries(fl_harness PRIVATE PkgConfig::benchmark)
