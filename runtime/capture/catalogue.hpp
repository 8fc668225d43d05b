// All host memory that a launch captures, whether its kernel uses it or not. A raw pointer has no extent of its own,
// so this is where one is looked up.
#pragma once

#include <ferry/runtime/capture/walk.hpp>

#include <span>
#include <utility>

namespace ferry::detail {

class catalogue {
public:
  explicit catalogue(std::vector<target> all) : targets_(std::move(all)) {
    std::sort(targets_.begin(), targets_.end(),
              [](const target& a, const target& b) { return a.bytes.begin < b.bytes.begin; });
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (clusters_.empty() || clusters_.back().bytes.end <= targets_[i].bytes.begin) clusters_.push_back({{}, i});
      clusters_.back().bytes.include(targets_[i].bytes);
      ++clusters_.back().count;
    }
  }

  const std::vector<target>& targets() const { return targets_; }

  /// Visits the targets that hold the address or end at it, and those that overlap them. Each is visited once in all.
  void take_around(std::uintptr_t address, auto visit) {
    auto next = std::partition_point(clusters_.begin(), clusters_.end(),
                                     [&](const cluster& one) { return one.bytes.end < address; });
    for (; next != clusters_.end() && next->bytes.holds(address); ++next)
      if (!std::exchange(next->is_taken, true))
        for (std::size_t i = 0; i < next->count; ++i) visit(targets_[next->first + i]);
  }

private:
  /// Targets that overlap.
  struct cluster {
    interval bytes;
    std::size_t first, count = 0;
    bool is_taken = false;
  };

  std::vector<target> targets_; ///< By their starts.
  std::vector<cluster> clusters_;
};

} // namespace ferry::detail
