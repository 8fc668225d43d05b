set(FERRY_RANDOM_SEED 1 CACHE STRING "The seed of the first random group-scope program")
set(FERRY_RANDOM_PROGRAMS 4 CACHE STRING "How many random group-scope programs to test")

foreach(kind IN ITEMS groups kernels loops objects captures)
  add_executable(generate-${kind} generate_${kind}.cpp)
  # Each runs for milliseconds.
  target_compile_options(generate-${kind} PRIVATE -O0)
endforeach()

set(source "${CMAKE_CURRENT_BINARY_DIR}/groups-${FERRY_RANDOM_SEED}-${FERRY_RANDOM_PROGRAMS}.cpp")
add_custom_command(OUTPUT "${source}" COMMAND generate-groups ${FERRY_RANDOM_SEED} ${FERRY_RANDOM_PROGRAMS} "${source}"
                   DEPENDS generate-groups VERBATIM)
ferry_add_test_program(test-random-groups "${source}")
# Random expressions such as `2u ^ 7u` draw warnings.
target_compile_options(test-random-groups PRIVATE -w)
ferry_test_on_drivers(random-groups $<TARGET_FILE:test-random-groups>)

# A few seeds of one kind; scripts/campaign runs many more.
function(ferry_add_random_program kind count)
  add_custom_command(OUTPUT ${kind}.cpp COMMAND generate-${kind} 1 ${count} > ${kind}.cpp DEPENDS generate-${kind} VERBATIM)
  ferry_add_plain_program(test-random-${kind} "${CMAKE_CURRENT_BINARY_DIR}/${kind}.cpp")
  target_include_directories(test-random-${kind} PRIVATE .)
  target_compile_options(test-random-${kind} PRIVATE -w)
endfunction()

foreach(kind IN ITEMS kernels loops objects)
  ferry_add_random_program(${kind} 8)
  ferry_test_on_drivers(random-${kind} $<TARGET_FILE:test-random-${kind}>)
endforeach()

add_library(capture-trial STATIC capture_trial.cpp wiring.cpp)
target_link_libraries(capture-trial PUBLIC ferry-runtime)
target_compile_options(capture-trial PRIVATE -O1)
ferry_add_random_program(captures 50)
target_link_libraries(test-random-captures PRIVATE capture-trial)
target_compile_options(test-random-captures PRIVATE -O1)
foreach(driver IN LISTS FERRY_TEST_DRIVERS FERRY_TEST_IMITATIONS ITEMS host)
  # PoCL takes ten times as long as Intel's driver to build a kernel, and Oclgrind is too slow for a hot launch.
  # Intel's driver gets all the kernels as SPIR-V.
  set(arguments "")
  if(driver MATCHES "^pocl|^intel-opencl-c$")
    set(arguments --kernels 10 --wirings 9)
  elseif(driver STREQUAL "oclgrind")
    set(arguments --kernels 6 --wirings 3 --cold)
  endif()
  ferry_test_on(${driver} random-captures $<TARGET_FILE:test-random-captures> ${arguments})
  if(driver IN_LIST quick_drivers)
    set_tests_properties(${driver}/random-captures PROPERTIES LABELS quick)
  endif()
endforeach()

# Other seeds, with the whole heap managed.
add_custom_command(OUTPUT managed.cpp COMMAND generate-captures 51 16 > managed.cpp DEPENDS generate-captures VERBATIM)
ferry_add_plain_program(test-random-managed "${CMAKE_CURRENT_BINARY_DIR}/managed.cpp")
target_include_directories(test-random-managed PRIVATE .)
target_compile_options(test-random-managed PRIVATE -w -O1)
target_link_libraries(test-random-managed PRIVATE capture-trial Ferry::managed)
foreach(driver IN LISTS FERRY_TEST_IMITATIONS quick_drivers)
  if(NOT TEST ${driver}/random-managed)
    ferry_test_on(${driver} random-managed $<TARGET_FILE:test-random-managed> --wirings 6)
  endif()
endforeach()

ferry_add_program(test-random-finds finds.cpp)
target_compile_options(test-random-finds PRIVATE -Wno-sign-compare)
ferry_test_on_drivers(random-finds $<TARGET_FILE:test-random-finds>)
