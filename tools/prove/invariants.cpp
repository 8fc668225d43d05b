#include "invariants.hpp"

#include <llvm/IR/PatternMatch.h>

namespace ferry::prove {

namespace {

llvm::Value* next_value(const llvm::PHINode& variable, const llvm::Loop& loop) {
  return variable.getIncomingValueForBlock(loop.getLoopLatch());
}

/// What the loop compares the variable with, that does not change in it.
std::vector<const llvm::Value*> bounds_of(const llvm::PHINode& variable, const llvm::Loop& loop) {
  std::vector<const llvm::Value*> bounds;
  for (const llvm::BasicBlock* block : loop.blocks())
    for (const llvm::Instruction& one : *block) {
      if (!llvm::isa<llvm::ICmpInst>(one)) continue;
      for (const unsigned side : {0, 1}) {
        const llvm::Value *bound = one.getOperand(side), *other = one.getOperand(1 - side);
        while (llvm::isa<llvm::CastInst>(other)) other = llvm::cast<llvm::CastInst>(other)->getOperand(0);
        if ((other == &variable || other == next_value(variable, loop)) && loop.isLoopInvariant(bound) &&
            !llvm::is_contained(bounds, bound))
          bounds.push_back(bound);
      }
    }
  return bounds;
}

} // namespace

std::optional<step> step_of(const llvm::PHINode& variable, const llvm::Loop& loop) {
  using namespace llvm::PatternMatch;
  llvm::Value *const next = next_value(variable, loop), *amount = nullptr;
  wide factor = 1;
  if (auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(next)) {
    if (element->getPointerOperand() != &variable || element->getNumIndices() != 1) return {};
    amount = element->getOperand(1);
    factor = element->getDataLayout().getTypeAllocSize(element->getSourceElementType()).getFixedValue();
  } else if (match(next, m_Sub(m_Specific(&variable), m_Value(amount)))) {
    factor = -1;
  } else if (!match(next, m_c_Add(m_Specific(&variable), m_Value(amount)))) {
    return {};
  }
  return loop.isLoopInvariant(amount) ? std::optional(step{amount, factor}) : std::nullopt;
}

std::vector<invariant> guess_invariants(const kernel& code, const llvm::Loop& loop, const llvm::PHINode* variable) {
  using enum invariant::kind;
  std::vector<invariant> guesses;
  if (!code.is_flat()) guesses.push_back({variable ? uniform : ends_alike, &loop, variable});
  if (!variable || variable->getType()->isFloatingPointTy() || variable->getType()->isIntegerTy(1)) return guesses;
  const bool has_step = step_of(*variable, loop).has_value();
  if (has_step) guesses.push_back({stepped, &loop, variable});
  for (const invariant::kind what : {rises, falls, not_negative}) guesses.push_back({what, &loop, variable});
  for (const llvm::Value* bound : bounds_of(*variable, loop)) {
    for (const invariant::kind what : {below, at_most, at_least, above})
      guesses.push_back({what, &loop, variable, bound});
    if (has_step) guesses.push_back({was_below, &loop, variable, bound});
  }
  return guesses;
}

bool is_geometric(const llvm::Loop& loop) {
  return llvm::any_of(loop.getHeader()->phis(), [&](const llvm::PHINode& variable) {
    const auto* next = llvm::dyn_cast<llvm::BinaryOperator>(next_value(variable, loop));
    return next && next->getOperand(0) == &variable && llvm::isa<llvm::ConstantInt>(next->getOperand(1)) &&
           (next->isShift() || next->isIntDivRem() || next->getOpcode() == llvm::Instruction::Mul);
  });
}

} // namespace ferry::prove
