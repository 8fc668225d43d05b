// See the note on negation in runtime/quirks.hpp. Such shifts are rare, so
// every driver gets the one more instruction.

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

void ferry::hideNegations(Kernel &K) {
  for (BinaryOperator *Shift : collect<BinaryOperator>(K.entry())) {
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
