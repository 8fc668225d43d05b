// Driver: None; the bug is in the SPIR-V target of LLVM 22.
// Bug:    It merges an integer cast of an integer cast, and gets the result's
//         type wrong.
// Cure:   No such pair reaches it.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

static bool isIntegerCast(const Value *V) {
  return isa<TruncInst, ZExtInst, SExtInst>(V);
}

/// What Outer gives for Inner's operand, with one cast and plain arithmetic.
static Value *merge(CastInst &Outer, CastInst &Inner) {
  IRBuilder<> B(&Outer);
  Value *Direct = B.CreateIntCast(Inner.getOperand(0), Outer.getType(),
                                  isa<SExtInst>(Inner));
  auto *Cut = dyn_cast<TruncInst>(&Inner);
  if (isa<TruncInst>(Outer) ||
      (Cut && Cut->hasNoUnsignedWrap() && Cut->hasNoSignedWrap() &&
       isa<CallInst>(Cut->getOperand(0))))
    return Direct;
  unsigned Width = Outer.getType()->getIntegerBitWidth();
  unsigned Kept = Inner.getType()->getIntegerBitWidth();
  if (isa<ZExtInst>(Outer))
    return B.CreateAnd(Direct, APInt::getLowBitsSet(Width, Kept));
  return B.CreateAShr(B.CreateShl(Direct, Width - Kept), Width - Kept);
}

void ferry::mergeIntegerCasts(Function &F) {
  bool Changed = true;
  while (Changed) {
    Changed = false;
    for (CastInst *Outer : collect<CastInst>(F))
      if (isIntegerCast(Outer) && isIntegerCast(Outer->getOperand(0))) {
        replaceAndErase(Outer,
                        merge(*Outer, *cast<CastInst>(Outer->getOperand(0))));
        Changed = true;
      }
  }
}
