// Says which allocation an address lies in.
#pragma once

#include <ferry/runtime/memory/allocation.hpp>

#include <atomic>
#include <map>

namespace ferry::detail {

/// Addresses up to and including the end of `addresses`, which all lie in one allocation or in none.
struct stretch {
  interval addresses{1, 0};
  allocation* memory = nullptr;
};

class address_book {
public:
  FERRY_DETAIL_SHARED static address_book& instance() {
    static auto* const book = [] {
      const runtime_scope own_allocations;
      return new address_book;
    }();
    return *book;
  }

  void add(interval addresses, allocation* memory) {
    const std::lock_guard lock(mutex_);
    entries_[addresses.end] = {addresses.begin, memory};
    ++edition_;
  }
  void remove(interval addresses) {
    const std::lock_guard lock(mutex_);
    entries_.erase(addresses.end);
    ++edition_;
  }
  stretch stretch_at(std::uintptr_t address) {
    const std::lock_guard lock(mutex_);
    const auto next = entries_.lower_bound(address);
    const bool is_last = next == entries_.end();
    const std::uintptr_t after_previous = next == entries_.begin() ? 0 : std::prev(next)->first + 1;
    if (is_last || address < next->second.first)
      return {{after_previous, is_last ? ~std::uintptr_t{0} : next->second.first - 1}, nullptr};
    // An allocation may start at the end of another, which that address then belongs to.
    return {{std::max(next->second.first, after_previous), next->first}, next->second.second};
  }
  allocation* find(std::uintptr_t address) { return stretch_at(address).memory; }
  /// While it stays the same, so do the answers of `find`.
  std::uint64_t edition() const { return edition_; }
  /// `visit` must not use the book.
  void for_each(auto visit) {
    const std::lock_guard lock(mutex_);
    for (const auto& entry : entries_) visit(*entry.second.second);
  }
  /// For `fork`, so that the child gets a book that no thread is writing.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

private:
  std::mutex mutex_;
  std::atomic<std::uint64_t> edition_{0};
  std::map<std::uintptr_t, std::pair<std::uintptr_t, allocation*>> entries_; ///< By their ends.
};

/// The book's recent answers, to be had without its lock: the latest for each capture, and others by their address.
class address_cache {
public:
  /// Call it before each round of questions.
  void refresh() {
    const std::uint64_t edition = address_book::instance().edition();
    if (std::exchange(edition_, edition) != edition) known_.fill({});
  }

  allocation* find(std::uintptr_t address, std::size_t capture) {
    stretch& known = known_[capture % known_.size()];
    if (!known.addresses.holds(address)) known = look_up(address);
    return known.memory;
  }

private:
  struct dated_stretch {
    stretch answer;
    std::uint64_t edition = 0;
  };

  const stretch& look_up(std::uintptr_t address) {
    // Buffers are aligned, so the low bits say little.
    constexpr std::uint64_t scatter = 0x9e3779b97f4a7c15;
    dated_stretch& entry = by_address_[address * scatter >> (64 - hash_bits)];
    if (entry.edition != edition_ || !entry.answer.addresses.holds(address))
      entry = {address_book::instance().stretch_at(address), edition_};
    return entry.answer;
  }

  static constexpr unsigned hash_bits = 10;
  std::array<stretch, 32> known_;
  std::vector<dated_stretch> by_address_ = std::vector<dated_stretch>(1U << hash_bits);
  std::uint64_t edition_ = 0;
};

/// The allocation that holds all of `bytes`; null if they are on the host.
inline allocation* owner_of(interval bytes) {
  allocation* memory = address_book::instance().find(bytes.begin);
  if (memory && bytes.end > memory->addresses.end)
    raise({"a range reaches ", bytes.end - memory->addresses.end, " bytes past the end of its buffer"});
  return memory;
}

} // namespace ferry::detail
