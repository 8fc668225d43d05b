# The parts with and without kernels are two libraries, which the tests link too.
add_library(mesh-host STATIC arguments.cpp generate.cpp mesh.cpp read.cpp serial.cpp verify.cpp write.cpp)
target_include_directories(mesh-host PUBLIC .)
target_compile_features(mesh-host PUBLIC cxx_std_20)

add_library(mesh-device STATIC device.cpp)
target_link_libraries(mesh-device PUBLIC mesh-host)
# Otherwise the toolchain file has done this.
if(TARGET Ferry::ferry)
  target_link_libraries(mesh-device PRIVATE Ferry::ferry)
  ferry_use_precompiled_header(mesh-device)
  set_source_files_properties(device.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}")
endif()

add_executable(mesh main.cpp)
target_link_libraries(mesh PRIVATE mesh-device)
