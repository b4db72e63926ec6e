target_sources(fl_harness PRIVATE
  description.c
  differences.c
  files.c
  hdf5_layout.c
  hdf5_read.c
  hdf5_write.c
  join.c
  journal_file.c
  lock.c
  merge.c
  results.c
  row.c
  run.c
  store.c)
target_link_libraries(fl_harness PRIVATE hdf5::hdf5)
