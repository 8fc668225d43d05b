// One device's mirrors, and the transfers that bring their chunks home.
//
// The lock of `residency` guards it. Only those who hold the device's lock too may add or free a mirror, or enqueue
// work that uses one; the service thread, which has no device's lock, can therefore read who uses a mirror.
#pragma once

#include <ferry/runtime/memory/mirror.hpp>
#include <ferry/runtime/memory/staging.hpp>

namespace ferry::detail {

class device_mirrors : immovable {
public:
  /// The device's lock must be held.
  device_mirrors(device_core& device, std::uint32_t bit)
      : device(device), bit(bit), own_commands_(device.driver->make_stream(stream_timing::nothing)),
        few_slots_(own_commands_->pin(staging_pump::slot_bytes(device.info, 0))) {}

  mirror* find(std::uintptr_t address) const {
    const auto found = by_end_.upper_bound(address);
    return found != by_end_.end() && found->second->segment.begin <= address ? found->second.get() : nullptr;
  }

  mirror& add(interval segment, device_block memory) {
    return *(by_end_[segment.end] = std::make_unique<mirror>(segment, std::move(memory)));
  }

  /// Returns whether there were any. No chunk may have a copy in them.
  bool retire_all_over(interval segment) {
    const std::size_t before = dead_.size();
    for (auto it = by_end_.upper_bound(segment.begin); it != by_end_.end() && it->second->segment.overlaps(segment);) {
      it->second->is_dead = true;
      dead_.push_back(std::move(it->second));
      it = by_end_.erase(it);
    }
    return dead_.size() != before;
  }

  /// Returns whether it has freed any. The device's lock must be held.
  bool free_the_dead() {
    return std::erase_if(dead_, [](const std::unique_ptr<mirror>& one) { return one->visits == 0; }) != 0;
  }

  /// Null if launches are about to use all of them.
  const mirror* least_recently_used() const {
    const mirror* oldest = nullptr;
    for (const auto& [end, one] : by_end_)
      if (one->visits == 0 && (!oldest || one->last_use < oldest->last_use)) oldest = one.get();
    return oldest;
  }

  /// Waits for the work that writes the bytes, and copies them. They must lie in one mirror.
  void fetch(interval bytes, std::byte* to) {
    const mirror& source = *find(bytes.begin);
    const interval on_device = source.on_device(bytes);
    stream& commands = stream_after_writers(*source.memory, on_device);
    const std::size_t slots = staging_pump::slot_bytes(device.info, bytes.size());
    if (slots > few_slots_->addresses.size() && !all_slots_)
      all_slots_ = own_commands_->pin(staging_pump::most_slot_bytes);
    staging_pump(device.info, commands, direction::to_host, *source.memory->memory, on_device, {to})
        .run(slots > few_slots_->addresses.size() ? *all_slots_ : *few_slots_);
    totals.bytes_to_host += bytes.size();
  }

  device_core& device;
  const std::uint32_t bit; ///< In `chunk::copies`.

private:
  /// A transfer right behind the kernel saves one of two waits.
  stream& stream_after_writers(const allocation& memory, interval bytes) const {
    stream* chosen = nullptr;
    for (const pending_use& use : memory.users.uses) {
      stream* const next = use.queue->commands.get();
      if (!use.written.overlaps(bytes) || next == chosen) continue;
      if (chosen) chosen->finish();
      chosen = next;
    }
    return chosen ? *chosen : *own_commands_;
  }

  const std::unique_ptr<stream> own_commands_;
  std::unique_ptr<pinned_memory> few_slots_, all_slots_;
  std::map<std::uintptr_t, std::unique_ptr<mirror>> by_end_;
  std::vector<std::unique_ptr<mirror>> dead_;
};

} // namespace ferry::detail
