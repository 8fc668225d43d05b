// A kernel sees a vtable pointer as a host address, and has no copy of the
// vtable. So it compares the address with those that it could be.

#include "flatten/Flatten.h"
#include "import/Classes.h"
#include "import/Globals.h"
#include "import/Import.h"
#include "import/Rewrites.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

static constexpr int64_t WordSize = 8;

namespace {
/// What an object's vtable pointer may be, and the offset that it then gives.
struct Candidate {
  Constant *Address, *Offset;
};
} // namespace

/// A vtable pointer follows the offset of the whole object and a type_info,
/// which may be null. A place that only looks like one does no harm, as no
/// vtable pointer equals it.
static void addCandidates(Kernel &K, GlobalVariable &Table, int64_t Slot,
                          SmallVectorImpl<Candidate> &Found) {
  IRBuilder<> B(K.context());
  auto WordAt = [&](int64_t At) {
    return ConstantFoldLoadFromConst(Table.getInitializer(), B.getPtrTy(),
                                     APInt(64, At), K.layout());
  };
  auto NumberAt = [&](int64_t At) {
    return dyn_cast_or_null<ConstantInt>(ConstantFoldCastOperand(
        Instruction::PtrToInt, WordAt(At), B.getInt64Ty(), K.layout()));
  };
  auto Size = int64_t(K.layout().getTypeAllocSize(Table.getValueType()));
  for (int64_t Point = std::max(-Slot, 2 * WordSize); Point <= Size;
       Point += WordSize) {
    Constant *Info = WordAt(Point - WordSize);
    bool FollowsInfo =
        Info->isNullValue() || Info->getName().starts_with("_ZTI");
    ConstantInt *Offset = NumberAt(Point + Slot);
    if (Offset && FollowsInfo && NumberAt(Point - 2 * WordSize))
      Found.push_back(
          {importConstant(K, ConstantExpr::getGetElementPtr(
                                 B.getInt8Ty(), &Table, B.getInt64(Point))),
           Offset});
  }
}

static SmallVector<Candidate> findCandidates(Kernel &K, int64_t Slot) {
  SmallVector<Candidate> Found;
  for (GlobalVariable *Table : visibleVTables(K))
    addCandidates(K, *Table, Slot, Found);
  return Found;
}

static Value *findBase(Kernel &K, CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Object = Call.getArgOperand(0);
  auto *Slot = cast<ConstantInt>(Call.getArgOperand(1));
  Value *Table = B.CreateLoad(B.getPtrTy(), Object);
  // The optimiser knows the vtable of the kernel's own variable.
  if (isa<AllocaInst>(getUnderlyingObject(Object)))
    return B.CreatePtrAdd(
        Object, B.CreateLoad(B.getInt64Ty(), B.CreatePtrAdd(Table, Slot)));

  Value *IsKnown = B.getFalse(), *Offset = B.getInt64(0);
  for (const Candidate &One : findCandidates(K, Slot->getSExtValue())) {
    Value *Matches = B.CreateICmpEQ(Table, One.Address);
    IsKnown = B.CreateOr(Matches, IsKnown);
    Offset = B.CreateSelect(Matches, One.Offset, Offset);
  }
  // The object's type does not say where the base lies, or whether inside it.
  // As an integer, the address is looked up and checked like a stored pointer.
  Value *Base = B.CreateIntToPtr(
      B.CreateAdd(B.CreatePtrToInt(Object, B.getInt64Ty()), Offset),
      B.getPtrTy());
  K.require(IsKnown, &Call,
            "used a virtual base of an object whose class is not constructed "
            "or defined in the kernel's file");
  return Base;
}

void ferry::lowerVirtualBases(Kernel &K, Function &F) {
  for (CallInst *Call : collect<CallInst>(F))
    if (calleeName(Call) == VirtualBaseName)
      replaceAndErase(Call, findBase(K, *Call));
}
