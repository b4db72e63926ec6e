add_library(fl_qualify STATIC
  catalog.c
  diagnosis.c
  drill.c
  drills/exact.c
  drills/hpc.c
  drills/integers.c
  drills/known_answer.c
  drills/load.c
  drills/memory.c
  drills/product.c
  drills/transfer.c
  health.c
  host_memory.c
  node.c
  nvml.c
  proof.c
  record.c
  runner.c
  speed.c
  stopwatch.c
  telemetry.c
  verdict.c
  watch.c
  worker.c)
target_link_libraries(fl_qualify PUBLIC fl_gemm fl_hpc fl_qualification_reports)

add_subdirectory(${PROJECT_SOURCE_DIR}/reports/qualification qualification)

# The cost of checking, for ci/gpu-check.
set(bench ${PROJECT_SOURCE_DIR}/bench)
add_executable(bench-checked-gemm-cpu ${bench}/checked_gemm.c ${bench}/direct_onednn.c)
target_link_libraries(bench-checked-gemm-cpu PRIVATE fl_qualify)
if(TARGET faultline-cuda)
  add_executable(bench-checked-gemm-cuda ${bench}/checked_gemm.c ${bench}/direct_cublas.c)
  target_link_libraries(bench-checked-gemm-cuda PRIVATE
    fl_qualify CUDA::cublasLt CUDA::cudart_static)
endif()
