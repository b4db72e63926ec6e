set(kernels bfs.c blackscholes.c cg.c fft.c kmeans.c lu.c nbody.c stencil.c)

add_library(fl_matrix_market STATIC matrix_market.c)
target_include_directories(fl_matrix_market PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fl_matrix_market PUBLIC m)

add_library(fl_hpc STATIC hpc.c instructions.c ${kernels})
target_link_libraries(fl_hpc PUBLIC fl_stepped fl_program PRIVATE fl_matrix_market)
target_compile_options(fl_hpc PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math)
if(FAULTLINE_SANITIZE)
  target_compile_definitions(fl_hpc PRIVATE FL_BASELINE_ONLY)
else()
  target_compile_options(fl_hpc PRIVATE -O3)
endif()

if(TARGET faultline-cuda)
  enable_language(CUDA)
  get_target_property(architectures faultline-cuda CUDA_ARCHITECTURES)
  add_library(faultline-hpc-cuda MODULE gpu.cu)
  set_target_properties(faultline-hpc-cuda PROPERTIES
    CUDA_ARCHITECTURES "${architectures}"
    CUDA_STANDARD 17
    CUDA_RUNTIME_LIBRARY Static
    CUDA_VISIBILITY_PRESET hidden)
  target_compile_options(faultline-hpc-cuda PRIVATE
    -Xcompiler=-O2,-fno-math-errno $<$<BOOL:${FAULTLINE_WERROR}>:--Werror=all-warnings>)
  target_link_libraries(faultline-hpc-cuda PRIVATE fl_matrix_market)
  target_link_options(faultline-hpc-cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  faultline_private_targets(faultline-hpc-cuda)
endif()

# For instruction faults. The compiler's runtime cannot be preloaded under AddressSanitizer.
if(TARGET faultline-cc AND NOT FAULTLINE_SANITIZE)
  set(library ${FAULTLINE_PRIVATE_DIR}/libfaultline-hpc-cc.so)
  add_custom_command(OUTPUT ${library}
    COMMAND faultline-cc -O2 -g -fopenmp-simd -fno-math-errno -Wno-pass-failed -DFL_BASELINE_ONLY
      -ffile-prefix-map=${PROJECT_SOURCE_DIR}=/faultline
      -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -shared -fPIC
      ${kernels} ../gemm/loops.c matrix_market.c -o ${library} -lm
    DEPENDS faultline-cc ${kernels} ../gemm/loops.c matrix_market.c matrix_market.h common.h
      ${PROJECT_SOURCE_DIR}/include/faultline.h
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  add_executable(faultline-kernel runner.c ${library})
  target_link_libraries(faultline-kernel PRIVATE fl_stepped)
  target_link_options(faultline-kernel PRIVATE LINKER:--as-needed)
  faultline_private_targets(faultline-kernel)
  faultline_private_files(${library})
endif()
