# ferry_add_cuda_sources(TARGET FILES... [RELOCATABLE] [OPTIONS ARGUMENTS...])
#
# Has ferry-cuda compile the files, with the target's include folders and definitions, and links the target to the
# runtime. With RELOCATABLE, their device code may use each other's. OPTIONS are further arguments of ferry-cuda.
function(ferry_add_cuda_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given RELOCATABLE "" OPTIONS)
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(standard "$<TARGET_PROPERTY:${target},CXX_STANDARD>")
  set(options "$<$<BOOL:${folders}>:-I$<JOIN:${folders},$<SEMICOLON>-I>>"
              "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>"
              "$<$<BOOL:${standard}>:-std=c++${standard}>" "$<IF:$<CONFIG:Debug>,-g,-O2>"
              "$<$<CONFIG:Release,MinSizeRel,RelWithDebInfo>:-DNDEBUG>" -fPIC "$<IF:$<BOOL:${given_RELOCATABLE}>,-dc,-c>"
              ${given_OPTIONS})
  set(home "${CMAKE_CURRENT_BINARY_DIR}/${target}.cuda")
  file(MAKE_DIRECTORY "${home}")
  set(objects "")
  foreach(source IN LISTS given_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    # Two folders may have files of one name.
    string(MD5 hash "${source}")
    string(SUBSTRING "${hash}" 0 8 hash)
    set(object "${home}/${stem}-${hash}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND Ferry::ferry-cuda ${options} -x cu -MD -MF "${object}.d" "${source}" -o "${object}"
      DEPENDS "${source}" "$<TARGET_FILE:Ferry::ferry-cuda>"
      DEPFILE "${object}.d"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  if(given_RELOCATABLE)
    add_custom_command(
      OUTPUT "${home}/linked.o"
      COMMAND Ferry::ferry-cuda ${given_OPTIONS} -dlink ${objects} -o "${home}/linked.o"
      DEPENDS ${objects}
      VERBATIM)
    list(APPEND objects "${home}/linked.o")
  endif()
  target_sources(${target} PRIVATE ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Ferry::cuda)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:Ferry::cuda>")
endfunction()
