#include "launches.hpp"

#include <llvm/IR/PatternMatch.h>

namespace ferry::prove {

namespace {

using subject = precondition::subject;

/// Whether plain arithmetic makes the value of scalars and constants, with at least one scalar.
bool is_of_scalars(const kernel& code, const llvm::Value* value) {
  bool has_scalar = false;
  const std::function<bool(const llvm::Value*)> is_plain = [&](const llvm::Value* part) {
    if (const input* given = code.input_of(part))
      return given->kind == input::scalar && (has_scalar = code.scalars[given->number].is_integer);
    const auto* one = llvm::dyn_cast<llvm::Instruction>(part);
    if (!one) return llvm::isa<llvm::ConstantInt>(part);
    const bool is_arithmetic = llvm::isa<llvm::BinaryOperator, llvm::TruncInst, llvm::SExtInst, llvm::ZExtInst>(one) &&
                               !one->isBitwiseLogicOp();
    return is_arithmetic && llvm::all_of(one->operand_values(), is_plain);
  };
  return value->getType()->isIntegerTy() && is_plain(value) && has_scalar;
}

std::string spell(const kernel& code, const llvm::Value* value, bool is_operand = false) {
  if (const input* given = code.input_of(value)) return code.scalars[given->number].name;
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value)) return to_text(number->getSExtValue());
  const auto* one = llvm::cast<llvm::Instruction>(value);
  if (one->isCast()) return spell(code, one->getOperand(0), is_operand);
  static const std::map<std::string, std::string> signs{{"add", "+"},   {"sub", "-"},   {"mul", "*"},  {"shl", "<<"},
                                                        {"lshr", ">>"}, {"ashr", ">>"}, {"udiv", "/"}, {"sdiv", "/"},
                                                        {"urem", "%"},  {"srem", "%"}};
  const std::string text = spell(code, one->getOperand(0), true) + " " + signs.at(one->getOpcodeName()) + " " +
                           spell(code, one->getOperand(1), true);
  return is_operand ? "(" + text + ")" : text;
}

/// Without its casts and its constant factors, which mostly turn elements into bytes.
const llvm::Value* core_of(const kernel& code, const llvm::Value* value) {
  using namespace llvm::PatternMatch;
  llvm::Value* inner = nullptr;
  auto* const plain = const_cast<llvm::Value*>(value);
  const bool has_core = match(plain, m_ZExtOrSExt(m_Value(inner))) ||
                        match(plain, m_c_Mul(m_Value(inner), m_ConstantInt())) ||
                        match(plain, m_Shl(m_Value(inner), m_ConstantInt()));
  return has_core && !code.input_of(value) ? core_of(code, inner) : value;
}

bool is_plain_write(const access* made) { return made && made->writes && !made->is_atomic; }

struct stride {
  const llvm::Value* value;
  bool divides;
};

/// The largest parts of the writes' addresses that are the same for all items, the simplest first.
std::vector<stride> strides_of(const kernel& code) {
  std::map<std::pair<std::size_t, std::string>, stride> found;
  for (const llvm::BasicBlock* block : code.blocks)
    for (const llvm::Instruction& one : *block) {
      const access* made = code.access_of(&one);
      if (!is_plain_write(made)) continue;
      for (const llvm::Value* source : sources_of(made->pointer)) {
        const auto* user = llvm::dyn_cast<llvm::Instruction>(source);
        if (!user || llvm::isa<llvm::CmpInst>(user) || code.input_of(user) || is_of_scalars(code, user)) continue;
        for (const llvm::Value* operand : user->operand_values()) {
          if (!is_of_scalars(code, operand)) continue;
          const llvm::Value* core = core_of(code, operand);
          const std::string text = spell(code, core);
          found.try_emplace({text.size(), text}, core, false).first->second.divides |= user->isIntDivRem();
        }
      }
    }
  const auto in_order = llvm::make_second_range(found);
  return {in_order.begin(), in_order.end()};
}

using id = std::pair<input::kind_type, unsigned>;

/// The constant factor of each id in a sum. It is only a guess, so any other part is left out.
void find_factors(const kernel& code, const llvm::Value* sum, wide factor, std::map<id, wide>& found, int depth = 12) {
  const auto* operation = llvm::dyn_cast<llvm::Instruction>(sum);
  if (const input* given = code.input_of(sum)) {
    if (given->kind == input::global_id || given->kind == input::local_id || given->kind == input::group_id)
      found[{given->kind, given->number}] += factor;
    return;
  }
  if (!operation || depth == 0 || operation->getNumOperands() == 0 || factor > most_groups) return;
  const auto follow = [&](unsigned operand, wide times) {
    find_factors(code, operation->getOperand(operand), factor * times, found, depth - 1);
  };
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(operation->getOperand(operation->getNumOperands() - 1));
  const unsigned opcode = operation->getOpcode();
  if (const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(sum); element && element->getNumIndices() == 1) {
    follow(0, 1);
    follow(1, element->getDataLayout().getTypeAllocSize(element->getSourceElementType()).getFixedValue());
  } else if (opcode == llvm::Instruction::Add || opcode == llvm::Instruction::Or) {
    follow(0, 1);
    follow(1, 1);
  } else if (operation->isCast() || (opcode == llvm::Instruction::And && number)) {
    follow(0, 1);
  } else if (opcode == llvm::Instruction::Mul && number && !number->isNegative()) {
    follow(0, number->getZExtValue());
  } else if (opcode == llvm::Instruction::Shl && number) {
    follow(0, wide{1} << number->getLimitedValue(32));
  }
}

