// What a device keeps of each kernel that it has run.
#pragma once

#include <ferry/runtime/launch_history.hpp>

namespace ferry::detail {

struct loaded_form {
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

} // namespace ferry::detail
