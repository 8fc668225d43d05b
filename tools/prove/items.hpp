// Two arbitrary, different items of an arbitrary launch.
#pragma once

#include "arithmetic.hpp"
#include "launches.hpp"

namespace ferry::prove {

/// The numbers that decide what an item does, besides its data. `Number` is a term, or a value.
template <class Number> struct launch_values {
  std::vector<Number> groups, group_size; ///< By axis.
  std::vector<Number> scalars;
};
template <class Number> struct item_place {
  std::vector<Number> group, local; ///< By axis.
};

class two_items {
public:
  /// Tells the logic what is known of them.
  two_items(const kernel& code, const launches& covered, logic& known, arithmetic& numbers);

  term value_of(const input& given, unsigned item);
  formula holds(const precondition& one);

  launch_values<term> launch;
  std::array<item_place<term>, 2> places;
  /// A number for each item's group, equal if they have the same.
  std::array<z3::expr, 2> group_names;
  formula share_group;

private:
  term evaluate(const llvm::Value* of_scalars);
  term rank_of(unsigned item);
  term items_in_group();

  const kernel& code_;
  const launches& covered_;
  arithmetic& numbers_;
};

} // namespace ferry::prove
