// One try at a proof, for some launches.
#pragma once

#include "execution.hpp"
#include "witness.hpp"

namespace ferry::prove {

/// What is to be shown.
enum class goal : std::uint8_t {
  writes_alone, ///< No two writes of one line race.
  writes,       ///< No two writes race.
  everything,   ///< No two accesses race, and all items of a group reach each barrier.
};

class attempt {
public:
  attempt(const kernel& code, const launches& covered, goal wanted);

  /// Whether a launch of at least so many groups, and items in each, is covered, where the ranges allow as many.
  bool covers_launch_of(wide size);
  /// Guesses none of the `hopeless` invariants, and adds to them those that it drops.
  bool prove(std::vector<invariant>& hopeless);

  // After a proof has failed:
  std::optional<witness> find_witness();
  std::string reason() const;

  // After a proof:
  /// The scalars that had a part in it.
  std::set<std::size_t> used_scalars() const;
  /// Whether items may write one place in no order, which is no race as they write the same.
  bool has_equal_writes() const { return has_equal_writes_; }

private:
  /// Something that must be impossible.
  struct danger {
    formula question;
    unsigned time;
    const llvm::Instruction *first, *second; ///< Two accesses, or a barrier and null.
    formula writes_differ;
  };

  void execute_both();
  void order_rounds();
  void list_dangers();
  std::optional<danger> race_between(const execution::made_access& first, const execution::made_access& second);
  formula failure_of(std::size_t claim);
  std::set<unsigned> parts_of_dangers() const;
  void guess(const std::vector<invariant>& hopeless);
  bool drop_false_invariants(std::vector<invariant>& dropped);
  bool is_possible(const danger& one);
  example example_in(const z3::model& values) const;
  formula is_small(wide limit, bool is_positive) const;

  /// The formulas rest on the invariants, so all are made anew when those change.
  struct model {
    model(const kernel& code, const launches& covered)
        : numbers(known, covered.wraps), items(code, covered, known, numbers) {}

    logic known;
    arithmetic numbers;
    two_items items;
    std::array<execution, 2> runs;
    std::vector<danger> dangers;
  };

  const kernel& code_;
  const launches covered_;
  const goal wanted_;
  std::vector<invariant> invariants_;
  std::unique_ptr<model> now_;
  std::size_t failed_ = 0; ///< The first danger that is possible.
  bool gave_up_ = false, has_equal_writes_ = false;
};

} // namespace ferry::prove
