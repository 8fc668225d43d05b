// The buffers of MPI's requests, which are on loan from the call that starts one to the call that completes it.
#pragma once

#include <ferry/runtime/protection/loans.hpp>

#include <array>
#include <map>
#include <mutex>

namespace ferry::detail {

struct mpi_buffer {
  interval bytes;
  loan_kind kind = loan_kind::read;
};

/// What one operation sends and receives. Either may be empty.
struct mpi_buffers {
  std::array<mpi_buffer, 2> both;

  bool empty() const { return both[0].bytes.empty() && both[1].bytes.empty(); }
  void lend_all() const {
    for (const mpi_buffer& one : both) lend(one.bytes, one.kind);
  }
  void take_all_back() const {
    for (const mpi_buffer& one : both) take_back(one.bytes);
  }
};

/// Requests by their handles. MPI may give a handle to another thread before the call that freed it has returned, and
/// gives one handle to all requests that are complete at once. So each request also has a ticket, in order of creation.
class mpi_request_table {
public:
  using ticket = std::uint64_t;

  FERRY_DETAIL_SHARED static mpi_request_table& instance() {
    // It is never destroyed, since a static object's destructor may complete requests.
    static mpi_request_table* const table = [] {
      const runtime_scope own_allocations;
      return new mpi_request_table;
    }();
    return *table;
  }

  bool empty() const { return count_ == 0; }
  /// The requests that exist now have lower ones.
  ticket next_ticket() const { return next_ticket_; }

  /// The buffers must be on loan, unless the request is persistent.
  void add(std::uintptr_t handle, const mpi_buffers& buffers, bool is_persistent) {
    const runtime_scope own_allocations;
    const std::lock_guard lock(mutex_);
    requests_.emplace(key{handle, next_ticket_++}, request{buffers, is_persistent, !is_persistent});
    ++count_;
  }

  void start(std::uintptr_t handle) {
    mpi_buffers started;
    for_each(handle, next_ticket(), [&](request& one) {
      if (one.is_persistent && !std::exchange(one.is_active, true)) started = one.buffers;
      return true;
    });
    started.lend_all();
  }

  void complete(std::uintptr_t handle, ticket before) {
    for_each(handle, before, [](request& one) {
      if (std::exchange(one.is_active, false)) one.buffers.take_all_back();
      return one.is_persistent;
    });
  }

  /// Nothing will say when an active request is done with its buffers, so they stay at home until they are freed.
  void abandon(std::uintptr_t handle) {
    for_each(handle, next_ticket(), [](const request& one) {
      if (!one.is_active) return false;
      for (const mpi_buffer& buffer : one.buffers.both) keep_at_home(buffer.bytes);
      one.buffers.take_all_back();
      return false;
    });
  }

private:
  using key = std::pair<std::uintptr_t, ticket>;
  struct request {
    mpi_buffers buffers;
    bool is_persistent, is_active;
  };

  /// `visit` returns whether the request still exists.
  void for_each(std::uintptr_t handle, ticket before, auto visit) {
    const std::lock_guard lock(mutex_);
    for (auto it = requests_.lower_bound({handle, 0}); it != requests_.end() && it->first < key{handle, before};)
      it = visit(it->second) ? std::next(it) : requests_.erase(it);
    count_ = requests_.size();
  }

  std::mutex mutex_;
  std::map<key, request> requests_;
  std::atomic<std::size_t> count_{0};
  std::atomic<ticket> next_ticket_{0};
};

} // namespace ferry::detail