bool asks_along(const kernel& code, unsigned axis) {
  return std::ranges::any_of(std::array{input::global_id, input::local_id, input::group_id},
                             [&](input::kind_type what) { return code.asks(what, axis); });
}

} // namespace

launches all_launches(const kernel& code) {
  launches all{};
  for (unsigned axis = 0; axis < axes; ++axis) {
    // Every CUDA launch has three dimensions, of which most kernels use fewer.
    const bool has_groups = axis == 0 || (code.is_cuda ? code.asks(input::group_id, axis) : axis < code.dimensions);
    const bool has_items = axis == 0 || (code.is_cuda ? code.asks(input::local_id, axis)
                                                      : code.kind == detail::launch_kind::items && has_groups);
    all.groups[axis] = {1, has_groups ? most_groups : 1};
    all.group_size[axis] = {1, has_items && !code.is_flat() ? most_group_size : 1};
  }
  for (const scalar& one : code.scalars) all.scalars.push_back({one.least(), one.most()});
  return all;
}

launches as_traced(const kernel& code, const detail::descriptor& description, const tools::trace::launch& traced) {
  if (traced.form >= description.forms.size() || traced.size.size() != axes) throw error("the trace is damaged");
  const detail::form& taken = description.forms[traced.form];
  if (traced.overlaps) throw undecided("in a launch of the trace, memory that it writes overlaps another capture");
  if (taken.checked) throw undecided("a launch of the trace could not tell which memory its pointers lead to");

  launches one = all_launches(code);
  for (unsigned axis = 0; axis < axes; ++axis) {
    if (traced.size[axis] > most_groups && !code.is_flat())
      throw undecided("a launch of the trace has too many groups");
    const wide size = std::max<wide>(traced.size[axis], 1);
    one.groups[axis] = {size, size};
    // In other launches, the device chooses the group size.
    if (code.kind == detail::launch_kind::items && traced.asked_group.size() == axes) {
      const wide side = std::clamp<wide>(traced.asked_group[axis], 1, most_groups);
      one.group_size[axis] = {side, side};
    }
  }
  for (const scalar& named : traced_scalars(taken)) {
    const auto own = std::ranges::find(code.scalars, named.place, &scalar::place);
    if (own == code.scalars.end() || !named.is_integer || !traced.integers.contains(named.name)) continue;
    const wide count = own->most() - own->least() + 1;
    const wide value = (traced.integers.at(named.name) - own->least()) % count + own->least();
    one.scalars[own - code.scalars.begin()] = {value, value};
  }
  return one;
}

std::vector<precondition> guess_preconditions(const kernel& code) {
  constexpr std::size_t most_strides = 6;
  std::vector<stride> strides = strides_of(code);
  if (strides.size() > most_strides) strides.resize(most_strides);
  const bool has_items = code.kind == detail::launch_kind::items;
  std::vector<precondition> guesses;
  for (const subject what : {subject::items, subject::groups, subject::group_size})
    for (const stride& one : strides)
      for (unsigned axis = axes; axis-- > 0;)
        if (asks_along(code, axis) && (has_items || what == subject::groups) && !one.divides)
          guesses.push_back({what, axis, one.value});
  // A kernel that divides its group's number has laid the groups out in rows, often as a square.
  for (const stride& one : strides)
    if (one.divides) guesses.push_back({subject::groups, 0, one.value, true});
  for (const stride& one : strides) guesses.push_back({subject::one, 0, one.value});
  return guesses;
}

std::vector<precondition> guess_constant_preconditions(const kernel& code) {
  std::set<std::tuple<wide, subject, unsigned>> found;
  for (const llvm::BasicBlock* block : code.blocks)
    for (const llvm::Instruction& one : *block) {
      if (!is_plain_write(code.access_of(&one))) continue;
      std::map<id, wide> factors;
      find_factors(code, code.access_of(&one)->pointer, 1, factors);
      for (const auto& [inner, step] : factors)
        for (const auto& [outer, row] : factors) {
          if (inner.second == outer.second || step <= 0 || row < 2 * step || row > most_groups) continue;
          const bool counts_items = inner.first == input::local_id && code.kind == detail::launch_kind::items;
          if (counts_items) found.emplace(row / step, subject::group_size, inner.second);
          found.emplace(row / step, counts_items ? subject::items : subject::groups, inner.second);
        }
    }
  std::vector<precondition> guesses;
  for (const subject wanted : {subject::items, subject::groups, subject::group_size})
    for (const auto& [limit, what, axis] : found)
      if (what == wanted)
        guesses.push_back(
            {what, axis, llvm::ConstantInt::get(llvm::Type::getInt64Ty(code.entry->getContext()), limit)});
  return guesses;
}

std::string describe(const kernel& code, subject what, unsigned axis) {
  const bool is_physical = what == subject::group_size && code.kind == detail::launch_kind::groups;
  const bool has_one_axis =
      is_physical || (code.is_cuda ? axis == 0 && !asks_along(code, 1) && !asks_along(code, 2) : code.dimensions == 1);
  const std::string name = what == subject::group_size ? "group size"
                           : what == subject::items    ? "items"
                           : code.is_flat()            ? "size"
                                                       : "groups";
  return has_one_axis ? name : name + "." + "xyz"[axis];
}

std::string describe(const kernel& code, const precondition& one) {
  if (one.bounded == subject::one) return spell(code, one.limit) + " >= 1";
  const std::string limit = spell(code, one.limit, one.is_squared);
  return describe(code, one.bounded, one.axis) + " <= " + limit + (one.is_squared ? " * " + limit : "");
}

} // namespace ferry::prove
