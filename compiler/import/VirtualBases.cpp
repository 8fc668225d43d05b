// Knows how Clang converts to a virtual base or to the complete object, and how
// a thunk converts back: all add an offset that lies before the address in the
// object's vtable pointer. Optimisation blurs that, so it is noted as a
// function is copied.

#include "import/Rewrites.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace ferry;

void ferry::recogniseVirtualBases(Function &F) {
  using namespace PatternMatch;
  for (GetElementPtrInst *Step : collect<GetElementPtrInst>(F)) {
    Value *Object = Step->getPointerOperand();
    Value *Place = nullptr;
    ConstantInt *Further = nullptr;
    auto Offset = m_Load(m_Value(Place));
    // A plain base of the virtual base lies further on.
    auto Sum = m_Add(Offset, m_ConstantInt(Further));
    if (!match(Step, m_PtrAdd(m_Value(), m_CombineOr(Offset, Sum))) ||
        !Step->getOperand(1)->getType()->isIntegerTy(64))
      continue;
    APInt Distance(64, 0);
    Value *Table = Place->stripAndAccumulateConstantOffsets(F.getDataLayout(),
                                                            Distance, true);
    if (!Distance.isNegative() || !match(Table, m_Load(m_Specific(Object))))
      continue;
    Value *Slot = ConstantInt::get(F.getContext(), Distance);
    IRBuilder<> B(Step);
    Value *Base = callOperation(B, VirtualBaseName, Effect::Opaque,
                                B.getPtrTy(), {Object, Slot});
    replaceAndErase(Step, Further ? B.CreatePtrAdd(Base, Further) : Base);
  }
}
