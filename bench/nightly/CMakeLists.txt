# Builds of faultline with one defect each, for `gate`. They are built only when named.
foreach(defect slow:fl_gemm_run lax:fl_gemm_observe)
  string(REPLACE ":" ";" defect ${defect})
  list(GET defect 0 name)
  list(GET defect 1 function)
  add_executable(bench-${name}-faultline EXCLUDE_FROM_ALL ${name}.c ../../cli/main.c)
  target_link_libraries(bench-${name}-faultline PRIVATE fl_cli fl_workloads)
  target_link_options(bench-${name}-faultline PRIVATE LINKER:--wrap=${function})
endforeach()
