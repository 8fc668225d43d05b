find_package(SPIRV-Tools REQUIRED CONFIG)

# The support library, as bitcode inside the plugin. -O1 without LLVM's passes keeps it plain, with type information.
set(support_source "${PROJECT_SOURCE_DIR}/stdlib/support/support.cpp")
file(GLOB support_files "${PROJECT_SOURCE_DIR}/stdlib/support/*")
add_custom_command(
  OUTPUT SupportBitcode.inc
  COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -O1 -Xclang -disable-llvm-passes -fno-exceptions -ffp-contract=off
          ${FERRY_WARNINGS} "-I${PROJECT_SOURCE_DIR}" -emit-llvm -c "${support_source}" -o support.bc
  COMMAND "${CMAKE_COMMAND}" -DINPUT=support.bc -DOUTPUT=SupportBitcode.inc -P "${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake"
  DEPENDS ${support_files} "${PROJECT_SOURCE_DIR}/runtime/descriptor.hpp"
  VERBATIM)
# Only so that the linters see how it is compiled.
add_library(ferry-support-source OBJECT EXCLUDE_FROM_ALL "${support_source}")
target_include_directories(ferry-support-source PRIVATE "${PROJECT_SOURCE_DIR}")

file(GLOB pass_sources CONFIGURE_DEPENDS support/*.cpp outline/*.cpp lower/*.cpp emit/*.cpp)
add_library(ferry-passes OBJECT ${pass_sources} SupportBitcode.inc)
target_include_directories(ferry-passes PUBLIC . "${PROJECT_SOURCE_DIR}" PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(ferry-passes SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_options(ferry-passes PUBLIC -fno-exceptions)
target_precompile_headers(ferry-passes PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
  <llvm/IR/PassManager.h> <llvm/Analysis/ValueTracking.h> <llvm/Transforms/Utils/BasicBlockUtils.h>)
target_link_libraries(ferry-passes PUBLIC LLVM SPIRV-Tools-static)

# The Clang that loads the plugin brings its own symbols.
add_library(ferry-plugin MODULE frontend/Plugin.cpp frontend/TypeMapper.cpp)
target_link_libraries(ferry-plugin PRIVATE ferry-passes)

add_executable(ferry-opt "${PROJECT_SOURCE_DIR}/tools/ferry-opt.cpp")
target_link_libraries(ferry-opt PRIVATE ferry-passes)
