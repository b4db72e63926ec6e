# Builds the tutorial's kernel against an installed Faultline, and tests it.
cmake_minimum_required(VERSION 3.22)
project(decay LANGUAGES C)

find_package(faultline 0.1 REQUIRED)

add_library(decay MODULE decay.c)
set_target_properties(decay PROPERTIES PREFIX "")
target_link_libraries(decay PRIVATE faultline::kernel)

enable_testing()
add_test(NAME decay-verifies COMMAND faultline::faultline verify $<TARGET_FILE:decay>)
