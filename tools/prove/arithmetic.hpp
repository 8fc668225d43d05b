// The machine's arithmetic, in terms of the integers.
#pragma once

#include "logic.hpp"

#include <llvm/IR/Operator.h>

namespace ferry::prove {

/// An integer that equals some value of the kernel's, modulo 2 to the value's width. So sums and products need no care,
/// and a term is brought into its type's range only where that matters. Its bounds often show that it is there already.
struct term {
  z3::expr value;
  wide low, high;
  unsigned zeros = 0; ///< It is a multiple of 2 to this power.

  bool is_constant() const { return low == high; }
};

/// Of a number or a pointer.
unsigned bits_of(const llvm::Value* value);

class arithmetic {
public:
  /// Without `wraps`, numbers of 32 and 64 bits never leave their ranges. That proves nothing. It tells a race that
  /// comes with large sizes from one that a bound on them would merely hide.
  arithmetic(logic& known, bool wraps) : logic_(known), wraps_(wraps) {}

  term constant(wide value);
  /// Notes that the unknown lies in this range.
  term within(const z3::expr& unknown, wide low, wide high);
  term any_of_width(const z3::expr& unknown, unsigned bits);
  term of_truth(const formula& condition);
  formula is_set(const term& bit);

  term as_signed(const term& a, unsigned bits);
  term as_unsigned(const term& a, unsigned bits);
  term choose(const formula& condition, const term& a, const term& b);
  formula less(const term& a, const term& b);
  formula equal(const term& a, const term& b);

  term add(const term& a, const term& b);
  term scale(const term& a, wide factor);
  term multiply(const term& a, const term& b);
  /// Both round down.
  term divide(const term& a, wide divisor);
  term remainder(const term& a, wide divisor);

  /// The result of an instruction on integers or pointers; empty if there is no model of it.
  std::optional<term> compute(const llvm::Operator& operation, const std::vector<term>& operands,
                              const llvm::DataLayout& layout);

private:
  term make(const z3::expr& value, wide low, wide high, unsigned zeros = 0);
  term wrap(const term& a, wide least, unsigned bits);
  term trust(const term& a, wide least, unsigned bits);
  term subtract(const term& a, const term& b) { return add(a, scale(b, -1)); }
  term multiple_in(const term& a, const term& whole, const term& b);
  term quotient(const term& a, const term& b);
  term rest(const term& a, const term& b);
  term mask(const term& a, std::uint64_t ones, unsigned bits);
  term common_bits(const term& a, const term& b, unsigned bits);
  term bitwise(unsigned opcode, const term& a, const term& b, unsigned bits);
  term power_of_two(const term& exponent, unsigned bits);
  term shift_right(const term& a, const term& exponent, unsigned bits);
  formula compare(const llvm::ICmpInst& comparison, const term& a, const term& b);
  term binary(const llvm::Operator& operation, const term& a, const term& b);

  logic& logic_;
  bool wraps_;
};

} // namespace ferry::prove
