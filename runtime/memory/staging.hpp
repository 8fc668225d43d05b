// Large transfers between a GPU and pageable memory. The bus is several times faster than one thread's memcpy, so a
// few threads each copy chunks through two pinned slots, while the other slot is on the bus.
#pragma once

#include <ferry/runtime/memory/commands.hpp>
#include <ferry/runtime/memory/heap.hpp>
#include <ferry/runtime/memory/merge.hpp>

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

/// One transfer, which is done when `run` returns. The device's lock must be held.
class staged_transfer {
public:
  static constexpr std::size_t chunk = std::size_t{2} << 20, most_threads = 16;

  static bool is_large(const device_info& device, std::size_t size) { return device.is_gpu && size >= 4 * chunk; }
  static bool pays(const device_info& device, const device_heap& heap, const void* host, std::size_t size) {
    return is_large(device, size) && !heap.pinned.holds(host);
  }

  staged_transfer(const work& doing, direction way, allocation& memory, interval bytes, host_end host)
      : work_(doing), commands_(*doing.queue.commands), way_(way), memory_(memory), bytes_(bytes), host_(host) {}

  void run(device_heap& heap) {
    if (!heap.staging_slots) heap.staging_slots = commands_.pin(2 * most_threads * chunk);
    next_slots_ = as_pointer(heap.staging_slots->addresses.begin);
    count_one(totals.staged_transfers);
    transfer_by(work_, way_, memory_, bytes_, [&] {
      run_on_threads();
      if (!has_failed_) return;
      commands_.finish();
      raise(problem_);
    });
  }

private:
  struct slot {
    std::byte* bytes;
    std::unique_ptr<marker> busy{};
    std::size_t offset = 0, size = 0;
  };

  void run_on_threads() {
    const auto cores = static_cast<std::size_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
    const std::size_t allowed = memory_.device.info.traits.runs_on_wait ? 1 : std::min(most_threads, cores);
    // Half as many fill the bus, unless each byte is copied twice or compared.
    const std::size_t useful =
        host_.original ? bytes_.size() / chunk : std::min(most_threads / 2, bytes_.size() / (2 * chunk));
    const std::size_t wanted = std::min(allowed, useful);
    const auto start = [](void* self) -> void* {
      static_cast<staged_transfer*>(self)->take_part();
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
    std::optional<std::string> problem = error_from([&] { move_chunks(); });
    if (problem && !has_failed_.exchange(true)) problem_ = std::move(*problem);
  }

  void move_chunks() {
    std::byte* own = next_slots_.fetch_add(2 * chunk);
    slot slots[] = {{own}, {own + chunk}};
    for (std::size_t step = 0; !has_failed_; ++step) {
      slot& next = slots[step % 2];
      complete(next);
      next.offset = next_offset_.fetch_add(chunk);
      if (next.offset >= bytes_.size()) break;
      next.size = std::min(chunk, bytes_.size() - next.offset);
      if (way_ == direction::to_device) host_.send(next.offset, next.bytes, next.size);
      commands_.transfer(way_, *memory_.memory, interval::at(bytes_.begin + next.offset, next.size), next.bytes,
                         &next.busy);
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

  const work& work_;
  stream& commands_;
  direction way_;
  allocation& memory_;
  interval bytes_;
  host_end host_;
  std::atomic<std::byte*> next_slots_{};
  std::atomic<std::size_t> next_offset_{0};
  std::atomic<bool> has_failed_{false};
  std::string problem_; ///< Written by the first thread to fail.
};

/// Transfers the fastest way, for a caller that waits for it anyway.
inline void transfer_soon(const work& doing, device_heap& heap, direction way, allocation& memory, interval bytes,
                          std::byte* host) {
  if (staged_transfer::pays(memory.device.info, heap, host, bytes.size()))
    staged_transfer(doing, way, memory, bytes, {host}).run(heap);
  else
    transfer(doing, way, memory, bytes, host);
}

} // namespace ferry::detail
