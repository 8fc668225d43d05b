# Programs that are built with the package ferry-stdpar. Each has dozens of kernels, so only `basics` meets all drivers.
foreach(name IN ITEMS searching writing ordering iterators)
  ferry_add_test_program(test-stdpar-${name} ${name}.cpp)
  target_link_libraries(test-stdpar-${name} PRIVATE Ferry::stdpar)
  foreach(driver IN LISTS quick_drivers)
    ferry_test_on(${driver} stdpar-${name} $<TARGET_FILE:test-stdpar-${name}>)
  endforeach()
endforeach()

foreach(name IN ITEMS basics places)
  ferry_add_program(stdpar-${name} ${name}.cpp)
  target_link_libraries(stdpar-${name} PRIVATE Ferry::stdpar)
endforeach()
target_compile_options(stdpar-places PRIVATE -fplugin-arg-ferry-stdpar=quiet)
foreach(driver IN LISTS FERRY_TEST_DRIVERS FERRY_TEST_IMITATIONS)
  ferry_test_on(${driver} stdpar-basics env FERRY_STDPAR=device $<TARGET_FILE:stdpar-basics>)
endforeach()

ferry_test_from_outside(stdpar warnings)
if(FERRY_TEST_IMITATIONS)
  ferry_test_from_outside(stdpar size fallback clock temporaries ahead)
endif()

# Only so that the linters see how it is compiled.
add_library(stdpar-declining OBJECT EXCLUDE_FROM_ALL declining.cpp)
target_link_libraries(stdpar-declining PRIVATE Ferry::stdpar)
