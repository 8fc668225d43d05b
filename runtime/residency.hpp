// Makes a launch's memory available on the device, and brings back what the kernel wrote.
#pragma once

#include <ferry/runtime/captures.hpp>
#include <ferry/runtime/staging.hpp>

#include <list>

namespace ferry::detail {

/// Where a host address is on the device.
struct device_address {
  memory_argument memory;
  std::uint64_t offset = 0;
};

/// It lives for one launch, and is made and destroyed under the device's lock.
class residency {
public:
  residency(queue_state& q, const capture_set& captures);

  device_address locate(const piece& memory, std::uintptr_t address) const;
  /// Puts bytes on the device for this launch.
  memory_argument upload(std::vector<std::byte> bytes);
  memory_argument reserve(std::size_t size);
  /// For kernels that follow stored pointers. Fills `slots`, and tells the kernel about shared virtual memory.
  memory_argument address_table(cl_kernel kernel, const std::string& location);

  /// Enqueues the transfers back. Returns whether the launch must wait, and then call `write_back`.
  bool fetch();
  void write_back();
  bool writes_host() const {
    return std::ranges::any_of(regions_, [](const region& r) { return !r.written.empty(); });
  }
  bool is_only_buffers() const { return regions_.empty() && blocks_.empty(); }
  bool copies(const piece& memory) const { return !memory.buffer && !memory.bytes.empty() && !blocks_.empty(); }

  std::vector<memory_argument> slots;

private:
  /// Host pieces that overlap or touch, as one.
  struct region {
    interval bytes;
    std::vector<piece> written;
    memory_handle in_place;     ///< Wraps the host's own bytes.
    allocation* copy = nullptr; ///< Or holds a copy of them,
    std::size_t offset = 0;     ///< here.
    std::uint64_t id = 0;
    void* mapped = nullptr;
  };
  /// Smaller regions travel together, in one transfer each way.
  static constexpr std::size_t packing_limit = std::size_t{64} << 10;

  bool is_exact() const { return queue_.device.exact_memory && !captures_.has_indirect; }
  bool is_small(const region& r) const { return r.bytes.size() < packing_limit && !is_exact(); }
  void merge(std::vector<piece> pieces);
  void use_in_place(region& r);
  void stage();
  void fetch(region& r);
  allocation& new_block(std::size_t size) { return *blocks_.emplace_back(borrow(queue_, size)); }

