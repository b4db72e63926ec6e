find_package(OpenMP REQUIRED COMPONENTS C)
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)

add_library(fl_cpu STATIC attention.c device.c linear.c onednn.c onednn_versions.c pass.c)
target_include_directories(fl_cpu SYSTEM PUBLIC ${DNNL_INCLUDE_DIR})
target_link_libraries(fl_cpu PUBLIC fl_base OpenMP::OpenMP_C ${DNNL_LIBRARY})

# Compiles one source of vector/ for one instruction set, as the table fl_KIND_SET.
function(add_vector_table source kind real set)
  set(table fl_${kind}_${set})
  add_library(${table} OBJECT vector/${source})
  target_compile_definitions(${table} PRIVATE FL_REAL=${real} FL_TABLE=${table})
  target_compile_options(${table} PRIVATE
    -O3 -fopenmp-simd -ffp-contract=fast -fno-math-errno ${flags_${set}})
  target_sources(fl_cpu PRIVATE $<TARGET_OBJECTS:${table}>)
endfunction()

set(sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  list(APPEND sets avx2 avx512)
  set(flags_avx2 -mavx2 -mfma -mf16c -mtune=skylake)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()
foreach(set ${sets})
  add_vector_table(rows.c rows float ${set})
  add_vector_table(algebra.c float float ${set})
  add_vector_table(algebra.c double double ${set})
endforeach()
