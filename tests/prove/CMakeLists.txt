add_library(prove-kernels OBJECT kernels.cpp)
target_link_libraries(prove-kernels PRIVATE Ferry::ferry)
target_compile_options(prove-kernels PRIVATE -O0 -UNDEBUG)
set_source_files_properties(kernels.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
add_test(NAME prove/kernels COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" kernels "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}"
                                    $<TARGET_OBJECTS:prove-kernels>)

add_executable(generate-mutants generate_mutants.cpp)
target_compile_options(generate-mutants PRIVATE -O0)

ferry_test_from_outside(prove cuda command-line time-limit suite)
if(oclgrind IN_LIST FERRY_TEST_DRIVERS)
  ferry_test_from_outside(prove random-mutants flat-mutants sample-mutants barrier-mutants)
endif()
