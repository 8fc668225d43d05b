#include "import/Allocation.h"

#include "import/Globals.h"

using namespace llvm;
using namespace ferry;

/// The optimiser takes a new block to be one thread's until its address is
/// stored. All items of a group share what its serial code allocates.
static bool isOneItemsBlock(const Kernel &K) {
  return K.Source.Kind != rt::launch_kind::groups ||
         K.Shape == GroupShape::Single;
}

static void joinFamily(Function &F, AllocFnKind Kind) {
  F.addFnAttr("alloc-family", "ferry");
  F.addFnAttr(Attribute::get(F.getContext(), Attribute::AllocKind,
                             static_cast<uint64_t>(Kind)));
}

Value *ferry::callAllocate(Kernel &K, IRBuilderBase &B, Value *Size,
                           Value *Alignment) {
  CallInst *Call = callOperation(B, AllocateName, Effect::Opaque, B.getPtrTy(),
                                 {Size, Alignment});
  Function &F = *Call->getCalledFunction();
  F.addRetAttr(Attribute::NonNull);
  if (isOneItemsBlock(K)) {
    F.addRetAttr(Attribute::NoAlias);
    F.setOnlyAccessesInaccessibleMemory();
    joinFamily(F, AllocFnKind::Alloc | AllocFnKind::Uninitialized);
  }
  return Call;
}

Value *ferry::callRelease(Kernel &K, IRBuilderBase &B, Value *Block) {
  CallInst *Call =
      callOperation(B, ReleaseName, Effect::Opaque, B.getVoidTy(), {Block});
  if (Function &F = *Call->getCalledFunction(); isOneItemsBlock(K)) {
    F.addParamAttr(0, Attribute::AllocatedPointer);
    F.setOnlyAccessesInaccessibleMemOrArgMem();
    joinFamily(F, AllocFnKind::Free);
  }
  return Call;
}

Value *ferry::replaceAllocation(Kernel &K, IRBuilderBase &B, CallInst &Call) {
  StringRef Name = calleeName(&Call), Rest = Name;
  bool IsNew = Rest.consume_front("_Znwm") || Rest.consume_front("_Znam");
  bool IsDelete = Rest.consume_front("_ZdlPv") || Rest.consume_front("_ZdaPv");
  if (IsDelete)
    Rest.consume_front("m");
  bool IsAligned = Rest.consume_front("St11align_val_t");
  Rest.consume_front("RKSt9nothrow_t");
  // Other parameters are those of a placement form.
  bool IsOperator = (IsNew || IsDelete) && Rest.empty();
  if (!IsOperator &&
      !is_contained({"malloc", "aligned_alloc", "memalign", "free"}, Name))
    return nullptr;
  // The program may replace `new` to count or to align. That code runs in
  // kernels too.
  if (const GlobalValue *Own = findGlobal(K, Name);
      Own && !Own->isDeclarationForLinker())
    return nullptr;

  Value *First = Call.getArgOperand(0);
  if (IsDelete || Name == "free")
    return callRelease(K, B, First);
  if (IsAligned)
    return callAllocate(K, B, First, Call.getArgOperand(1));
  if (IsNew || Name == "malloc")
    return callAllocate(K, B, First, B.getInt64(rt::heap_unit));
  return callAllocate(K, B, Call.getArgOperand(1), First);
}
