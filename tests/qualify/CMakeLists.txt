add_executable(faulty-faultline faulty.c ${PROJECT_SOURCE_DIR}/cli/main.c)
target_link_libraries(faulty-faultline PRIVATE fl_cli fl_workloads)
target_link_options(faulty-faultline PRIVATE
  LINKER:--wrap=fl_device_open,--wrap=fl_stopwatch_start,--wrap=fl_stopwatch_stop)
set_target_properties(faulty-faultline PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(mock-nvml MODULE mock_nvml.c)
set_target_properties(mock-nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/nvml)

faultline_test(qualify SOURCES ../cli/driver.c defects.c fixture.c nodes.c parts.c
  LIBRARIES fl_qualify)
add_dependencies(test-qualify faulty-faultline mock-nvml)
