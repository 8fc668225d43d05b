set(FERRY_RANDOM_SEED 1 CACHE STRING "The seed of the first random group-scope program")
set(FERRY_RANDOM_PROGRAMS 4 CACHE STRING "How many random group-scope programs to test")

add_executable(generate-groups generate_groups.cpp)
set(source "${CMAKE_CURRENT_BINARY_DIR}/groups-${FERRY_RANDOM_SEED}-${FERRY_RANDOM_PROGRAMS}.cpp")
add_custom_command(OUTPUT "${source}" COMMAND generate-groups ${FERRY_RANDOM_SEED} ${FERRY_RANDOM_PROGRAMS} "${source}"
                   DEPENDS generate-groups VERBATIM)
ferry_add_test_program(test-random-groups "${source}")
# Random expressions such as `2u ^ 7u` draw warnings.
target_compile_options(test-random-groups PRIVATE -w)
ferry_test_on_drivers(random-groups $<TARGET_FILE:test-random-groups>)

# A quick set of each; scripts/campaign runs many more.
foreach(kind kernels loops)
  add_executable(generate-${kind} generate_${kind}.cpp)
  add_custom_command(OUTPUT ${kind}.cpp COMMAND generate-${kind} 1 8 > ${kind}.cpp DEPENDS generate-${kind} VERBATIM)
  ferry_add_program(test-random-${kind} "${CMAKE_CURRENT_BINARY_DIR}/${kind}.cpp")
  target_include_directories(test-random-${kind} PRIVATE .)
  target_compile_options(test-random-${kind} PRIVATE -w)
  ferry_test_on_drivers(random-${kind} $<TARGET_FILE:test-random-${kind}>)
endforeach()

ferry_add_program(test-random-finds finds.cpp)
target_compile_options(test-random-finds PRIVATE -Wno-sign-compare)
ferry_test_on_drivers(random-finds $<TARGET_FILE:test-random-finds>)
