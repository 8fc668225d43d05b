#include "flatten/Flatten.h"
#include "support/OneBarrier.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

using rt::failure_record;
using rt::parameter_kind;

/// Records the failure in its argument, and lets the item go on.
static constexpr StringLiteral RecordName = "ferry.record_failure";

Value *ferry::failureRecordField(Kernel &K, IRBuilderBase &B, size_t Offset) {
  Value *Memory =
      K.parameter(B, B.getPtrTy(GlobalSpace), parameter_kind::failure);
  Value *Start = K.parameter(B, B.getInt64Ty(), parameter_kind::failure_offset);
  return B.CreatePtrAdd(B.CreatePtrAdd(Memory, Start), B.getInt64(Offset));
}

/// The index that a failure's message gives for this item, along Axis. In group
/// scope and in a persistent launch, it is the group's.
static Value *reportedIndex(Kernel &K, IRBuilderBase &B, unsigned Axis) {
  auto Ask = [&](Primitive P) {
    return B.CreateZExt(callForAxis(B, P, Axis), B.getInt64Ty());
  };
  Value *Origin = K.parameter(B, B.getInt64Ty(), parameter_kind::launch_value,
                              int32_t(rt::launch_origin + Axis));
  if (K.Source.Kind == rt::launch_kind::flat)
    return B.CreateAdd(Origin,
                       callPrimitive(B, Primitive::global_id, B.getInt64Ty(),
                                     {B.getInt32(Axis)}));
  Value *Group = B.CreateAdd(Origin, Ask(Primitive::group_id));
  if (K.Source.Kind != rt::launch_kind::items)
    return Group;
  Value *FirstItem = B.CreateMul(Group, Ask(Primitive::local_size));
  return B.CreateAdd(FirstItem, Ask(Primitive::local_id));
}

/// Fills the record before Before, if this item is the first to fail.
static void record(Kernel &K, Value *Site, Instruction *Before) {
  IRBuilder<> B(Before);
  Value *Earlier = B.CreateAtomicRMW(
      AtomicRMWInst::Xchg,
      failureRecordField(K, B, offsetof(failure_record, failed)), B.getInt32(1),
      Align(4), AtomicOrdering::Monotonic);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNull(Earlier),
                                             Before->getIterator(), false));
  auto Store = [&](Value *V, size_t Offset) {
    B.CreateStore(V, failureRecordField(K, B, Offset));
  };
  Store(K.parameter(B, B.getInt32Ty(), parameter_kind::kernel_id),
        offsetof(failure_record, kernel_id));
  // An item that only leaves is never the first, so its number is never stored.
  Value *Index = B.CreateSub(Site, B.getInt32(Kernel::FirstPlacedFailure));
  Store(B.CreateZExt(Index, B.getInt64Ty()), offsetof(failure_record, site));
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Store(reportedIndex(K, B, Axis),
          offsetof(failure_record, item) + Axis * sizeof(uint64_t));
}

void ferry::recordFailureFirst(CallInst &Failure) {
  assert(Kernel::isFailure(&Failure));
  IRBuilder<> B(&Failure);
  callOperation(B, RecordName, Effect::Opaque, B.getVoidTy(),
                {Failure.getArgOperand(0)});
  Failure.setArgOperand(0, ConstantInt::getSigned(B.getInt32Ty(), rt::none));
}

void ferry::lowerFailures(Kernel &K) {
  Function &F = K.entry();
  bool CanFail = any_of(collect(F), Kernel::isFailure);
  expandPolls(K, F, CanFail);
  if (!CanFail)
    return K.Form.failures.clear();
  // CUDA's threads may end at any time; see scheduleThreads().
  if (!K.Source.IsCuda)
    allowForMissingItems(K);

  IRBuilder<> B(BasicBlock::Create(K.context(), "", &F));
  PHINode *Site = B.CreatePHI(B.getInt32Ty(), 1);
  ReturnInst *Return = B.CreateRetVoid();
  Return->setMetadata(FailedReturnMetadata, MDNode::get(K.context(), {}));
  for (CallInst *Call : collect<CallInst>(F)) {
    if (calleeName(Call) == RecordName) {
      record(K, K.placeFailure(*Call), Call);
      Call->eraseFromParent();
    } else if (Kernel::isFailure(Call)) {
      assert(isa<UnreachableInst>(Call->getParent()->getTerminator()));
      Site->addIncoming(K.placeFailure(*Call), Call->getParent());
      ReplaceInstWithInst(Call->getParent()->getTerminator(),
                          BranchInst::Create(Site->getParent()));
      Call->eraseFromParent();
    }
  }
  record(K, Site, Return);
  // The form keeps only the messages of the failures that are left.
  K.Form.failures = K.PlacedFailures;
  // A failed item must still meet the others, wherever they stop next.
  if (K.Form.on_failure == rt::group_failure::items_stay && !K.Source.IsCuda &&
      !callsTo(F, Primitive::barrier).empty())
    meetAtOneBarrier(K, Return->getParent());
}
