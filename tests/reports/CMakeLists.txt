faultline_test(reports
  SOURCES digits.c entry_text.c formats.c markup.c model.c overview.c plot.c report.c shown.c
  LIBRARIES fl_reports store_fixture)

# Chromium and TeX read the documents once; the sanitizers have the tests above.
if(NOT FAULTLINE_SANITIZE AND TARGET faultline-cc)
  add_test(NAME documents
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/documents.py $<TARGET_FILE_DIR:faultline>)
  set_tests_properties(documents PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endif()
