// Bytes of chunks that must stay open. They go into their mirror for one launch, and what it changes comes back.
#pragma once

#include <ferry/runtime/managed/protector.hpp>
#include <ferry/runtime/memory/commands.hpp>
#include <ferry/runtime/memory/merge.hpp>
#include <ferry/runtime/memory/mirror.hpp>

namespace ferry::detail {

class travellers {
public:
  void add(const mirrored_use& use) {
    for_each_readable(use.bytes, [&](interval bytes) { parts_.push_back({bytes, use.place, use.written}); });
  }

  bool is_empty() const { return parts_.empty(); }
  bool has_results() const {
    return std::any_of(parts_.begin(), parts_.end(), [](const part& one) { return one.written; });
  }

  /// Returns the number of bytes.
  std::size_t send(const work& doing) {
    if (parts_.empty()) return 0;
    const std::size_t size = lay_out();
    sent_ = std::make_shared<host_block>(doing.queue.borrow_host_block(size));
    for (const part& one : parts_) {
      std::byte* const copy = bytes_of(*sent_) + one.offset;
      std::memcpy(copy, as_pointer(one.bytes.begin), one.bytes.size());
      transfer(doing, direction::to_device, *one.place->memory, one.place->on_device(one.bytes), copy);
    }
    if (has_results())
      results_ = doing.queue.borrow_host_block(size);
    else
      keep_until_done(doing.queue, sent_);
    return size;
  }

  /// Returns the number of bytes.
  std::size_t start_receiving(const work& doing) {
    std::size_t size = 0;
    for (const part& one : parts_) {
      if (!one.written) continue;
      transfer(doing, direction::to_host, *one.place->memory, one.place->on_device(one.bytes),
               bytes_of(results_) + one.offset);
      size += one.bytes.size();
    }
    return size;
  }

  /// Another launch may have protected the chunks meanwhile, so the lock of `residency` must not be held.
  void finish_receiving(std::size_t write_unit) {
    for (const part& one : parts_)
      if (one.written)
        merge_changes(one.bytes, bytes_of(*sent_) + one.offset, bytes_of(results_) + one.offset, write_unit);
  }

private:
  struct part {
    interval bytes;
    mirror* place;
    bool written;
    std::size_t offset = 0; ///< In both copies.
  };

  /// Makes parts that overlap one, so that each byte is read once. Returns their size.
  std::size_t lay_out() {
    std::sort(parts_.begin(), parts_.end(), [](const part& a, const part& b) { return a.bytes.begin < b.bytes.begin; });
    std::vector<part> merged;
    for (const part& next : parts_) {
      // A transfer costs more than a few bytes between two parts of one chunk.
      const bool joins =
          !merged.empty() && merged.back().place == next.place && next.bytes.begin <= pages_of(merged.back().bytes).end;
      if (!joins) merged.push_back(next);
      merged.back().bytes.include(next.bytes);
      merged.back().written |= next.written;
    }
    parts_ = std::move(merged);
    std::size_t size = 0;
    for (part& one : parts_) one.offset = std::exchange(size, size + one.bytes.size());
    return size;
  }

  std::vector<part> parts_;
  std::shared_ptr<host_block> sent_;
  host_block results_{nullptr, {}};
};

} // namespace ferry::detail
