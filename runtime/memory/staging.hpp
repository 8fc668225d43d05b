// Large transfers between a GPU and pageable memory. The bus is several times faster than one thread's memcpy, so a
// few threads each fill one of two pinned slots, while the other is on the bus.
#pragma once

#include <ferry/runtime/memory/commands.hpp>
#include <ferry/runtime/memory/heap.hpp>
#include <ferry/runtime/memory/merge.hpp>
#include <ferry/runtime/support/catching.hpp>

namespace ferry::detail {

/// The host's end of a transfer.
struct host_end {
  std::byte* bytes;
  /// If not null, a copy of the bytes as they went to the device. On the way back, only what differs from it is stored.
  std::byte* original = nullptr;
  std::size_t write_unit = 1; ///< See `merge_changes`.

  void send(std::size_t offset, std::byte* to, std::size_t size) const {
    // Another thread may be writing some of the bytes, so they must be read once. Without the fence, the compiler makes
    // both copies from them.
    std::memcpy(to, bytes + offset, size);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (original) std::memcpy(original + offset, to, size);
  }
  void receive(std::size_t offset, const std::byte* from, std::size_t size) const {
    if (original)
      merge_changes(interval::of({bytes + offset, size}), original + offset, from, write_unit);
    else
      std::memcpy(bytes + offset, from, size);
  }
};

/// Moves bytes through pinned slots, and returns when that is done. It needs no lock, and orders and counts nothing.
class staging_pump {
public:
  static constexpr std::size_t slot_size = std::size_t{2} << 20, most_threads = 16;
  static constexpr std::size_t most_slot_bytes = 2 * most_threads * slot_size;

  /// How much pinned memory a plain transfer of that size needs.
  static std::size_t slot_bytes(const device_info& device, std::size_t size) {
    return 2 * slot_size * threads_for(device, size, false);
  }

  staging_pump(const device_info& device, stream& commands, direction way, const device_memory& memory, interval bytes,
               host_end host)
      : device_(device), commands_(commands), way_(way), memory_(memory), bytes_(bytes), host_(host) {}

  void run(const pinned_memory& slots) {
    const std::size_t threads = threads_for(device_, bytes_.size(), host_.original != nullptr);
    assert(2 * slot_size * threads <= slots.addresses.size());
    next_slots_ = as_pointer(slots.addresses.begin);
    run_on_threads(threads);
    if (!has_failed_) return;
    commands_.finish();
    raise(problem_);
  }

private:
  struct slot {
    std::byte* bytes;
    std::unique_ptr<marker> busy{};
    std::size_t offset = 0, size = 0;
  };

  static std::size_t threads_for(const device_info& device, std::size_t size, bool keeps_original) {
    // Half as many fill the bus, unless each byte is copied twice or compared.
    const std::size_t useful = keeps_original ? size / slot_size : std::min(most_threads / 2, size / (2 * slot_size));
    if (useful <= 1 || device.traits.runs_on_wait) return 1;
    return std::min({useful, most_threads, static_cast<std::size_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L))});
  }

  void run_on_threads(std::size_t wanted) {
    const auto start = [](void* self) -> void* {
      static_cast<staging_pump*>(self)->take_part();
      return nullptr;
    };
    std::array<pthread_t, most_threads> threads{};
    std::size_t started = 0;
    // Fewer threads only take longer.
    while (started + 1 < wanted && pthread_create(&threads[started], nullptr, start, this) == 0) ++started;
    take_part();
    while (started != 0) pthread_join(threads[--started], nullptr);
  }

  void take_part() {
    const runtime_scope own_allocations;
    std::optional<std::string> problem = error_from([&] { move_slotfuls(); });
    if (problem && !has_failed_.exchange(true)) problem_ = std::move(*problem);
  }

  void move_slotfuls() {
    std::byte* own = next_slots_.fetch_add(2 * slot_size);
    slot slots[] = {{own}, {own + slot_size}};
    for (std::size_t step = 0; !has_failed_; ++step) {
      slot& next = slots[step % 2];
      complete(next);
      next.offset = next_offset_.fetch_add(slot_size);
      if (next.offset >= bytes_.size()) break;
      next.size = std::min(slot_size, bytes_.size() - next.offset);
      if (way_ == direction::to_device) host_.send(next.offset, next.bytes, next.size);
      commands_.transfer(way_, memory_, interval::at(bytes_.begin + next.offset, next.size), next.bytes, &next.busy);
      commands_.flush();
    }
    for (slot& last : slots) complete(last);
  }

  void complete(slot& used) {
    if (!used.busy) return;
    used.busy->wait();
    used.busy.reset();
    if (way_ == direction::to_host) host_.receive(used.offset, used.bytes, used.size);
  }

  const device_info& device_;
  stream& commands_;
  direction way_;
  const device_memory& memory_;
  interval bytes_;
  host_end host_;
  std::atomic<std::byte*> next_slots_{};
  std::atomic<std::size_t> next_offset_{0};
  std::atomic<bool> has_failed_{false};
  std::string problem_; ///< Written by the first thread to fail.
};

inline bool is_worth_staging(const device_info& device, std::size_t size) {
  return device.is_gpu && size >= 4 * staging_pump::slot_size;
}
inline bool staging_pays(const device_info& device, const device_heap& heap, const void* host, std::size_t size) {
  return is_worth_staging(device, size) && !heap.pinned.holds(host);
}

/// The transfer is done when this returns. The device's lock must be held.
inline void transfer_staged(const work& doing, device_heap& heap, direction way, allocation& memory, interval bytes,
                            host_end host) {
  stream& commands = *doing.queue.commands;
  if (!heap.staging_slots) heap.staging_slots = commands.pin(staging_pump::most_slot_bytes);
  count_one(totals.staged_transfers);
  transfer_by(doing, way, memory, bytes, [&] {
    staging_pump(memory.device.info, commands, way, *memory.memory, bytes, host).run(*heap.staging_slots);
  });
}

/// Transfers the fastest way, for a caller that waits for it anyway.
inline void transfer_soon(const work& doing, device_heap& heap, direction way, allocation& memory, interval bytes,
                          std::byte* host) {
  if (staging_pays(memory.device.info, heap, host, bytes.size()))
    transfer_staged(doing, heap, way, memory, bytes, {host});
  else
    transfer(doing, way, memory, bytes, host);
}

} // namespace ferry::detail
