cmake_minimum_required(VERSION 3.25)

# The plugin must be built for the Clang that will load it, so that Clang builds everything.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER clang++-22 REQUIRED)
  find_program(CMAKE_C_COMPILER clang-22 REQUIRED)
endif()
project(Ferry VERSION 0.1.0 LANGUAGES C CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "Ferry is built with Clang 22, not ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Configure a new build folder with -DCMAKE_CXX_COMPILER=clang++-22.")
endif()

option(FERRY_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(FERRY_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_CXX_FLAGS "-O2 ${CMAKE_CXX_FLAGS}")
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(FERRY_WARNINGS -Wall -Wextra)
if(FERRY_WERROR)
  list(APPEND FERRY_WARNINGS -Werror)
endif()
add_compile_options(${FERRY_WARNINGS})

file(REAL_PATH "${CMAKE_CXX_COMPILER}" clang_path)
cmake_path(GET clang_path PARENT_PATH clang_bin)
find_package(LLVM REQUIRED CONFIG PATHS "${clang_bin}/.." NO_DEFAULT_PATH)

add_subdirectory(compiler)

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

add_library(ferry-runtime STATIC runtime/runtime.cpp)
set_target_properties(ferry-runtime PROPERTIES OUTPUT_NAME ferry)
target_include_directories(ferry-runtime PUBLIC include)
target_compile_definitions(ferry-runtime PUBLIC FERRY_PREBUILT)
target_link_libraries(ferry-runtime PUBLIC OpenCL::OpenCL Threads::Threads)

# What a program with kernels links to. Its objects are compiled again when the plugin changes.
set(FERRY_PLUGIN "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libferry-plugin.so")
add_library(ferry INTERFACE)
add_library(Ferry::ferry ALIAS ferry)
target_compile_options(ferry INTERFACE "-fplugin=${FERRY_PLUGIN}")
target_compile_features(ferry INTERFACE cxx_std_20)
target_link_libraries(ferry INTERFACE ferry-runtime)
add_dependencies(ferry ferry-plugin)

include(cmake/FerryShareFunctions.cmake)

function(ferry_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Ferry::ferry)
  set_source_files_properties(${ARGN} PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
endfunction()

find_package(SPIRV-Tools REQUIRED CONFIG)
ferry_add_program(ferry-cli tools/ferry.cpp)
set_target_properties(ferry-cli PROPERTIES OUTPUT_NAME ferry)
target_link_libraries(ferry-cli PRIVATE SPIRV-Tools-static)

# The build folder is a prefix: bin/, include/, lib/, ferry.pc and share/ferry/toolchain.cmake.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
configure_file(cmake/ferry.pc.in ferry.pc @ONLY)
configure_file(cmake/toolchain.cmake.in share/ferry/toolchain.cmake @ONLY)

add_subdirectory(samples)
if(FERRY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(benchmarks)
  add_subdirectory(tests)
endif()
