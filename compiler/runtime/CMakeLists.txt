enable_language(ASM)

# It is loaded into other people's programs: no sanitizers, no library but libc, and every symbol
# bound at the start, since binding one later would write to the program's stack.
set_directory_properties(PROPERTIES LINK_OPTIONS "")
add_library(faultline-runtime MODULE
  clock.c
  files.c
  fork.c
  gate.S
  gate.c
  limits.c
  overlay.c
  start.c
  threads.c
  trace.c
  window.c)
# A traced run's gate calls into these without saving the vector registers.
set_source_files_properties(start.c trace.c PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)
set_target_properties(faultline-runtime PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(faultline-runtime SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_compile_options(faultline-runtime PRIVATE
  -fno-sanitize=all -U_FORTIFY_SOURCE -ftls-model=initial-exec)
target_link_options(faultline-runtime PRIVATE -Wl,-z,now,-z,defs)
target_link_libraries(faultline-runtime PRIVATE ${CMAKE_DL_LIBS} pthread)
faultline_private_targets(faultline-runtime)
