// Queues: order between them, what waits for their work to finish, and the failures of their kernels.
#pragma once

#include <ferry/runtime/loaded_kernel.hpp>
#include <ferry/runtime/printing.hpp>
#include <ferry/runtime/timeline.hpp>

#include <deque>
#include <map>
#include <utility>

namespace ferry::detail {

class capture_set;

/// Host memory that the driver has pinned. It stays mapped.
struct pinned_block {
  memory_handle object;
  std::byte* bytes;
  std::size_t size;
};

enum class direction : std::uint8_t { to_device, to_host };
inline const char* name_of(direction way) { return way == direction::to_device ? "to device" : "to host"; }
inline const char* describe(direction way) {
  return way == direction::to_device ? "a transfer to the device" : "a transfer from the device";
}

/// What a device has once it is in use. Guarded by its mutex, as is everything in this file unless it says otherwise.
struct device_resources {
  context_handle context;
  std::vector<std::weak_ptr<queue_state>> queues;
  kernel_table kernels;
  std::multimap<std::size_t, std::unique_ptr<allocation>> pool; ///< Free blocks, by size.
  std::size_t pooled_bytes = 0;
  std::shared_ptr<capture_set> captures;
  std::vector<std::uint64_t> knob_values;
  kernel_call call;
  variant_mode variants = variant_setting();
  std::shared_ptr<pinned_block> staging;
  std::vector<pinned_block> inboxes;                                ///< Free ones; see `awaited_read`.
  std::map<const std::byte*, std::shared_ptr<pinned_block>> pinned; ///< The user's, by address.
  bool warns_of_copies = switch_setting("FERRY_WARN_COPIES");
  std::map<std::pair<std::uintptr_t, std::size_t>, unsigned> copies; ///< How often each host range was captured.
};

struct queue_state : std::enable_shared_from_this<queue_state> {
  explicit queue_state(device_state& device) : device(device) {
    if (!device.resources) device.resources = new device_resources;
    // The host does all its work at once, under the lock.
    if (device.is_host) return;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(device.platform), 0};
    if (!context())
      device.resources->context = device.create<context_handle>("clCreateContext", clCreateContext, properties, 1U,
                                                                &device.id, nullptr, nullptr);
    handle = device.create<queue_handle>("clCreateCommandQueue", clCreateCommandQueue, context(), device.id,
                                         device.trace ? CL_QUEUE_PROFILING_ENABLE : 0U);
  }

  cl_context context() const { return device.resources->context.get(); }

  /// Call before enqueueing each piece of work. The trace says what its transfers are for.
  void begin_work(const char* what);
  /// Makes the work that begins wait for other queues' conflicting use of these bytes, and notes its own.
  void use(allocation& memory, interval bytes, bool writes);
  /// Keeps `thing` alive until the work so far is done.
  void retire(std::shared_ptr<const void> thing);
  /// Lets go of what finished work kept alive.
  void reap();
  /// Waits for the work so far, with the lock released meanwhile. Returns the message of a failure among it.
  std::string finish(std::unique_lock<std::mutex>& lock);

  void transfer(direction way, allocation& memory, std::uintptr_t at, void* host, std::size_t size);
  void write(allocation& to, std::uintptr_t at, const void* from, std::size_t size) {
    transfer(direction::to_device, to, at, const_cast<void*>(from), size);
  }
  void read(allocation& from, std::uintptr_t at, void* to, std::size_t size) {
    transfer(direction::to_host, from, at, to, size);
  }
  /// The two halves of `transfer`. Any thread may call the second.
  void note_transfer(direction way, allocation& memory, std::uintptr_t at, std::size_t size);
  cl_int enqueue_transfer(direction way, const allocation& memory, std::uintptr_t at, void* host, std::size_t size,
                          cl_event* done) const;
  void copy(allocation& from, interval bytes, allocation& to, std::uintptr_t at);
  void zero(allocation& memory, interval bytes);
  /// The pointers must have been passed.
  void run(const kernel_call& call, const std::string& location);
  pinned_block pin(std::size_t size) const;
  void trace_command(const char* name, const allocation& memory, std::size_t size);
  /// Any thread may call it. After an error it tries again, as the caller then frees what the work uses.
  cl_int await_work() const {
    const cl_int status = device.is_host ? CL_SUCCESS : clFinish(handle.get());
    if (status != CL_SUCCESS) clFinish(handle.get());
    return status;
  }
  void wait_locked() const { device.check(await_work(), "clFinish"); }

