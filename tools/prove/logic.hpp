// Formulas over the integers, what is known about their parts, and the solver that decides them.
#pragma once

#include "kernel.hpp"

#include <z3++.h>

namespace ferry::prove {

using formula = z3::expr;

// These fold constants, so that code which cannot run is seen without the solver.
formula both(const formula& a, const formula& b);
formula either(const formula& a, const formula& b);
formula opposite(const formula& a);

/// The solver is unreliable with products of unknowns, so it sees a product as an unknown function, of which it is told
/// a few true laws. What cannot hold then cannot hold at all; what can hold may still be impossible.
class logic {
public:
  z3::expr number(wide value) { return context.int_val(to_text(value).c_str()); }
  formula truth(bool value) { return context.bool_val(value); }
  z3::expr unknown(const std::string& name, const std::vector<z3::expr>& arguments = {});
  formula unknown_truth(const std::string& name, const std::vector<z3::expr>& arguments = {});
  z3::expr product(const z3::expr& a, const z3::expr& b);
  /// Of two numbers that are not negative. The caller notes what is known of it.
  z3::expr common_bits(const z3::expr& a, const z3::expr& b);

  /// Facts have times, so that no proof of an invariant can rest on that invariant, or on what follows from it.
  static constexpr unsigned always = 0, at_the_end = ~0U;
  /// A question is told the fact if it mentions the subject, and is of that time or a later one.
  void note(const z3::expr& subject, const formula& fact, unsigned time = always);
  /// Every question is told this.
  void assume(const formula& fact) { assumed_.push_back(fact); }

  struct background {
    std::vector<formula> facts;
    std::vector<z3::expr> products, common_bits;
    std::map<std::int64_t, std::vector<z3::expr>> scaled; ///< By their large constant factors.
    std::set<unsigned> parts;                             ///< The ids of all that the question and its facts mention.
  };
  background background_of(const formula& question, unsigned time = at_the_end) const;

  /// False is a proof.
  bool may_hold(const formula& question, unsigned time = at_the_end);
  /// Values for which the question holds, with true products and bits; empty if the solver finds none.
  std::optional<z3::model> example_of(const formula& question, unsigned time = at_the_end);
  /// Whether the last question used up the work that one may take.
  bool gave_up() const { return gave_up_; }

  z3::context context;

private:
  z3::expr apply(const std::string& name, const std::vector<z3::expr>& arguments, const z3::sort& result);
  z3::solver solver_for(const formula& question, const background& known);
  z3::check_result solve(z3::solver& solver, unsigned work);

  struct timed_fact {
    z3::expr subject; ///< Held so that its id stays its own.
    formula fact;
    unsigned time;
  };
  std::multimap<unsigned, timed_fact> facts_;
  std::set<std::pair<unsigned, unsigned>> noted_;
  std::vector<formula> assumed_;
  std::set<unsigned> products_, common_bits_;
  bool gave_up_ = false;
};

} // namespace ferry::prove
