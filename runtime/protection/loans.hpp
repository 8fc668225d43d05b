// Keeps memory at home for those that cannot take a fault, and serves those that can. All of it is safe in a signal
// handler and keeps `errno`. Addresses that cannot be protected cost a few comparisons.
#pragma once

#include <ferry/runtime/protection/requests.hpp>

#include <algorithm>
#include <execinfo.h>
#include <utility>

namespace ferry::detail {

/// What the borrower may do with the bytes.
enum class loan_kind : std::uint8_t { read, write };

inline chunk_state state_for(loan_kind kind) {
  return kind == loan_kind::read ? chunk_state::read_only : chunk_state::open;
}

/// The code that has touched memory, as far as the trace wants to know.
class caller_list {
public:
  /// `origin` is the faulting instruction, or null in a call of Ferry's own.
  explicit caller_list(const void* origin);
  std::span<void* const> frames() const { return {frames_ + first_, frames_ + count_}; }

private:
  static constexpr int most_frames = 24;
  void* frames_[most_frames];
  int first_ = 0, count_ = 0;
};

/// Brings the bytes home, and keeps them usable until `take_back` is called with the same.
inline void lend(interval bytes, loan_kind kind) {
  bool is_ready = true;
  for (chunk& one : chunks_over(bytes)) {
    ++one.loans;
    is_ready &= one.state <= state_for(kind);
  }
  if (is_ready) return;
  const caller_list callers(nullptr);
  home_request request{bytes, state_for(kind), false, callers.frames()};
  home_requests.submit(request);
}

inline void take_back(interval bytes) {
  for (chunk& one : chunks_over(bytes)) --one.loans;
}

class loan : immovable {
public:
  loan(interval bytes, loan_kind kind) : bytes_(bytes) { lend(bytes, kind); }
  ~loan() { take_back(bytes_); }

private:
  interval bytes_;
};

/// A loan that ends when the memory is freed: for stacks, and for what the system holds on to.
inline void keep_at_home(interval bytes) {
  const loan meanwhile(bytes, loan_kind::write);
  // So that the heap says when it is freed.
  if (managed_heap::holds(bytes.begin)) managed_heap::instance().watch(bytes.begin);
  for (chunk& one : chunks_over(bytes))
    if (!one.is_kept.exchange(true)) ++one.loans;
}

/// Opens all chunks. A later launch may protect them again.
inline void bring_all_home() {
  if (!protection_has_begun) return;
  home_request request{{}, chunk_state::open};
  home_requests.submit(request);
}

/// For the handler of SIGSEGV. Returns whether to try the access again; otherwise the fault is not Ferry's.
inline bool serve_fault(std::uintptr_t address, loan_kind kind, const void* instruction) {
  if (!protection_has_begun || !may_be_protected(address)) return false;
  // Another thread may have brought the chunk home since the fault. If nothing has changed since this thread last
  // tried, the access is wild, or the program has protected the page itself.
  [[gnu::tls_model("initial-exec")]] static thread_local std::uint64_t edition_at_last_try = 0;
  const caller_list callers(instruction);
  home_request request{interval::at(address, 1), state_for(kind), true, callers.frames()};
  home_requests.submit(request);
  const std::uint64_t edition = protection_edition;
  return std::exchange(edition_at_last_try, edition) != edition;
}

inline caller_list::caller_list(const void* origin) {
  if (!faults_name_callers) return;
  count_ = backtrace(frames_, most_frames);
  if (void** found = std::find(frames_, frames_ + count_, origin); found != frames_ + count_)
    first_ = static_cast<int>(found - frames_);
}

} // namespace ferry::detail
