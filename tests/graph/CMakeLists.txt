ferry_add_test_program(test-graph-host host.cpp readers.cpp)
target_link_libraries(test-graph-host PRIVATE graph-host)
# It runs no kernel, but the tests' main function asks for a device.
list(GET FERRY_TEST_DRIVERS 0 any_driver)
add_test(NAME graph/host COMMAND "${on_driver}" ${any_driver} $<TARGET_FILE:test-graph-host>)

# The program verifies each result itself, and fails if one is wrong. The graphs are small enough for Oclgrind.
set(graph $<TARGET_FILE:graph>)
ferry_test_on_drivers(graph-grid ${graph} all --grid 9x14 --sources 3)
ferry_test_on_drivers(graph-launches ${graph} all --power-law 150x3 --sources 3 --mode launches)
ferry_test_on_drivers(graph-wide-groups ${graph} all --power-law 150x3 --sources 3 --mode persistent --group-size 7)
ferry_test_on_drivers(graph-dense ${graph} colour --power-law 60x600)
ferry_test_on_drivers(graph-islands ${graph} all "${CMAKE_CURRENT_SOURCE_DIR}/islands.csv" --compare)
ferry_test_on_drivers(graph-one-vertex ${graph} all --grid 1x1)

function(ferry_test_graph_refusal name expected)
  add_test(NAME graph/refuses-${name} COMMAND graph ${ARGN})
  set_tests_properties(graph/refuses-${name} PROPERTIES PASS_REGULAR_EXPRESSION "graph: ${expected}")
endfunction()
ferry_test_graph_refusal(command "unknown command 'dfs'" dfs --grid 2x2)
ferry_test_graph_refusal(source "--source must be from 0 to 3" bfs --grid 2x2 --source 4)
ferry_test_graph_refusal(size "--grid needs two numbers" bfs --grid 2000)
ferry_test_graph_refusal(negative-weight "shortest paths need weights of 0 or more" sssp "${CMAKE_CURRENT_SOURCE_DIR}/negative.gr")
ferry_test_graph_refusal(format "--format needs mtx, " bfs in.txt --format gml)
ferry_test_graph_refusal(columns "--columns needs FROM,TO" bfs in.txt --columns 1)

# The options after `sum` are for reading the file.
function(ferry_test_graph_form name file vertices edges sum)
  add_test(NAME graph/reads-${name} COMMAND "${on_driver}" host ${graph} sssp "${CMAKE_CURRENT_SOURCE_DIR}/forms/${file}"
                                            --source 1 ${ARGN})
  set_tests_properties(graph/reads-${name} PROPERTIES PASS_REGULAR_EXPRESSION
                       "graph: ${vertices} vertices numbered from 1, ${edges} undirected edges.*sum ${sum}. verified")
endfunction()
ferry_test_graph_form(counts counted.txt 5 6 6)
ferry_test_graph_form(counts-as-edge counted.txt 6 7 9 --format edges)
ferry_test_graph_form(index indexed.csv 5 6 6)
ferry_test_graph_form(weights km.csv 5 6 46)
ferry_test_graph_form(without-weights km.csv 5 6 6 --columns source,target)
ferry_test_graph_form(metis ring.graph 6 6 9)
