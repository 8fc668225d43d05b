// What launches and copies ask of managed memory. runtime/managed/ implements it, and only a program that has such
// memory needs that code.
#pragma once

#include <ferry/runtime/capture/inputs.hpp>

#include <span>

namespace ferry::detail {

struct device_heap;

/// Memory outside the managed heap whose extent is known.
struct known_memory {
  interval bytes{};
  bool is_constant = false;
  bool is_stack = false;
};

/// Where the search for all that a kernel may reach starts.
struct reach_seeds {
  std::vector<std::uintptr_t> pointers; ///< Each leads to memory that the kernel may use.
  std::vector<interval> holders;        ///< The kernel has these bytes, and any word of them may be a pointer.
};

/// The managed memory of a past launch, as a replay must find it.
struct remembered_uses {
  std::vector<mirrored_use> uses;
  std::uint64_t layout_edition = 0, state_edition = 0;
};

/// The managed memory of one launch or copy. It is made and destroyed under the device's lock.
class managed_visit : immovable {
public:
  virtual ~managed_visit() = default;

  /// Makes the mirrors current. Until `end`, the thread must not touch memory of the program's.
  virtual void begin(const work& doing, std::string_view place) = 0;
  /// Call it once the commands are enqueued. After an error, the destructor lets go of all that `begin` took.
  virtual void end() = 0;

  virtual bool uses_mirrors() const = 0;
  /// Whether the commands write chunks that had to stay at home. Then wait for the queue, and call the next.
  virtual bool has_results() const = 0;
  virtual void finish_receiving(std::size_t write_unit) = 0;
  /// The pointers that the kernel has stored may lead to this new block too.
  virtual void link_to(interval block) = 0;
  /// Empty if the launch cannot be replayed.
  virtual std::optional<remembered_uses> remember() const = 0;
};

class managed_memory : immovable {
public:
  /// For each launch that is planned: refuses a wrong setting, and says once if `malloc` should be managed but is not.
  virtual void check_settings() = 0;
  /// Whether `malloc` is managed. Then the globals and the launching thread's stack are known too.
  virtual bool has_whole_heap() const = 0;
  virtual bool is_in_heap(std::uintptr_t address) const = 0;
  /// The block of the heap that a pointer leads into; empty if there is none.
  virtual interval block_at(std::uintptr_t address) const = 0;
  /// The same for other memory.
  virtual known_memory memory_around(const capture_inputs& in, std::uintptr_t address) = 0;
  /// Adds all that stored pointers may lead to to `out.reached`.
  virtual void add_reach(const capture_inputs& in, const reach_seeds& seeds, resolved_captures& out) = 0;

  /// Gives each managed area a mirror, or else keeps it at home. Null if there is no such area. `code` is null for a
  /// copy.
  virtual std::unique_ptr<managed_visit> visit(queue_state& q, device_heap& heap, const form* code,
                                               resolved_captures& captures) = 0;
  /// Whether the mirrors of a past launch still exist.
  virtual bool still_has(const remembered_uses& past) const = 0;
  /// If they are as the launch needs them, acts as `managed_visit::begin` and returns true.
  virtual bool begin_replay(const work& launch, remembered_uses& past) = 0;
  virtual void end_replay() noexcept = 0;

  /// Whether launches on the device would leave these bytes there.
  virtual bool can_stay(const device_core& device, interval bytes) const = 0;
  /// Whether a copy from or to these bytes is best made on the device.
  virtual bool is_on(const device_core& device, interval bytes, bool is_target) = 0;
  /// Keeps host bytes usable by a driver for as long as the result lives. Null if nothing could protect them.
  virtual std::shared_ptr<void> lend_to_driver(interval bytes, bool is_written) = 0;
  /// Makes memory from elsewhere reachable, or ends that.
  virtual void add_foreign(interval bytes) = 0;
  virtual void remove_foreign(interval bytes) = 0;
  /// Brings everything home, for good.
  virtual void shut_down() = 0;

protected:
  ~managed_memory() = default;
};

/// Null until the program has managed memory.
FERRY_DETAIL_SHARED inline std::atomic<managed_memory*> active_managed_memory{nullptr};
inline managed_memory* managed() { return active_managed_memory.load(std::memory_order_acquire); }

/// Set when a device is found that needs copies of host memory. Without one, nothing is ever protected.
FERRY_DETAIL_SHARED inline std::atomic<bool> some_device_has_own_memory{false};

} // namespace ferry::detail
