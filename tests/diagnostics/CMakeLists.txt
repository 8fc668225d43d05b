function(test_diagnostics name)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(STRINGS "${source}" cases REGEX "^#ifdef ")
  list(TRANSFORM cases REPLACE "#ifdef " "")
  foreach(case IN LISTS cases)
    set(plugin "-fplugin=${FERRY_PLUGIN}")
    if(case STREQUAL "NO_PLUGIN")
      set(plugin "")
    endif()
    add_test(NAME diagnostics/${case}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${FILECHECK}" "${source}" ${case} "${CMAKE_CXX_COMPILER}" -O2
                     ${plugin} "-I${FERRY_INCLUDE_DIR}" -DFERRY_PREBUILT ${ARGN})
  endforeach()
  # Only so that the linters see how it is compiled.
  add_library(test-${name} OBJECT EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(test-${name} PRIVATE ferry-runtime)
endfunction()

test_diagnostics(refused)
# Other errors may follow a failed static_assert, but it must be the first.
test_diagnostics(unfit -ferror-limit=1)
