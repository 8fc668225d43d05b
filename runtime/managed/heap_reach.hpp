// All the memory that can be protected and that pointers lead to from some chunks. The lock of `residency` must be
// held.
#pragma once

#include <ferry/runtime/managed/residency.hpp>

#include <set>
#include <unordered_set>

namespace ferry::detail {

struct heap_reach {
  std::vector<interval> runs;        ///< Whole spans, each run within a segment. In order.
  std::vector<std::uintptr_t> spans; ///< Their starts.
  links beyond;                      ///< To what cannot be protected. It has no chunks.
  /// Chunks that the host can change unseen. What they lead to is included only as it was.
  std::vector<std::uintptr_t> unsettled;
  std::vector<std::uintptr_t> unused; ///< Chunks that words lead to, but that have no block.
  std::uint64_t links_edition = 0;
  /// Bytes that may still be added before a new search, which leaves out what nothing leads to any more.
  std::size_t room_to_grow = 0;

  bool has(std::uintptr_t address) const {
    const auto run = std::partition_point(runs.begin(), runs.end(), [&](interval one) { return one.end <= address; });
    return run != runs.end() && run->begin <= address;
  }

  void remove(interval span) {
    const auto run =
        std::partition_point(runs.begin(), runs.end(), [&](interval one) { return one.end <= span.begin; });
    const interval after{span.end, std::exchange(run->end, span.begin)};
    runs.insert(run + 1, after);
    std::erase_if(runs, [](interval one) { return one.empty(); });
    std::erase(spans, span.begin);
    std::erase_if(unsettled, [&](std::uintptr_t address) { return span.covers(interval::at(address, 1)); });
  }

  /// Whether it still holds for a later launch, and has all that the chunks lead to.
  bool serves(const residency& state, const std::vector<std::uintptr_t>& roots) const {
    const auto is_covered = [&](std::uintptr_t root) {
      if (has(root)) return true;
      return std::binary_search(unused.begin(), unused.end(), root) && managed_heap::instance().block_at(root).empty();
    };
    // One that a launch has protected since can have lasting links.
    const auto is_open = [](std::uintptr_t address) { return chunk_at(address).state == chunk_state::open; };
    return links_edition == state.changed_links.edition() && std::all_of(roots.begin(), roots.end(), is_covered) &&
           std::all_of(unsettled.begin(), unsettled.end(), is_open);
  }
};

class link_follower {
public:
  /// With `protects`, what is scanned becomes read-only, so that it need not be scanned again until the host writes it.
  link_follower(residency& state, const link_scanner& scanner, bool protects)
      : state_(state), scanner_(scanner), protects_(protects) {}

  /// Call one of these two, once.
  heap_reach from(const std::vector<std::uintptr_t>& roots) {
    follow(roots);
    result_.room_to_grow = bytes_found_ / 4;
    return gather();
  }

  /// The same, but looks only at what has changed since an earlier search. Empty if a new search is due.
  std::optional<heap_reach> onward_from(const heap_reach& earlier, const std::vector<std::uintptr_t>& roots) {
    const auto changes = state_.changed_links.since(earlier.links_edition);
    if (!changes) return {};
    result_ = earlier;
    for (const auto& [bytes, is_freed] : *changes) {
      if (!is_freed || !result_.has(bytes.begin)) continue;
      result_.remove(bytes);
      // It may be in use again.
      add(bytes.begin);
    }
    std::vector<std::uintptr_t> doubtful = std::exchange(result_.unsettled, {});
    for (const auto& [bytes, is_freed] : *changes)
      if (!is_freed && result_.has(bytes.begin)) doubtful.push_back(bytes.begin);
    sort_and_merge(doubtful);
    for (const std::uintptr_t address : doubtful) look_inside(interval::at(address, chunk_size));
    follow(roots);
    if (bytes_found_ > result_.room_to_grow) return {};
    result_.room_to_grow -= bytes_found_;
    return gather();
  }

private:
  void follow(const std::vector<std::uintptr_t>& roots) {
    for (const std::uintptr_t root : roots) add(root);
    while (!pending_.empty()) {
      const std::uintptr_t address = pending_.back();
      pending_.pop_back();
      // A word that was found before its chunk became a library's is a stale one.
      const heap_span* span = library_slab_at(address).empty() ? state_.span_at(address, *scanner_.record) : nullptr;
      if (!span) {
        result_.unused.push_back(address);
      } else if (spans_.emplace(span->bytes.begin, span).second) {
        bytes_found_ += span->bytes.size();
        look_inside(span->bytes);
      }
    }
  }

  void add(std::uintptr_t chunk_address) {
    if (!result_.has(chunk_address) && seen_.insert(chunk_address).second) pending_.push_back(chunk_address);
  }

  void add(const links& found) {
    for (const std::uintptr_t address : found.chunks) add(address);
    links& beyond = result_.beyond;
    beyond.outside.insert(beyond.outside.end(), found.outside.begin(), found.outside.end());
    beyond.slabs.insert(beyond.slabs.end(), found.slabs.begin(), found.slabs.end());
  }

  void look_inside(interval span) {
    const auto lacks_links = [](const chunk& one) { return !one.has_links; };
    for_each_run(span, lacks_links, [&](interval run) {
      state_.bring_home(run, chunk_state::read_only);
      if (protects_) state_.make_read_only(run);
    });
    for (std::uintptr_t address = span.begin; address != span.end; address += chunk_size) {
      std::shared_ptr<const links> found = state_.links_of(address);
      if (!found) found = scan(address);
      // All chunks that one kernel wrote have the same links.
      if (shared_.insert(found).second) add(*found);
    }
  }

  std::shared_ptr<const links> scan(std::uintptr_t address) {
    links found;
    for_each_readable(interval::at(address, chunk_size), [&](interval bytes) { scanner_.scan(bytes, found); });
    found.tidy();
    const std::shared_ptr<const links> shared = std::make_shared<links>(std::move(found));
    if (chunk_at(address).state == chunk_state::open)
      result_.unsettled.push_back(address);
    else
      state_.set_links(address, shared);
    return shared;
  }

  heap_reach gather() {
    std::vector<interval>& runs = result_.runs;
    for (const auto& [start, span] : spans_) {
      const bool continues = !runs.empty() && runs.back().end == start && span->segment.begin < start;
      if (!continues) runs.emplace_back();
      runs.back().include(span->bytes);
      result_.spans.push_back(start);
    }
    std::sort(runs.begin(), runs.end(), [](interval a, interval b) { return a.begin < b.begin; });
    links& beyond = result_.beyond;
    beyond.tidy();
    std::erase_if(beyond.outside, [&](std::uintptr_t address) {
      return std::binary_search(beyond.slabs.begin(), beyond.slabs.end(), library_slab_at(address).begin);
    });
    sort_and_merge(result_.unused);
    result_.links_edition = state_.changed_links.edition();
    return std::move(result_);
  }

  residency& state_;
  const link_scanner& scanner_;
  const bool protects_;
  std::vector<std::uintptr_t> pending_;
  std::unordered_set<std::uintptr_t> seen_;
  std::set<std::shared_ptr<const links>> shared_;
  std::map<std::uintptr_t, const heap_span*> spans_;
  std::size_t bytes_found_ = 0; ///< Of `spans_`.
  heap_reach result_;           ///< It gets those only at the end.
};

} // namespace ferry::detail
