// The builds of one form on one device. A build can take seconds, so other threads use the device meanwhile.
#pragma once

#include <ferry/runtime/launch/forms.hpp>
#include <ferry/runtime/queue/device_core.hpp>

#include <list>

namespace ferry::detail {

class program_list : immovable {
public:
  struct entry {
    const build_choices choices;
    std::unique_ptr<program> built{}; ///< Null while a thread is building it.
  };

  /// Null unless it has been built.
  const entry* find(const assumptions& assumes, int wide_axis, const triple& fixed_group) const {
    const entry* known = find_any(assumes, wide_axis, fixed_group);
    return known && known->built ? known : nullptr;
  }

  /// Lets go of the lock while it builds, or waits for another thread's build of the same.
  [[gnu::cold]] void build(device_core& device, const descriptor& kernel, const form& code,
                           const build_choices& choices, device_lock& lock) {
    while (device.waiting_forks != 0) device.builds_changed.wait(lock);
    while (const entry* known = find_any(choices.assumes, choices.wide_axis, choices.fixed_group)) {
      if (known->built) return;
      device.builds_changed.wait(lock);
    }
    const auto own = entries_.insert(entries_.end(), entry{choices});
    ++device.running_builds;
    // After an error, the next thread tries for itself.
    const auto end_build = [&](entry* ended) {
      if (!ended->built) entries_.erase(own);
      --device.running_builds;
      device.builds_changed.notify_all();
    };
    const std::unique_ptr<entry, decltype(end_build)> at_the_end(&*own, end_build);

    std::unique_ptr<program> built;
    {
      const long_driver_call building(device, lock);
      built = device.driver->build(code, choices, kernel.location);
    }
    own->built = std::move(built);
  }

  /// Notes that it is to be built in the background. Returns false if there is no need.
  bool note_request(const build_choices& choices) {
    const bool is_new = !find_any(choices.assumes, choices.wide_axis, choices.fixed_group) &&
                        std::find(requests_.begin(), requests_.end(), choices) == requests_.end();
    if (is_new) requests_.push_back(choices);
    return is_new;
  }

private:
  const entry* find_any(const assumptions& assumes, int wide_axis, const triple& fixed_group) const {
    for (const entry& one : entries_)
      if (one.choices.wide_axis == wide_axis && one.choices.fixed_group == fixed_group &&
          one.choices.assumes == assumes)
        return &one;
    return nullptr;
  }

  std::list<entry> entries_;
  std::vector<build_choices> requests_;
};

} // namespace ferry::detail
