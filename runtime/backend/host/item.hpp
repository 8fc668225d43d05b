// What a thread of the host device knows about the item that it runs. There, each group is a piece of its own.
#pragma once

#include <ferry/runtime/abi/primitives.hpp>
#include <ferry/runtime/support/config.hpp>

namespace ferry::detail {

class host_thread;

struct host_item {
  host_thread* thread = nullptr; ///< Null outside kernels.
  std::size_t launch[launch_untested + 1]{};
  unsigned local_id[3]{}, local_size[3]{1, 1, 1}, rank = 0;
};
FERRY_DETAIL_SHARED inline constinit thread_local host_item this_item;

} // namespace ferry::detail
