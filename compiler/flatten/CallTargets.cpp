#include "flatten/CallTargets.h"

#include "import/Globals.h"
#include "import/Import.h"
#include "import/Rewrites.h"
#include "import/SharedCode.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ConstantFolding.h"

using namespace llvm;
using namespace ferry;

static constexpr int64_t SlotSize = 8;

TargetKey ferry::keyOf(CallInst &Call) {
  auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  if (!Load || !Load->hasMetadata(VirtualSlotMetadata))
    return {Call.getCalledOperand()};
  APInt Offset(64, 0);
  Value *Table = Load->getPointerOperand()->stripAndAccumulateConstantOffsets(
      Call.getDataLayout(), Offset, true);
  // A pointer to a member holds the offset, in bytes.
  if (auto *Element = dyn_cast<GetElementPtrInst>(Table)) {
    assert(Offset.isZero() && Element->getSourceElementType()->isIntegerTy(8));
    return {Element->getPointerOperand(), Element->getOperand(1)};
  }
  return {Table, ConstantInt::get(Call.getContext(), Offset)};
}

/// A function of the C library runs on the device only as a direct call.
static Function *wrapLibraryFunction(Kernel &K, Function &Callee) {
  FunctionType *Ty = Callee.getFunctionType();
  if (!Callee.isDeclaration() || Callee.getName().starts_with("_Z") ||
      Ty->isVarArg())
    return &Callee;
  Function *Wrapper =
      Function::Create(Ty, Function::InternalLinkage, "ferry.wrapper", *K.M);
  IRBuilder<> B(BasicBlock::Create(K.context(), "", Wrapper));
  SmallVector<Value *> Args(make_pointer_range(Wrapper->args()));
  Value *Result = B.CreateCall(&Callee, Args);
  B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
  replaceLibraryCalls(K, *Wrapper);
  return Wrapper;
}

/// Address and HostCallee belong to the host, or to an imported module.
static CallTarget importTarget(Kernel &K, Constant *Address, Constant *Slot,
                               Function &HostCallee) {
  TargetKey Key{importConstant(K, Address), Slot};
  auto &Callee = *cast<Function>(importConstant(K, &HostCallee));
  return {Key, Callee.getName().str(), wrapLibraryFunction(K, Callee)};
}

/// An object's vtable pointer leads to an address point, which follows an
/// offset and a type_info, and starts a run of functions.
static void addVirtualTargets(Kernel &K, GlobalVariable &Table,
                              FunctionType *Ty, Value *WantedSlot,
                              SmallVectorImpl<CallTarget> &Targets) {
  auto Size = int64_t(K.layout().getTypeAllocSize(Table.getValueType()));
  auto FunctionAt = [&](int64_t Offset) -> Function * {
    if (Offset >= Size)
      return nullptr;
    Constant *Word = ConstantFoldLoadFromConst(
        Table.getInitializer(), Table.getType(), APInt(64, Offset), K.layout());
    return Word ? dyn_cast<Function>(Word->stripPointerCastsAndAliases())
                : nullptr;
  };
  IRBuilder<> B(K.context());
  auto Add = [&](int64_t Point, int64_t Slot) {
    Function *Callee = FunctionAt(Point + Slot);
    if (!Callee || Callee->getFunctionType() != Ty)
      return;
    Constant *Address = ConstantExpr::getGetElementPtr(B.getInt8Ty(), &Table,
                                                       B.getInt64(Point));
    Targets.push_back(importTarget(K, Address, B.getInt64(Slot), *Callee));
  };
  for (int64_t Point = 2 * SlotSize; Point < Size; Point += SlotSize) {
    if (!FunctionAt(Point) || FunctionAt(Point - SlotSize))
      continue;
    if (auto *Known = dyn_cast<ConstantInt>(WantedSlot))
      Add(Point, Known->getSExtValue());
    else
      for (int64_t Slot = 0; FunctionAt(Point + Slot); Slot += SlotSize)
        Add(Point, Slot);
  }
}

static bool isVTable(const GlobalVariable &G) {
  return G.getName().starts_with("_ZTV") && G.hasDefinitiveInitializer();
}

/// Only the library's own classes derive from a shared_ptr's counts.
static bool suits(const GlobalVariable &Table, const CallInst &Call) {
  StringRef Name = Table.getName();
  return !Call.hasMetadata(OwnerCountsMetadata) ||
         (Name.contains("_Sp_counted") || Name.contains("__shared_ptr_"));
}

SmallVector<CallTarget> ferry::findTargets(Kernel &K, CallInst &Call,
                                           TargetKey Key) {
  FunctionType *Ty = Call.getFunctionType();
  SmallVector<CallTarget> Targets;
  StringSet<> Seen;
  for (Module *M : visibleModules(K)) {
    if (Key.Slot) {
      for (GlobalVariable &G : M->globals())
        if (isVTable(G) && suits(G, Call) && Seen.insert(G.getName()).second)
          addVirtualTargets(K, G, Ty, Key.Slot, Targets);
    } else {
      for (Function &F : *M)
        if (F.getFunctionType() == Ty && isAddressTaken(F) &&
            Seen.insert(F.getName()).second)
          Targets.push_back(importTarget(K, &F, nullptr, F));
    }
  }
  return Targets;
}