  device_state& device;
  queue_handle handle;
  const std::uint64_t id = next_serial();
  timeline times{device};
  const char* purpose = "";
  std::uint64_t serial = 0, finished = 0; ///< Count the work begun, and the work known to be done.
  std::unique_ptr<allocation> failure;    ///< A `failure_record`, once a kernel has needed one.
  std::unique_ptr<allocation> output;     ///< A `print_header` and its records, likewise.
  print_header empty_output{};
  bool may_have_failed = false, may_have_printed = false;

private:
  bool is_own(const allocation& memory) const { return &memory == failure.get() || &memory == output.get(); }
  event_handle mark();
  void follow(queue_state& other);
  /// Returns this queue's own entry among the uses.
  pending_use& follow_users(allocation& memory, interval bytes, bool writes);
  std::string describe(const failure_record& record) const;
  void print_output();

  struct predecessor {
    std::weak_ptr<queue_state> queue;
    std::uint64_t serial; ///< This queue's later work comes after so much of that one's.
  };
  std::vector<predecessor> predecessors_;
  std::deque<std::pair<event_handle, std::shared_ptr<const void>>> retired_;
};

/// While work that uses the caller's memory is being enqueued, an error must not let that memory go.
class wait_on_error {
public:
  explicit wait_on_error(const queue_state& q) : queue_(&q) {}
  wait_on_error(const wait_on_error&) = delete;
  wait_on_error& operator=(const wait_on_error&) = delete;
  ~wait_on_error() {
    if (const cl_int status = queue_ ? queue_->await_work() : CL_SUCCESS; status != CL_SUCCESS)
      report(describe_status(status, "clFinish"));
  }
  void dismiss() { queue_ = nullptr; }

private:
  const queue_state* queue_;
};

/// A read for a caller that waits for the queue and then calls `deliver`. A small one lands in pinned memory, which
/// saves 13 us on an H100, and 100 us after a long kernel.
class awaited_read {
public:
  static constexpr std::size_t small = std::size_t{64} << 10;

  awaited_read(queue_state& q, allocation& from, std::uintptr_t at, void* to, std::size_t size)
      : inboxes_(q.device.resources->inboxes), to_(to), size_(size) {
    if (q.device.is_gpu && size <= small) {
      if (inboxes_.empty()) inboxes_.push_back(q.pin(small));
      inbox_ = std::move(inboxes_.back());
      inboxes_.pop_back();
    }
    q.read(from, at, inbox_.object ? inbox_.bytes : to, size);
  }

  void deliver() {
    if (!inbox_.object) return;
    std::memcpy(to_, inbox_.bytes, size_);
    inboxes_.push_back(std::move(inbox_));
  }

private:
  std::vector<pinned_block>& inboxes_;
  pinned_block inbox_{};
  void* to_;
  std::size_t size_;
};

/// Waits where nothing can be thrown. Takes the device's lock.
inline void drain(queue_state& q) noexcept {
  if (exiting) return;
  std::unique_lock lock(q.device.mutex);
  if (q.finished == q.serial && !q.may_have_failed && !q.may_have_printed) return;
  or_report([&] {
    if (const std::string failure = q.finish(lock); !failure.empty()) report(failure);
  });
}

/// Some drivers crash if work is pending when the process exits, and a static destructor is too late to wait.
struct thread_drain {
  ~thread_drain() {
    gone = true;
    for (const auto& entry : queues)
      if (const auto q = entry.lock()) drain(*q);
  }

  static void add(queue_state& q) {
    static thread_local thread_drain self;
    if (gone) return;
    std::erase_if(self.queues, [](const auto& entry) { return entry.expired(); });
    if (std::ranges::none_of(self.queues, [&](const auto& entry) { return entry.lock().get() == &q; }))
      self.queues.push_back(q.weak_from_this());
  }

  static inline thread_local bool gone = false;
  std::vector<std::weak_ptr<queue_state>> queues;
};

inline void queue_state::begin_work(const char* what) {
  purpose = what;
  static thread_local const queue_state* last = nullptr;
  // An idle queue may be a new one at an old address.
  if (std::exchange(last, this) != this || serial == 0) thread_drain::add(*this);
  ++serial;
}

