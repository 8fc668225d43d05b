// Faults that random kernels have found, made small.
#include "random_kernel.hpp"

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

// Intel's optimiser took the negation of the most negative number to be positive.
bool sign_of_a_negation() {
  return agrees_with_host(2470, [](u64 x, const u32*, u32*, counters&) {
    const u64 masks = mix(mix(i64(0 - x) >> 63, i32(0 - u32(x >> 32)) >> 31), i16(0 - (x >> 48)) >> 15);
    return mix(mix(masks, i128(i64(0 - x))), saturated<i8>(0, i8(x >> 56)));
  });
}

} // namespace

int main() { return run_all({loop_with_two_entries, result_of_a_loop_with_two_exits, sign_of_a_negation}); }
