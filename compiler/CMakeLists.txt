# The support library, as bitcode inside the plugin. -O1 without LLVM's passes keeps it plain, with type information.
file(GLOB support_files "${PROJECT_SOURCE_DIR}/stdlib/support/*" "${PROJECT_SOURCE_DIR}/runtime/abi/*"
  "${PROJECT_SOURCE_DIR}/include/ferry/detail/grid_protocol.hpp")
function(ferry_embed_support name exceptions)
  set(source "${PROJECT_SOURCE_DIR}/stdlib/support/${name}.cpp")
  add_custom_command(
    OUTPUT ${name}.inc
    COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -O1 -Xclang -disable-llvm-passes ${exceptions} -ffp-contract=off
            ${FERRY_WARNINGS} "-I${PROJECT_SOURCE_DIR}" -emit-llvm -c "${source}" -o ${name}.bc
    COMMAND "${CMAKE_COMMAND}" -DINPUT=${name}.bc -DOUTPUT=${name}.inc -P "${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake"
    DEPENDS ${support_files}
    VERBATIM)
  # Only so that the linters see how it is compiled.
  add_library(ferry-${name}-source OBJECT EXCLUDE_FROM_ALL "${source}")
  target_include_directories(ferry-${name}-source PRIVATE "${PROJECT_SOURCE_DIR}")
endfunction()
ferry_embed_support(support -fno-exceptions)
ferry_embed_support(exceptions -fexceptions)

file(GLOB pass_sources CONFIGURE_DEPENDS support/*.cpp import/*.cpp flatten/*.cpp capture/*.cpp groups/*.cpp heap/*.cpp
  checks/*.cpp optimise/*.cpp legalise/*.cpp workarounds/*.cpp emit/*.cpp driver/*.cpp)
add_library(ferry-passes OBJECT ${pass_sources} support.inc exceptions.inc)
target_include_directories(ferry-passes PUBLIC . "${PROJECT_SOURCE_DIR}" PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(ferry-passes SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_options(ferry-passes PUBLIC -fno-exceptions)
target_precompile_headers(ferry-passes PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
  <llvm/IR/PassManager.h> <llvm/Analysis/ValueTracking.h> <llvm/Transforms/Utils/BasicBlockUtils.h>
  support/Kernel.h)
ferry_compile_by_folder(ferry-passes)
target_link_libraries(ferry-passes PUBLIC LLVM SPIRV-Tools-static)
set_source_files_properties(emit/encoders/WithTranslator.cpp PROPERTIES COMPILE_DEFINITIONS "FERRY_TRANSLATOR=\"${FERRY_TRANSLATOR}\"")
if(FERRY_TRANSLATOR)
  target_sources(ferry-passes PRIVATE emit/encoders/WithTranslator.cpp)
else()
  target_sources(ferry-passes PRIVATE emit/encoders/WithTarget.cpp emit/encoders/Workshop.cpp)
  # Only so that the linters see how it is compiled.
  add_library(ferry-other-encoder OBJECT EXCLUDE_FROM_ALL emit/encoders/WithTranslator.cpp)
  target_link_libraries(ferry-other-encoder PRIVATE ferry-passes)
endif()

# The part of ferry-cuda that compiles a file's kernels.
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
add_library(ferry-cuda-passes OBJECT EXCLUDE_FROM_ALL ${cuda_sources})
target_link_libraries(ferry-cuda-passes PUBLIC ferry-passes)
target_precompile_headers(ferry-cuda-passes REUSE_FROM ferry-passes)
ferry_compile_by_folder(ferry-cuda-passes)

# The Clang that loads it brings its own symbols.
add_library(ferry-compiler MODULE frontend/LibraryTypes.cpp frontend/Plugin.cpp frontend/TypeMapper.cpp)
set_target_properties(ferry-compiler PROPERTIES PREFIX "" OUTPUT_NAME compiler
                      LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib/ferry>")
target_link_libraries(ferry-compiler PRIVATE ferry-passes)
ferry_compile_by_folder(ferry-compiler)

# The runtime as bitcode, for programs that do not link libferry.
add_library(ferry-runtime-bitcode OBJECT "${PROJECT_SOURCE_DIR}/runtime/runtime.cpp")
target_include_directories(ferry-runtime-bitcode PRIVATE "${FERRY_INCLUDE_DIR}")
target_compile_definitions(ferry-runtime-bitcode PRIVATE FERRY_PREBUILT)
target_compile_options(ferry-runtime-bitcode PRIVATE -emit-llvm -Os -g0 -fno-lto -fno-sanitize=all)
# The linters see the same file as part of libferry.
set_target_properties(ferry-runtime-bitcode PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set(bitcode "${PROJECT_BINARY_DIR}/lib/ferry/runtime.bc")
add_executable(prepare-runtime PrepareRuntime.cpp driver/ColdCode.cpp)
set_target_properties(prepare-runtime PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(prepare-runtime PRIVATE .)
target_include_directories(prepare-runtime SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(prepare-runtime PRIVATE LLVM)
add_custom_command(OUTPUT "${bitcode}" COMMAND prepare-runtime $<TARGET_OBJECTS:ferry-runtime-bitcode> "${bitcode}"
                   DEPENDS prepare-runtime ferry-runtime-bitcode $<TARGET_OBJECTS:ferry-runtime-bitcode> VERBATIM)
add_custom_target(ferry-runtime-for-plugin ALL DEPENDS "${bitcode}")

add_custom_command(
  OUTPUT LoaderFacts.h
  COMMAND "${CMAKE_COMMAND}" -DINPUT=$<TARGET_FILE:ferry-compiler> -DVERSION=${LLVM_VERSION_MAJOR} -DOUTPUT=LoaderFacts.h
          -P "${PROJECT_SOURCE_DIR}/cmake/LoaderFacts.cmake"
  DEPENDS ferry-compiler
  VERBATIM)
add_library(ferry-plugin MODULE Loader.cpp LoaderFacts.h)
set_target_properties(ferry-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
target_include_directories(ferry-plugin PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(ferry-plugin PRIVATE ${CMAKE_DL_LIBS})
