// Stable selection. Both forms return how many elements match, and write only as many as there is room for.
#pragma once

#include <ferry/stdlib/algorithm/tiles.hpp>

namespace ferry::detail {

template <class T> T read_one(queue& q, std::span<T> element) {
  T value{};
  ferry::copy(q, element, std::span(&value, 1));
  return value;
}

template <class In, class Out, class Test>
std::size_t select_parts(queue& q, const algorithm_plan& plan, std::span<const In> in, std::span<Out> out, Test& test) {
  const parts work(plan, in.size());
  const scratch<std::size_t> memory(q, work.count + 1);
  const std::span starts = memory.span();
  ferry::parallel_for(q, work.count, plan.part_settings, [&test, in, starts, work](std::size_t part) {
    std::size_t count = 0;
    for (std::size_t i = work.begin(part); i < work.end(part); ++i) count += static_cast<bool>(test(in.data()[i]));
    starts[part + 1] = count;
  });
  ferry::parallel_for(q, 1, [starts](std::size_t) {
    starts[0] = 0;
    for (std::size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
  });
  ferry::parallel_for(q, work.count, plan.part_settings, [&test, in, out, starts, work](std::size_t part) {
    // Every element is written and most are overwritten, which is cheaper than a branch that cannot be predicted.
    const std::size_t full = std::min(starts[part + 1], out.size());
    for (std::size_t i = work.begin(part), at = starts[part]; at < full && i < work.end(part); ++i) {
      const bool matches = static_cast<bool>(test(in.data()[i]));
      if (matches || std::is_same_v<In, Out>) out.data()[at] = in.data()[i];
      at += matches;
    }
  });
  return read_one(q, starts.last(1));
}

template <class T> inline constexpr unsigned select_run_length = std::clamp<unsigned>(96 / sizeof(T), 1, 24);

/// Takes fewer than 2^32 elements.
template <class In, unsigned Run = select_run_length<In>, class Out, class Test>
std::size_t select_tiles(queue& q, std::span<const In> in, std::span<Out> out, Test& test) {
  static constexpr unsigned tile_size = tile_items * Run;
  const std::size_t tiles = (in.size() - 1) / tile_size + 1;
  const tile_chain<std::uint32_t> chain(q, tiles);
  ferry::parallel_items(
      q, tiles, tile_items, [&test, in, out, status = chain.status(), tickets = chain.tickets()](item<1> it) {
        const std::uint32_t tile = take_tile(it, *tickets.data());
        const std::size_t start = std::size_t{tile} * tile_size;
        const auto size = static_cast<unsigned>(std::min<std::size_t>(in.size() - start, tile_size));
        const sub_group lanes = it.sub_group();
        const auto width = static_cast<unsigned>(lanes.max_size()), lane = static_cast<unsigned>(lanes.local_id());
        // Each sub-group takes a stretch of the tile, a row at a time, and packs its matches in local memory.
        const unsigned first = static_cast<unsigned>(lanes.group_id()) * width * Run + lane;
        const In* from = in.data() + start + first;
        maybe<In>* packed = group_array<maybe<In>, tile_size>() + (first - lane);
        std::uint32_t count = 0;
        const auto pack = [&](bool matches, const maybe<In>& value) {
          const std::uint64_t votes = ferry_device_ballot(true, matches);
          const auto among = [&](std::uint64_t mask) {
            return width <= 32 ? std::popcount(static_cast<std::uint32_t>(votes & mask)) : std::popcount(votes & mask);
          };
          if (matches) packed[count + among((std::uint64_t{1} << lane) - 1)] = value;
          count += among(~std::uint64_t{0} >> (64 - width));
        };
        if (size == tile_size) {
          maybe<In> values[Run];
          FERRY_DETAIL_UNROLL
          for (unsigned k = 0; k < Run; ++k) values[k].set(from[k * width]);
          FERRY_DETAIL_UNROLL
          for (const maybe<In>& own : values) pack(static_cast<bool>(test(own.value)), own);
        } else {
          for (unsigned k = 0; k * width < std::min(size, Run * width); ++k) {
            maybe<In> own;
            const bool exists = first + k * width < size;
            if (exists) own.set(from[k * width]);
            pack(exists && test(std::as_const(own.value)), own);
          }
        }

        std::plus<> plus;
        const sums_in_group sums = sum_sub_groups(it, count, tile_items / width, plus);
        const maybe<std::uint32_t> earlier_tiles = chain_tile(it, status.data(), tile, sums.total.value, plus);
        const std::size_t at = (tile == 0 ? 0 : earlier_tiles.value) + (first == lane ? 0 : sums.before.value);
        count = static_cast<std::uint32_t>(std::min<std::size_t>(count, out.size() - std::min(at, out.size())));
        for (unsigned i = lane; i < count; i += width) (out.data() + at)[i] = packed[i].value;
      });
  maybe<std::uint32_t> total;
  read_one(q, chain.status().last(1)).peek(total);
  return total.value;
}

template <class In, class Out, class Test>
std::size_t select(queue& q, const algorithm_plan& plan, std::span<const In> in, std::span<Out> out, Test& test) {
  if (in.empty()) return 0;
  const traced_step step(q, "copy_if");
  const device_copy from(q, in);
  const device_copy to(q, out.first(std::min(in.size(), out.size())), device_copy<Out>::contents::overwritten);
  const scratch<In> apart(q, overlap(from.span(), to.span()) ? in.size() : 0);
  if (!apart.span().empty()) ferry::copy(q, from.span(), apart.span());
  const std::span<const In> source = apart.span().empty() ? from.span() : apart.span();
  const std::size_t count = [&] {
    if constexpr (sizeof(In) <= 96)
      if (plan.tiles && in.size() >> 32 == 0) return select_tiles(q, source, to.span(), test);
    return select_parts(q, plan, source, to.span(), test);
  }();
  if (count > out.size()) throw_short_range("copy_if", "its output", out.size(), count);
  to.write_back(count);
  step.result("out", out.first(count));
  return count;
}

} // namespace ferry::detail
