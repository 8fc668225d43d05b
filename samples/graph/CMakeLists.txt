# The parts without kernels are a library, which the tests link too.
file(GLOB formats CONFIGURE_DEPENDS formats/*.cpp)
add_library(graph-host STATIC generate.cpp graph.cpp read.cpp verify.cpp ${formats})
target_include_directories(graph-host PUBLIC .)
target_compile_features(graph-host PUBLIC cxx_std_20)

ferry_add_program(graph arguments.cpp betweenness.cpp greedy.cpp main.cpp paths.cpp spanning.cpp)
target_link_libraries(graph PRIVATE graph-host)