  queue_state& queue_;
  const capture_set& captures_;
  std::vector<region> regions_;
  std::vector<pooled_block> blocks_;
  std::vector<std::vector<std::byte>> uploads_;
  std::vector<std::byte> packed_, packed_after_;
  allocation* pack_ = nullptr;
  std::vector<std::pair<interval, std::vector<std::byte>>> large_objects_;
  std::vector<awaited_read> packed_reads_;
  std::list<staged_transfer> staged_reads_; ///< They hold the lock, so they come after the wait for the kernel.
  bool must_wait_ = false;
};

inline residency::residency(queue_state& q, const capture_set& captures) : queue_(q), captures_(captures) {
  std::vector<piece> on_host;
  const auto add = [&](const piece& memory) {
    if (memory.bytes.empty()) return;
    if (memory.buffer)
      q.use(*memory.buffer, memory.bytes, memory.written);
    else
      on_host.push_back(memory);
  };
  for (const capture_set::entry& entry : captures.entries) add(entry.memory);
  for (const piece& memory : captures.indirect) add(memory);
  if (on_host.empty()) return;

  merge(std::move(on_host));
  // A kernel has too few slots to give each region of a nested container its own memory object.
  if (q.device.system_svm || (q.device.features.shares_host_memory && !captures.has_indirect))
    for (region& r : regions_) use_in_place(r);
  else
    stage();
}

inline void residency::merge(std::vector<piece> pieces) {
  std::ranges::sort(pieces, {}, [](const piece& p) { return p.bytes.begin; });
  for (const piece& next : pieces) {
    if (regions_.empty() || next.bytes.begin > regions_.back().bytes.end) regions_.emplace_back();
    region& r = regions_.back();
    r.bytes.include(next.bytes);
    if (next.written && (r.written.empty() || next.bytes.end > r.written.back().bytes.end)) r.written.push_back(next);
    must_wait_ |= next.is_range || next.written;
  }
}

inline void residency::use_in_place(region& r) {
  must_wait_ = true;
  if (queue_.device.system_svm) return;
  r.id = next_serial();
  r.in_place = queue_.device.create<memory_handle>("clCreateBuffer", clCreateBuffer, queue_.context(),
                                                   CL_MEM_USE_HOST_PTR |
                                                       (r.written.empty() ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE),
                                                   r.bytes.size(), as_pointer(r.bytes.begin));
}

inline void residency::stage() {
  // A copy keeps the host's alignment, and has whole words to itself.
  const auto append = [alignment = is_exact() ? 4U : 16U](std::size_t& end, region& r) {
    r.offset = round_up(end, alignment) + r.bytes.begin % alignment;
    end = r.offset + r.bytes.size();
  };
  const bool one_block = captures_.has_indirect && !queue_.device.features.shared_virtual_memory;
  std::size_t end = 0;
  for (region& r : regions_)
    if (is_small(r)) append(end, r);
  packed_.resize(end);
  for (region& r : regions_) {
    if (is_small(r)) continue;
    std::size_t own_end = 0;
    append(one_block ? end : own_end, r);
    if (!one_block) r.copy = &new_block(own_end);
  }
  if (end != 0) pack_ = &new_block(end);

  for (region& r : regions_) {
    if (!r.copy) r.copy = pack_;
    if (is_small(r)) std::memcpy(&packed_[r.offset], as_pointer(r.bytes.begin), r.bytes.size());
    must_wait_ |= !is_small(r);
  }
  // Nothing is enqueued until every allocation has succeeded.
  wait_on_error guard(queue_);
  if (!packed_.empty()) queue_.write(*pack_, pack_->addresses.begin, packed_.data(), packed_.size());
  for (region& r : regions_)
    if (!is_small(r))
      transfer_soon(queue_, direction::to_device, *r.copy, r.copy->addresses.begin + r.offset,
                    as_pointer(r.bytes.begin), r.bytes.size());
  guard.dismiss();
}

inline device_address residency::locate(const piece& memory, std::uintptr_t address) const {
  if (memory.buffer) return {memory_argument::of(*memory.buffer), address - memory.buffer->addresses.begin};
  if (memory.bytes.empty()) return {};
  const region& r =
      *std::ranges::lower_bound(regions_, memory.bytes.end, {}, [](const region& next) { return next.bytes.end; });
  const std::uint64_t offset = r.offset + (address - r.bytes.begin);
  if (r.copy) return {memory_argument::of(*r.copy), offset};
  return {{r.in_place.get(), r.in_place ? nullptr : as_pointer(r.bytes.begin), r.id}, offset};
}

inline memory_argument residency::reserve(std::size_t size) {
  allocation& block = new_block(size);
  queue_.use(block, block.addresses, true);
  return memory_argument::of(block);
}

inline memory_argument residency::upload(std::vector<std::byte> bytes) {
  allocation& block = new_block(bytes.size());
  const auto& kept = uploads_.emplace_back(std::move(bytes));
  queue_.write(block, block.addresses.begin, kept.data(), kept.size());
  return memory_argument::of(block);
}

inline memory_argument residency::address_table(cl_kernel kernel, const std::string& location) {
  std::vector<address_entry> table;
  std::vector<void*> shared;
  const auto add = [&](const piece& memory) {
    const device_address place = locate(memory, memory.bytes.begin);
    std::size_t slot = address_slots;
    if (place.memory.object) {
      slot = static_cast<std::size_t>(std::ranges::find(slots, place.memory) - slots.begin());
      if (slot == address_slots)
        queue_.device.fail("the kernel at " + location + " follows stored pointers into more than " +
                           std::to_string(address_slots) +
                           " buffers, which needs shared virtual memory; use fewer buffers, or store indices");
      if (slot == slots.size()) slots.push_back(place.memory);
    } else if (place.memory.id != 0 && (shared.empty() || shared.back() != place.memory.shared)) {
      shared.push_back(place.memory.shared);
    }
    table.push_back({memory.bytes.begin, memory.bytes.end,
                     reinterpret_cast<std::uintptr_t>(place.memory.shared) + place.offset - memory.bytes.begin, slot});
  };
  for (const region& r : regions_) add({r.bytes});
  for (const capture_set::entry& entry : captures_.entries)
    if (entry.memory.buffer) add({entry.memory.buffer->addresses, entry.memory.buffer});
  for (const piece& memory : captures_.indirect)
    if (memory.buffer) add(memory);
  std::ranges::sort(table, {}, &address_entry::begin);
  if (!shared.empty())
    queue_.device.check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, shared.size() * sizeof(void*),
                                            static_cast<const void*>(shared.data())),
                        "clSetKernelExecInfo");

  const std::uint64_t count = table.size();
  table.push_back({0, ~std::uint64_t{0}, missing_delta, address_slots});
  std::vector<std::byte> bytes(sizeof count + table.size() * sizeof(address_entry));
  std::memcpy(bytes.data(), &count, sizeof count);
  std::memcpy(&bytes[sizeof count], table.data(), bytes.size() - sizeof count);
  return upload(std::move(bytes));
}

