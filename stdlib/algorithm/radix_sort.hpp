// A stable sort of arithmetic keys, a byte at a time from the least significant. The form for tiles follows Adinets
// and Merrill, "Onesweep: A Faster Least Significant Digit Radix Sort for GPUs", 2022.
#pragma once

#include <ferry/stdlib/algorithm/records.hpp>
#include <ferry/stdlib/algorithm/tiles.hpp>

namespace ferry::detail {

inline constexpr unsigned radix = 256;

template <class Key, bool Descending> struct digits {
  using bits = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;

  /// An unsigned number that sorts as the key does. The two zeros are equal.
  static bits ordered(Key key) {
    constexpr bits sign = bits{1} << (8 * sizeof(Key) - 1);
    bits value = 0;
    __builtin_memcpy(&value, &key, sizeof key);
    if constexpr (std::is_floating_point_v<Key>)
      value = value > sign ? ~value : value | sign;
    else if constexpr (std::is_signed_v<Key>)
      value ^= sign;
    return Descending ? ~value : value;
  }
  static unsigned of(Key key, unsigned pass) { return static_cast<unsigned>(ordered(key) >> (8 * pass)) % radix; }

  /// A key whose digits are all the highest.
  static Key last() {
    constexpr bits sign = bits{1} << (8 * sizeof(Key) - 1);
    bits value = Descending ? 0 : ~bits{0};
    if constexpr (std::is_floating_point_v<Key>)
      value = Descending ? ~bits{0} : ~sign;
    else if constexpr (std::is_signed_v<Key>)
      value ^= sign;
    Key key;
    __builtin_memcpy(&key, &value, sizeof key);
    return key;
  }
};

template <bool Descending, class Key, class Value>
void radix_pass_in_parts(queue& q, const algorithm_plan& plan, records<Key, Value> from, records<Key, Value> to,
                         unsigned pass) {
  using digit = digits<Key, Descending>;
  const parts work(plan, from.size());
  const scratch<std::size_t> memory(q, (work.count + 1) * radix);
  const std::span starts = memory.span().first(work.count * radix), totals = memory.span().last(radix);
  ferry::parallel_for(q, work.count, plan.part_settings, [keys = from.keys, starts, work, pass](std::size_t part) {
    std::size_t counts[radix]{};
    for (std::size_t i = work.begin(part); i < work.end(part); ++i) ++counts[digit::of(keys.data()[i], pass)];
    for (unsigned d = 0; d < radix; ++d) starts[part * radix + d] = counts[d];
  });
  ferry::parallel_for(q, radix, [starts, totals](std::size_t d) {
    std::size_t sum = 0;
    for (std::size_t i = d; i < starts.size(); i += radix) {
      const std::size_t count = starts[i];
      starts[i] = sum;
      sum += count;
    }
    totals[d] = sum;
  });
  ferry::parallel_for(q, work.count, plan.part_settings, [from, to, starts, totals, work, pass](std::size_t part) {
    std::size_t next[radix];
    std::size_t lower_digits = 0;
    for (std::size_t d = 0; d < radix; ++d) {
      next[d] = lower_digits + starts[part * radix + d];
      lower_digits += totals[d];
    }
    for (std::size_t i = work.begin(part); i < work.end(part); ++i)
      to.assign(next[digit::of(from.keys.data()[i], pass)]++, from, i);
  });
}

/// Counts the digits of all passes in one reading. `counts` starts as zeros.
template <bool Descending, class Key>
void count_digits(queue& q, std::span<const Key> keys, std::span<std::uint32_t> counts) {
  static constexpr unsigned run = 16, tile_size = tile_items * run;
  const std::size_t groups = std::min(8 * q.device().limits().compute_units, (keys.size() - 1) / tile_size + 1);
  ferry::parallel_items(q, groups, tile_items, [keys, counts](item<1> it) {
    std::uint32_t* shared = group_array<std::uint32_t, sizeof(Key) * radix>();
    const auto me = static_cast<unsigned>(it.local_id()), size = static_cast<unsigned>(keys.size());
    for (unsigned pass = 0; pass < sizeof(Key); ++pass) shared[pass * radix + me] = 0;
    it.barrier();
    const auto stride = static_cast<unsigned>(it.group_count()) * tile_size;
    for (unsigned first = static_cast<unsigned>(it.group_id()) * tile_size + me; first < size; first += stride) {
      Key own[run];
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < run; ++k) own[k] = keys.data()[std::min(first + k * tile_items, size - 1)];
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < run; ++k) {
        FERRY_DETAIL_UNROLL
        for (unsigned pass = 0; pass < sizeof(Key); ++pass)
          if (first + k * tile_items < size)
            std::atomic_ref(shared[pass * radix + digits<Key, Descending>::of(own[k], pass)])
                .fetch_add(1, std::memory_order_relaxed);
      }
    }
    it.barrier();
    for (unsigned pass = 0; pass < sizeof(Key); ++pass)
      std::atomic_ref(counts.data()[pass * radix + me]).fetch_add(shared[pass * radix + me], std::memory_order_relaxed);
  });
}

