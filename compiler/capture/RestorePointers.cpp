// LLVM's optimiser turns `first + (last - first) - 1` into an offset of `last`
// from the address -1. A pointer's base must say which memory it is in.

#include "capture/Capture.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace ferry;

void ferry::restorePointers(Kernel &K, Function &F) {
  using namespace PatternMatch;
  for (GetElementPtrInst *Element : collect<GetElementPtrInst>(F)) {
    Value *Base = Element->getPointerOperand(), *Pointer = nullptr;
    ConstantInt *Start = nullptr;
    bool IsNull = isa<ConstantPointerNull>(Base);
    if (!IsNull && !match(Base, m_IntToPtr(m_ConstantInt(Start))))
      continue;
    IRBuilder<> B(Element);
    Value *Bias =
        IsNull ? B.getInt64(0) : B.CreateZExtOrTrunc(Start, B.getInt64Ty());
    if (match(Element, m_PtrAdd(m_Value(), m_PtrToInt(m_Value(Pointer)))))
      replaceAndErase(Element, B.CreatePtrAdd(Pointer, Bias));
    else if (!IsNull)
      replaceAndErase(
          Element,
          B.CreateIntToPtr(
              B.CreateAdd(Bias, emitGEPOffset(&B, K.layout(), Element, true)),
              Element->getType()));
  }
}
