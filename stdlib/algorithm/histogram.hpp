#pragma once

#include <ferry/reduce.hpp>
#include <ferry/stdlib/algorithm/sequence.hpp>

namespace ferry::detail {

/// Adds to `bins`. With few bins, each group counts in memory of its own first.
template <class In, class Count, class Choose>
void add_to_histogram(queue& q, In in, std::span<Count> bins, Choose& choose) {
  static constexpr std::size_t few_bins = 4096, longest_part = std::size_t{1} << 31;
  const auto count_in = [&choose](auto* counts, std::size_t size, const value_of<In>& element) {
    if (const auto bin = static_cast<std::size_t>(choose(element)); bin < size)
      std::atomic_ref(counts[bin]).fetch_add(1, std::memory_order_relaxed);
  };
  const partition work(q, in.size(), {});
  if (bins.size() > few_bins || work.length < bins.size() || work.length > longest_part)
    return ferry::parallel_for(q, in.size(),
                               [count_in, in, bins](std::size_t i) { count_in(bins.data(), bins.size(), *at(in, i)); });
  ferry::parallel_groups(q, work.parts, work.settings, [count_in, in, bins, length = work.length](group<1> g) {
    std::uint32_t counts[few_bins];
    const std::size_t first = g.group_id() * length;
    g.parallel_for(bins.size(), [&](std::size_t bin) { counts[bin] = 0; });
    g.parallel_for(std::min(length, in.size() - first),
                   [&](std::size_t i) { count_in(counts, bins.size(), *at(in, first + i)); });
    g.parallel_for(bins.size(), [&](std::size_t bin) {
      if (counts[bin] != 0)
        std::atomic_ref(bins.data()[bin]).fetch_add(static_cast<Count>(counts[bin]), std::memory_order_relaxed);
    });
  });
}

} // namespace ferry::detail
