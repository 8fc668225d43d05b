#include "arithmetic.hpp"

#include <bit>

namespace ferry::prove {

namespace {

using opcodes = llvm::Instruction;

constexpr unsigned widest = 64;

wide two_to(unsigned exponent) { return wide{1} << exponent; }
wide floor_of(wide a, wide b) { return a / b - (a % b < 0 ? 1 : 0); }
wide magnitude(const term& a) { return std::max(-a.low, a.high); }
bool is_bit(const term& a) { return a.low >= 0 && a.high <= 1; }
unsigned zeros_of(wide number) { return std::countr_zero(static_cast<std::uint64_t>(number)); }

/// The least number of the form 2^n - 1 that is at least `number`.
wide all_ones_from(wide number) {
  wide ones = 0;
  while (ones < number) ones = 2 * ones + 1;
  return ones;
}

/// `a` is the result's first part times its second. Products of the same unknowns then are the same term.
std::pair<term, wide> without_factor(const term& a) {
  std::int64_t factor = 0;
  if (a.value.decl().decl_kind() != Z3_OP_MUL || !a.value.arg(0).is_numeral_i64(factor) || factor <= 0) return {a, 1};
  return {{a.value.arg(1), floor_of(a.low, factor), -floor_of(-a.high, factor)}, factor};
}

} // namespace

unsigned bits_of(const llvm::Value* value) {
  return value->getType()->isPointerTy() ? widest : value->getType()->getScalarSizeInBits();
}

term arithmetic::constant(wide value) { return {logic_.number(value), value, value, zeros_of(value)}; }

term arithmetic::make(const z3::expr& value, wide low, wide high, unsigned zeros) {
  assert(low <= high);
  return low == high ? constant(low) : term{value, low, high, std::min(zeros, widest)};
}

term arithmetic::within(const z3::expr& unknown, wide low, wide high) {
  logic_.note(unknown, unknown >= logic_.number(low) && unknown <= logic_.number(high));
  return make(unknown, low, high);
}

term arithmetic::any_of_width(const z3::expr& unknown, unsigned bits) {
  return bits == 1 ? within(unknown, 0, 1) : within(unknown, -two_to(bits - 1), two_to(bits - 1) - 1);
}

term arithmetic::of_truth(const formula& condition) { return choose(condition, constant(1), constant(0)); }

formula arithmetic::is_set(const term& bit) { return opposite(equal(as_unsigned(bit, 1), constant(0))); }

term arithmetic::choose(const formula& condition, const term& a, const term& b) {
  if (condition.is_true()) return a;
  if (condition.is_false()) return b;
  return make(z3::eq(a.value, b.value) ? a.value : z3::ite(condition, a.value, b.value), std::min(a.low, b.low),
              std::max(a.high, b.high), std::min(a.zeros, b.zeros));
}

formula arithmetic::less(const term& a, const term& b) {
  if (a.high < b.low || a.low >= b.high) return logic_.truth(a.high < b.low);
  return a.value < b.value;
}

formula arithmetic::equal(const term& a, const term& b) {
  if (z3::eq(a.value, b.value)) return logic_.truth(true);
  if (a.high < b.low || b.high < a.low) return logic_.truth(false);
  if (b.is_constant() && a.value.is_ite() && a.value.arg(1).is_numeral() && a.value.arg(2).is_numeral()) {
    const formula condition = a.value.arg(0);
    return either(both(condition, logic_.truth(z3::eq(a.value.arg(1), b.value))),
                  both(opposite(condition), logic_.truth(z3::eq(a.value.arg(2), b.value))));
  }
  return a.value == b.value;
}

/// Brings `a` into the range of so many bits that starts at `least`.
term arithmetic::wrap(const term& a, wide least, unsigned bits) {
  const wide period = two_to(bits), first = floor_of(a.low - least, period), last = floor_of(a.high - least, period);
  if (first == last) return add(a, constant(-first * period));
  const z3::expr start = logic_.number(least), length = logic_.number(period);
  const auto in_period = [&](wide number) { return add(a, constant(-number * period)).value; };
  // The solver does better with a few cases than with a remainder.
  constexpr wide most_cases = 3;
  const std::function<z3::expr(wide)> from = [&](wide number) {
    if (number == last) return in_period(last);
    return z3::ite(a.value < logic_.number(least + (number + 1) * period), in_period(number), from(number + 1));
  };
  return make(last - first < most_cases ? from(first) : z3::mod(a.value - start, length) + start, least,
              least + period - 1, std::min(a.zeros, bits));
}

/// The same, for a term that is taken to be in the range already.
term arithmetic::trust(const term& a, wide least, unsigned bits) {
  const wide low = std::max(a.low, least), high = std::min(a.high, least + two_to(bits) - 1);
  return low < high ? term{a.value, low, high, a.zeros} : wrap(a, least, bits);
}

term arithmetic::as_signed(const term& a, unsigned bits) {
  return wraps_ || bits < 32 ? wrap(a, -two_to(bits - 1), bits) : trust(a, -two_to(bits - 1), bits);
}

term arithmetic::as_unsigned(const term& a, unsigned bits) {
  return wrap(wraps_ || bits < 32 ? a : trust(a, -two_to(bits), bits + 1), 0, bits);
}

term arithmetic::add(const term& a, const term& b) {
  if (b.is_constant() && b.low == 0) return a;
  if (a.is_constant() && a.low == 0) return b;
  return make(a.value + b.value, a.low + b.low, a.high + b.high, std::min(a.zeros, b.zeros));
}

term arithmetic::scale(const term& a, wide factor) {
  if (factor == 1) return a;
  const auto [core, inner] = without_factor(a);
  const auto [low, high] = std::minmax({a.low * factor, a.high * factor});
  return make(logic_.number(factor * inner) * core.value, low, high, a.zeros + zeros_of(factor));
}

term arithmetic::multiply(const term& a, const term& b) {
  if (a.is_constant()) return scale(b, a.low);
  if (b.is_constant()) return scale(a, b.low);
  const auto [x, x_factor] = without_factor(a);
  const auto [y, y_factor] = without_factor(b);
  const z3::expr product = logic_.product(x.value, y.value);
  // Each factor's bounds give linear bounds on the product.
  for (const auto& [one, other] : {std::pair{x, y}, std::pair{y, x}}) {
    const z3::expr low = logic_.number(one.low), high = logic_.number(one.high);
    logic_.note(product, z3::implies(other.value >= 0 && one.value >= low, product >= low * other.value));
    logic_.note(product, z3::implies(other.value >= 0 && one.value <= high, product <= high * other.value));
  }
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  const wide factor = x_factor * y_factor;
  return make(factor == 1 ? product : logic_.number(factor) * product, low, high, a.zeros + b.zeros);
}

term arithmetic::divide(const term& a, wide divisor) {
  if (divisor == 1) return a;
  return make(a.value / logic_.number(divisor), floor_of(a.low, divisor), floor_of(a.high, divisor));
}

term arithmetic::remainder(const term& a, wide divisor) {
  if (const term whole = divide(a, divisor); whole.is_constant()) return add(a, constant(-whole.low * divisor));
  if (divisor == two_to(zeros_of(divisor)) && zeros_of(divisor) <= a.zeros) return constant(0);
  return make(z3::mod(a.value, logic_.number(divisor)), 0, divisor - 1, std::min(a.zeros, zeros_of(divisor)));
}

/// The product of `a`'s quotient and divisor. Their own bounds may be too large to multiply.
term arithmetic::multiple_in(const term& a, const term& whole, const term& b) {
  if (magnitude(whole) <= two_to(widest - 2) || magnitude(b) <= two_to(widest - 2)) return multiply(whole, b);
  return make(logic_.product(whole.value, b.value), -magnitude(a), magnitude(a));
}

/// Rounds towards zero, as C does. Nothing is known of it if the divisor is a negative unknown, but that it is small.
term arithmetic::quotient(const term& a, const term& b) {
  if (b.is_constant() && b.low != 0) {
    const wide divisor = magnitude(b);
    const term result = choose(less(a, constant(0)), scale(divide(scale(a, -1), divisor), -1), divide(a, divisor));
    return scale(result, b.low < 0 ? -1 : 1);
  }
  const z3::expr result = logic_.unknown("quotient", {a.value, b.value});
  const wide most = magnitude(a) / std::max<wide>(b.low, 1);
  const term whole = make(result, a.low >= 0 && b.low >= 0 ? 0 : -most, most);
  const z3::expr left = a.value - multiple_in(a, whole, b).value;
  logic_.note(result, z3::implies(b.value > 0 && a.value >= 0, 0 <= left && left < b.value && result >= 0));
  logic_.note(result, z3::implies(b.value > 0 && a.value < 0, 0 >= left && left > -b.value && result <= 0));
  logic_.note(result, z3::implies(a.value >= 0, -a.value <= result && result <= a.value));
  return whole;
}

term arithmetic::rest(const term& a, const term& b) {
  if (a.low >= 0 && b.is_constant() && b.low > 0) return remainder(a, b.low);
  const term left = subtract(a, multiple_in(a, quotient(a, b), b));
  const wide most = std::max<wide>(std::min(magnitude(a), magnitude(b) - 1), 0);
  return left.is_constant() ? left : make(left.value, a.low >= 0 ? 0 : -most, most);
}

term arithmetic::mask(const term& a, std::uint64_t ones, unsigned bits) {
  term sum = constant(0);
  while (ones != 0) {
    const unsigned first = std::countr_zero(ones), length = std::countr_one(ones >> first);
    const term upper = divide(a, two_to(first));
    sum = add(sum, scale(first + length == bits ? upper : remainder(upper, two_to(length)), two_to(first)));
    ones = first + length == widest ? 0 : ones >> (first + length) << (first + length);
  }
  return sum;
}

term arithmetic::common_bits(const term& a, const term& b, unsigned bits) {
  if (b.is_constant()) return mask(a, static_cast<std::uint64_t>(wrap(b, 0, bits).low), bits);
  if (a.is_constant()) return common_bits(b, a, bits);
  const term x = as_unsigned(a, bits), y = as_unsigned(b, bits);
  if (x.high < two_to(y.zeros) || y.high < two_to(x.zeros)) return constant(0);
  const z3::expr result = logic_.common_bits(x.value, y.value);
  for (const auto& [one, other] : {std::pair{x, y}, std::pair{y, x}}) {
    logic_.note(result, z3::implies(one.value >= 0, 0 <= result && result <= one.value));
    logic_.note(result, z3::implies(0 <= one.value && one.value < logic_.number(two_to(other.zeros)), result == 0));
  }
  return make(result, 0, std::min(x.high, y.high));
}

term arithmetic::bitwise(unsigned opcode, const term& a, const term& b, unsigned bits) {
  if (is_bit(a) && is_bit(b)) {
    const formula x = is_set(a), y = is_set(b);
    if (opcode == opcodes::Xor) return of_truth(either(both(x, opposite(y)), both(opposite(x), y)));
    return of_truth(opcode == opcodes::And ? both(x, y) : either(x, y));
  }
  term common = common_bits(a, b, bits);
  if (opcode == opcodes::And) return common;
  term result = subtract(add(a, b), scale(common, opcode == opcodes::Or ? 1 : 2));
  if (a.low < 0 || b.low < 0 || std::max(a.high, b.high) >= two_to(bits)) return result;
  const wide most = all_ones_from(std::max(a.high, b.high));
  return make(result.value, std::max<wide>(result.low, 0), std::min(result.high, most), result.zeros);
}

term arithmetic::power_of_two(const term& exponent, unsigned bits) {
  const term n = remainder(exponent, bits);
  const std::function<term(wide)> from = [&](wide first) {
    const term power = constant(two_to(first));
    return first == n.high ? power : choose(equal(n, constant(first)), power, from(first + 1));
  };
  return from(n.low);
}

term arithmetic::shift_right(const term& a, const term& exponent, unsigned bits) {
  const term power = power_of_two(exponent, bits);
  if (power.is_constant()) return divide(a, power.low);
  return quotient(choose(less(a, constant(0)), subtract(add(a, constant(1)), power), a), power);
}

formula arithmetic::compare(const llvm::ICmpInst& comparison, const term& a, const term& b) {
  const unsigned bits = bits_of(comparison.getOperand(0));
  const bool is_signed = comparison.isSigned() || (comparison.isEquality() && (a.low < 0 || b.low < 0));
  const term x = is_signed ? as_signed(a, bits) : as_unsigned(a, bits);
  const term y = is_signed ? as_signed(b, bits) : as_unsigned(b, bits);
  switch (comparison.getSignedPredicate()) {
  case llvm::CmpInst::ICMP_EQ: return equal(x, y);
  case llvm::CmpInst::ICMP_NE: return opposite(equal(x, y));
  case llvm::CmpInst::ICMP_SLT: return less(x, y);
  case llvm::CmpInst::ICMP_SGT: return less(y, x);
  case llvm::CmpInst::ICMP_SLE: return opposite(less(y, x));
  default: return opposite(less(x, y));
  }
}

term arithmetic::binary(const llvm::Operator& operation, const term& a, const term& b) {
  const unsigned bits = bits_of(&operation), opcode = operation.getOpcode();
  // The emitter writes a signed operation only where the source's overflow is undefined.
  const auto* sum = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(&operation);
  const bool is_exact = sum && sum->hasNoSignedWrap();
  const auto finish = [&](const term& result) { return is_exact ? trust(result, -two_to(bits - 1), bits) : result; };
  const auto operand = [&](const term& x) { return is_exact ? as_signed(x, bits) : x; };
  // A product of two such factors still fits in `wide`.
  const auto factor = [&](const term& x) {
    return magnitude(x) > two_to(widest - 1) ? as_signed(x, bits) : operand(x);
  };
  switch (opcode) {
  case opcodes::Add: return finish(add(operand(a), operand(b)));
  case opcodes::Sub: return finish(subtract(operand(a), operand(b)));
  case opcodes::Mul: return finish(multiply(factor(a), factor(b)));
  case opcodes::Shl: return finish(multiply(factor(a), power_of_two(b, bits)));
  case opcodes::LShr: return shift_right(as_unsigned(a, bits), b, bits);
  case opcodes::AShr: return shift_right(as_signed(a, bits), b, bits);
  case opcodes::And:
  case opcodes::Or:
  case opcodes::Xor: return bitwise(opcode, a, b, bits);
  default: break;
  }
  const bool is_signed = opcode == opcodes::SDiv || opcode == opcodes::SRem;
  const term x = is_signed ? as_signed(a, bits) : as_unsigned(a, bits);
  const term y = is_signed ? as_signed(b, bits) : as_unsigned(b, bits);
  return opcode == opcodes::SDiv || opcode == opcodes::UDiv ? quotient(x, y) : rest(x, y);
}

std::optional<term> arithmetic::compute(const llvm::Operator& operation, const std::vector<term>& operands,
                                        const llvm::DataLayout& layout) {
  const unsigned bits = bits_of(&operation);
  const auto tamed = [&](const term& a) {
    constexpr unsigned room = 100;
    return bits == 1 ? as_unsigned(a, 1) : magnitude(a) > two_to(room) ? as_signed(a, bits) : a;
  };
  if (llvm::isa<llvm::BinaryOperator>(operation) && operation.getType()->isIntegerTy())
    return tamed(binary(operation, operands[0], operands[1]));
  switch (operation.getOpcode()) {
  case opcodes::ICmp: return of_truth(compare(llvm::cast<llvm::ICmpInst>(operation), operands[0], operands[1]));
  case opcodes::Select: return choose(is_set(operands[0]), operands[1], operands[2]);
  case opcodes::ZExt: return as_unsigned(operands[0], bits_of(operation.getOperand(0)));
  case opcodes::SExt: return as_signed(operands[0], bits_of(operation.getOperand(0)));
  case opcodes::Trunc:
  case opcodes::BitCast:
  case opcodes::PtrToInt:
  case opcodes::Freeze: return tamed(operands[0]);
  case opcodes::GetElementPtr: {
    if (operands.size() != 2) return {};
    const auto size = layout.getTypeAllocSize(llvm::cast<llvm::GEPOperator>(operation).getSourceElementType());
    const bool is_plain = bits_of(operation.getOperand(1)) == widest && size.getFixedValue() < two_to(24);
    if (!is_plain) return {};
    return tamed(add(operands[0], scale(operands[1], size.getFixedValue())));
  }
  default: return {};
  }
}

} // namespace ferry::prove
