// What the public templates need from the runtime.
#pragma once

#include <ferry/extent.hpp>
#include <ferry/queue.hpp>
#include <ferry/runtime/extents.hpp>

#include <array>

namespace ferry::detail {

using triple = std::array<std::size_t, 3>; ///< x, y, z.

struct launch_request {
  triple size; ///< In items for a flat launch, otherwise in groups.
  options settings;
  launch_kind kind;
  void (*host_entry)(void*);
};

FERRY_API void enqueue_kernel(queue& q, const kernel_image* image, const void* closure, const launch_request& request);

/// The plugin finds kernels as the instances of this template.
template <class Closure> void kernel_entry(void* closure) { (*static_cast<const Closure*>(closure))(); }

template <launch_kind Kind, std::size_t D, class Closure>
void launch(queue& q, extent<D> size, const options& settings, const Closure& closure) {
#ifdef FERRY_HOST_ONLY
  const kernel_image* image = nullptr;
#else
  const kernel_image* image = ferry_describe_kernel(&kernel_entry<Closure>, static_cast<unsigned>(Kind), D);
#endif
  enqueue_kernel(q, image, &closure, {{size.x, size.y, size.z}, settings, Kind, &kernel_entry<Closure>});
}

template <unsigned Axis> std::size_t launch_origin_along() { return ferry_device_launch_value(launch_origin + Axis); }
template <unsigned Axis> std::size_t launch_size_along() { return ferry_device_launch_value(launch_total + Axis); }

/// Makes an id from `ask(axis)`, which is given the axis as a constant. Missing axes are `otherwise`.
template <std::size_t D, class Ask> id<D> id_from(Ask ask, std::size_t otherwise) {
  return make_id<D>(ask(std::integral_constant<unsigned, 0>{}),
                    D > 1 ? ask(std::integral_constant<unsigned, 1>{}) : otherwise,
                    D > 2 ? ask(std::integral_constant<unsigned, 2>{}) : otherwise);
}

/// A number that this process has not used before.
FERRY_API std::uint64_t next_serial();

/// As a default argument, the place of the call.
struct call_site {
  call_site(std::nullptr_t = nullptr, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : file(file), line(line) {}
  const char* file;
  int line;
};

/// Device memory, and the host address that stands for it.
class storage {
public:
  storage() = default;
  /// The bytes are not initialised. `made` is where the user made a buffer; without it, the memory is from the pool.
  FERRY_API storage(queue& q, std::size_t count, std::size_t element_size, std::size_t alignment,
                    const call_site* made);
  void* data() const { return data_; }

private:
  std::shared_ptr<void> memory_;
  void* data_ = nullptr;
};

/// Memory for the length of one algorithm. It may go back to the pool while work that uses it is pending.
template <class T> class scratch {
public:
  scratch(queue& q, std::size_t size) : memory_(q, size, sizeof(T), alignof(T), nullptr), size_(size) {}
  T* data() const { return static_cast<T*>(memory_.data()); }
  std::span<T> span() const { return {data(), size_}; }

private:
  storage memory_;
  std::size_t size_;
};

enum class completion : unsigned char { if_host, later };

/// With no queue, uses the default queue of the device that has the data.
FERRY_API void copy_bytes(queue* q, byte_range from, byte_range to, completion wait);
template <class T> T read_back(queue& q, const T* on_device) {
  T value{};
  copy_bytes(&q, {on_device, sizeof(T)}, {&value, sizeof(T)}, completion::if_host);
  return value;
}
/// `bytes` must lie in device memory.
FERRY_API void zero_bytes(queue& q, byte_range bytes);
FERRY_API bool is_device_memory(const void* address);
FERRY_API void* allocate_pinned(std::size_t bytes, std::size_t alignment);
FERRY_API void free_pinned(void* memory) noexcept;
[[noreturn]] FERRY_API void throw_short_range(const char* algorithm, const char* role, std::size_t size,
                                              std::size_t needed);
/// Whether a group may wait for one that has started, and then see its writes.
FERRY_API bool groups_can_wait(const queue& q);

/// Raises a `ferry::error`: at once on the host, and at the next wait on a device. The message must be a literal.
#define FERRY_DETAIL_FAIL(message)                                                                                     \
  (::ferry::on_device() ? ::ferry::detail::ferry_device_fail(message) : ::ferry::detail::throw_error(message))

/// Launches that differ from device to device, and that `ferry compare` therefore takes as one step.
class traced_step {
public:
  FERRY_API traced_step(queue& q, const char* name);
  traced_step(const traced_step&) = delete;
  traced_step& operator=(const traced_step&) = delete;
  FERRY_API ~traced_step();

  template <class T> void result(const char* role, std::span<T> values) const {
    constexpr char letter = std::is_same_v<T, float>    ? 'f'
                            : std::is_same_v<T, double> ? 'd'
                            : std::is_integral_v<T> && sizeof(T) <= 8
                                ? (std::is_signed_v<T> ? " bh i   q" : " BH I   Q")[sizeof(T) % 9]
                            : std::has_unique_object_representations_v<T> ? 'B'
                                                                          : 'x';
    if (is_recorded_) record(role, letter, {values.data(), values.size_bytes()});
  }

private:
  FERRY_API void record(const char* role, char letter, byte_range bytes) const;

  queue& queue_;
  const char* name_;
  bool is_recorded_ = false;
};

/// What the runtime has done so far in this process.
struct statistics {
  std::size_t bytes_to_device, bytes_to_host, programs_built, programs_loaded, launches_planned, pieces_enqueued;
  std::size_t programs() const { return programs_built + programs_loaded; }
};
FERRY_API statistics current_statistics();

/// How to launch a persistent kernel on a device.
struct persistent_shape {
  std::size_t groups;     ///< No fewer than can run at once.
  std::size_t group_size; ///< The runtime may lower it for a kernel that needs many registers.
  unsigned patience;      ///< Polls without an arrival, after which no more groups are expected.
};
FERRY_API persistent_shape shape_for_persistent(const queue& q, const options& settings);

} // namespace ferry::detail
