# Part of Ferry's own build, and also a project of its own:
#   cmake -S samples -B build/samples-alone --toolchain "$PWD/build/share/ferry/toolchain.cmake"
cmake_minimum_required(VERSION 3.25)
project(FerrySamples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  # The toolchain file has set up everything that a kernel needs.
  function(ferry_add_program name)
    add_executable(${name} ${ARGN})
  endfunction()
endif()

foreach(sample IN ITEMS mandelbrot transpose matrix_product motion_search nbody histogram filter wave several_devices)
  ferry_add_program(${sample} ${sample}.cpp)
endforeach()
ferry_add_program(path_tracer path_tracer/main.cpp)
add_subdirectory(graph)
add_subdirectory(mesh)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  ferry_add_program(jacobi jacobi.cpp)
  target_link_libraries(jacobi PRIVATE MPI::MPI_CXX)
else()
  message(STATUS "The Jacobi sample is left out, as it needs MPI.")
endif()

find_library(CLBLAST clblast)
if(CLBLAST)
  ferry_add_program(clblast_product clblast_product.cpp)
  target_link_libraries(clblast_product PRIVATE "${CLBLAST}")
else()
  message(STATUS "The CLBlast sample is left out, as it needs that library.")
endif()
