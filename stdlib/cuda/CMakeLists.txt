file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(ferry-cuda-runtime STATIC ${sources})
set_target_properties(ferry-cuda-runtime PROPERTIES OUTPUT_NAME ferry-cuda)
target_include_directories(ferry-cuda-runtime SYSTEM PUBLIC "${FERRY_INCLUDE_DIR}/ferry/cuda")
target_link_libraries(ferry-cuda-runtime PUBLIC Ferry::ferry)
set_source_files_properties(runtime/algorithms.cpp runtime/rows.cpp PROPERTIES OBJECT_DEPENDS "${FERRY_PLUGIN}"
                            SKIP_UNITY_BUILD_INCLUSION ON)
ferry_compile_by_folder(ferry-cuda-runtime)
# clang-tidy looks for it beside the joined file.
configure_file(.clang-tidy . COPYONLY)
add_library(Ferry::cuda ALIAS ferry-cuda-runtime)

# For makefiles that link with the host's compiler, and -lcudart.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/lib/ferry/cuda/libcudart.a"
     CONTENT "INPUT(../../libferry-cuda.a ../../libferry.a -lOpenCL -lstdc++ -lm -lpthread)\n")
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/lib/ferry/cuda/libcuda.a" CONTENT "!<arch>\n")
