// Carries out a placement: gets the memory, sends the host's bytes, and brings back those that the kernel changed.
#pragma once

#include <ferry/runtime/launch/placement.hpp>
#include <ferry/runtime/memory/staging.hpp>

namespace ferry::detail {

/// It lives for one launch, and is made and destroyed under the device's lock.
class host_exchange : immovable {
public:
  /// Gets all the memory. Nothing is enqueued yet.
  host_exchange(queue_state& q, device_heap& heap, const placement& places) : queue_(q), heap_(heap), places_(places) {
    get_homes();
  }

  const memory_argument* homes() const { return homes_.data(); }

  /// More device memory for the length of the launch.
  allocation& reserve(std::size_t size) { return *blocks_.emplace_back(heap_.pool.borrow(queue_, size)); }

  void send(const work& launch) {
    if (places_.access != host_access::copy || places_.regions.empty()) return;
    send_packed(launch);
    const written_range* written = unpacked_writes_.data();
    for (const region& one : places_.regions) {
      if (one.is_packed) continue;
      std::uintptr_t done = one.bytes.begin;
      for (const interval bytes : one.written) {
        send_unwritten(launch, one, {done, bytes.begin});
        send_written(launch, *written++);
        done = bytes.end;
      }
      send_unwritten(launch, one, {done, one.bytes.end});
    }
  }

  /// Sends words that the launch itself has made.
  void send(const work& launch, allocation& to, std::vector<std::uint64_t> words) {
    const std::vector<std::uint64_t>& kept = sent_.words.emplace_back(std::move(words));
    transfer(launch, direction::to_device, to, to.part(0, kept.size() * sizeof kept[0]), kept.data());
  }

  /// For a launch that does not wait.
  void leave_to_queue() {
    if (!sent_.packed.empty() || !sent_.words.empty())
      keep_until_done(queue_, std::make_shared<sent_bytes>(std::move(sent_)));
  }

  /// Enqueues the transfers back. Wait for the queue, and then call `finish_receiving`.
  void start_receiving(const work& launch) {
    if (places_.access == host_access::wrap)
      for (const region& one : places_.regions)
        if (!one.written.empty()) queue_.commands->map(*wrappers_[one.home]);
    if (places_.access != host_access::copy) return;
    receive_packed(launch);
    for (const written_range& range : unpacked_writes_)
      if (!range.is_staged)
        transfer(launch, direction::to_host, home_of(*range.holder), on_device(*range.holder, range.bytes),
                 bytes_of(results_) + range.result);
  }

  /// `write_unit` is the form's.
  void finish_receiving(std::size_t write_unit) {
    if (places_.access == host_access::wrap) unmap();
    if (places_.access != host_access::copy) return;
    // These hold the lock, so they come after the wait for the kernel.
    for (const written_range& range : unpacked_writes_)
      if (range.is_staged) stage(begin_work(queue_, "captures"), direction::to_host, range, write_unit);
    for (const written_range& range : unpacked_writes_)
      if (!range.is_staged)
        merge_changes(range.bytes, bytes_of(originals_) + range.original, bytes_of(results_) + range.result,
                      write_unit);
    for (const region& one : places_.regions) {
      if (!one.is_packed) continue;
      for (const interval bytes : one.written) {
        const std::size_t at = one.offset + (bytes.begin - one.bytes.begin);
        merge_changes(bytes, &sent_.packed[at], bytes_of(results_) + at, write_unit);
      }
    }
  }

private:
  /// Part of a region that is not packed.
  struct written_range {
    const region* holder;
    interval bytes;
    bool is_staged;
    std::size_t original, result; ///< Its places in `originals_` and `results_`.
  };
  /// What transfers to the device read.
  struct sent_bytes {
    std::vector<std::byte> packed;
    std::vector<std::vector<std::uint64_t>> words;
  };

