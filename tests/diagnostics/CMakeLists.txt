set(source "${CMAKE_CURRENT_SOURCE_DIR}/refused.cpp")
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
                   ${plugin} "-I${PROJECT_SOURCE_DIR}/include" -DFERRY_PREBUILT)
endforeach()
# Only so that the linters see how it is compiled.
add_library(test-refused OBJECT EXCLUDE_FROM_ALL "${source}")
target_link_libraries(test-refused PRIVATE ferry-runtime)
