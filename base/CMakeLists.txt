add_library(fl_base STATIC
  clock.c
  csv.c
  dtype.c
  error.c
  file.c
  hash.c
  json.c
  number.c
  random.c
  range.c
  statistics.c
  text.c
  weighted.c)
target_link_libraries(fl_base PUBLIC PkgConfig::glib PkgConfig::jansson PkgConfig::xxhash m)
target_compile_options(fl_base PRIVATE -fopenmp-simd -fno-math-errno)