  void get_homes() {
    if (places_.access == host_access::wrap)
      for (const region& one : places_.regions)
        homes_.push_back(wrappers_.emplace_back(queue_.device.driver->wrap(one.bytes, !one.written.empty()))->argument);
    if (places_.access != host_access::copy) return;
    for (const std::size_t size : places_.home_sizes) homes_.push_back(reserve(size).memory->argument);

    std::size_t originals = 0, results = 0;
    for (const region& one : places_.regions)
      if (one.is_packed && !one.written.empty()) results = one.offset + one.bytes.size();
    for (const region& one : places_.regions) {
      if (one.is_packed) continue;
      for (const interval bytes : one.written) {
        const bool is_staged = is_worth_staging(queue_.device.info, bytes.size());
        unpacked_writes_.push_back({&one, bytes, is_staged, originals, results});
        originals += bytes.size();
        if (!is_staged) results += bytes.size();
      }
    }
    if (originals != 0) originals_ = queue_.borrow_host_block(originals);
    if (results != 0) results_ = queue_.borrow_host_block(results);
  }

  allocation& home_of(const region& one) const { return *blocks_[one.home]; }
  interval on_device(const region& holder, interval bytes) const {
    return home_of(holder).part(holder.offset + (bytes.begin - holder.bytes.begin), bytes.size());
  }

  void send_packed(const work& launch) {
    if (places_.packed_size == 0) return;
    sent_.packed.resize(places_.packed_size);
    for (const region& one : places_.regions)
      if (one.is_packed) std::memcpy(&sent_.packed[one.offset], as_pointer(one.bytes.begin), one.bytes.size());
    transfer(launch, direction::to_device, *blocks_[0], blocks_[0]->part(0, places_.packed_size), sent_.packed.data());
  }

  void send_unwritten(const work& launch, const region& holder, interval bytes) {
    if (bytes.empty()) return;
    transfer_soon(launch, heap_, direction::to_device, home_of(holder), on_device(holder, bytes),
                  as_pointer(bytes.begin));
  }

  /// Keeps a copy of what it sends, to tell the kernel's changes by.
  void send_written(const work& launch, const written_range& range) {
    if (range.is_staged) return stage(launch, direction::to_device, range, 1);
    std::byte* original = bytes_of(originals_) + range.original;
    std::memcpy(original, as_pointer(range.bytes.begin), range.bytes.size());
    transfer(launch, direction::to_device, home_of(*range.holder), on_device(*range.holder, range.bytes), original);
  }

  void stage(const work& doing, direction way, const written_range& range, std::size_t write_unit) {
    const host_end host{as_pointer(range.bytes.begin), bytes_of(originals_) + range.original, write_unit};
    transfer_staged(doing, heap_, way, home_of(*range.holder), on_device(*range.holder, range.bytes), host);
  }

  /// Packed regions that were written come back in runs, so that no input between them does.
  void receive_packed(const work& launch) {
    interval run; // Of offsets.
    const auto end_run = [&] {
      if (run.empty()) return;
      transfer(launch, direction::to_host, *blocks_[0], blocks_[0]->part(run.begin, run.size()),
               bytes_of(results_) + run.begin);
      run = {};
    };
    for (const region& one : places_.regions) {
      if (!one.is_packed) continue;
      if (one.written.empty())
        end_run();
      else
        run.include(interval::at(one.offset, one.bytes.size()));
    }
    end_run();
  }

  /// Not every driver takes this before the map is done.
  void unmap() {
    if (!places_.writes_host()) return;
    for (const region& one : places_.regions)
      if (!one.written.empty()) queue_.commands->unmap(*wrappers_[one.home]);
    queue_.commands->finish();
  }

  queue_state& queue_;
  device_heap& heap_;
  const placement& places_;
  std::vector<memory_argument> homes_;
  std::vector<device_block> blocks_; ///< The homes of copies come first.
  std::vector<std::unique_ptr<device_memory>> wrappers_;
  std::vector<written_range> unpacked_writes_;
  sent_bytes sent_;
  host_block originals_{nullptr, {}}, results_{nullptr, {}};
};

} // namespace ferry::detail
