// Kernels as a device has built them.
#pragma once

#include <ferry/runtime/descriptor.hpp>
#include <ferry/runtime/memory.hpp>

namespace ferry::detail {

struct counters {
  std::atomic<std::size_t> bytes_to_device, bytes_to_host, programs_built, pieces_enqueued;
};
[[gnu::visibility("default")]] inline counters totals{};

/// What a pointer parameter receives: a memory object, a shared virtual address, or nothing.
struct memory_argument {
  cl_mem object = nullptr;
  void* shared = nullptr;
  std::uint64_t id = 0; ///< Tells one use of a handle or address from the next.

  static memory_argument of(const allocation& memory) {
    return {memory.object.get(), memory.object ? nullptr : as_pointer(memory.addresses.begin), memory.id};
  }
  friend bool operator==(const memory_argument&, const memory_argument&) = default;
};

/// One form of a kernel, built. It remembers its arguments, and sets only those that change.
class program {
public:
  program(const device_state& device, cl_context context, const form& code, const std::string& location, int wide_axis)
      : device_(device), arguments_(code.parameters.size()) {
    const auto lacks = [&](feature needed, bool present, const char* what) {
      if ((code.features & needed) != 0 && !present)
        device.fail("the kernel at " + location + " uses " + what + ", or choose another device with FERRY_DEVICE");
    };
    lacks(feature_double, device.features.fp64,
          "'double', which the device lacks; use 'float' (a literal such as 0.5 is a 'double')");
    lacks(feature_atomics64, device.features.atomics64, "64-bit atomics, which the device lacks; use 32 bits");
    build(context, code, location, wide_axis);
    kernel_ = device.create<kernel_handle>("clCreateKernel", clCreateKernel, program_.get(), entry_point_name);
    device.check(clGetKernelWorkGroupInfo(kernel_.get(), device.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_group_size,
                                          &max_group_size, nullptr),
                 "clGetKernelWorkGroupInfo");
    ++totals.programs_built;
  }

  cl_kernel kernel() const { return kernel_.get(); }

  void set_scalar(cl_uint index, std::uint64_t bits, std::size_t size) {
    set(index, {nullptr, nullptr, bits}, [&] { return clSetKernelArg(kernel(), index, size, &bits); });
  }
  void set_local(cl_uint index, std::size_t size) {
    set(index, {nullptr, nullptr, size}, [&] { return clSetKernelArg(kernel(), index, size, nullptr); });
  }
  void set_memory(cl_uint index, const memory_argument& memory) {
    set(index, memory, [&] {
      return memory.shared ? clSetKernelArgSVMPointer(kernel(), index, memory.shared)
                           : clSetKernelArg(kernel(), index, sizeof(cl_mem), static_cast<const void*>(&memory.object));
    });
  }

  std::size_t max_group_size = 0;

private:
  void set(cl_uint index, const memory_argument& value, auto call) {
    if (arguments_[index] == value) return;
    arguments_[index].reset();
    device_.check(call(), "clSetKernelArg");
    arguments_[index] = value;
  }

  void build(cl_context context, const form& code, const std::string& location, int wide_axis) {
    // The OpenCL C does without sub-groups where it must, and has the work-around for narrow groups.
    const bool spirv = device_.chosen_image() == image::spirv && wide_axis == none &&
                       (device_.spirv_sub_groups || (code.features & feature_sub_groups) == 0);
    const char* source = code.opencl_c.c_str();
    program_ = spirv ? device_.create<program_handle>("clCreateProgramWithIL", clCreateProgramWithIL, context,
                                                      code.spirv.data(), code.spirv.size())
                     : device_.create<program_handle>("clCreateProgramWithSource", clCreateProgramWithSource, context,
                                                      1U, &source, nullptr);
    std::string flags = spirv ? device_.spirv_options : device_.opencl_c_options;
    if (wide_axis != none) flags += " -DFERRY_WIDE_AXIS=" + std::to_string(wide_axis);
    const cl_int status = clBuildProgram(program_.get(), 1, &device_.id, flags.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS)
      device_.fail("the driver could not build the " + std::string(to_string(spirv ? image::spirv : image::opencl_c)) +
                   " of the kernel at " + location + ". " + describe_status(status, "clBuildProgram") +
                   ". The driver says:\n" +
                   query_text(clGetProgramBuildInfo, program_.get(), device_.id, CL_PROGRAM_BUILD_LOG));
  }

  const device_state& device_;
  program_handle program_;
  kernel_handle kernel_;
  std::vector<std::optional<memory_argument>> arguments_;
};

/// A kernel on one device. It keeps nothing of the binary that it came from, which may be unloaded.
struct loaded_kernel {
  descriptor description;
  /// For each form, once used: as it is, and then for each value of FERRY_WIDE_AXIS.
  std::vector<std::array<std::unique_ptr<program>, 4>> programs;
  std::uint32_t first_id = 0; ///< Form n reports failures as `first_id + n`.
};

} // namespace ferry::detail
