add_library(sharing-library STATIC library.cpp)
# Not ferry_add_program(): this is all that a user writes.
add_executable(test-sharing main.cpp neighbour.cpp)
target_link_libraries(test-sharing PRIVATE Ferry::ferry sharing-library)
ferry_share_functions(test-sharing)

set_source_files_properties(main.cpp neighbour.cpp library.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
ferry_test_on_drivers(sharing $<TARGET_FILE:test-sharing>)
