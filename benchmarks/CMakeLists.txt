set(FERRY_CUDA_ARCHITECTURE "" CACHE STRING "Builds the CUDA baselines with nvcc, for this GPU: sm_90, native and so on")

add_library(benchmark-no-cuda OBJECT no_cuda.cpp)
set(baselines benchmark-no-cuda)
if(FERRY_CUDA_ARCHITECTURE)
  find_package(CUDAToolkit REQUIRED)
  set(baselines benchmark-cuda)
  add_library(benchmark-cuda STATIC)
  foreach(name IN ITEMS baselines kernels algorithms managed language stdpar)
    add_custom_command(
      OUTPUT ${name}.o
      COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++20 -O3 -arch=${FERRY_CUDA_ARCHITECTURE} -Xcompiler -fPIC
              --expt-relaxed-constexpr -c "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu" -o ${name}.o
      DEPENDS ${name}.cu baselines.hpp kernels.hpp language.hpp managed.hpp stdpar.hpp
      VERBATIM)
    target_sources(benchmark-cuda PRIVATE ${name}.o)
  endforeach()
  set_target_properties(benchmark-cuda PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(benchmark-cuda PUBLIC CUDA::cudart_static)
endif()

foreach(name IN ITEMS stream launch groups persistent cooperation kernels algorithms transfers managed language stdpar)
  ferry_add_program(benchmark-${name} ${name}.cpp)
  target_link_libraries(benchmark-${name} PRIVATE ${baselines})
endforeach()

target_link_libraries(benchmark-managed PRIVATE Ferry::managed)
target_link_libraries(benchmark-stdpar PRIVATE Ferry::stdpar)
ferry_add_program(benchmark-allocation allocation.cpp)
target_link_libraries(benchmark-allocation PRIVATE Ferry::managed)

# The standard library's parallel algorithms run on TBB.
find_package(TBB REQUIRED)
ferry_add_program(benchmark-standard standard.cpp)
target_link_libraries(benchmark-standard PRIVATE TBB::tbb)

ferry_add_for_linters(one-kernel one_kernel.cpp)

add_subdirectory(suite)
