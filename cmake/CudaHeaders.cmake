# CUDA has many names for few headers. Those that only include another, or only refuse, are made here.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/stdlib/cuda/include" stdlib/cuda/include/*)
foreach(header IN LISTS headers)
  ferry_add_header("${PROJECT_SOURCE_DIR}/stdlib/cuda/include/${header}" "ferry/cuda/${header}")
endforeach()

macro(ferry_make_cuda_headers line)
  foreach(name IN ITEMS ${ARGN})
    set(made "${PROJECT_BINARY_DIR}/forwarding-headers/ferry/cuda/${name}")
    file(CONFIGURE OUTPUT "${made}" CONTENT "${line}\n")
    ferry_add_header("${made}" "ferry/cuda/${name}")
  endforeach()
endmacro()

ferry_make_cuda_headers("#include <cuda_runtime.h>"
  builtin_types.h channel_descriptor.h common_functions.h cuda_profiler_api.h cuda_texture_types.h device_atomic_functions.h
  device_functions.h device_launch_parameters.h device_types.h driver_functions.h host_config.h math_functions.h
  sm_20_atomic_functions.h sm_30_intrinsics.h sm_32_intrinsics.h sm_35_intrinsics.h sm_60_atomic_functions.h
  sm_61_intrinsics.h surface_functions.h surface_types.h texture_fetch_functions.h vector_functions.h)
ferry_make_cuda_headers("#include <cuda_fp16.h>" cuda_fp16.hpp)
ferry_make_cuda_headers("#include <nvToolsExt.h>" nvtx3/nvToolsExt.h)
ferry_make_cuda_headers("#include <cooperative_groups.h>"
  cooperative_groups/memcpy_async.h cooperative_groups/reduce.h cooperative_groups/scan.h)

foreach(header IN ITEMS array cassert cfloat climits cmath complex cstddef cstdint cstdlib functional iterator limits tuple
                        type_traits utility)
  ferry_make_cuda_headers("#include <ferry_cuda/standard.h>\n#include <${header}>" cuda/std/${header})
endforeach()
ferry_make_cuda_headers("#include <ferry_cuda/standard.h>" cuda/functional)
ferry_make_cuda_headers("#include <ferry_cuda/atomic_objects.h>" cuda/atomic cuda/std/atomic)

set(thrust adjacent_difference binary_search copy count device_free device_malloc device_ptr device_vector distance equal
  execution_policy extrema fill find for_each functional gather generate host_vector inner_product logical memory merge
  mismatch pair partition reduce remove replace reverse scan scatter sequence sort swap system_error tabulate transform
  transform_reduce transform_scan tuple unique version detail/type_traits system/cuda/execution_policy
  system/cuda/error iterator/constant_iterator iterator/counting_iterator iterator/discard_iterator
  iterator/iterator_traits iterator/permutation_iterator iterator/reverse_iterator iterator/transform_iterator
  iterator/transform_output_iterator iterator/zip_iterator detail/config set_operations zip_function)
list(TRANSFORM thrust REPLACE ".+" "thrust/\\0.h")
ferry_make_cuda_headers("#include <ferry_cuda/thrust/all.h>" ${thrust})
ferry_make_cuda_headers("#include <thrust/random.h>" thrust/random/linear_congruential_engine.h
  thrust/random/normal_distribution.h thrust/random/uniform_int_distribution.h thrust/random/uniform_real_distribution.h)

set(cub block/block_load block/block_radix_sort block/block_reduce block/block_scan block/block_store
  device/device_histogram device/device_radix_sort device/device_reduce device/device_run_length_encode device/device_scan
  device/device_segmented_reduce device/device_select util_allocator util_type warp/warp_reduce warp/warp_scan
  block/block_discontinuity block/block_exchange block/block_histogram device/device_merge_sort device/device_partition
  device/device_segmented_radix_sort device/device_segmented_sort thread/thread_load thread/thread_store util_ptx)
list(TRANSFORM cub REPLACE ".+" "cub/\\0.cuh")
ferry_make_cuda_headers("#include <cub/cub.cuh>" ${cub})

macro(ferry_refuse_cuda_headers feature)
  ferry_make_cuda_headers("#error \"Ferry does not support ${feature}\"" ${ARGN})
endmacro()
ferry_refuse_cuda_headers("tensor cores" mma.h)
ferry_refuse_cuda_headers("graphics interop" cuda_gl_interop.h cuda_egl_interop.h cuda_vdpau_interop.h cudaGL.h cudaEGL.h)
ferry_refuse_cuda_headers("dynamic parallelism" cuda_device_runtime_api.h)
ferry_refuse_cuda_headers("compiling CUDA at run time" nvrtc.h)
ferry_refuse_cuda_headers("asynchronous barriers and pipelines" cuda_pipeline.h cuda_awbarrier.h cuda/barrier cuda/pipeline)
ferry_refuse_cuda_headers("floating point of 8 bits or fewer" cuda_fp8.h cuda_fp6.h cuda_fp4.h)
ferry_refuse_cuda_headers("NVIDIA's libraries, but for Thrust and CUB"
  cublas.h cublas_v2.h cublasLt.h cudnn.h cufft.h curand.h curand_kernel.h cusolverDn.h cusparse.h nccl.h npp.h nvml.h)
