// All that launches keep for one device.
#pragma once

#include <ferry/runtime/launch/atomic_writers.hpp>
#include <ferry/runtime/launch/copy_warnings.hpp>
#include <ferry/runtime/launch/kernel_table.hpp>
#include <ferry/runtime/launch/resolving.hpp>
#include <ferry/runtime/launch/trials.hpp>

namespace ferry::detail {

struct device_kernels {
  [[gnu::cold]] device_kernels() = default;

  /// Gives a launch its values. It must go while the device's lock is held.
  class borrowed_values : immovable {
  public:
    explicit borrowed_values(device_kernels& owner) : spare_(owner.spare_values) {
      if (spare_.empty()) spare_.emplace_back();
      own_.splice(own_.end(), spare_, spare_.begin());
    }
    ~borrowed_values() { spare_.splice(spare_.begin(), own_); }
    launch_values& values() { return own_.front(); }

  private:
    std::list<launch_values>& spare_;
    std::list<launch_values> own_;
  };

  kernel_table table;
  std::list<launch_values> spare_values;
  atomic_writers writers;
  copy_warnings warnings;
  trial_stream trials;
  const variant_mode variants = variant_setting();
};

} // namespace ferry::detail
