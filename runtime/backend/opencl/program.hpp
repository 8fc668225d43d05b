// A built kernel. It remembers its arguments, and sets only those that change.
#pragma once

#include <ferry/runtime/backend/backend.hpp>
#include <ferry/runtime/backend/opencl/handles.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace ferry::detail {

class opencl_program final : public program {
public:
  opencl_program(const device_info& device, cl_device_id id, program_handle built, bool ignores_local_memory)
      : device_(device), program_(std::move(built)), kernel_(new_kernel()),
        ignores_local_memory_(ignores_local_memory) {
    check(device,
          clGetKernelWorkGroupInfo(kernel(), id, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_group_size, &max_group_size,
                                   nullptr),
          "clGetKernelWorkGroupInfo");
  }

  cl_kernel kernel() const { return kernel_.get(); }

  /// In the widest group that the kernel allows. The device must have OpenCL 2.1.
  std::size_t sub_group_size(cl_device_id id) const {
    std::size_t size = 0;
    check(device_,
          clGetKernelSubGroupInfo(kernel(), id, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof max_group_size,
                                  &max_group_size, sizeof size, &size, nullptr),
          "clGetKernelSubGroupInfo");
    return size;
  }

  [[gnu::always_inline]] void pass(const kernel_call& call) {
    // No call empties the list of reachable memory, and a driver may use what it names at each launch.
    const bool drops_list = has_list_ && call.reachable.empty();
    if (drops_list || (device_.traits.flat_addresses && drops_shared_pointer(call))) {
      kernel_ = new_kernel();
      pointers_.clear();
      are_known_ = has_list_ = false;
    }
    // After an error, nothing is known about what the driver has.
    const bool are_known = std::exchange(are_known_, false);
    if (!are_known) {
      words_.resize(call.words.size());
      pointers_.resize(call.pointers.size());
    }
    assert(words_.size() == call.words.size() && pointers_.size() == call.pointers.size());

    cl_uint index = 0;
    for (std::size_t first = 0; first < words_.size(); first += scalars_in_argument, ++index) {
      const std::size_t size = std::min(words_.size() - first, scalars_in_argument) * sizeof words_[0];
      if (are_known && std::memcmp(&words_[first], &call.words[first], size) == 0) continue;
      std::memcpy(&words_[first], &call.words[first], size);
      check(device_, clSetKernelArg(kernel(), index, size, &words_[first]), "clSetKernelArg");
    }
    for (std::size_t i = 0; i < pointers_.size(); ++i, ++index) {
      if (are_known && pointers_[i] == call.pointers[i]) continue;
      pointers_[i] = call.pointers[i];
      check(device_, set_pointer(index, pointers_[i]), "clSetKernelArg");
    }
    are_known_ = true;

    if (call.reachable.empty()) return;
    has_list_ = true;
    check(device_,
          clSetKernelExecInfo(kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS, call.reachable.size() * sizeof(void*),
                              static_cast<const void*>(call.reachable.data())),
          "clSetKernelExecInfo");
  }

private:
  kernel_handle new_kernel() const {
    return create<kernel_handle>(device_, "clCreateKernel", clCreateKernel, program_.get(), entry_point_name);
  }

  /// NVIDIA's driver 580 has no way to take a shared pointer back: after a null in its place, a launch is refused or
  /// faults.
  bool drops_shared_pointer(const kernel_call& call) const {
    for (std::size_t i = 0; i < pointers_.size(); ++i)
      if (pointers_[i].shared && !call.pointers[i].shared) return true;
    return false;
  }

  cl_int set_pointer(cl_uint index, const memory_argument& memory) const {
    // A size of 0 is an error.
    constexpr std::size_t token_size = 4;
    if (memory.local_bytes != 0)
      return clSetKernelArg(kernel(), index, ignores_local_memory_ ? token_size : memory.local_bytes, nullptr);
    if (memory.shared) return clSetKernelArgSVMPointer(kernel(), index, memory.shared);
    return clSetKernelArg(kernel(), index, sizeof(cl_mem), static_cast<const void*>(&memory.object));
  }

  const device_info& device_;
  program_handle program_;
  kernel_handle kernel_;
  const bool ignores_local_memory_;
  std::vector<std::uint64_t> words_;
  std::vector<memory_argument> pointers_;
  bool are_known_ = false, has_list_ = false;
};

} // namespace ferry::detail
