// A variable may have any alignment, wherever it lives.
#include "test.hpp"

#include <memory>

namespace {

template <size_t Alignment> struct alignas(Alignment) aligned_words {
  u32 words[8];
};

u64 misalignment(const void* address, size_t alignment) {
  return reinterpret_cast<std::uintptr_t>(address) % alignment;
}

template <size_t Alignment> aligned_words<Alignment> spread(u64 x) {
  aligned_words<Alignment> result;
  for (u32 k = 0; k < 8; ++k) result.words[k] = u32(x >> 3 * k);
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is what is tested.
template <size_t Alignment> u64 pick(aligned_words<Alignment> copy, u64 x) {
  copy.words[x % 8] += 1;
  return copy.words[x / 8 % 8] + misalignment(&copy, Alignment);
}

u64 descend(u64 x, unsigned depth) {
  const aligned_words<128> own = spread<128>(x);
  const u64 below = depth == 0 ? 0 : descend(x * 3 + 1, depth - 1);
  return below + own.words[below % 8] + misalignment(&own, 128);
}

template <size_t Alignment> void require_private_variables() {
  require_host_answers([](u64 x) {
    char odd[3] = {1, 2, 3};
    odd[x % 3] = 7;
    const aligned_words<Alignment> own = spread<Alignment>(x);
    return own.words[x % 8] + misalignment(&own, Alignment) + pick(own, x) + odd[x / 3 % 3];
  });
}

} // namespace

TEST_CASE("private variables, results and arguments by value keep their alignment") {
  require_private_variables<32>();
  require_private_variables<128>();
  require_private_variables<4096>();
}

TEST_CASE("each frame of a recursion keeps its alignment") {
  require_host_answers([](u64 x) { return descend(x, x % 5); });
}

TEST_CASE("a constant table keeps its alignment") {
  require_host_answers([](u64 x) {
    alignas(512) static constexpr u32 primes[] = {2, 3, 5, 7, 11};
    return primes[x % 5] + misalignment(primes, 512);
  });
}

TEST_CASE("a kernel can align a pointer itself") {
  require_host_answers([](u64 x) {
    unsigned char bytes[256] = {};
    unsigned char* start = __builtin_align_up(bytes + x % 64, 64);
    start[x % 32] = u32(x) | 1U;
    void* rest = bytes + x % 64;
    size_t room = 128;
    const auto* same = static_cast<unsigned char*>(std::align(64, 32, rest, room));
    return std::assume_aligned<64>(same)[x % 32] + misalignment(start, 64);
  });
}

TEST_CASE("the variables of group scope keep their alignment") {
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u64> out(3 * size_t{8});
    ferry::parallel_groups(3, settings, [&](ferry::group<1> g) {
      aligned_words<1024> in_local_memory;
      aligned_words<256> too_large_for_it[160];
      ferry::per_item<aligned_words<128>, 8> own;
      g.parallel_for(8, [&](size_t i) {
        in_local_memory.words[i] = u32(i + g.group_id());
        too_large_for_it[20 * i].words[i] = 100;
        own(i) = spread<128>(i);
      });
      g.parallel_for(8, [&](size_t i) {
        const size_t other = 7 - i;
        out[g.group_id() * 8 + i] = in_local_memory.words[other] + too_large_for_it[20 * other].words[other] +
                                    own(i).words[0] + misalignment(&in_local_memory, 1024) +
                                    misalignment(too_large_for_it, 256);
      });
    });
    for (size_t i = 0; i < out.size(); ++i) REQUIRE(out[i] == 107 + i / 8);
  }
}

TEST_CASE("local arrays, and variables that outlive a barrier, keep their alignment") {
  ferry::local<char> odd(3);
  ferry::local<aligned_words<256>> tile(8);
  std::vector<u64> out(16);
  ferry::parallel_items(2, 8, [&](ferry::item<1> it) {
    const size_t me = it.local_id();
    const aligned_words<128> own = spread<128>(me);
    if (me == 0) odd[2] = 5;
    tile[me] = spread<256>(me);
    it.barrier();
    out[it.global_id()] =
        tile[7 - me].words[0] + own.words[me / 8] + odd[2] + misalignment(&tile[me], 256) + misalignment(&own, 128);
  });
  REQUIRE(out == std::vector<u64>(16, 12));
}

TEST_CASE("a reduction carries an over-aligned value") {
  using value = aligned_words<128>;
  const auto add = [](value a, const value& b) {
    for (int k = 0; k < 8; ++k) a.words[k] += b.words[k];
    return a;
  };
  for (const ferry::options& settings : group_sizes()) {
    const value sum = ferry::parallel_reduce(100, value{}, add, settings, [](size_t i) { return spread<128>(i); });
    REQUIRE(sum.words[0] == 4950);
  }
}
