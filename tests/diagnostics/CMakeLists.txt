# Parsing the library would be most of each test's time.
set(flags -O2 "-I${FERRY_INCLUDE_DIR}" -DFERRY_PREBUILT)
set(precompiled "${CMAKE_CURRENT_BINARY_DIR}/library.pch")
file(CONFIGURE OUTPUT library.hpp CONTENT "#include <ferry/algorithm.hpp>\n#include <ferry/ferry.hpp>\n")
add_custom_command(
  OUTPUT "${precompiled}"
  COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 ${flags} "-fplugin=${FERRY_PLUGIN}" -fpch-instantiate-templates -MD -MF library.d
          -x c++-header "${CMAKE_CURRENT_BINARY_DIR}/library.hpp" -o "${precompiled}"
  DEPENDS ferry-plugin
  DEPFILE library.d
  VERBATIM)
add_custom_target(diagnostics-header ALL DEPENDS "${precompiled}")

function(test_diagnostics name)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(STRINGS "${source}" cases REGEX "^#ifdef ")
  list(TRANSFORM cases REPLACE "#ifdef " "")
  foreach(case IN LISTS cases)
    set(plugin "-fplugin=${FERRY_PLUGIN}" -include-pch "${precompiled}")
    if(case STREQUAL "NO_PLUGIN")
      set(plugin "")
    endif()
    add_test(NAME diagnostics/${case}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${FILECHECK}" "${source}" ${case} "${CMAKE_CXX_COMPILER}"
                     ${flags} ${plugin} ${ARGN})
  endforeach()
  ferry_add_for_linters(test-${name} "${source}")
endfunction()

test_diagnostics(refused)
# Other errors may follow a failed static_assert, but it must be the first.
test_diagnostics(unfit -ferror-limit=1)
