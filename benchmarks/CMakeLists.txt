set(FERRY_CUDA_ARCHITECTURE "" CACHE STRING "Builds the CUDA baselines with nvcc, for this GPU: sm_90, native and so on")

if(FERRY_CUDA_ARCHITECTURE)
  find_package(CUDAToolkit REQUIRED)
  add_custom_command(
    OUTPUT baselines.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++20 -O3 -arch=${FERRY_CUDA_ARCHITECTURE} -Xcompiler -fPIC
            -c "${CMAKE_CURRENT_SOURCE_DIR}/baselines.cu" -o baselines.o
    DEPENDS baselines.cu baselines.hpp
    VERBATIM)
  add_library(benchmark-baselines STATIC baselines.o)
  set_target_properties(benchmark-baselines PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(benchmark-baselines PUBLIC CUDA::cudart_static)
else()
  add_library(benchmark-baselines STATIC no_cuda.cpp)
endif()

foreach(name IN ITEMS stream launch groups persistent)
  ferry_add_program(benchmark-${name} ${name}.cpp)
  target_link_libraries(benchmark-${name} PRIVATE benchmark-baselines)
endforeach()
