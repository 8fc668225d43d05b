#include "flatten/Flatten.h"
#include "support/OneBarrier.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;
using rt::failure_record;
using rt::parameter_kind;

static Value *recordField(Kernel &K, IRBuilderBase &B, size_t Offset) {
  return B.CreatePtrAdd(
      K.parameter(B, B.getPtrTy(GlobalSpace), parameter_kind::failure),
      B.getInt64(Offset));
}

static void expandPoll(Kernel &K, CallInst &Poll) {
  IRBuilder<> B(&Poll);
  LoadInst *Failed = B.CreateLoad(
      B.getInt32Ty(), recordField(K, B, offsetof(failure_record, failed)));
  Failed->setAtomic(AtomicOrdering::Monotonic);
  Instruction *End = SplitBlockAndInsertIfThen(B.CreateIsNotNull(Failed),
                                               Poll.getIterator(), true);
  B.SetInsertPoint(End);
  K.leave(B);
  End->eraseFromParent();
}

/// A failed item would keep the rest of its sub-group waiting for ever, so each
/// item becomes a sub-group of its own.
static void dissolveSubGroups(Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    IRBuilder<> B(Call);
    if (isSubGroupCall(Call))
      replaceAndErase(Call, expandForLoneItem(B, *Call));
  }
}

/// Fills the record, if this item is the first to fail. Leaves B after that.
static void record(Kernel &K, IRBuilderBase &B, Value *Site) {
  Function &F = K.entry();
  auto *Fill = BasicBlock::Create(K.context(), "", &F);
  auto *After = BasicBlock::Create(K.context(), "", &F);
  Value *Earlier = B.CreateAtomicRMW(
      AtomicRMWInst::Xchg, recordField(K, B, offsetof(failure_record, failed)),
      B.getInt32(1), Align(4), AtomicOrdering::Monotonic);
  B.CreateCondBr(B.CreateIsNull(Earlier), Fill, After);

  B.SetInsertPoint(Fill);
  auto Store = [&](Value *V, size_t Offset) {
    B.CreateStore(V, recordField(K, B, Offset));
  };
  Store(K.parameter(B, B.getInt32Ty(), parameter_kind::kernel_id),
        offsetof(failure_record, kernel_id));
  Store(B.CreateZExt(Site, B.getInt64Ty()), offsetof(failure_record, site));
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    auto Ask = [&](Primitive P) {
      return B.CreateZExt(
          callPrimitive(B, P, B.getInt32Ty(), {B.getInt32(Axis)}),
          B.getInt64Ty());
    };
    Value *Id = K.parameter(B, B.getInt64Ty(), parameter_kind::launch_value,
                            int32_t(rt::launch_origin + Axis));
    if (K.Source.Kind == rt::launch_kind::flat)
      Id = B.CreateAdd(Id, callPrimitive(B, Primitive::global_id,
                                         B.getInt64Ty(), {B.getInt32(Axis)}));
    else
      Id = B.CreateAdd(Id, Ask(Primitive::group_id));
    if (K.Source.Kind == rt::launch_kind::items) {
      Id = B.CreateMul(Id, Ask(Primitive::local_size));
      Id = B.CreateAdd(Id, Ask(Primitive::local_id));
    }
    Store(Id, offsetof(failure_record, item) + Axis * sizeof(uint64_t));
  }
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

void ferry::lowerFailures(Kernel &K) {
  Function &F = K.entry();
  bool CanFail = any_of(collect(F), Kernel::isFailure);
  for (CallInst *Poll : callsTo(F, Primitive::leave_if_failed)) {
    if (CanFail)
      expandPoll(K, *Poll);
    Poll->eraseFromParent();
  }
  std::vector<std::string> Messages = std::exchange(K.Form.failures, {});
  if (!CanFail)
    return;
  dissolveSubGroups(F);

  IRBuilder<> B(BasicBlock::Create(K.context(), "", &F));
  PHINode *Site = B.CreatePHI(B.getInt32Ty(), 1);
  for (CallInst *Call : collect<CallInst>(F)) {
    if (!Kernel::isFailure(Call))
      continue;
    // An item that only follows another is never the first.
    int64_t Index = cast<ConstantInt>(Call->getOperand(0))->getSExtValue();
    Site->addIncoming(B.getInt32(K.Form.failures.size()), Call->getParent());
    const DILocation *Frame = K.Source.S.userFrame(Call->getDebugLoc());
    if (Index != rt::none)
      K.Form.failures.push_back(
          fileAndLine(Frame ? Frame : K.Source.LaunchSite) + ": " +
          Messages[Index]);
    ReplaceInstWithInst(Call->getParent()->getTerminator(),
                        BranchInst::Create(Site->getParent()));
    Call->eraseFromParent();
  }
  record(K, B, Site);
  B.CreateRetVoid();
  // A failed item must still meet the others, wherever they stop next.
  if (!callsTo(F, Primitive::barrier).empty())
    meetAtOneBarrier(K, B.GetInsertBlock());
}
