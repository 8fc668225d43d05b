#include "other_devices.hpp"

#include "layer.hpp"

#include <cstdlib>
#include <string>

bool imitates(const char* word) {
  const char* words = std::getenv("LAYER_IMITATES");
  return words && std::strstr(words, word);
}

namespace {

cl_icd_dispatch real;
cl_device_id first_device = nullptr;

constexpr std::size_t usual_group = 256, largest_group = 1024;

cl_int CL_API_CALL platform_info(cl_platform_id platform, cl_platform_info question, std::size_t room, void* to,
                                 std::size_t* size) {
  if (question == CL_PLATFORM_NAME && imitates("rocm"))
    return answer_with("AMD Accelerated Parallel Processing", room, to, size);
  if (question == CL_PLATFORM_NAME && imitates("rusticl")) return answer_with("rusticl", room, to, size);
  return real.clGetPlatformInfo(platform, question, room, to, size);
}

cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info question, std::size_t room, void* to,
                               std::size_t* size) {
  const auto answer = [&](const auto& value) { return answer_with(value, room, to, size); };
  const auto is_asked = [&](const char* word, cl_device_info about) { return question == about && imitates(word); };
  if (!first_device) first_device = device;
  if (device == first_device) {
    if (is_asked("first-is-", CL_DEVICE_MAX_COMPUTE_UNITS)) return answer(cl_uint{96});
    if (is_asked("first-is-old", CL_DEVICE_VERSION)) return answer("OpenCL 1.1 of old");
    if (is_asked("first-is-broken", CL_DEVICE_LOCAL_MEM_SIZE)) return CL_INVALID_VALUE;
    if (is_asked("first-is-integrated", CL_DEVICE_HOST_UNIFIED_MEMORY)) return answer(cl_bool{CL_TRUE});
  }
  if (is_asked("weak-order", CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES))
    return answer(cl_bitfield{CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP});
  if (is_asked("version-2.1", CL_DEVICE_VERSION)) return answer("OpenCL 2.1 ");
  if (is_asked("no-fma", CL_DEVICE_SINGLE_FP_CONFIG))
    return answer(cl_bitfield{CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN});
  constexpr cl_device_info largest_group_on_request = 0x4031;
  if (is_asked("rocm", CL_DEVICE_EXTENSIONS)) return answer("cl_amd_device_attribute_query");
  if (is_asked("rocm", CL_DEVICE_MAX_WORK_GROUP_SIZE)) return answer(usual_group);
  if (is_asked("rocm", largest_group_on_request)) return answer(largest_group);
  return real.clGetDeviceInfo(device, question, room, to, size);
}

cl_int CL_API_CALL group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info question,
                              std::size_t room, void* to, std::size_t* size) {
  if (question == CL_KERNEL_WORK_GROUP_SIZE && imitates("rocm")) return answer_with(usual_group, room, to, size);
  return real.clGetKernelWorkGroupInfo(kernel, device, question, room, to, size);
}

cl_int CL_API_CALL sub_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info question,
                                  std::size_t input_size, const void* input, std::size_t room, void* to,
                                  std::size_t* size) {
  if (imitates("wide-lanes")) return answer_with(std::size_t{128}, room, to, size);
  return real.clGetKernelSubGroupInfo(kernel, device, question, input_size, input, room, to, size);
}

cl_program CL_API_CALL from_source(cl_context context, cl_uint count, const char** parts, const std::size_t* sizes,
                                   cl_int* status) {
  ++layer().programs_from_source;
  std::string text;
  for (cl_uint i = 0; i < count; ++i) text.append(parts[i], sizes && sizes[i] != 0 ? sizes[i] : std::strlen(parts[i]));
  layer().programs_with_fixed_layout +=
      text.starts_with("#define FERRY_GROUP_SIZE ") && text.find("#define FERRY_LOCAL_BYTES ") != std::string::npos;
  std::size_t tables = 0;
  for (std::size_t at = 0; (at = text.find("\n__constant ", at)) != std::string::npos; ++at) ++tables;
  if (tables <= 8) return real.clCreateProgramWithSource(context, count, parts, sizes, status);
  *status = CL_OUT_OF_RESOURCES;
  return nullptr;
}

cl_int CL_API_CALL specialise(cl_program program, cl_uint number, std::size_t size, const void* value) {
  return imitates("version-2.1") ? CL_INVALID_OPERATION
                                 : real.clSetProgramSpecializationConstant(program, number, size, value);
}

cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                          const std::size_t* items, const std::size_t* group, cl_uint waits, const cl_event* events,
                          cl_event* done) {
  if (imitates("exits")) std::_Exit(0);
  if (imitates("skips-kernels")) return real.clEnqueueMarkerWithWaitList(queue, waits, events, done);
  if (imitates("rocm") && group[0] * group[1] * group[2] > usual_group) {
    std::size_t required[3] = {};
    real.clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required,
                                  nullptr);
    if (required[0] == 0) return CL_INVALID_WORK_GROUP_SIZE;
  }
  return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, waits, events, done);
}

} // namespace

void imitate_other_devices(cl_icd_dispatch& calls) {
  real = calls;
  calls.clGetPlatformInfo = platform_info;
  calls.clGetDeviceInfo = device_info;
  calls.clGetKernelWorkGroupInfo = group_info;
  calls.clGetKernelSubGroupInfo = sub_group_info;
  calls.clCreateProgramWithSource = from_source;
  calls.clSetProgramSpecializationConstant = specialise;
  calls.clEnqueueNDRangeKernel = launch;
}
