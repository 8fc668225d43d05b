// A solver's example may be impossible, as invariants and unknowns say less than the code does. So before a race is
// reported, the two items are run with the example's values, on LLVM's own arithmetic.
#pragma once

#include "items.hpp"

namespace ferry::prove {

struct example {
  launch_values<wide> launch;
  std::array<item_place<wide>, 2> places;
  std::array<unsigned, 2> lanes;
};

struct witness {
  example values;
  /// The two accesses. If an item misses a barrier, that barrier stands for the other item, and null for this one.
  std::array<const llvm::Instruction*, 2> where;
  wide byte = 0; ///< Of the memory that both reach.

  bool is_divergence() const { return !where[0] || !where[1]; }
};

/// What the two items do wrong whatever the data is, if anything.
std::optional<witness> confirm(const kernel& code, const example& values);

} // namespace ferry::prove
