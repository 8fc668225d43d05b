// What a device keeps of each kernel that it has run.
#pragma once

#include <ferry/runtime/launch/chunk_table.hpp>
#include <ferry/runtime/launch/contest.hpp>
#include <ferry/runtime/launch/pace.hpp>
#include <ferry/runtime/launch/programs.hpp>
#include <ferry/runtime/launch/replay.hpp>

#include <unordered_map>

namespace ferry::detail {

struct loaded_form {
  loaded_form(const form& code, std::uint32_t id) : code(code), id(id), layout(code) {}

  const form& code;
  const std::uint32_t id; ///< See `device_core::forms`.
  const signature layout;
  program_list programs;
  variant_policy variants;
  std::optional<assumptions> inherited; ///< The variant that the last run reached, once a launch has asked.
  lasting_table table;
  measured_pace pace;
  std::size_t group_limit = ~std::size_t{0}; ///< The least that the driver has reported for it.
};

/// It depends on nothing in the binary that it came from, which may be unloaded.
struct loaded_kernel : immovable {
  /// Returns whether the kernel is busy. However few items it has, a GPU takes as long as one of them does for its
  /// loops. So after many launches, those that are small get variants too.
  bool count_launch() {
    if (!can_be_busy) return false;
    if (++launches == busy_launches) history = {};
    return launches >= busy_launches;
  }
  static constexpr std::size_t busy_launches = 4096;

  descriptor description;
  std::list<loaded_form> forms;
  launch_history history;
  contest timing;
  bool can_be_busy = false;
  std::size_t launches = 0;
};

class kernel_table {
public:
  loaded_kernel& of(device_core& device, const kernel_image& image) {
    descriptor_header header{};
    std::memcpy(&header, image.descriptor, sizeof header);
    const auto known = by_hash_.find(header.hash);
    return known != by_hash_.end() ? known->second : load(device, header.hash, {image.descriptor, header.size});
  }

private:
  [[gnu::cold, gnu::noinline]] loaded_kernel& load(device_core& device, std::uint64_t hash, std::string_view bytes) {
    std::optional<descriptor> description = deserialize(bytes);
    if (!description)
      raise("a kernel was compiled by another version of Ferry's plugin; compile it again with this one");
    loaded_kernel& kernel = by_hash_[hash];
    kernel.description = std::move(*description);
    for (const form& code : kernel.description.forms) {
      kernel.forms.emplace_back(code, static_cast<std::uint32_t>(device.forms.size()));
      device.forms.push_back({&kernel.description, &code});
      kernel.can_be_busy |= device.info.is_gpu && has_own_loops(code);
    }
    return kernel;
  }

  std::unordered_map<std::uint64_t, loaded_kernel> by_hash_;
};

} // namespace ferry::detail
