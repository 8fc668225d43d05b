#include "layer.hpp"

#include "other_devices.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

layer_state& layer() {
  // Handles are released as the process ends, so this is never destroyed.
  static layer_state& state = *new layer_state;
  return state;
}

void build_gate::enter(phase next) {
  const std::lock_guard lock(mutex_);
  phase_ = next;
  changed_.notify_all();
}

void build_gate::hold_next() { enter(phase::expecting); }
void build_gate::release() { enter(phase::open); }

bool build_gate::wait_until_held(std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] { return phase_ == phase::holding; });
}

void build_gate::pass() {
  std::unique_lock lock(mutex_);
  if (phase_ != phase::expecting) return;
  phase_ = phase::holding;
  changed_.notify_all();
  changed_.wait(lock, [&] { return phase_ != phase::holding; });
}

namespace {

/// A call passes through `outer`, which counts and fails it, and `imitation`, to `driver`. That is the real one, behind
/// the imitation of a GPU's memory if there is one.
cl_icd_dispatch driver, imitation, outer;

constexpr std::size_t strict_group = 16, strict_arguments = 1024;

/// Handles are released as the process ends, so this is never destroyed.
struct records {
  std::mutex mutex;
  std::map<const void*, std::size_t> sizes;
  std::map<cl_kernel, std::map<cl_uint, std::size_t>> arguments;
}& known = *new records;

cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info question, std::size_t room, void* to,
                               std::size_t* size) {
  const auto answer = [&](const auto& value) { return answer_with(value, room, to, size); };
  constexpr cl_device_info kernel_exec_timeout = 0x4005;
  constexpr char extensions[] = "cl_nv_device_attribute_query";
  if (imitates("strict")) switch (question) {
    case CL_DEVICE_EXTENSIONS: return answer(extensions);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return answer(strict_arguments);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer(strict_group);
    case kernel_exec_timeout: return answer(cl_bool{CL_TRUE});
    default: break;
    }
  return driver.clGetDeviceInfo(device, question, room, to, size);
}

cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  const std::lock_guard lock(known.mutex);
  known.arguments[kernel][index] = value ? (size + 7) / 8 * 8 : 8;
  return driver.clSetKernelArg(kernel, index, size, value);
}

cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                          const std::size_t* items, const std::size_t* group, cl_uint waits, const cl_event* events,
                          cl_event* done) {
  if (imitates("strict")) {
    const std::lock_guard lock(known.mutex);
    std::size_t bytes = 0, width = 1;
    for (const auto& [index, size] : known.arguments[kernel]) bytes += size;
    for (cl_uint axis = 0; axis < dimensions; ++axis) width *= group[axis];
    if (bytes > strict_arguments) return CL_OUT_OF_RESOURCES;
    if (width > strict_group) return CL_INVALID_WORK_GROUP_SIZE;
  }
  return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, waits, events, done);
}

cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host, cl_int* status) {
  const std::size_t counted = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0 ? 0 : size;
  if (layer().bytes_in_use + counted > layer().most_bytes) {
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  cl_mem memory = driver.clCreateBuffer(context, flags, size, host, status);
  const std::lock_guard lock(known.mutex);
  if (memory) layer().bytes_in_use += known.sizes[memory] = counted;
  return memory;
}

cl_int CL_API_CALL release_buffer(cl_mem memory) {
  const std::lock_guard lock(known.mutex);
  layer().bytes_in_use -= known.sizes[memory];
  known.sizes.erase(memory);
  return driver.clReleaseMemObject(memory);
}

cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                         void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  layer().builds.pass();
  // As NVIDIA's compiler does.
  std::srand(static_cast<unsigned>(std::rand()));
  return driver.clBuildProgram(program, count, devices, options, notify, data);
}

