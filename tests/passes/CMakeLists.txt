# Tests of single passes on IR, and one of the whole pipeline on C++.
add_library(test-barriers OBJECT barriers.cpp)
target_link_libraries(test-barriers PRIVATE Ferry::ferry)
set_source_files_properties(barriers.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")

file(GLOB tests CONFIGURE_DEPENDS *.ll *.cpp)
foreach(test IN LISTS tests)
  cmake_path(GET test STEM name)
  add_test(NAME passes/${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" "${test}")
  set_tests_properties(passes/${name} PROPERTIES ENVIRONMENT "OBJECT=$<TARGET_OBJECTS:test-barriers>"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR};PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()
