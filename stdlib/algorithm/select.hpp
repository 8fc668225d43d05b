// Stable selection. `test` is given an element and its index. The matches go to `out`, as far as there is room, and the
// other elements to `rest`. Both forms return how many match.
#pragma once

#include <ferry/stdlib/algorithm/tiles.hpp>

namespace ferry::detail {

template <class T> T read_one(queue& q, std::span<T> element) {
  T value{};
  ferry::copy(q, element, std::span(&value, 1));
  return value;
}

/// Stands for `rest` where only the matches are wanted.
struct no_rest {};

/// Turns the counts from the second on into running totals from 0. A template, so that only its users get its kernel.
template <class Count> void total_up(queue& q, std::span<Count> counts) {
  ferry::parallel_for(q, 1, [counts](std::size_t) {
    counts[0] = 0;
    for (std::size_t i = 1; i < counts.size(); ++i) counts[i] += counts[i - 1];
  });
}

template <class In, class Out, class Test, class Rest>
std::size_t select_parts(queue& q, const algorithm_plan& plan, In in, Out out, const Test& test, Rest rest) {
  const parts work(plan, in.size());
  const scratch<decltype(in.size())> memory(q, work.count + 1);
  const std::span starts = memory.span();
  ferry::parallel_for(q, work.count, plan.part_settings, [test, in, starts, work](std::size_t part) {
    std::size_t count = 0;
    for (std::size_t i = work.begin(part); i < work.end(part); ++i) count += test(*at(in, i), i);
    starts[part + 1] = count;
  });
  total_up(q, starts);
  ferry::parallel_for(q, work.count, plan.part_settings, [=](std::size_t part) {
    constexpr bool has_rest = !std::is_same_v<Rest, no_rest>;
    // Every element is written and most are overwritten, which is cheaper than a branch that cannot be predicted.
    constexpr bool writes_all = !has_rest && is_span<In> && is_span<Out> && std::is_same_v<value_of<In>, value_of<Out>>;
    const std::size_t full = std::min(starts[part + 1], out.size());
    for (std::size_t i = work.begin(part), next = starts[part]; (has_rest || next < full) && i < work.end(part); ++i) {
      const bool matches = test(*at(in, i), i);
      if (matches || writes_all)
        *at(out, next) = *at(in, i);
      else if constexpr (has_rest)
        *at(rest, i - next) = *at(in, i);
      next += matches;
    }
  });
  return read_one(q, starts.last(1));
}

template <class T> inline constexpr unsigned select_run_length = std::clamp<unsigned>(96 / sizeof(T), 1, 24);

/// Takes fewer than 2^32 elements.
template <class In, class Out, class Test, class Rest, class T = value_of<In>, unsigned Run = select_run_length<T>>
std::size_t select_tiles(queue& q, In in, Out out, const Test& test, Rest rest) {
  static constexpr unsigned tile_size = tile_items * Run;
  static constexpr bool has_rest = !std::is_same_v<Rest, no_rest>;
  const std::size_t tiles = (in.size() - 1) / tile_size + 1;
  const tile_chain<std::uint32_t> chain(q, tiles);
  ferry::parallel_items(q, tiles, tile_items, [=, status = chain.status(), tickets = chain.tickets()](item<1> it) {
    const std::uint32_t tile = take_tile(it, *tickets.data());
    const std::size_t start = std::size_t{tile} * tile_size;
    const auto size = static_cast<unsigned>(std::min<std::size_t>(in.size() - start, tile_size));
    const sub_group lanes = it.sub_group();
    const auto width = static_cast<unsigned>(lanes.max_size()), lane = static_cast<unsigned>(lanes.local_id());
    // Each sub-group takes a stretch of the tile, a row at a time. It packs its matches in local memory from the start
    // of that stretch, and the rest from its end.
    const unsigned stretch = static_cast<unsigned>(lanes.group_id()) * width * Run, first = stretch + lane;
    const unsigned last_place = width * Run - 1;
    maybe<T>* packed = group_array<maybe<T>, tile_size>() + stretch;
    std::uint32_t count = 0;
    const auto pack = [&](unsigned row, bool matches, const maybe<T>& value) {
      const std::uint64_t votes = ferry_device_ballot(true, matches);
      const auto among = [&](std::uint64_t mask) {
        return width <= 32 ? std::popcount(static_cast<std::uint32_t>(votes & mask)) : std::popcount(votes & mask);
      };
      const unsigned earlier = count + among((std::uint64_t{1} << lane) - 1);
      if (matches || has_rest) packed[matches ? earlier : last_place - (row * width + lane - earlier)] = value;
      count += among(~std::uint64_t{0} >> (64 - width));
    };
    const auto index_in = [&](unsigned row) { return start + first + row * width; };
    if (size == tile_size) {
      auto from = at(in, start + first);
      maybe<T> values[Run];
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < Run; ++k) values[k].set(*(from + k * width));
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < Run; ++k) pack(k, test(std::as_const(values[k].value), index_in(k)), values[k]);
    } else {
      for (unsigned k = 0; k * width < std::min(size, Run * width); ++k) {
        maybe<T> own;
        const bool exists = first + k * width < size;
        if (exists) own.set(*at(in, index_in(k)));
        pack(k, exists && test(std::as_const(own.value), index_in(k)), own);
      }
    }

    std::plus<> plus;
    const sums_in_group sums = sum_sub_groups(it, count, tile_items / width, plus);
    const maybe<std::uint32_t> earlier_tiles = chain_tile(it, status.data(), tile, sums.total.value, plus);
    const std::size_t before = (tile == 0 ? 0 : earlier_tiles.value) + (stretch == 0 ? 0 : sums.before.value);
    if constexpr (has_rest) {
      const unsigned others = std::min(size - std::min(stretch, size), width * Run) - count;
      for (unsigned i = lane; i < others; i += width)
        *(at(rest, start + stretch - before) + i) = packed[last_place - i].value;
    }
    count = static_cast<std::uint32_t>(std::min<std::size_t>(count, out.size() - std::min(before, out.size())));
    for (unsigned i = lane; i < count; i += width) *(at(out, before) + i) = packed[i].value;
  });
  maybe<std::uint32_t> total;
  read_one(q, chain.status().last(1)).peek(total);
  return total.value;
}

