// Kernels for `ferry prove`; they are never run. The line above each launch has its answer, and then words that the
// report on it must have.
#include <ferry/ferry.hpp>

#include <atomic>
#include <cassert>

using ferry::extent, ferry::parallel_for, ferry::parallel_groups, ferry::parallel_items;
using std::size_t;
using ints = std::span<int>;

void flat(ints out, ints in, size_t n, size_t width, int shift) {
  // proved: out does not overlap in
  parallel_for(n, [=](size_t i) { out[i] = in[i] + in[i + 1]; });
  // The launch reads `shift` for the kernel, which is no help if it is an element of `out`.
  // proved: out does not overlap shift
  parallel_for(n, [out, &shift](size_t i) { out[i] /= shift; });
  // race: item . reads out .* item . writes out|item . writes out .* item . reads out
  parallel_for(n, [=](size_t i) { out[i] = out[i + 1] + 1; });
  // No precondition may hide a race with a read.
  // race: shift = [1-9]
  parallel_for(n, [&](int i) { out[i] = out[i + shift] + 1; });
  // proved: the same value
  parallel_for(n, [=](size_t i) { out[i / 2] = in[i / 2]; });
  // race: writes out at byte
  parallel_for(n, [=](size_t i) { out[i / 2] = in[i]; });
  // race: writes out at byte
  parallel_for(n, [=](size_t i) { out[i] = reinterpret_cast<char*>(out.data())[4 * i + 7]; });
  // proved: size.x <= width
  parallel_for(extent{n, n}, [=](size_t y, size_t x) { out[y * width + x] += 1; });
  // proved: size.x <= 20
  parallel_for(extent{n, n}, [=](size_t y, size_t x) { out[y * 20 + x] += 1; });
  // race: although size.x <= width
  parallel_for(extent{n, n}, [=](size_t y, size_t x) { out[y * width + x] += out[(y + 1) * width + x]; });
  // The only preconditions that would help contradict each other.
  // race: writes
  parallel_for(n, [=](int i) {
    out[i] = 1;
    out[i + shift] = 2;
    in[i] = 3;
    in[i + (1 - shift)] = 4;
  });
}

void both_ends(std::vector<int>& cells, size_t n) {
  // The end is a capture of its own, which must not count as other memory.
  // undecided
  parallel_for(n, [&](size_t i) { cells[i] = cells.back() + 1; });
}

void wrapping(ints out, size_t n, unsigned width) {
  // race: writes out
  parallel_for(n, [=](size_t i) { out[static_cast<std::uint8_t>(i)] += 1; });
  // No bound on the size may hide this one.
  // race: size = [0-9]{5}
  parallel_for(n, [=](size_t i) { out[static_cast<std::uint16_t>(i)] += 1; });
  // race: writes out
  parallel_for(n, [=](unsigned i) { out[i * 0x3000000U] += 1; });
  // proved: width <= 32768
  parallel_for(extent{n, n}, [=](unsigned y, unsigned x) { out[y * width + x] += 1; });
  // race: writes out
  parallel_for(n, [=](size_t i) {
    for (auto k = static_cast<std::uint8_t>(i); k != width; k += 128) out[k] += 1;
  });
}

void loops(ints out, size_t n, size_t chunk, size_t end) {
  // proved
  parallel_for(n, [=](size_t i) {
    for (size_t k = 0; k < chunk; ++k) out[i * chunk + k] += 1;
  });
  // race: chunk = [1-9]
  parallel_for(n, [=](size_t i) {
    for (size_t k = 0; k <= chunk; ++k) out[i * chunk + k] += 1;
  });
  // proved: size <= chunk
  parallel_for(n, [=](size_t i) {
    for (size_t k = i; k < end; k += chunk) out[k] += 1;
  });
  // What comes before an endless loop still counts.
  // race: writes out
  parallel_for(n, [=](int i) {
    out[i / 2] = i;
    while (std::atomic_ref(out[i / 2]).load(std::memory_order_relaxed) != 0 || i >= 0) {
    }
  });
}

void data(ints out, ints in, int** cells, ferry::mutex& lock, size_t n) {
  // undecided: the index at .* is read from data
  parallel_for(n, [=](int i) { out[in[i]] = i; });
  // proved
  parallel_for(n, [=](size_t i) { out[i] = in[in[i]]; });
  // proved
  parallel_for(n, [=](size_t i) { std::atomic_ref(out[in[i]]).fetch_add(1, std::memory_order_relaxed); });
  // race: atomically writes
  parallel_for(n, [=](size_t i) {
    in[i] = out[i];
    std::atomic_ref(out[i / 2]).fetch_add(1, std::memory_order_relaxed);
  });
  // undecided: nor a race for all data
  parallel_for(n, [=](int i) {
    if (in[i] == 7) out[0] = i;
  });
  // undecided: stored pointer
  parallel_for(n, [=](int i) { *cells[i] = i; });
  // undecided: a lock
  parallel_for(n, [&](int i) { lock.with_lock([&] { out[0] = 3 * out[0] + i; }); });
  // A check ends the items that fail it, but not before they have come to it.
  // proved
  parallel_for(n, [=](size_t i) {
    assert(i < 8);
    out[i % 8] += 1;
  });
  // race: writes out
  parallel_for(n, [=](size_t i) {
    out[i % 8] += 1;
    assert(i < 8);
  });
}

