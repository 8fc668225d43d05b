// Guesses at what holds in every iteration of a loop. Those that cannot be proved are dropped; see `attempt`.
#pragma once

#include "kernel.hpp"

namespace ferry::prove {

/// How a variable changes in each iteration, if by the same amount.
struct step {
  const llvm::Value* amount = nullptr;
  wide factor = 1;
};
std::optional<step> step_of(const llvm::PHINode& variable, const llvm::Loop& loop);

struct invariant {
  enum class kind : std::uint8_t {
    ends_alike, ///< All items of a group leave the loop in the same iteration.
    uniform,    ///< All items of a group have the same value in the same iteration.
    stepped,    ///< It is its first value, and a step for each iteration so far: it has not wrapped around.
    rises,      ///< It is at least its first value,
    falls,      ///< or at most that.
    not_negative,
    below, ///< These compare it with `bound`.
    at_most,
    at_least,
    above,
    was_below, ///< So it was a step ago.
  } what;
  const llvm::Loop* loop = nullptr;
  const llvm::PHINode* variable = nullptr;
  const llvm::Value* bound = nullptr;

  bool is_about_two_items() const { return what <= kind::uniform; }
  bool operator==(const invariant&) const = default;
};

/// For one of the loop's variables, or without one for the loop itself.
std::vector<invariant> guess_invariants(const kernel& code, const llvm::Loop& loop, const llvm::PHINode* variable);

/// Whether a variable is multiplied or divided in each iteration. Such a loop is short, and its values are beyond any
/// linear invariant, so it is better followed iteration by iteration.
bool is_geometric(const llvm::Loop& loop);

} // namespace ferry::prove
