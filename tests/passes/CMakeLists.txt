# Tests of single passes on IR, and of the whole pipeline on C++.
file(GLOB tests CONFIGURE_DEPENDS *.ll *.cpp)
foreach(test IN LISTS tests)
  cmake_path(GET test STEM name)
  add_test(NAME passes/${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" "${test}")
  set_tests_properties(passes/${name} PROPERTIES ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR};PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  if(test MATCHES "cpp$")
    add_library(pass-${name} OBJECT "${test}")
    target_link_libraries(pass-${name} PRIVATE Ferry::ferry)
    set_source_files_properties("${test}" PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
    set_tests_properties(passes/${name} PROPERTIES ENVIRONMENT "OBJECT=$<TARGET_OBJECTS:pass-${name}>")
  endif()
endforeach()
