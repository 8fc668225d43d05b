// Oclgrind runs unoptimised code, and so allocates, stores and loads each
// variable for each item. Most variables would hold a step of integer
// arithmetic that only the next statement needs.

#include "emit/Operands.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

/// A driver could contract floating-point operations that share a statement.
/// And tools/source/ looks for a shift by a variable only as a whole statement.
static bool isIntegerStep(const Instruction &I) {
  if (I.isShift() && !isa<ConstantInt>(I.getOperand(1)))
    return false;
  return isa<BinaryOperator, ICmpInst, CastInst, GetElementPtrInst,
             ExtractElementInst>(I) &&
         I.getType()->isIntOrPtrTy() && isSafeToSpeculativelyExecute(&I);
}

/// A phi's operand is on an edge, and C evaluates only one arm of a select.
static bool isAlwaysEvaluated(const Use &Operand) {
  const User *By = Operand.getUser();
  return !isa<PHINode>(By) &&
         !(isa<SelectInst>(By) && Operand.getOperandNo() != 0);
}

static void findInBlock(BasicBlock &Block, InstructionSet &Inline) {
  // Drivers limit the depth of brackets.
  constexpr unsigned Deepest = 6;
  // The steps since the last other instruction, each with the depth of its
  // expression. None moves past an access or a barrier.
  SmallDenseMap<const Value *, unsigned> Steps;
  for (Instruction &I : Block) {
    if (calleeName(&I) == BuildConstantName) {
      Inline.insert(&I);
      continue;
    }
    unsigned Depth = 0;
    for (const Use &Operand : I.operands())
      if (unsigned Below = Steps.lookup(Operand);
          Below && isAlwaysEvaluated(Operand)) {
        Inline.insert(cast<Instruction>(Operand));
        Depth = std::max(Depth, Below);
      }
    if (!isIntegerStep(I))
      Steps.clear();
    else if (I.hasOneUse() && Depth < Deepest)
      Steps[&I] = Depth + 1;
  }
}

InstructionSet ferry::findInlineOperands(Kernel &K) {
  InstructionSet Inline;
  for (Function *F : K.functions())
    for (BasicBlock &Block : *F)
      findInBlock(Block, Inline);
  return Inline;
}
