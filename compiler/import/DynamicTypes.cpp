// Knows how Clang finds an object's type, and how a type_info finds its name.

#include "import/Rewrites.h"

using namespace llvm;
using namespace ferry;

static constexpr int64_t TypeInfoSlot = -8, NameOffset = 8;

/// The pointer from which Load reads at this offset; null if it reads
/// elsewhere.
static Value *baseOf(LoadInst &Load, int64_t Wanted) {
  APInt Offset(64, 0);
  Value *Base = Load.getPointerOperand()->stripAndAccumulateConstantOffsets(
      Load.getDataLayout(), Offset, true);
  return Load.getType()->isPointerTy() && Offset.getSExtValue() == Wanted
             ? Base
             : nullptr;
}

/// Without optimisation, Clang does not say what a load is for. The program's
/// own `row[-1]` then looks the same, but is not used as a type_info.
static bool loadsTypeInfo(LoadInst &Load, LoadInst &Table) {
  if (MDNode *Tag = Table.getMetadata(LLVMContext::MD_tbaa))
    return Tag->isTBAAVtableAccess();
  return any_of(Load.users(), [](User *By) {
    return calleeName(By).contains("St9type_info");
  });
}

void ferry::recogniseDynamicTypes(Function &F) {
  bool IsOfTypeInfo = F.getName().starts_with("_ZNKSt9type_info");
  for (LoadInst *Load : collect<LoadInst>(F)) {
    IRBuilder<> B(Load);
    auto Replace = [&](StringRef Name, Value *Operand) {
      replaceAndErase(
          Load, callOperation(B, Name, Effect::Opaque, B.getPtrTy(), Operand));
    };
    auto *Table = dyn_cast_or_null<LoadInst>(baseOf(*Load, TypeInfoSlot));
    if (Table && loadsTypeInfo(*Load, *Table))
      Replace(TypeOfName, Table);
    else if (Value *Info = IsOfTypeInfo ? baseOf(*Load, NameOffset) : nullptr)
      Replace(TypeNameName, Info);
  }
  for (CallInst *Call : collect<CallInst>(F)) {
    if (calleeName(Call) != "__dynamic_cast")
      continue;
    // The last argument is only a hint.
    IRBuilder<> B(Call);
    replaceAndErase(
        Call, callOperation(B, DynamicCastName, Effect::Opaque, B.getPtrTy(),
                            SmallVector<Value *>(drop_end(Call->args()))));
  }
}
