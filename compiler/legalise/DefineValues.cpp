// Neither image has a way to say "any value, but the same each time".

#include "legalise/Legalise.h"

using namespace llvm;
using namespace ferry;

void ferry::defineValues(Kernel &, Function &F) {
  for (Instruction *I : collect(F)) {
    for (Use &U : I->operands())
      if (isa<UndefValue>(U))
        U.set(Constant::getNullValue(U->getType()));
    if (isa<FreezeInst>(I))
      replaceAndErase(I, I->getOperand(0));
  }
}
