ferry_add_program(process-lifetime lifetime.cpp)
ferry_test_on_drivers(lifetime $<TARGET_FILE:process-lifetime>)
foreach(imitation IN LISTS FERRY_TEST_IMITATIONS)
  ferry_test_on(${imitation} lifetime $<TARGET_FILE:process-lifetime>)
endforeach()

add_library(late-library SHARED late_library.cpp)
target_link_libraries(late-library PRIVATE Ferry::ferry)
add_executable(process-late-library uses_late_library.cpp)
target_link_libraries(process-late-library PRIVATE late-library)
add_test(NAME process/late-library COMMAND "${on_driver}" pocl $<TARGET_FILE:process-late-library>)
set_tests_properties(process/late-library PROPERTIES PASS_REGULAR_EXPRESSION "kernels now run on the host.*counted 2")

ferry_add_test_program(process-during-build during_build.cpp)
target_include_directories(process-during-build PRIVATE ../faults)
target_link_libraries(process-during-build PRIVATE fault-layer)
add_test(NAME process/during-build
         COMMAND "${on_driver}" pocl env OPENCL_LAYERS=$<TARGET_FILE:fault-layer> $<TARGET_FILE:process-during-build>)
set_tests_properties(process/during-build PROPERTIES TIMEOUT 120)