/// A test that has been made for each element beforehand.
struct flagged {
  std::span<const std::uint8_t> flags;

  bool operator()(const auto&, std::size_t i) const { return flags.data()[i] != 0; }
};

inline bool can_select_in_tiles(const algorithm_plan& plan, std::size_t size) { return plan.tiles && size >> 32 == 0; }

/// `test` may see an element twice. With a `rest`, `out` must have room for all matches.
template <class In, class Out, class Test, class Rest = no_rest>
std::size_t select(queue& q, const algorithm_plan& plan, In in, Out out, const Test& test, Rest rest = {}) {
  if (in.size() == 0) return 0;
  if constexpr (portable<value_of<In>>)
    if (can_select_in_tiles(plan, in.size())) return select_tiles(q, in, out, test, rest);
  return select_parts(q, plan, in, out, test, rest);
}

/// As `select`, but `holds` is given only the index, and once.
template <class In, class Out, class Holds, class Rest = no_rest>
std::size_t select_where(queue& q, const algorithm_plan& plan, In in, Out out, const Holds& holds, Rest rest = {}) {
  if (in.size() == 0) return 0;
  if constexpr (portable<value_of<In>>)
    if (can_select_in_tiles(plan, in.size()))
      return select_tiles(q, in, out, [holds](const auto&, std::size_t i) -> bool { return holds(i); }, rest);
  const scratch<std::uint8_t> flags(q, in.size());
  detail::for_indices(q, in.size(), [holds, flags = flags.span()](std::size_t i) { flags.data()[i] = holds(i); });
  return select_parts(q, plan, in, out, flagged{flags.span()}, rest);
}

/// `ferry::copy_if`. Spans may overlap.
template <class In, class Out, class Test>
std::size_t copy_matches(queue& q, const algorithm_plan& plan, In in, Out out, Test& test) {
  if (in.size() == 0) return 0;
  const traced_step step(q, "copy_if");
  const std::size_t room = out.size();
  if constexpr (is_span<Out>) out = out.first(std::min(in.size(), room));
  const device_copy from(q, in);
  const device_copy to(q, out, contents::overwritten);
  In source = from.elements();
  std::optional<scratch<value_of<In>>> apart;
  if constexpr (is_span<In> && is_span<Out> && plain<value_of<In>>)
    if (overlap(source, to.elements())) {
      ferry::copy(q, source, apart.emplace(q, in.size()).span());
      source = apart->span();
    }
  const auto matches = [&test](const auto& value, std::size_t) { return static_cast<bool>(test(value)); };
  const std::size_t count = select(q, plan, source, to.elements(), matches);
  if (count > room) throw_short_range("copy_if", "its output", room, count);
  to.write_back(count);
  note_result(step, "out", out, count);
  return count;
}

} // namespace ferry::detail
