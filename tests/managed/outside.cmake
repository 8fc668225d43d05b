# The programs of the script `check`, which tests/tools/check uses too. Only cases.cpp includes Ferry's headers.
set_source_files_properties(outside/cases.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
add_library(outside-cases OBJECT outside/cases.cpp)
target_link_libraries(outside-cases PUBLIC Ferry::managed)
# Debian 12's Valgrind cannot read Clang's DWARF 5. The profile must see through inlined calls.
target_compile_options(outside-cases PRIVATE -O1 -gdwarf-4)

foreach(name IN ITEMS main allocation own_new)
  add_executable(outside-${name} outside/${name}.cpp)
  target_link_libraries(outside-${name} PRIVATE outside-cases)
  target_compile_options(outside-${name} PRIVATE -O0 -fno-builtin -fsized-deallocation)
endforeach()

add_library(outside-library MODULE)
target_link_libraries(outside-library PRIVATE outside-cases)
add_executable(outside-loader outside/loader.cpp)

add_executable(outside-sanitized outside/cases.cpp outside/main.cpp)
target_link_libraries(outside-sanitized PRIVATE Ferry::managed)
target_compile_options(outside-sanitized PRIVATE -O0 -gline-tables-only -fsanitize=address)
target_link_options(outside-sanitized PRIVATE -fsanitize=address)
set_target_properties(outside-sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

ferry_test_from_outside(managed valgrind)
if(FERRY_TEST_IMITATIONS)
  ferry_test_from_outside(managed loaded-library setting allocation gdb address-sanitizer)
endif()