/// Counts the calls of one function and the handles that pass through it, and fails when its turn has come.
template <auto Function, class = std::remove_reference_t<decltype(driver.*Function)>> struct hook;
template <auto Function, class Result, class... Arguments> struct hook<Function, Result(CL_API_CALL*)(Arguments...)> {
  static inline const char* name;
  static inline int handles;

  static void install(const char* own_name, int own_handles) {
    name = own_name;
    handles = own_handles;
    outer.*Function = call;
  }

  static Result CL_API_CALL call(Arguments... arguments) {
    const auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if constexpr (std::is_void_v<Result>) {
      layer().live_handles += handles;
      return (imitation.*Function)(arguments...);
    } else {
      const bool fails = ++layer().calls == layer().failing_call;
      if (fails) layer().failed = name;
      Result result{};
      // A release that reports an error has released all the same.
      if (!fails || handles < 0) {
        result = (imitation.*Function)(arguments...);
        const bool succeeded = std::is_pointer_v<Result> == (result != Result{});
        if (succeeded) layer().live_handles += handles;
        if constexpr (std::is_same_v<decltype(last), cl_event* const>) layer().live_handles += succeeded && last;
      }
      if constexpr (std::is_same_v<decltype(last), cl_int* const>)
        if (fails && last) *last = CL_OUT_OF_RESOURCES;
      if constexpr (std::is_same_v<Result, cl_int>)
        if (fails) result = CL_OUT_OF_RESOURCES;
      return result;
    }
  }
};

} // namespace

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info question, std::size_t room, void* to, std::size_t* size) {
  if (question != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return answer_with(cl_layer_api_version{CL_LAYER_API_VERSION_100}, room, to, size);
}

cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                               const cl_icd_dispatch** own) {
  *own_entries = std::min<cl_uint>(entries, sizeof driver / sizeof(void*));
  std::memcpy(&driver, target, *own_entries * sizeof(void*));
  if (imitates("coarse-svm"))
    imitate_own_memory(driver, shared_memory::coarse);
  else if (imitates("discrete"))
    imitate_own_memory(driver, shared_memory::none);
  imitate_other_devices(driver);
  outer = imitation = driver;
  imitation.clBuildProgram = build;
  imitation.clGetDeviceInfo = device_info;
  imitation.clSetKernelArg = set_argument;
  imitation.clEnqueueNDRangeKernel = launch;
  imitation.clCreateBuffer = create_buffer;
  imitation.clReleaseMemObject = release_buffer;

  // All that the runtime calls; tests/tools/check compares the list with the library's symbols.
#define HOOK(name, handles) hook<&cl_icd_dispatch::name>::install(#name, handles)
  HOOK(clCreateBuffer, 1);
  HOOK(clCreateCommandQueue, 1);
  HOOK(clCreateContext, 1);
  HOOK(clCreateKernel, 1);
  HOOK(clCreateProgramWithBinary, 1);
  HOOK(clCreateProgramWithIL, 1);
  HOOK(clCreateProgramWithSource, 1);
  HOOK(clSVMAlloc, 1);
  HOOK(clRetainCommandQueue, 1);
  HOOK(clRetainContext, 1);
  HOOK(clRetainEvent, 1);
  HOOK(clRetainMemObject, 1);
  HOOK(clReleaseCommandQueue, -1);
  HOOK(clReleaseContext, -1);
  HOOK(clReleaseEvent, -1);
  HOOK(clReleaseKernel, -1);
  HOOK(clReleaseMemObject, -1);
  HOOK(clReleaseProgram, -1);
  HOOK(clSVMFree, -1);
  HOOK(clBuildProgram, 0);
  HOOK(clEnqueueBarrierWithWaitList, 0);
  HOOK(clEnqueueCopyBuffer, 0);
  HOOK(clEnqueueFillBuffer, 0);
  HOOK(clEnqueueMapBuffer, 0);
  HOOK(clEnqueueMarkerWithWaitList, 0);
  HOOK(clEnqueueNDRangeKernel, 0);
  HOOK(clEnqueueReadBuffer, 0);
  HOOK(clEnqueueSVMMemFill, 0);
  HOOK(clEnqueueSVMMemcpy, 0);
  HOOK(clEnqueueUnmapMemObject, 0);
  HOOK(clEnqueueWriteBuffer, 0);
  HOOK(clFinish, 0);
  HOOK(clFlush, 0);
  HOOK(clGetCommandQueueInfo, 0);
  HOOK(clGetDeviceIDs, 0);
  HOOK(clGetDeviceInfo, 0);
  HOOK(clGetEventInfo, 0);
  HOOK(clGetEventProfilingInfo, 0);
  HOOK(clGetKernelSubGroupInfo, 0);
  HOOK(clGetKernelWorkGroupInfo, 0);
  HOOK(clGetMemObjectInfo, 0);
  HOOK(clGetPlatformIDs, 0);
  HOOK(clGetPlatformInfo, 0);
  HOOK(clGetProgramBuildInfo, 0);
  HOOK(clGetProgramInfo, 0);
  HOOK(clSetKernelArg, 0);
  HOOK(clSetKernelArgSVMPointer, 0);
  HOOK(clSetKernelExecInfo, 0);
  HOOK(clSetProgramSpecializationConstant, 0);
  HOOK(clWaitForEvents, 0);
  *own = &outer;
  return CL_SUCCESS;
}
