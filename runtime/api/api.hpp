// The functions that the public headers call. The other files of this folder define them, and a program compiles
// those only if it has no prebuilt runtime.
#pragma once

#include <ferry/runtime/backend/cooperation.hpp>
#include <ferry/runtime/backend/device_info.hpp>
#include <ferry/runtime/backend/host/item.hpp>
#include <ferry/runtime/support/interval.hpp>
#include <ferry/runtime/trace/statistics.hpp>

#include <atomic>
#include <memory>
#include <span>
#include <vector>

namespace ferry::detail {

struct device_state; ///< It lives until the process ends.
struct open_queue;   ///< When it goes, it waits for its work.
struct marker;
struct event_state;

// Devices and queues: devices.hpp.

FERRY_API std::vector<device_state*> list_devices();
FERRY_API device_state& host_state();
FERRY_API device_state& default_state();
FERRY_API void set_default_state(device_state& chosen);
FERRY_API const device_info& info_of(const device_state& device);
FERRY_API image image_of(const device_state& device);
/// Where <ferry/queue.hpp> keeps the device's default queue.
FERRY_API std::atomic<void*>& default_queue_slot(device_state& device);
FERRY_API std::shared_ptr<open_queue> make_queue(device_state& device, bool times_markers = false);
FERRY_API device_state& device_of(const open_queue& q);
FERRY_API void wait_for(open_queue& q);
/// The end of the queue's work so far.
FERRY_API std::shared_ptr<const marker> mark_queue(open_queue& q);

// Priorities: priorities.hpp.

struct open_stint; ///< One launch of a cooperative kernel. It must outlive that kernel.

FERRY_API std::shared_ptr<open_queue> make_urgent_queue(device_state& device);
/// How the queue's kernels are to make way now. The first call that needs the probe runs it.
FERRY_API cooperation cooperation_for(open_queue& q, cooperation (*probe)(void*), void* context);
/// The device memory that counts signals, from the start of the probe on.
FERRY_API std::span<std::uint32_t> signal_word(device_state& device);
/// Returns the new count.
FERRY_API std::uint32_t send_signal(device_state& device);
/// Calls `action` in a thread of the runtime's. The result waits for that thread when it goes.
FERRY_API std::shared_ptr<void> start_helper(void (*action)(void*), void* context);
/// Waits for urgent work. `earlier_signals` receives the count of those that are not for this stint.
FERRY_API std::shared_ptr<open_stint> begin_stint(open_queue& q, cooperation how, std::uint32_t& earlier_signals);
/// Gives up on signals if kernels keep missing them. `step` is the time between two of the kernel's polls.
FERRY_API void judge_hearing(open_stint& stint, bool ran_to_its_limit, std::chrono::nanoseconds step);

// Events: events.hpp.

FERRY_API std::shared_ptr<const event_state> record_event(open_queue& q);
FERRY_API void wait_for(const event_state& event);
FERRY_API bool is_done(const event_state& event);
FERRY_API void follow_event(open_queue& q, const event_state& event);
FERRY_API std::chrono::nanoseconds time_between(const event_state& earlier, const event_state& later);

// OpenCL's handles, as plain pointers: handles.hpp.

FERRY_API void* expose_device(device_state& device);
FERRY_API void* expose_context(device_state& device);
FERRY_API void* expose_queue(open_queue& q);
FERRY_API void* expose_event(const event_state& event);
/// `start` is a buffer's first element.
FERRY_API void* expose_memory(const void* start);
FERRY_API device_state& adopt_device(void* context, void* device);
FERRY_API std::shared_ptr<open_queue> adopt_queue(void* queue);
FERRY_API std::shared_ptr<const event_state> adopt_event(device_state& device, void* event);
/// As `allocate_storage`. `count` receives the number of elements.
FERRY_API std::shared_ptr<void> adopt_memory(device_state& device, void* memory, std::size_t element_size,
                                             std::size_t alignment, std::size_t& count);

// Memory: memory.hpp.

/// Where the user made a buffer or a standard call.
struct call_site {
  /// As a default argument, it takes the place of the call.
  call_site(std::nullptr_t = nullptr, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : file(file), line(line) {}
  const char* file;
  int line;
};

/// Device memory, not initialised, as the host address that stands for it. Without `made`, it is from the pool.
FERRY_API std::shared_ptr<void> allocate_storage(open_queue& q, std::size_t count, std::size_t element_size,
                                                 std::size_t alignment, const call_site* made);
/// The device that has the bytes; null for the host's own memory. Throws if they run past the end of a buffer.
FERRY_API device_state* device_with(byte_range bytes);

enum class completion : unsigned char { if_host, later };

/// Each side must be on the queue's device or on the host.
FERRY_API void enqueue_copy(open_queue& q, byte_range from, void* to, completion wait);
struct cleared_memory {
  std::shared_ptr<void> start;
  byte_range block; ///< What it is part of. That is mostly the same as for the queue's last request.
};
/// As `allocate_storage`, from the pool. Work on this queue finds it cleared.
FERRY_API cleared_memory allocate_zeros(open_queue& q, std::size_t count, std::size_t element_size,
                                        std::size_t alignment);
/// `bytes` must lie in device memory.
FERRY_API void enqueue_fill(open_queue& q, byte_range bytes, std::byte value);
FERRY_API void* allocate_pinned(open_queue& q, std::size_t bytes, std::size_t alignment);
FERRY_API void free_pinned(void* memory) noexcept;

// Managed memory: managed.hpp.

/// Null if there is no memory.
FERRY_API void* allocate_managed(std::size_t size, std::size_t alignment);
FERRY_API void free_managed(void* memory) noexcept;
FERRY_API void add_foreign(byte_range bytes);
FERRY_API void remove_foreign(byte_range bytes) noexcept;
FERRY_API void pin_at_home(byte_range bytes);
FERRY_API void unpin_at_home(byte_range bytes) noexcept;
FERRY_API void prefetch_bytes(open_queue& q, byte_range bytes);
/// Whether launches on the queue would leave these host bytes on its device.
FERRY_API bool stays_on_device(const open_queue& q, byte_range bytes);

// Launches: launches.hpp.

FERRY_API void enqueue_kernel(open_queue& q, const launch_request& request);
/// Builds the kernel's forms for the queue's device, and so puts them in the cache.
FERRY_API void build_kernel(open_queue& q, const char* descriptor);
/// Waits for the programs that other threads are building ahead of need.
FERRY_API void finish_builds();
/// Keeps them from starting, or lets them again.
FERRY_API void pause_builds(bool pauses);
/// Whether a group may wait for one that has started, and then see its writes.
FERRY_API bool groups_can_wait(const open_queue& q);
FERRY_API persistent_shape shape_for_persistent(const open_queue& q, std::size_t group_size);

/// Launches that make up one call of the user's; see `traced_step`.
struct open_step {
  std::atomic<unsigned>* claims;
  bool is_recorded;
};
FERRY_API open_step begin_step(open_queue& q);
FERRY_API void end_step(const open_step& step) noexcept;
/// `letter` is as in `capture::element`.
FERRY_API void record_step(open_queue& q, const char* name, const char* role, char letter, byte_range bytes);

// The rest: services.hpp.

[[noreturn]] FERRY_API void throw_error(const char* message);
[[noreturn]] FERRY_API void throw_bad_alloc();
[[noreturn]] FERRY_API void throw_negative_size(long long size);
[[noreturn]] FERRY_API void throw_short_copy(std::size_t from, std::size_t to);
[[noreturn]] FERRY_API void throw_short_range(const char* algorithm, const char* role, std::size_t size,
                                              std::size_t needed);
/// A number that this process has not used before.
FERRY_API std::uint64_t next_id();
/// What the runtime has done so far in this process.
FERRY_API statistics current_statistics();

/// These three are for kernels on the host device.
FERRY_API void host_barrier();
FERRY_API void host_poll();
/// The group's array of that name. With `alternates`, calls switch between two arrays.
FERRY_API void* host_group_array(const void* name, std::size_t size, std::size_t alignment, bool alternates);

} // namespace ferry::detail
