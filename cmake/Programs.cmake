# The project's own programs with kernels: samples, benchmarks and tests.

# Adds a program whose objects are compiled again when the plugin changes. It takes any flags.
function(ferry_add_plain_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Ferry::ferry)
  set_source_files_properties(${ARGN} PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
endfunction()

# Adds a target that precompiles a header, for programs with the build's own optimisation and processor.
# The other arguments are the libraries that the header needs.
function(ferry_precompile name header)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "int main() {}\n")
  add_executable(${name} "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  target_link_libraries(${name} PRIVATE Ferry::ferry ${ARGN})
  target_precompile_headers(${name} PRIVATE "${header}")
endfunction()

# With the tests there are dozens of programs, and the compiler and clang-tidy would each parse this header for all.
if(FERRY_BUILD_TESTS)
  ferry_precompile(ferry-header <ferry/ferry.hpp>)
endif()

# For a program, or a library that only programs link.
function(ferry_use_precompiled_header target)
  if(FERRY_BUILD_TESTS)
    target_compile_options(${target} PRIVATE -fPIE)
    target_precompile_headers(${target} REUSE_FROM ferry-header)
  endif()
endfunction()

function(ferry_add_program name)
  ferry_add_plain_program(${name} ${ARGN})
  ferry_use_precompiled_header(${name})
endfunction()

# Adds a target that is never built. It tells the linters how to compile files with kernels that only scripts compile.
function(ferry_add_for_linters name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE Ferry::ferry)
  ferry_use_precompiled_header(${name})
endfunction()
