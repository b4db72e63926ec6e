add_executable(bench-results-file results_file.c)
target_link_libraries(bench-results-file PRIVATE fl_reports)

add_executable(bench-gemm-direct-cpu gemm_direct.c direct_onednn.c)
target_link_libraries(bench-gemm-direct-cpu PRIVATE fl_kernels)

if(TARGET faultline-cuda)
  add_executable(bench-gemm-direct-cuda gemm_direct.c direct_cublas.c)
  target_link_libraries(bench-gemm-direct-cuda PRIVATE
    fl_kernels CUDA::cublasLt CUDA::cudart_static)
endif()

add_library(bench-hpc-ceiling MODULE hpc_ceiling.c)
target_include_directories(bench-hpc-ceiling PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(bench-hpc-ceiling PRIVATE -O3 -fopenmp-simd)
add_subdirectory(nightly)

add_executable(bench-repeat-trials repeat_trials.c)
target_link_libraries(bench-repeat-trials PRIVATE fl_harness)
