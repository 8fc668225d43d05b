// What the kernels from generate-objects use.
#pragma once

#include "random_kernel.hpp"

#include <memory>

/// The hash shows whether and when it has ended.
struct witness {
  ~witness() { hash = mix(hash, mark); }
  u64& hash;
  u64 mark;
};

struct fault {
  u64 code;
};
struct fault_words {
  std::vector<u32> words;
};
/// Its `fault` is not at its start, and it has a destructor.
struct long_fault : fault_words, fault {
  explicit long_fault(u64 code) : fault_words{std::vector<u32>(1 + code % 3, static_cast<u32>(code))}, fault{code} {}
};

struct step {
  virtual ~step() = default;
  virtual u64 apply(u64 x) const = 0;
};
struct doubling : step {
  u64 apply(u64 x) const override { return 2 * x + 1; }
};
struct marking : step {
  marking(u64& hash, u64 mark) : end{hash, mark} {}
  u64 apply(u64 x) const override { return x ^ end.mark; }
  witness end;
};

inline std::unique_ptr<step> make_step(u64 choice, u64& hash) {
  if (choice % 2 == 0) return std::make_unique<doubling>();
  return std::make_unique<marking>(hash, choice);
}

/// Calls `f` once, by one of too many paths to inline.
template <int Level, class F> u64 many_paths(u64 x, const F& f, std::vector<u32>& v, u32* words) {
  if constexpr (Level == 0)
    return f(f, x, v, words);
  else
    return x >> Level & 1 ? many_paths<Level - 1>(x + 1, f, v, words) + 1 : many_paths<Level - 1>(x * 3, f, v, words);
}
