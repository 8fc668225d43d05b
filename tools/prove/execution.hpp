// Runs a kernel symbolically for one item, and lists what the item may do.
//
// Shared memory is never modelled: a load gives an unknown. A loop is run twice, for an arbitrary iteration, whose
// accesses are listed, and for its last, from which the item goes on. Its variables there are unknown functions of the
// item and the iteration, of which the invariants are known. The *phase* counts the barriers that the item has passed.
#pragma once

#include "invariants.hpp"
#include "items.hpp"

namespace ferry::prove {

/// A number for each enclosing loop, from the outermost.
using iterations = std::vector<z3::expr>;

struct execution {
  struct made_access {
    const llvm::Instruction* where;
    formula happens;
    term address, phase;
    std::optional<term> stored;
  };
  /// To be proved, from the facts up to its time.
  struct claim {
    enum class kind : std::uint8_t {
      holds,  ///< `value` is true.
      agreed, ///< `value` is the same for all items of a group that get here in the same iterations.
    } what;
    formula reached;
    z3::expr value;
    iterations at;
    unsigned time;
    std::size_t invariant;            ///< Its number, if the claim is for one.
    const llvm::Instruction* barrier; ///< Otherwise, the barrier that all must reach.
  };
  /// A loop with a barrier, in one iteration.
  struct round {
    const llvm::Loop* loop;
    formula reached;
    iterations at;
    term phase;
    std::optional<term> phase_at_end; ///< Unless the iteration is the last.
    bool always_has_barrier;
  };
  /// An unknown that invariants could say more about. Without a variable, it is the loop's last iteration.
  struct loop_unknown {
    z3::expr value;
    const llvm::Loop* loop;
    const llvm::PHINode* variable;
  };

  std::vector<made_access> accesses;
  std::vector<claim> claims;
  std::vector<round> rounds;
  std::vector<loop_unknown> unknowns;
};

/// The invariants are taken for granted, and the result has the claims that justify them. Both items' lists are alike.
execution execute(const kernel& code, const std::vector<invariant>& invariants, two_items& items, unsigned item,
                  logic& known, arithmetic& numbers);

} // namespace ferry::prove