inline event_handle queue_state::mark() {
  cl_event event = nullptr;
  device.check(clEnqueueMarkerWithWaitList(handle.get(), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
  event_handle marker(event);
  device.check(clFlush(handle.get()), "clFlush");
  return marker;
}

inline void queue_state::follow(queue_state& other) {
  const event_handle marker = other.mark();
  cl_event event = marker.get();
  device.check(clEnqueueBarrierWithWaitList(handle.get(), 1, &event, nullptr), "clEnqueueBarrierWithWaitList");
  std::erase_if(predecessors_,
                [&](const predecessor& p) { return p.queue.expired() || p.queue.lock().get() == &other; });
  predecessors_.push_back({other.weak_from_this(), other.serial});
}

inline void queue_state::use(allocation& memory, interval bytes, bool writes) {
  if (device.is_host) return;
  const bool is_alone = memory.uses.size() == 1 && memory.uses.front().queue.get() == this;
  pending_use& own = is_alone ? memory.uses.front() : follow_users(memory, bytes, writes);
  if (own.serial <= finished) own.read = own.written = {};
  own.serial = serial;
  (writes ? own.written : own.read).include(bytes);
}

inline pending_use& queue_state::follow_users(allocation& memory, interval bytes, bool writes) {
  std::erase_if(memory.uses,
                [&](const pending_use& u) { return u.queue.get() != this && u.serial <= u.queue->finished; });
  pending_use* own = nullptr;
  for (pending_use& other : memory.uses) {
    if (other.queue.get() == this)
      own = &other;
    else if ((other.written.overlaps(bytes) || (writes && other.read.overlaps(bytes))) &&
             std::ranges::none_of(predecessors_, [&](const predecessor& p) {
               return p.serial >= other.serial && p.queue.lock() == other.queue;
             }))
      follow(*other.queue);
  }
  return own ? *own : memory.uses.emplace_back(pending_use{shared_from_this(), 0, {}, {}});
}

inline void queue_state::retire(std::shared_ptr<const void> thing) {
  wait_on_error guard(*this);
  retired_.emplace_back(mark(), std::move(thing));
  guard.dismiss();
  // A host that runs far ahead of the device would otherwise hold memory without bound.
  constexpr std::size_t most_retired = 64;
  if (cl_event oldest = retired_.front().first.get(); retired_.size() > most_retired)
    device.check(clWaitForEvents(1, &oldest), "clWaitForEvents");
  reap();
}

inline void queue_state::reap() {
  while (!retired_.empty() && device.status_of(retired_.front().first.get()) <= CL_COMPLETE) retired_.pop_front();
  times.flush();
}

inline std::string queue_state::describe(const failure_record& record) const {
  const auto [kernel, code] = device.resources->kernels.form_with(record.kernel_id);
  if (!code || record.site >= code->failures.size())
    return "a kernel on '" + device.name + "' failed, and overwrote the record of why";
  const std::string item =
      describe_item(static_cast<launch_kind>(kernel->kind), {record.item[0], record.item[1], record.item[2]});
  return code->failures[record.site] + " (" + item + " of the kernel launched at " + kernel->location + ", on '" +
         device.name + "')";
}

inline void queue_state::print_output() {
  const std::uintptr_t start = output->addresses.begin;
  print_header header{};
  read(*output, start, &header, sizeof header);
  wait_locked();
  if (header.used == 0 && header.lost == 0) return;
  std::vector<std::uint64_t> words(std::min(header.used, empty_output.capacity));
  write(*output, start, &empty_output, sizeof header);
  if (!words.empty()) read(*output, start + sizeof header, words.data(), words.size() * sizeof words[0]);
  wait_locked();
  const std::string text = print_reader(words).text([&](std::uint32_t id, std::size_t site) -> const std::string* {
    const form* code = device.resources->kernels.form_with(id).second;
    return code && site < code->prints.size() ? &code->prints[site] : nullptr;
  });
  std::fwrite(text.data(), 1, text.size(), stdout);
  if (header.lost != 0)
    report(std::to_string(header.lost) + " calls of printf found no room and were dropped; wait more often, or raise "
                                         "FERRY_PRINTF_SIZE, which counts MiB");
}

inline std::string queue_state::finish(std::unique_lock<std::mutex>& lock) {
  const auto record = may_have_failed ? std::make_shared<failure_record>() : nullptr;
  std::optional<awaited_read> record_read;
  if (may_have_failed) {
    wait_on_error guard(*this);
    record_read.emplace(*this, *failure, failure->addresses.begin, record.get(), sizeof *record);
    zero(*failure, failure->addresses);
    guard.dismiss();
    may_have_failed = false;
  }
  const std::uint64_t target = serial;
  lock.unlock();
  const cl_int status = await_work();
  lock.lock();
  device.check(status, "clFinish");
  finished = std::max(finished, target);
  if (record_read) record_read->deliver();
  if (std::exchange(may_have_printed, false)) print_output();
  reap();
  if (record && record->failed != 0) return describe(*record);
  // The results may also be spoilt by work that this queue's work waited for.
  for (const predecessor& p : std::exchange(predecessors_, {}))
    if (const auto other = p.queue.lock(); other && other->may_have_failed && other->finished < p.serial)
      if (std::string message = other->finish(lock); !message.empty()) return message;
  return {};
}

} // namespace ferry::detail
