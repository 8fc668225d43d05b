// Kernels as a device has built them.
#pragma once

#include <ferry/runtime/build.hpp>
#include <ferry/runtime/memory.hpp>

namespace ferry::detail {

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
  program(const device_state& device, cl_context context, const form& code, const std::string& location,
          build_choices given)
      : choices(std::move(given)), device_(device), arguments_(code.parameters.size()),
        scalars_(
            std::ranges::count_if(code.parameters, [](const parameter& p) { return is_scalar(p.kind) && !p.spilled; })),
        vectors_(round_up(scalars_, scalars_in_argument) / scalars_in_argument) {
    const auto lacks = [&](feature needed, bool present, const char* what) {
      if ((code.features & needed) != 0 && !present)
        device.fail("the kernel at " + location + " uses " + what + ", or choose another device with FERRY_DEVICE");
    };
    lacks(feature_double, device.features.fp64,
          "'double', which the device lacks; use 'float' (a literal such as 0.5 is a 'double')");
    lacks(feature_atomics64, device.features.atomics64, "64-bit atomics, which the device lacks; use 32 bits");
    program_ = builder(device, context, code, choices).get(location);
    kernel_ = device.create<kernel_handle>("clCreateKernel", clCreateKernel, program_.get(), entry_point_name);
    device.check(clGetKernelWorkGroupInfo(kernel_.get(), device.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_group_size,
                                          &max_group_size, nullptr),
                 "clGetKernelWorkGroupInfo");
    if (choices.fixed_group[0] != 0) max_group_size = device.limits.max_group_size;
  }

  cl_kernel kernel() const { return kernel_.get(); }

  // An index counts the parameters that are not spilled.
  void set_scalar(cl_uint index, std::uint64_t bits) {
    scalar_vector& vector = vectors_[index / scalars_in_argument];
    vector.is_set &= std::exchange(vector.words[index % scalars_in_argument], bits) == bits;
  }
  /// Call it after the last `set_scalar` for a launch.
  void pass_scalars() {
    for (cl_uint index = 0; index < vectors_.size(); ++index)
      if (scalar_vector& vector = vectors_[index]; !vector.is_set) {
        device_.check(clSetKernelArg(kernel(), index, sizeof vector.words, vector.words), "clSetKernelArg");
        vector.is_set = true;
      }
  }
  void set_local(cl_uint index, std::size_t size) {
    set(index, {nullptr, nullptr, size}, [&](cl_uint at) { return clSetKernelArg(kernel(), at, size, nullptr); });
  }
  void set_memory(cl_uint index, const memory_argument& memory) {
    set(index, memory, [&](cl_uint at) {
      return memory.shared ? clSetKernelArgSVMPointer(kernel(), at, memory.shared)
                           : clSetKernelArg(kernel(), at, sizeof(cl_mem), static_cast<const void*>(&memory.object));
    });
  }

  const build_choices choices;
  std::size_t max_group_size = 0;

private:
  struct scalar_vector {
    std::uint64_t words[scalars_in_argument]{};
    bool is_set = false;
  };

  void set(cl_uint index, const memory_argument& value, auto call) {
    if (arguments_[index] == value) return;
    arguments_[index].reset();
    device_.check(call(static_cast<cl_uint>(index - scalars_ + vectors_.size())), "clSetKernelArg");
    arguments_[index] = value;
  }

  const device_state& device_;
  program_handle program_;
  kernel_handle kernel_;
  std::vector<std::optional<memory_argument>> arguments_;
  std::size_t scalars_;
  std::vector<scalar_vector> vectors_;
};

/// One form on one device.
struct loaded_form {
  std::vector<std::unique_ptr<program>> programs;
  variant_policy variants;
  std::size_t group_limit = ~std::size_t{0}; ///< The least that the driver has reported for it.
};

/// A kernel on one device. It keeps nothing of the binary that it came from, which may be unloaded.
struct loaded_kernel {
  descriptor description;
  std::vector<loaded_form> forms;
  std::uint32_t first_id = 0; ///< Form n reports failures as `first_id + n`.
};

} // namespace ferry::detail