/// Items rank their keys in rows of this many, whatever the size of a sub-group.
inline constexpr unsigned row_width = 32, tile_rows = tile_items / row_width;

/// How many keys with this digit the row has ranked before this item's. `counts` belongs to the row.
template <bool NarrowSubGroups> unsigned rank_in_row(const item<1>& it, unsigned digit, std::uint32_t* counts) {
  const auto width = static_cast<unsigned>(it.sub_group().max_size()), me = static_cast<unsigned>(it.local_id());
  const unsigned lane = me % std::min(width, row_width), skipped = me % width - lane;
  std::uint32_t peers = width < row_width ? (1U << width) - 1 : ~0U;
  FERRY_DETAIL_UNROLL
  for (unsigned bit = 1; bit < radix; bit *= 2) {
    const bool set = (digit & bit) != 0;
    const auto votes = static_cast<std::uint32_t>(ferry_device_ballot(true, set) >> skipped);
    peers &= set ? votes : ~votes;
  }
  // The last of the items with this digit counts for them all.
  const unsigned before = std::popcount(peers & ((1U << lane) - 1));
  const unsigned leader = 31 - std::countl_zero(peers);
  std::uint32_t earlier = 0;
  // Narrower sub-groups go one after another.
  for (unsigned first_in_row = 0; first_in_row < row_width; first_in_row += width) {
    if (lane == leader && me % row_width - lane == first_in_row)
      earlier = std::atomic_ref(counts[digit]).fetch_add(before + 1, std::memory_order_relaxed);
    if constexpr (NarrowSubGroups) it.barrier();
  }
  return ferry_device_shuffle(true, earlier, skipped + leader) + before;
}

/// Replaces each digit of this item's run by its rank.
template <unsigned Run> void rank_run(const item<1>& it, unsigned (&digits)[Run], std::uint32_t* counts) {
  if (it.sub_group().max_size() >= row_width) {
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k) digits[k] = rank_in_row<false>(it, digits[k], counts);
    return;
  }
  // Unrolled, this loop has dozens of barriers, which take a CPU's driver most of a minute to compile. It works on a
  // copy, as an array with a variable index cannot stay in registers.
  unsigned copy[Run];
  FERRY_DETAIL_UNROLL
  for (unsigned k = 0; k < Run; ++k) copy[k] = digits[k];
  FERRY_DETAIL_KEEP_ROLLED
  for (unsigned k = 0; k < Run; ++k) copy[k] = rank_in_row<true>(it, copy[k], counts);
  FERRY_DETAIL_UNROLL
  for (unsigned k = 0; k < Run; ++k) digits[k] = copy[k];
}

/// The sum of `value` over the earlier items. Includes a barrier.
inline std::uint32_t sum_before(const item<1>& it, std::uint32_t value) {
  const sub_group lanes = it.sub_group();
  const std::uint32_t through = lanes.inclusive_scan(value);
  std::plus<> plus;
  const sums_in_group sums = sum_sub_groups(it, through, tile_items / static_cast<unsigned>(lanes.max_size()), plus);
  return through - value + (lanes.group_id() == 0 ? 0 : sums.before.value);
}

/// A tile's word for one digit has a `tile_progress` above a count.
inline constexpr unsigned radix_count_bits = 30;

/// The keys of each item. Longer runs are faster, until their registers leave room for fewer groups. On an H100, 2^28
/// integers take 8.7 ms with 20, 7.5 ms with 28 and 10.2 ms with 32; floats take 7.9 ms with 24 and 10.6 ms with 28.
template <class Key, class Value>
inline constexpr unsigned radix_run_length =
    std::min<unsigned>(std::is_floating_point_v<Key> ? 24 : 28, 112 / (sizeof(Key) + (has_values<Value> ? 2 : 0)));
inline constexpr std::size_t radix_local_bytes = 40 << 10;

