#include "legalise/Legalise.h"
#include "support/RunPasses.h"

#include "llvm/IR/ConstantRange.h"

using namespace llvm;
using namespace ferry;

/// The runtime keeps each piece of a launch within these.
static constexpr uint64_t GroupSizeLimit = 1 << 16, GroupCountLimit = 1U << 31;

static void setRange(CallInst &Call, uint64_t Begin, uint64_t End) {
  unsigned Bits = Call.getType()->getIntegerBitWidth();
  Call.addRangeRetAttr({APInt(Bits, Begin), APInt(Bits, End)});
}

/// Returns the call's replacement, or null if it stays.
static Value *lower(Kernel &K, CallInst &Call, Primitive P) {
  IRBuilder<> B(&Call);
  auto Constant = [&](unsigned Index) -> uint64_t {
    if (auto *Value = dyn_cast<ConstantInt>(Call.getArgOperand(Index)))
      return Value->getZExtValue();
    K.error(&Call, "this argument must be a constant");
    return 1;
  };
  // Only the user makes groups of several dimensions.
  auto KnownSize = [&]() -> uint64_t {
    bool IsRow = K.Source.Kind == rt::launch_kind::groups ||
                 K.Source.Kind == rt::launch_kind::persistent;
    return IsRow && Constant(0) != 0 ? 1 : K.Form.group_size;
  };
  SyncScope::ID Group = K.context().getOrInsertSyncScopeID(GroupScopeName);

  switch (P) {
  case Primitive::launch_value:
    return K.parameter(B, Call.getType(), rt::parameter_kind::launch_value,
                       int32_t(Constant(0)));
  case Primitive::local_size:
    setRange(Call, 1, GroupSizeLimit + 1);
    return KnownSize() ? B.getInt32(KnownSize()) : nullptr;
  case Primitive::local_id:
    setRange(Call, 0, KnownSize() ? KnownSize() : GroupSizeLimit);
    return KnownSize() == 1 ? B.getInt32(0) : nullptr;
  case Primitive::global_id:
  case Primitive::group_id:
  case Primitive::group_count:
    setRange(Call, 0, GroupCountLimit);
    return nullptr;
  case Primitive::local_memory:
    return ConstantExpr::getAddrSpaceCast(
        K.localVariable(Constant(0), Align(Constant(1))), Call.getType());
  case Primitive::group_scope:
    for (User *By : Call.users())
      if (auto *Atomic = dyn_cast<Instruction>(By);
          Atomic && Atomic->isAtomic())
        setAtomicSyncScopeID(Atomic, Group);
    return Call.getArgOperand(0);
  case Primitive::group_fence:
    return B.CreateFence(AtomicOrdering::SequentiallyConsistent, Group);
  case Primitive::inner_index:
    return Call.getArgOperand(0);
  case Primitive::item_element:
    return Call.getArgOperand(1);
  default:
    return nullptr;
  }
}

void ferry::lowerPrimitives(Kernel &K, Function &F) {
  if (K.Shape == GroupShape::Single) {
    K.Form.group_size = 1;
    for (CallInst *Barrier : callsTo(F, Primitive::barrier))
      Barrier->eraseFromParent();
  }
  for (CallInst *Call : collect<CallInst>(F))
    if (auto P = primitiveOf(Call))
      if (Value *Result = lower(K, *Call, *P))
        replaceAndErase(Call, Result);
  runPasses(K, F, "lower-expect,lower-constant-intrinsics");
}
