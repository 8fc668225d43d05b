// Driver: rusticl 25.0 and 26.2 on llvmpipe.
// Bug:    A division of floating-point numbers by a constant zero gives
//         garbage.
// Cure:   It becomes a product with an infinity, which has the same result for
//         every number.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

void ferry::multiplyByInfinity(Kernel &, Function &F) {
  for (BinaryOperator *Division : collect<BinaryOperator>(F)) {
    auto *Divisor = dyn_cast<ConstantFP>(Division->getOperand(1));
    if (Division->getOpcode() != Instruction::FDiv || !Divisor ||
        !Divisor->isZero())
      continue;
    Value *Infinity =
        ConstantFP::getInfinity(Divisor->getType(), Divisor->isNegative());
    replaceAndErase(Division, IRBuilder<>(Division).CreateFMulFMF(
                                  Division->getOperand(0), Infinity, Division));
  }
}