template <bool Descending, unsigned Run, class Key, class Value>
void radix_pass_in_tiles(queue& q, records<Key, Value> from, records<Key, Value> to, unsigned pass,
                         std::span<const std::uint32_t> counts) {
  using digit = digits<Key, Descending>;
  static constexpr unsigned tile_size = tile_items * Run;
  const std::size_t tiles = (from.size() - 1) / tile_size + 1;
  const scratch<std::uint32_t> memory(q, (tiles + 1) * radix, zeroed{});
  ferry::parallel_items(q, tiles, tile_items, [from, to, pass, counts, words = memory.span()](item<1> it) {
    const auto me = static_cast<unsigned>(it.local_id());
    std::uint32_t* row_counts = group_array<std::uint32_t, tile_rows * radix>();
    for (unsigned row = 0; row < tile_rows; ++row) row_counts[row * radix + me] = 0;
    const std::uint32_t tile = take_tile(it, words.data()[0]), start = tile * tile_size;
    const unsigned size = std::min(static_cast<unsigned>(from.size()) - start, tile_size);

    // The places past the end count as the highest digit, so they come last.
    const unsigned first = me / row_width * row_width * Run + me % row_width;
    const Key* in = from.keys.data() + start;
    Key keys[Run];
    if (size == tile_size) {
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < Run; ++k) keys[k] = (in + first)[k * row_width];
    } else {
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < Run; ++k)
        keys[k] = first + k * row_width < size ? in[first + k * row_width] : digit::last();
    }
    std::uint32_t* own_counts = row_counts + me / row_width * radix;
    unsigned ranks[Run];
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k) ranks[k] = digit::of(keys[k], pass);
    rank_run(it, ranks, own_counts);
    it.barrier();

    // From here, each item also looks after one digit.
    std::uint32_t count = 0;
    for (unsigned row = 0; row < tile_rows; ++row) count += row_counts[row * radix + me];
    const auto word = [&](std::uint32_t of_tile) { return std::atomic_ref(words.data()[(of_tile + 1) * radix + me]); };
    if (tile != 0) word(tile).store(tile_summed << radix_count_bits | count, std::memory_order_relaxed);
    const std::uint32_t place_in_tile = sum_before(it, count);
    // Each row's count becomes the place of its first key with this digit.
    std::uint32_t row_start = place_in_tile;
    for (unsigned row = 0; row < tile_rows; ++row) {
      const std::uint32_t in_row = row_counts[row * radix + me];
      row_counts[row * radix + me] = row_start;
      row_start += in_row;
    }
    it.barrier();

    Key* sorted = group_array<Key, tile_size>();
    [[maybe_unused]] std::uint16_t* sources = group_array<std::uint16_t, tile_size>();
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k) {
      const unsigned place = own_counts[digit::of(keys[k], pass)] + ranks[k];
      sorted[place] = keys[k];
      if constexpr (has_values<Value>) sources[place] = static_cast<std::uint16_t>(first + k * row_width);
    }

    std::uint32_t place = 0;
    if (tile == 0)
      for (unsigned d = 0; d < me; ++d) place += counts.data()[d];
    for (std::uint32_t other = tile; other != 0;) {
      const std::uint32_t seen = word(other - 1).load(std::memory_order_relaxed);
      const std::uint32_t progress = seen >> radix_count_bits;
      place += seen % (1U << radix_count_bits);
      // A tile that has only begun counts 0 and is asked again; one that is summed leads to the one before it.
      static_assert(tile_begun == 0 && tile_summed == 1);
      other = progress == tile_finished ? 0 : other - progress;
    }
    word(tile).store(tile_finished << radix_count_bits | (place + count), std::memory_order_relaxed);
    std::uint32_t* shifts = group_array<std::uint32_t, radix>();
    shifts[me] = place - place_in_tile;
    it.barrier();

    const auto write = [&](unsigned i) {
      const std::uint32_t at = shifts[digit::of(sorted[i], pass)] + i;
      to.keys.data()[at] = sorted[i];
      if constexpr (has_values<Value>) to.values.data()[at] = from.values.data()[start + sources[i]];
    };
    if (size == tile_size) {
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < Run; ++k) write(k * tile_items + me);
    } else {
      for (unsigned i = me; i < size; i += tile_items) write(i);
    }
  });
}

/// Returns whichever of the two holds the result.
template <bool Descending, class Key, class Value, unsigned Run = radix_run_length<Key, Value>>
records<Key, Value> radix_sort(queue& q, const algorithm_plan& plan, records<Key, Value> data,
                               records<Key, Value> spare) {
  const bool in_tiles = plan.tiles && q.device().limits().local_memory >= radix_local_bytes &&
                        (data.size() + tile_items * Run) >> radix_count_bits == 0;
  const scratch<std::uint32_t> counts(q, in_tiles ? sizeof(Key) * radix : 0, zeroed{});
  if (in_tiles) count_digits<Descending, Key>(q, data.keys, counts.span());
  for (unsigned pass = 0; pass < sizeof(Key); ++pass) {
    if (in_tiles)
      radix_pass_in_tiles<Descending, Run>(q, data, spare, pass, counts.span().subspan(pass * radix, radix));
    else
      radix_pass_in_parts<Descending>(q, plan, data, spare, pass);
    std::swap(data, spare);
  }
  return data;
}

} // namespace ferry::detail
