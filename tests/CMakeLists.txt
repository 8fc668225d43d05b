set(FERRY_TEST_DRIVERS intel-spirv intel-opencl-c pocl7-spirv pocl oclgrind CACHE STRING
    "The drivers that device tests run on; see scripts/on-driver")
find_package(Catch2 REQUIRED)
set(on_driver "${PROJECT_SOURCE_DIR}/scripts/on-driver")

# Adds the test DRIVER/NAME for each driver.
function(ferry_test_on_drivers name)
  foreach(driver IN LISTS FERRY_TEST_DRIVERS)
    add_test(NAME ${driver}/${name} COMMAND "${on_driver}" ${driver} ${ARGN})
    set_tests_properties(${driver}/${name} PROPERTIES TIMEOUT 900)
  endforeach()
endfunction()

add_library(test-main STATIC support/main.cpp)
target_include_directories(test-main PUBLIC support)
target_link_libraries(test-main PUBLIC ferry-runtime Catch2::Catch2)

# Each file in device/ is one program. A case tagged [large] is too slow for Oclgrind's interpreter.
file(GLOB device_tests CONFIGURE_DEPENDS device/*.cpp)
foreach(source IN LISTS device_tests)
  cmake_path(GET source STEM name)
  ferry_add_program(test-${name} "${source}")
  target_link_libraries(test-${name} PRIVATE test-main)
  foreach(driver IN LISTS FERRY_TEST_DRIVERS)
    add_test(NAME ${driver}/${name} COMMAND "${on_driver}" ${driver} $<TARGET_FILE:test-${name}> "$<$<STREQUAL:${driver},oclgrind>:~[large]>"
             COMMAND_EXPAND_LISTS)
    set_tests_properties(${driver}/${name} PROPERTIES TIMEOUT 900)
  endforeach()
endforeach()
# The tests' launches are too small to get variants, unless FERRY_VARIANTS says so.
foreach(driver IN LISTS FERRY_TEST_DRIVERS)
  foreach(name IN ITEMS launches groups)
    add_test(NAME ${driver}/eager-${name} COMMAND "${on_driver}" ${driver} $<TARGET_FILE:test-${name}> "~[large]")
    set_tests_properties(${driver}/eager-${name} PROPERTIES TIMEOUT 900 ENVIRONMENT FERRY_VARIANTS=eager)
  endforeach()
endforeach()

foreach(sample IN ITEMS mandelbrot transpose matrix_product motion_search nbody histogram wave)
  ferry_test_on_drivers(samples/${sample} $<TARGET_FILE:${sample}>)
endforeach()
ferry_test_on_drivers(samples/filter env "FERRY_TUNING_FILE=${CMAKE_CURRENT_BINARY_DIR}/tuning.txt" $<TARGET_FILE:filter> 21)
# rusticl has no `double` and cuts long loops short, so it runs only programs that need neither.
foreach(sample IN ITEMS mandelbrot transpose histogram)
  add_test(NAME rusticl/samples/${sample} COMMAND "${on_driver}" rusticl $<TARGET_FILE:${sample}>)
endforeach()

find_program(FILECHECK FileCheck PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
add_subdirectory(diagnostics)
add_subdirectory(passes)
add_subdirectory(graph)
add_subdirectory(models)
add_subdirectory(random)
add_subdirectory(sharing)
add_subdirectory(tools)
