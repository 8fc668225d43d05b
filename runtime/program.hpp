// Kernels as a device has built them.
#pragma once

#include <ferry/runtime/build.hpp>
#include <ferry/runtime/memory.hpp>

namespace ferry::detail {

/// What a pointer parameter receives: a memory object, a shared virtual address, local memory, or nothing.
struct memory_argument {
  cl_mem object = nullptr;
  void* shared = nullptr;
  std::uint64_t id = 0; ///< Tells one use of a handle or address from the next.
  std::size_t local_bytes = 0;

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
      : choices(std::move(given)), device_(device) {
    std::size_t scalars = 0;
    for (const parameter& p : code.parameters)
      if (!is_scalar(p.kind))
        pointers_.emplace_back();
      else
        scalars += !p.spilled;
    words_.resize(padded_scalars(scalars));
    vectors_ = static_cast<cl_uint>(round_up(words_.size(), scalars_in_argument) / scalars_in_argument);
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

  std::size_t words() const { return words_.size(); }
  std::size_t pointers() const { return pointers_.size(); }

  /// Takes `words()` of them: the scalars that are not spilled, and padding.
  void pass(std::span<const std::uint64_t> words) {
    const bool were_set = std::exchange(words_are_set_, false);
    for (cl_uint index = 0; index < vectors_; ++index) {
      const std::size_t first = index * scalars_in_argument,
                        count = std::min(words.size() - first, scalars_in_argument);
      const std::size_t size = count * sizeof words[0];
      if (were_set && std::memcmp(&words_[first], &words[first], size) == 0) continue;
      std::memcpy(&words_[first], &words[first], size);
      device_.check(clSetKernelArg(kernel(), index, size, &words[first]), "clSetKernelArg");
    }
    words_are_set_ = true;
  }
  void pass(std::span<const memory_argument> pointers) {
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      if (pointers_[i] == pointers[i]) continue;
      pointers_[i].reset();
      device_.check(set(static_cast<cl_uint>(vectors_ + i), pointers[i]), "clSetKernelArg");
      pointers_[i] = pointers[i];
    }
  }

  const build_choices choices;
  std::size_t max_group_size = 0;

private:
  cl_int set(cl_uint index, const memory_argument& memory) const {
    if (memory.local_bytes != 0) return clSetKernelArg(kernel(), index, memory.local_bytes, nullptr);
    if (memory.shared) return clSetKernelArgSVMPointer(kernel(), index, memory.shared);
    return clSetKernelArg(kernel(), index, sizeof(cl_mem), static_cast<const void*>(&memory.object));
  }

  const device_state& device_;
  program_handle program_;
  kernel_handle kernel_;
  std::vector<std::uint64_t> words_;
  bool words_are_set_ = false;
  cl_uint vectors_ = 0;
  std::vector<std::optional<memory_argument>> pointers_;
};

/// What the driver gets for one piece of a launch.
struct kernel_call {
  program* code = nullptr;
  std::vector<std::uint64_t> words;
  std::vector<memory_argument> pointers;
  triple items{}, shape{};
};

} // namespace ferry::detail
