# Compiles a target's files folder by folder, each folder as one file. The compiler and clang-tidy spend most of their
# time in the headers, which they then read once. So a name must mean one thing in all of a folder's files.
# The other arguments are files that the target gets from an interface.
function(ferry_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  get_target_property(top ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources ARGN)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${top}")
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()
