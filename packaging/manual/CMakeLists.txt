add_executable(write-manual completion.c main.c man_page.c)
target_link_libraries(write-manual PRIVATE fl_cli fl_workloads)
set_target_properties(write-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Fills a template from the option tables, as share/PATH of the build and of an installation.
function(generate form template path)
  set(output ${PROJECT_BINARY_DIR}/share/${path})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${output}
    COMMAND write-manual ${form} ${CMAKE_CURRENT_SOURCE_DIR}/${template} ${output}
    DEPENDS write-manual ${template}
    VERBATIM)
  add_custom_target(manual-${form} ALL DEPENDS ${output})
  install(FILES ${output} DESTINATION share/${folder})
endfunction()

generate(man faultline.1 man/man1/faultline.1)
generate(bash completion.bash bash-completion/completions/faultline)
generate(zsh completion.zsh zsh/site-functions/_faultline)
