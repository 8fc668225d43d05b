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

# A quick set; scripts/campaign runs many more.
add_executable(generate-kernels generate_kernels.cpp)
add_custom_command(OUTPUT kernels.cpp COMMAND generate-kernels 1 8 > kernels.cpp DEPENDS generate-kernels VERBATIM)
ferry_add_program(test-random-kernels "${CMAKE_CURRENT_BINARY_DIR}/kernels.cpp")
target_include_directories(test-random-kernels PRIVATE .)
target_compile_options(test-random-kernels PRIVATE -w)
ferry_test_on_drivers(random-kernels $<TARGET_FILE:test-random-kernels>)

ferry_add_program(test-random-finds finds.cpp)
target_compile_options(test-random-finds PRIVATE -Wno-sign-compare)
ferry_test_on_drivers(random-finds $<TARGET_FILE:test-random-finds>)