inline void residency::fetch(region& r) {
  if (r.in_place) {
    // Mapping is what makes the host's bytes current, should the driver have kept a copy.
    r.mapped =
        queue_.device.create<void*>("clEnqueueMapBuffer", clEnqueueMapBuffer, queue_.handle.get(), r.in_place.get(),
                                    CL_FALSE, CL_MAP_READ, 0U, r.bytes.size(), 0U, nullptr, nullptr);
  }
  if (!r.copy) return;
  for (const piece& part : r.written) {
    void* to = part.is_range ? as_pointer(part.bytes.begin)
                             : large_objects_.emplace_back(part.bytes, part.bytes.size()).second.data();
    const std::uintptr_t at = r.copy->addresses.begin + r.offset + (part.bytes.begin - r.bytes.begin);
    if (staged_transfer::pays(queue_, to, part.bytes.size()))
      staged_reads_.emplace_back(queue_, direction::to_host, *r.copy, at, to, part.bytes.size());
    else
      queue_.read(*r.copy, at, to, part.bytes.size());
  }
}

inline bool residency::fetch() {
  // Small regions that were written come back in runs, so that no input between them does.
  interval run;
  const auto fetch_run = [&] {
    if (run.empty()) return;
    packed_after_.resize(packed_.size());
    packed_reads_.emplace_back(queue_, *pack_, pack_->addresses.begin + run.begin, &packed_after_[run.begin],
                               run.size());
    run = {};
  };
  for (region& r : regions_) {
    const bool is_packed = r.copy && is_small(r);
    if (is_packed && r.written.empty())
      fetch_run();
    else if (is_packed)
      run.include({r.offset, r.offset + r.bytes.size()});
    else if (!r.written.empty())
      fetch(r);
  }
  fetch_run();
  if (!must_wait_ && !packed_.empty()) uploads_.push_back(std::move(packed_));
  if (!must_wait_ && !uploads_.empty()) queue_.retire(std::make_shared<decltype(uploads_)>(std::move(uploads_)));
  return must_wait_;
}

inline void residency::write_back() {
  for (awaited_read& read : packed_reads_) read.deliver();
  for (staged_transfer& read : staged_reads_) read.run();
  // The other bytes of an object may be constant, or another thread's.
  const auto write_changes = [](interval bytes, const std::byte* before, const std::byte* after) {
    if (std::memcmp(before, after, bytes.size()) == 0) return;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      if (before[i] != after[i]) as_pointer(bytes.begin)[i] = after[i];
  };
  bool unmapped = false;
  for (const region& r : regions_)
    if (r.mapped) {
      // Not every driver takes this before the map is done.
      queue_.device.check(clEnqueueUnmapMemObject(queue_.handle.get(), r.in_place.get(), r.mapped, 0, nullptr, nullptr),
                          "clEnqueueUnmapMemObject");
      unmapped = true;
    }
  if (unmapped) queue_.wait_locked();
  for (const auto& [bytes, after] : large_objects_) write_changes(bytes, as_pointer(bytes.begin), after.data());
  for (const region& r : regions_)
    for (const piece& part : r.written) {
      if (!r.copy || !is_small(r)) break;
      const std::size_t at = r.offset + (part.bytes.begin - r.bytes.begin);
      write_changes(part.bytes, &packed_[at], &packed_after_[at]);
    }
}

} // namespace ferry::detail
