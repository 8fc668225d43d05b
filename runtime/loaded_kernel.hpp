// What a device keeps of each kernel that it has run.
#pragma once

#include <ferry/runtime/launch_history.hpp>

#include <unordered_map>

namespace ferry::detail {

struct loaded_form {
  explicit loaded_form(const form& code)
      : has_locals(std::ranges::count(code.captures, capture_kind::local, &capture::kind) != 0),
        has_marks(std::ranges::any_of(code.knobs, &knob::marked)) {}

  bool has_locals, has_marks;
  std::vector<std::unique_ptr<program>> programs;
  variant_policy variants;
  std::size_t group_limit = ~std::size_t{0}; ///< The least that the driver has reported for it.
};

/// It depends on nothing in the binary that it came from, which may be unloaded.
struct loaded_kernel {
  descriptor description;
  std::vector<loaded_form> forms;
  std::uint32_t first_id = 0; ///< Form n reports failures as `first_id + n`.
  launch_history history{};
};

/// A device's kernels.
class kernel_table {
public:
  loaded_kernel& of(const kernel_image& image) {
    descriptor_header header{};
    std::memcpy(&header, image.descriptor, sizeof header);
    const auto it = by_hash_.find(header.hash);
    return it != by_hash_.end() ? it->second : load(header.hash, {image.descriptor, header.size});
  }

  /// The form that reports failures and prints as `id`, and its kernel; or nulls.
  std::pair<const descriptor*, const form*> form_with(std::uint32_t id) const {
    for (const auto& [hash, kernel] : by_hash_)
      if (const auto& forms = kernel.description.forms; id - kernel.first_id < forms.size())
        return {&kernel.description, &forms[id - kernel.first_id]};
    return {};
  }

private:
  loaded_kernel& load(std::uint64_t hash, std::string_view bytes) {
    std::optional<descriptor> description = deserialize(bytes);
    if (!description)
      raise("a kernel was compiled by another version of Ferry's plugin; compile it again with this one");
    for (layout& shape : description->layouts)
      shape.has_wholes = std::ranges::count(shape.members, member_kind::whole, &member::kind) != 0;
    std::vector<loaded_form> forms(description->forms.begin(), description->forms.end());
    const std::uint32_t first_id = std::exchange(next_id_, next_id_ + forms.size());
    return by_hash_[hash] = {std::move(*description), std::move(forms), first_id};
  }

  std::unordered_map<std::uint64_t, loaded_kernel> by_hash_;
  std::uint32_t next_id_ = 0;
};

} // namespace ferry::detail
