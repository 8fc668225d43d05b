# Gives the build folder the headers in their installed layout, as links to the sources.
#
#   include/ferry/   ->  ferry/
#   stdlib/public/   ->  ferry/
#   stdlib/cuda/include/  ->  ferry/cuda/
#   stdlib/          ->  ferry/stdlib/, without the support library, which is part of the compiler
#   runtime/         ->  ferry/runtime/
#
# FERRY_HEADER_SOURCES and FERRY_HEADER_PATHS list each header's file and its path below FERRY_INCLUDE_DIR.
set(FERRY_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
set(FERRY_HEADER_SOURCES "")
set(FERRY_HEADER_PATHS "")
# It may hold links to headers that are gone.
file(REMOVE_RECURSE "${FERRY_INCLUDE_DIR}")

macro(ferry_add_header source path)
  list(APPEND FERRY_HEADER_SOURCES "${source}")
  list(APPEND FERRY_HEADER_PATHS "${path}")
  get_filename_component(header_folder "${FERRY_INCLUDE_DIR}/${path}" DIRECTORY)
  file(MAKE_DIRECTORY "${header_folder}")
  file(CREATE_LINK "${source}" "${FERRY_INCLUDE_DIR}/${path}" SYMBOLIC)
endmacro()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" include/*.hpp runtime/*.hpp stdlib/*.hpp)
list(FILTER headers EXCLUDE REGEX "^stdlib/(support|cuda)/")
foreach(header IN LISTS headers)
  string(REGEX REPLACE "^(include/ferry|stdlib/public)/" "" path "${header}")
  ferry_add_header("${PROJECT_SOURCE_DIR}/${header}" "ferry/${path}")
endforeach()

# In a folder of its own, which only the package ferry-stdpar searches.
ferry_add_header("${PROJECT_SOURCE_DIR}/stdlib/stdpar/execution" ferry/stdpar/execution)

include("${CMAKE_CURRENT_LIST_DIR}/CudaHeaders.cmake")

# A path that a release has installed stays valid. Those whose header has moved lead to the whole library.
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/released-headers.txt" released REGEX "^ferry/")
foreach(path IN LISTS released)
  if(NOT path IN_LIST FERRY_HEADER_PATHS)
    set(forward "${PROJECT_BINARY_DIR}/forwarding-headers/${path}")
    file(CONFIGURE OUTPUT "${forward}" CONTENT "#pragma once\n#include <ferry/ferry.hpp>\n")
    ferry_add_header("${forward}" "${path}")
  endif()
endforeach()
