set(FERRY_FUZZ_SECONDS 3 CACHE STRING "How long to fuzz each reader")

set(graph "${PROJECT_SOURCE_DIR}/samples/graph")
file(GLOB graph_formats CONFIGURE_DEPENDS "${graph}/formats/*.cpp")
add_executable(fuzz-readers readers.cpp "${graph}/graph.cpp" "${graph}/read.cpp" ${graph_formats})
set(mesh "${PROJECT_SOURCE_DIR}/samples/mesh")
target_sources(fuzz-readers PRIVATE "${mesh}/mesh.cpp" "${mesh}/read.cpp")
target_include_directories(fuzz-readers PRIVATE "${graph}" "${PROJECT_SOURCE_DIR}/samples")
target_link_libraries(fuzz-readers PRIVATE ferry-readers)
get_target_property(readers ferry-readers INTERFACE_SOURCES)
ferry_compile_by_folder(fuzz-readers ${readers})
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz-readers PRIVATE ${sanitizers} -O0)
target_link_options(fuzz-readers PRIVATE ${sanitizers})

# Each run starts with the inputs in corpus/READER: sound files, and all that the fuzzer has found to crash.
foreach(reader IN ITEMS inspect trace tuning cache graph mesh)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${reader}")
  add_test(NAME fuzz/${reader} COMMAND fuzz-readers -seed=1 -timeout=20 -max_total_time=${FERRY_FUZZ_SECONDS} ${reader}
                                       "${CMAKE_CURRENT_SOURCE_DIR}/corpus/${reader}")
  set_tests_properties(fuzz/${reader} PROPERTIES ENVIRONMENT FUZZ_READER=${reader})
endforeach()
