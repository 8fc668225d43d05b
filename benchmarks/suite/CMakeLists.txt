# Each side compiles the same problems, with the same flags for maths and assertions.
add_library(suite-main OBJECT main.cpp)
target_link_libraries(suite-main PUBLIC ferry-runtime)

function(ferry_add_suite_side name)
  add_library(${name} OBJECT ferry.cpp)
  target_link_libraries(${name} PUBLIC Ferry::ferry)
  target_compile_options(${name} PRIVATE ${ARGN})
endfunction()
set_source_files_properties(ferry.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
ferry_add_suite_side(suite-ferry -DNDEBUG)

add_executable(benchmark-suite-cpu openmp.cpp)
target_compile_options(benchmark-suite-cpu PRIVATE -O3 -march=native -fno-math-errno -fveclib=libmvec -fopenmp -DNDEBUG
                                                   -Wno-pass-failed)
target_link_libraries(benchmark-suite-cpu PRIVATE suite-main suite-ferry -fopenmp mvec)

if(NOT FERRY_CUDA_ARCHITECTURE)
  return()
endif()
file(GLOB suite_headers *.hpp)
function(ferry_add_cuda_suite name side)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++20 -O3 -arch=${FERRY_CUDA_ARCHITECTURE} -Xcompiler -fPIC ${ARGN}
            -c "${CMAKE_CURRENT_SOURCE_DIR}/cuda.cu" -o ${name}.o
    DEPENDS cuda.cu ${suite_headers}
    VERBATIM)
  add_executable(${name} ${name}.o)
  target_link_libraries(${name} PRIVATE suite-main ${side} benchmark-cuda)
endfunction()
ferry_add_suite_side(suite-ferry-fast -DNDEBUG -ffast-math)
ferry_add_suite_side(suite-ferry-assert -UNDEBUG)
ferry_add_cuda_suite(benchmark-suite suite-ferry -DNDEBUG)
ferry_add_cuda_suite(benchmark-suite-fast suite-ferry-fast -DNDEBUG --use_fast_math)
ferry_add_cuda_suite(benchmark-suite-assert suite-ferry-assert)

# One file, as ferry-cuda and as nvcc build it. Both runtimes have CUDA's names, so NVIDIA's is hidden in a library.
add_library(suite-nvcc SHARED benchmark-suite.o)
add_dependencies(suite-nvcc benchmark-suite)
set_target_properties(suite-nvcc PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(suite-nvcc PRIVATE benchmark-cuda -Wl,--exclude-libs,ALL -Wl,-Bsymbolic)
add_executable(benchmark-suite-ferry-cuda)
ferry_add_cuda_sources(benchmark-suite-ferry-cuda cuda.cu OPTIONS -O3 -DNDEBUG)
target_link_libraries(benchmark-suite-ferry-cuda PRIVATE suite-main suite-nvcc)
