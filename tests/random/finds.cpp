// Faults that random kernels have found, made small.
#include "random_kernel.hpp"
#include "random_objects.hpp"

namespace {

// LLVM's fix-irreducible pass lost a value on a branch whose two edges both enter the loop.
bool loop_with_two_entries() {
  return agrees_with_host(2794, [](u64 x, const u32*, u32*, counters&) {
    const u8 v1 = x * 3 >> 3;
    u8 v4 = x * 9 >> 12;
    int fuel = 60;
    if (u32(modulo<i16>(x, v4)) == 0) {
    first:;
    second:
      if (v1 < i32(divide<i64>(255, v1)) && fuel-- > 0) goto first;
    }
    v4 ^= count<u128>(5, 2);
    if (0 >= i32(x * 5 >> 6) && fuel-- > 0) goto second;
    if ((right<u16>(table[u32(x) % 8], table[u32(x) % 8]) >> 2 & 1) && fuel-- > 0) goto first;
    return mix(fuel, v4);
  });
}

// Intel's vectoriser got the results of these loops wrong.
bool result_of_a_loop_with_two_exits() {
  return agrees_with_host(2722, [](u64 x, const u32*, u32* own, counters&) {
    int fuel = 60;
    u64 first = x;
    for (u32 k = 0; k < u32(i16(x)) % 6 && fuel-- > 0; ++k) own[3] ^= u32(x * 7 >> 9);
    for (u32 k = 0; k < 4 && fuel-- > 0; ++k) first ^= 2;
    return mix(fuel, first);
  });
}

// With AVX-512, it crashed while it built this loop,
bool test_ahead_of_the_counter() {
  return loop_agrees_with_host(689, [](u64 x, const u32* in, u32*, counters&) {
    u64 sum = 1;
    for (u64 i = 1, n = x % 120; i + 1 <= n; ++i) sum += in[2 * i];
    return sum;
  });
}

// and got the last index of this one wrong.
bool counter_before_and_after_its_step() {
  return loop_agrees_with_host(715, [](u64 x, const u32* in, u32* own, counters&) {
    u32 i = 0, last = 0;
    for (const u32 n = x % 120; i < n; ++i) {
      if (in[i] & 2) own[i] = u32(x);
      last = i;
    }
    return mix(last, i);
  });
}

// With AVX2 too, it got these differences wrong,
bool differences_of_narrow_terms() {
  return loop_agrees_with_host(1255, [](u64 x, const u32* in, u32*, counters&) {
    const auto* bytes = reinterpret_cast<const u8*>(in);
    const u32 n = x % 120;
    u32 products = 1, distances = 1;
    i64 backwards = 1;
    for (u32 i = 0; i < n; ++i) products -= bytes[i] * bytes[i + 200];
    for (u32 i = 0; i < n; ++i) distances -= std::abs(bytes[i] - bytes[i + 200]);
    for (u32 i = 0; i < n; ++i) backwards -= bytes[128 - i];
    return mix(mix(products, distances), backwards);
  });
}

// and took values that the loop reads as they grow for plain reductions.
bool running_sum_as_an_index() {
  return loop_agrees_with_host(1221, [](u64 x, const u32* in, u32*, counters&) {
    u64 sum = 0;
    u16 at = 1;
    for (u64 i = x >> 8 & 7; i <= 100; ++i) {
      if (reinterpret_cast<const u8*>(in)[128 - i] & 2) sum -= in[u8(at)];
      if (in[i * (x & 1)] & 2) at -= in[i * (x & 1)];
    }
    return mix(sum, at);
  });
}

bool running_maximum_as_a_condition() {
  return loop_agrees_with_host(1449, [](u64 x, const u32* in, u32* own, counters&) {
    u8 common = x;
    u32 most = 1;
    for (u64 i = 0; i < 100; ++i) {
      common &= in[i];
      if (most & 2) own[i] = in[i];
      most = std::max(most, u32(i));
    }
    return mix(common, most);
  });
}

// It never left this loop, once the store had been moved out of it.
bool stride_that_may_be_zero() {
  return loop_agrees_with_host(2870, [](u64 x, const u32* in, u32* own, counters&) {
    const auto* bytes = reinterpret_cast<const u8*>(in);
    u16 at = in[3];
    i64 i = i64(x % 120);
    for (; i >= 3; i -= 3) own[i * (x & 1)] = std::abs(i8(bytes[u8(at += 3)]) - bytes[i]);
    return mix(at, i);
  });
}

// With AVX-512, it took the largest counter for the last turn that assigned a value,
bool last_value_of_a_falling_counter() {
  return loop_agrees_with_host(13, [](u64 x, const u32* in, u32*, counters&) {
    i32 last = 1;
    u32 i = x % 120;
    for (; i >= 4; i -= 4)
      if (x & 1 || in[i] & 2) last = reinterpret_cast<const any_i16*>(in)[i + 1];
    return mix(last, i);
  });
}

bool last_value_of_a_negative_counter() {
  return loop_agrees_with_host(31085, [](u64 x, const u32* in, u32*, counters&) {
    u8 last = 1;
    in += 64;
    for (i32 i = -30, n = i32(x % 120); i < n % 60 - 30; i += 4)
      if (reinterpret_cast<const u8*>(in)[128 - i] & 2) last = in[128 - i];
    return last;
  });
}

// lost this last value,
bool last_value_behind_a_fixed_choice() {
  return loop_agrees_with_host(30894, [](u64 x, const u32* in, u32* own, counters&) {
    u8 last = 0;
    for (i32 i = 0, n = i32(x % 120); i < n; ++i) {
      if (x & 4 || reinterpret_cast<const u8*>(in)[i] & 2) last = i;
      if (x & 4 && in[last] < in[128 - i]) own[i] = in[i];
    }
    return last;
  });
}

// and crashed on this one.
bool last_value_of_every_turn() {
  return loop_agrees_with_host(31980, [](u64 x, const u32* in, u32* own, counters&) {
    u32 last = in[3], i = x >> 8 & 7;
    for (const u32 n = x % 120; i <= n; ++i) {
      last = in[i];
      if (x & 8) own[i] = in[i];
    }
    own[300] = (last + last) >> 3;
    return i;
  });
}

// Intel's optimiser took the negation of the most negative number to be positive.
bool sign_of_a_negation() {
  return agrees_with_host(2470, [](u64 x, const u32*, u32*, counters&) {
    const u64 masks = mix(mix(i64(0 - x) >> 63, i32(0 - u32(x >> 32)) >> 31), i16(0 - (x >> 48)) >> 15);
    return mix(mix(masks, i128(i64(0 - x))), saturated<i8>(0, i8(x >> 56)));
  });
}

// With AVX-512, Intel's code generator lost a complement in a vector register.
bool complement_of_a_minimum() {
  return loop_agrees_with_host(1, [](u64 x, const u32* in, u32* own, counters&) {
    u32 low = ~0U, high = 0;
    for (u32 i = 0; i < 40; ++i) {
      low = std::min(low, in[i]);
      high = std::max(high, in[i]);
    }
    own[0] = high - low - 1;
    return x;
  });
}

// The check for updates by all items missed the test of the index in a light kernel's coarse form, and refused this.
bool update_by_one_item() {
  std::array<u32, 2> cells{1, 2};
  ferry::parallel_for(5, [view = std::span<u32>(cells)](std::size_t i) {
    if (i != 0) return;
    view[1] += 3;
  });
  return cells == std::array<u32, 2>{1, 5};
}

// The compiler crashed: the bounds of the exception's address were a phi of one value, and only a later call used them.
bool handlers_that_nothing_reaches() {
  return agrees_with_host(141, [](u64 x, const u32*, u32* own, counters&) {
    const auto count = [&](const auto&, u64 a) -> u64 {
      own[a % 8] += 29;
      return a;
    };
    try {
      x = count(count, x);
    } catch (fault problem) { // NOLINT(misc-throw-by-value-catch-by-reference): the copy is part of the case
      x += problem.code;
    } catch (...) {
      x += 9;
    }
    return x;
  });
}

} // namespace

int main() {
  return run_all({loop_with_two_entries, result_of_a_loop_with_two_exits, test_ahead_of_the_counter,
                  counter_before_and_after_its_step, differences_of_narrow_terms, running_sum_as_an_index,
                  running_maximum_as_a_condition, stride_that_may_be_zero, last_value_of_a_falling_counter,
                  last_value_of_a_negative_counter, last_value_behind_a_fixed_choice, last_value_of_every_turn,
                  sign_of_a_negation, complement_of_a_minimum, update_by_one_item, handlers_that_nothing_reaches});
}
