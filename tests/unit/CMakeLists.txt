# Without the plugin or an OpenCL library.
add_executable(unit-tests main.cpp completion.cpp contest.cpp heap.cpp planning.cpp read_ahead.cpp replays.cpp resolving.cpp variants.cpp)
target_include_directories(unit-tests PRIVATE "${FERRY_INCLUDE_DIR}")
target_link_libraries(unit-tests PRIVATE Catch2::Catch2 Threads::Threads)
target_compile_options(unit-tests PRIVATE -O0 -UNDEBUG)
ferry_compile_by_folder(unit-tests)
add_test(NAME unit/runtime COMMAND unit-tests)
