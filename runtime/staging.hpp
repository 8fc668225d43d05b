// Large transfers between a GPU and pageable memory. The bus is several times faster than one thread's memcpy, so a
// few threads each copy chunks through two pinned slots, while the other slot is on the bus.
#pragma once

#include <ferry/runtime/commands.hpp>

#include <cstring>
#include <pthread.h>

namespace ferry::detail {

/// One transfer, which is done when `run` returns. The device's lock must be held.
class staged_transfer {
public:
  static constexpr std::size_t chunk = std::size_t{2} << 20, most_threads = 8;

  static bool pays(const queue_state& q, const void* host, std::size_t size) {
    if (!q.device.is_gpu || size < 4 * chunk) return false;
    const auto& pinned = q.device.resources->pinned;
    const auto after = pinned.upper_bound(static_cast<const std::byte*>(host));
    return after == pinned.begin() || host >= std::prev(after)->first + std::prev(after)->second->size;
  }

  staged_transfer(queue_state& q, direction way, allocation& memory, std::uintptr_t at, void* host, std::size_t size)
      : queue_(q), way_(way), memory_(memory), at_(at), host_(static_cast<std::byte*>(host)), size_(size) {}

  void run() {
    auto& slots = queue_.device.resources->staging;
    if (!slots) slots = std::make_shared<pinned_block>(queue_.pin(2 * most_threads * chunk));
    next_slots_ = slots->bytes;
    queue_.note_transfer(way_, memory_, at_, size_);

    const std::size_t cores = queue_.device.quirk.runs_on_wait ? 1 : std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
    std::array<pthread_t, most_threads> threads{};
    std::size_t started = 0;
    const auto start = [](void* self) -> void* { return static_cast<staged_transfer*>(self)->work(), nullptr; };
    // Fewer threads only take longer.
    while (started + 1 < std::min({most_threads, cores, size_ / (2 * chunk)}) &&
           pthread_create(&threads[started], nullptr, start, this) == 0)
      ++started;
    work();
    while (started != 0) pthread_join(threads[--started], nullptr);
    if (status_ == CL_SUCCESS) return queue_.trace_command(name_of(way_), memory_, size_);
    queue_.wait_locked();
    queue_.device.check(status_, describe(way_));
  }

private:
  struct slot {
    std::byte* bytes;
    event_handle busy{};
    std::size_t offset = 0, size = 0;
  };

  bool check(cl_int status) {
    if (status != CL_SUCCESS) status_ = status;
    return status == CL_SUCCESS;
  }

  void complete(slot& s) {
    cl_event event = s.busy.get();
    if (event && check(clWaitForEvents(1, &event)) && way_ == direction::to_host)
      std::memcpy(host_ + s.offset, s.bytes, s.size);
    s.busy.reset();
  }

  void work() {
    std::byte* own = next_slots_.fetch_add(2 * chunk);
    slot slots[] = {{own}, {own + chunk}};
    for (std::size_t turn = 0; status_ == CL_SUCCESS; ++turn) {
      slot& s = slots[turn % 2];
      complete(s);
      s.offset = next_offset_.fetch_add(chunk);
      if (s.offset >= size_) break;
      s.size = std::min(chunk, size_ - s.offset);
      if (way_ == direction::to_device) std::memcpy(s.bytes, host_ + s.offset, s.size);
      cl_event event = nullptr;
      if (!check(queue_.enqueue_transfer(way_, memory_, at_ + s.offset, s.bytes, s.size, &event))) break;
      s.busy.reset(event);
      check(clFlush(queue_.handle.get()));
    }
    for (slot& s : slots) complete(s);
  }

  queue_state& queue_;
  direction way_;
  allocation& memory_;
  std::uintptr_t at_;
  std::byte* host_;
  std::size_t size_;
  std::atomic<std::byte*> next_slots_{};
  std::atomic<std::size_t> next_offset_{0};
  std::atomic<cl_int> status_{CL_SUCCESS};
};

/// Transfers the fastest way, for a caller that waits for it anyway.
inline void transfer_soon(queue_state& q, direction way, allocation& memory, std::uintptr_t at, void* host,
                          std::size_t size) {
  if (staged_transfer::pays(q, host, size))
    staged_transfer(q, way, memory, at, host, size).run();
  else
    q.transfer(way, memory, at, host, size);
}

} // namespace ferry::detail
