// Driver: Intel's CPU driver 2026.
// Bug:    It takes `-x >> 31` for `x > 0 ? -1 : 0`, even where the negation may
//         wrap.
// Cure:   The shift's operand is combined with a zero that the driver does not
//         know. Such shifts are rare, so every driver gets the one more
//         instruction.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

/// A variant's constants may yet make a negation of a difference or a product.
static bool mayBeWrappingNegation(const Value *V) {
  while (isa<SExtInst, TruncInst>(V))
    V = cast<CastInst>(V)->getOperand(0);
  const auto *Op = dyn_cast<BinaryOperator>(V);
  return Op &&
         is_contained({Instruction::Sub, Instruction::Mul}, Op->getOpcode()) &&
         !Op->hasNoSignedWrap();
}

void ferry::hideNegations(Kernel &K, Function &F) {
  for (BinaryOperator *Shift : collect<BinaryOperator>(F)) {
    Value *X = Shift->getOperand(0);
    auto *By = dyn_cast<ConstantInt>(Shift->getOperand(1));
    if (Shift->getOpcode() != Instruction::AShr ||
        (By && !By->equalsInt(By->getBitWidth() - 1)) ||
        !mayBeWrappingNegation(X))
      continue;
    IRBuilder<> B(Shift);
    Value *Zero = K.parameter(B, B.getInt32Ty(), rt::parameter_kind::zero);
    // The sign bit must be unknown too.
    Shift->setOperand(0,
                      B.CreateXor(X, B.CreateSExtOrTrunc(Zero, X->getType())));
  }
}
