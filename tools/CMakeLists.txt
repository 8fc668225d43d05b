# Only LLVM's JSON reader and demangler, and linked statically: the tool loads drivers, which have an LLVM of their own.
add_library(ferry-readers INTERFACE)
target_sources(ferry-readers INTERFACE compare.cpp inspect.cpp profile.cpp symbols.cpp system.cpp trace.cpp)
target_compile_definitions(ferry-readers INTERFACE "FERRY_SYMBOLIZER=\"${LLVM_TOOLS_BINARY_DIR}/llvm-symbolizer\"")
target_include_directories(ferry-readers INTERFACE . "${FERRY_INCLUDE_DIR}")
target_include_directories(ferry-readers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ferry-readers INTERFACE SPIRV-Tools-static $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)

add_executable(ferry-cli check.cpp ferry.cpp)
set_target_properties(ferry-cli PROPERTIES OUTPUT_NAME ferry)
add_library(ferry-cli-devices OBJECT devices.cpp warm.cpp)
set_source_files_properties(devices.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
target_link_libraries(ferry-cli-devices PRIVATE Ferry::ferry)
target_link_libraries(ferry-cli PRIVATE ferry-readers ferry-cli-devices)

add_executable(ferry-opt ferry-opt.cpp)
target_link_libraries(ferry-opt PRIVATE ferry-passes)

add_executable(ferry-cuda cuda/device_code.cpp cuda/main.cpp cuda/options.cpp)
target_compile_definitions(ferry-cuda PRIVATE "FERRY_CLANG=\"${CMAKE_CXX_COMPILER}\"" "FERRY_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(ferry-cuda PRIVATE ferry-cuda-passes ferry-passes)
add_dependencies(ferry-cuda ferry-plugin ferry-cuda-runtime)
add_executable(Ferry::ferry-cuda ALIAS ferry-cuda)