template <bool HasBarrier> void sum_by_halves(ferry::item<1> it, ints out, const ferry::local<int>& sums) {
  const size_t id = it.local_id();
  sums[id] = out[it.global_id()];
  it.barrier();
  for (size_t half = it.group_size() / 2; half > 0; half /= 2) {
    if (id < half) sums[id] += sums[id + half];
    if (HasBarrier) it.barrier();
  }
  if (id == 0) out[it.global_id()] = sums[0];
}

/// Each round reads one half and writes the other, unless `Flip` is 0.
template <size_t Flip> void swap_halves(ferry::item<1> it, const ferry::local<int>& two, int rounds) {
  const size_t id = it.local_id();
  for (int round = 0; round < rounds; ++round) {
    const size_t half = (round & Flip) * 1024;
    two[half + id] += round;
    it.barrier();
    two[2048 + id] += two[half + (id + 1) % 1024];
  }
}

void items(ints out, ints in, size_t groups, int rounds) {
  const ferry::local<int> tile(4096), other(256);
  // proved
  parallel_items(groups, 256, [=](ferry::item<1> it) { sum_by_halves<true>(it, out, tile); });
  // proved: tile does not overlap other
  parallel_items(groups, 256, [=](ferry::item<1> it) {
    tile[it.local_id()] = out[it.global_id()];
    out[it.global_id()] = other[255 - it.local_id()];
  });
  // All lanes write the same.
  // undecided
  parallel_items(1, 8, [=](ferry::item<1> it) { out[0] = it.sub_group().shuffle(in[it.local_id()], 0); });
  // race: reads tile
  parallel_items(groups, 256, [=](ferry::item<1> it) { sum_by_halves<false>(it, out, tile); });
  // proved
  parallel_items(groups, 256, [=](ferry::item<1> it) { swap_halves<1>(it, tile, rounds); });
  // race: rounds = [2-9]
  parallel_items(groups, 256, [=](ferry::item<1> it) { swap_halves<0>(it, tile, rounds); });
  // No smaller group may hide this one.
  // race: reads tile
  parallel_items(groups, 256, [=](ferry::item<1> it) {
    tile[it.local_id()] = in[it.global_id()];
    other[it.local_id()] = tile[255 - it.local_id()];
  });
  // proved: group size = 64
  parallel_items(groups, 64, [=](ferry::item<1> it) { out[it.group_id() * 64 + it.local_id()] += 1; });
  // A barrier orders nothing between groups.
  // race: groups = [2-9]
  parallel_items(groups, 64, [=](ferry::item<1> it) {
    out[it.global_id()] = 1;
    it.barrier();
    in[it.global_id()] = out[it.global_id() + 1];
  });
  // proved
  parallel_items(groups, 64, [=](ferry::item<1> it) {
    assert(in[it.global_id()] > 0);
    for (int k = 0; k < in[it.group_id()]; ++k) it.barrier();
  });
}

/// Its array is too large to be inlined twice.
int through_array(int x, int& calls) {
  int cells[8192];
  cells[x & 8191] = ++calls;
  cells[x * 3 & 8191] = x;
  return cells[x & 8191];
}

void group_scope(ints out, ints in, size_t groups) {
  // proved
  parallel_groups(groups, [=](ferry::group<1> g) {
    int tile[32];
    g.parallel_for(32, [&](int i) {
      int calls = 0;
      tile[i] = through_array(i, calls);
      tile[i] += through_array(i + 1, calls);
    });
    g.parallel_for(32, [&](size_t i) { out[g.group_id() * 32 + i] = tile[31 - i]; });
  });
  // proved
  parallel_groups(groups, [&](ferry::group<1> g) {
    int tile[512];
    g.parallel_for(512, [&](size_t i) { tile[i] = in[g.group_id() * 512 + i]; });
    g.parallel_for(512, [&](size_t i) { out[g.group_id() * 512 + i] = tile[511 - i]; });
  });
  // In a group of 256, one item would take both indices.
  // race: reads out
  parallel_groups(groups, [=](ferry::group<1> g) {
    g.parallel_for(512, [&](size_t i) { out[g.group_id() * 1024 + i] = out[g.group_id() * 1024 + i + 256] + 1; });
  });
  // undecided: persistent
  ferry::persistent([=](auto) { in[0] = 0; });
}
