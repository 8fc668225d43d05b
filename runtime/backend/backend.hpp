// The interface between the runtime and a device. opencl/ and host/ implement it. A call that fails throws.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>
#include <ferry/runtime/backend/build_choices.hpp>
#include <ferry/runtime/backend/device_info.hpp>
#include <ferry/runtime/support/basics.hpp>
#include <ferry/runtime/support/interval.hpp>

#include <memory>

namespace ferry::detail {

/// What a kernel's pointer parameter receives: a memory object, a shared virtual address, local memory, or nothing.
struct memory_argument {
  void* object = nullptr;
  void* shared = nullptr;
  std::uint64_t id = 0; ///< Tells one use of a handle or address from the next.
  std::size_t local_bytes = 0;

  friend bool operator==(const memory_argument&, const memory_argument&) = default;
};

/// Memory that kernels can use. It has host addresses, though the host may be unable to read them.
struct device_memory : immovable {
  /// Keeps an end pointer out of the next allocation, and gives a narrow atomic its whole word.
  static constexpr std::size_t slack = 8;
  /// Every driver aligns to this much.
  static constexpr std::size_t alignment = 128;

  virtual ~device_memory() = default;

  interval addresses;
  memory_argument argument;
};

/// Host memory that the device transfers at full speed.
struct pinned_memory : immovable {
  virtual ~pinned_memory() = default;

  interval addresses;
};

/// One form of a kernel, built.
struct program : immovable {
  virtual ~program() = default;

  std::size_t max_group_size = 0;
};

/// One piece of a launch. The host runs the request itself, in one piece; other devices run the program.
struct kernel_call {
  const launch_request* request = nullptr;
  program* code = nullptr;
  std::vector<std::uint64_t> words{}; ///< The scalars that are not spilled, and padding.
  std::vector<memory_argument> pointers{};
  std::vector<void*> reachable{}; ///< Shared virtual memory that only stored pointers lead to.
  triple items{}, shape{};
};

/// A point in a stream.
struct marker : immovable {
  virtual ~marker() = default;
  virtual bool is_done() const = 0;
  virtual void wait() const = 0;
  /// When it was passed, on the device's clock. It must be done, and its stream must time its markers.
  virtual std::chrono::nanoseconds time() const = 0;
};

/// What a stream has the device's clock time.
enum class stream_timing : std::uint8_t { nothing, markers, everything };

/// Commands that the device's own clock times.
struct timed_commands : immovable {
  /// In microseconds, from when the first was enqueued.
  struct times {
    double delay, duration;
  };

  virtual ~timed_commands() = default;
  virtual bool is_done() const = 0;
  /// Empty if they failed.
  virtual std::optional<times> measure() const = 0;
};

enum class direction : std::uint8_t { to_device, to_host };

/// Runs commands in order. They may return before they are done. One thread calls at a time, unless a function says
/// otherwise.
struct stream : immovable {
  virtual ~stream() = default;

  /// With `done`, which receives a marker for it, any thread may call this, and the transfer is not timed.
  virtual void transfer(direction way, const device_memory& memory, interval bytes, void* host,
                        std::unique_ptr<marker>* done) = 0;
  virtual void copy(const device_memory& from, interval bytes, const device_memory& to, std::uintptr_t at) = 0;
  virtual void fill(const device_memory& memory, interval bytes, std::byte value) = 0;
  /// `location` is for messages; it is empty if the plugin has not seen the kernel.
  virtual void run(const kernel_call& call, const std::string& location) = 0;
  /// Makes the host's bytes of wrapped memory current. Wait for that, and then call `unmap`.
  virtual void map(device_memory& wrapped) = 0;
  virtual void unmap(device_memory& wrapped) = 0;
  virtual std::unique_ptr<pinned_memory> pin(std::size_t size) = 0;
  virtual void unpin(pinned_memory& memory) = 0;

  /// Any thread may call it. It also starts the commands so far.
  virtual std::unique_ptr<marker> mark() = 0;
  /// Makes later commands wait for another stream's marker.
  virtual void follow(const marker& other) = 0;
  /// Any thread may call these two. The first starts the commands so far, and the second waits for them.
  virtual void flush() = 0;
  virtual void finish() = 0;

  /// The commands since the last call. Null if there were none, or unless the stream times everything.
  virtual std::unique_ptr<timed_commands> take_timed_commands() = 0;
};

/// One device. Any thread may build; otherwise one thread calls at a time.
struct backend : immovable {
  virtual ~backend() = default;

  /// The first stream must be made before anything else.
  virtual std::unique_ptr<stream> make_stream(stream_timing timing) = 0;
  /// Null if the device is out of memory.
  virtual std::unique_ptr<device_memory> allocate(std::size_t size) = 0;
  /// Only for `host_access::wrap`.
  virtual std::unique_ptr<device_memory> wrap(interval host_bytes, bool is_written) = 0;
  virtual std::unique_ptr<program> build(const form& code, const build_choices& choices,
                                         const std::string& location) = 0;
  virtual image chosen_image() const = 0;
  /// Tells later runs of the program which variant of the form this one has reached. Any thread may call it.
  virtual void bequeath(const form&, const assumptions&) const {}
  /// Empty if no run has done so.
  virtual assumptions inherit(const form&) const { return {}; }

  device_info info;
};

/// As in "item 7" or "group x=1 y=2 z=0".
[[gnu::cold]] inline std::string describe_item(launch_kind kind, const triple& id) {
  const char* who = kind == launch_kind::flat || kind == launch_kind::items ? "item " : "group ";
  return id[1] == 0 && id[2] == 0 ? join({who, id[0]}) : join({who, "x=", id[0], " y=", id[1], " z=", id[2]});
}

} // namespace ferry::detail
