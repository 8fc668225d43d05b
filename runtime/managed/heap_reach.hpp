// All the memory that can be protected and that pointers lead to from some chunks. The lock of `residency` must be
// held.
#pragma once

#include <ferry/runtime/managed/residency.hpp>

#include <set>
#include <unordered_set>

namespace ferry::detail {

struct heap_reach {
  std::vector<interval> runs;          ///< Spans that touch and share a segment are one. In order.
  std::vector<std::uintptr_t> spans;   ///< Their starts.
  std::vector<std::uintptr_t> outside; ///< See `links`.
  /// Chunks that the host can change unseen. What they lead to is included only as it was.
  std::vector<std::uintptr_t> unsettled;
  std::vector<std::uintptr_t> unused; ///< Chunks that words lead to, but that have no block.
  std::uint64_t links_edition = 0;

  bool has(std::uintptr_t address) const {
    const auto run = std::partition_point(runs.begin(), runs.end(), [&](interval one) { return one.end <= address; });
    return run != runs.end() && run->begin <= address;
  }

  bool has_looked_at(std::uintptr_t root) const {
    return has(root) || std::binary_search(unused.begin(), unused.end(), root);
  }

  /// Whether it still holds for a later launch, and has all that the chunks lead to.
  bool serves(const residency& state, std::span<const std::uintptr_t> roots) const {
    const auto is_covered = [&](std::uintptr_t root) {
      return has(root) || (has_looked_at(root) && managed_heap::instance().block_at(root).empty());
    };
    // One that a launch has protected since can have lasting links.
    const auto is_open = [](std::uintptr_t address) { return chunk_at(address).state == chunk_state::open; };
    return links_edition == state.links_edition && std::all_of(roots.begin(), roots.end(), is_covered) &&
           std::all_of(unsettled.begin(), unsettled.end(), is_open);
  }
};

class link_follower {
public:
  /// With `protects`, what is scanned becomes read-only, so that it need not be scanned again until the host writes it.
  link_follower(residency& state, const link_scanner& scanner, bool protects)
      : state_(state), scanner_(scanner), protects_(protects) {}

  heap_reach from(std::span<const std::uintptr_t> roots) {
    for (const std::uintptr_t root : roots) add(root);
    while (!pending_.empty()) {
      const std::uintptr_t address = pending_.back();
      pending_.pop_back();
      const heap_span* span = state_.span_at(address, *scanner_.record);
      if (!span)
        result_.unused.push_back(address);
      else if (spans_.emplace(span->bytes.begin, span).second)
        look_inside(span->bytes);
    }
    return gather();
  }

private:
  void add(std::uintptr_t chunk_address) {
    if (seen_.insert(chunk_address).second) pending_.push_back(chunk_address);
  }

  void add(const links& found) {
    for (const std::uintptr_t address : found.chunks) add(address);
    result_.outside.insert(result_.outside.end(), found.outside.begin(), found.outside.end());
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
    for (const auto& [start, span] : spans_) {
      const bool continues = !result_.runs.empty() && result_.runs.back().end == start && span->segment.begin < start;
      if (!continues) result_.runs.emplace_back();
      result_.runs.back().include(span->bytes);
      result_.spans.push_back(start);
    }
    sort_and_merge(result_.outside);
    sort_and_merge(result_.unused);
    result_.links_edition = state_.links_edition;
    return std::move(result_);
  }

  residency& state_;
  const link_scanner& scanner_;
  const bool protects_;
  std::vector<std::uintptr_t> pending_;
  std::unordered_set<std::uintptr_t> seen_;
  std::set<std::shared_ptr<const links>> shared_;
  std::map<std::uintptr_t, const heap_span*> spans_;
  heap_reach result_;
};

} // namespace ferry::detail
