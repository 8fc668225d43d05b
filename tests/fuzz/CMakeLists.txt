set(FERRY_FUZZ_SECONDS 3 CACHE STRING "How long to fuzz each reader")

set(graph "${PROJECT_SOURCE_DIR}/samples/graph")
set(mesh "${PROJECT_SOURCE_DIR}/samples/mesh")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

# The readers once more, with sanitizers. The linters see the same files as parts of their own programs.
file(GLOB graph_formats CONFIGURE_DEPENDS "${graph}/formats/*.cpp")
add_library(sanitised-readers OBJECT "${graph}/graph.cpp" "${graph}/read.cpp" ${graph_formats} "${mesh}/mesh.cpp" "${mesh}/read.cpp")
set_target_properties(sanitised-readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(sanitised-readers PUBLIC "${graph}" "${PROJECT_SOURCE_DIR}/samples")
target_compile_options(sanitised-readers PUBLIC ${sanitizers} -O0)
target_link_libraries(sanitised-readers PRIVATE ferry-readers)
get_target_property(readers ferry-readers INTERFACE_SOURCES)
ferry_compile_by_folder(sanitised-readers ${readers})

add_executable(fuzz-readers readers.cpp)
target_include_directories(fuzz-readers PRIVATE $<TARGET_PROPERTY:ferry-readers,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(fuzz-readers PRIVATE sanitised-readers)
target_link_options(fuzz-readers PRIVATE ${sanitizers})

# Each run starts with the inputs in corpus/READER: sound files, and all that the fuzzer has found to crash.
foreach(reader IN ITEMS inspect trace tuning cache graph mesh)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${reader}")
  add_test(NAME fuzz/${reader} COMMAND fuzz-readers -seed=1 -timeout=20 -max_total_time=${FERRY_FUZZ_SECONDS} ${reader}
                                       "${CMAKE_CURRENT_SOURCE_DIR}/corpus/${reader}")
  set_tests_properties(fuzz/${reader} PROPERTIES ENVIRONMENT FUZZ_READER=${reader})
endforeach()
