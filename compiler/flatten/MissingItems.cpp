// An item that has failed takes no part in what its group or its sub-group does
// next. The others must notice that, before they use what it never gave them.

#include "flatten/Flatten.h"

#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

using MeetingTest = function_ref<bool(const Instruction &)>;

static bool isBarrier(const Instruction &I) {
  return primitiveOf(&I) == Primitive::barrier;
}

/// The meetings that some item may fail on its way to, since the last one.
static SmallVector<CallInst *> meetingsAtRisk(Function &F,
                                              MeetingTest IsMeeting) {
  auto FirstMeeting = [&](BasicBlock *Block) -> CallInst * {
    auto Found = find_if(*Block, IsMeeting);
    return Found == Block->end() ? nullptr : cast<CallInst>(&*Found);
  };
  SetVector<BasicBlock *> TowardsFailure, AfterRisk;
  for (Instruction &I : instructions(F))
    if (Kernel::isFailure(&I))
      TowardsFailure.insert(I.getParent());
  for (size_t N = 0; N < TowardsFailure.size(); ++N)
    if (BasicBlock *Block = TowardsFailure[N]; !FirstMeeting(Block))
      insertAll(TowardsFailure, predecessors(Block));
  for (BasicBlock *Block : TowardsFailure)
    insertAll(AfterRisk, successors(Block));

  SmallVector<CallInst *> AtRisk;
  for (size_t N = 0; N < AfterRisk.size(); ++N)
    if (CallInst *Meeting = FirstMeeting(AfterRisk[N]))
      AtRisk.push_back(Meeting);
    else
      insertAll(AfterRisk, successors(AfterRisk[N]));
  return AtRisk;
}

static bool isExchange(const Instruction &I) {
  return primitiveOf(&I) == Primitive::shuffle ||
         primitiveOf(&I) == Primitive::ballot;
}

static SmallVector<CallInst *> exchangesAtRisk(Function &F) {
  auto AtRisk =
      meetingsAtRisk(F, [](auto &I) { return isExchange(I) || isBarrier(I); });
  erase_if(AtRisk, [](CallInst *Meeting) { return isBarrier(*Meeting); });
  return AtRisk;
}

/// An item that has failed has recorded that, and the first failure counts.
static void countLanes(Kernel &K, CallInst &Exchange) {
  IRBuilder<> B(&Exchange);
  Value *Present = callPrimitive(B, Primitive::ballot, B.getInt64Ty(),
                                 {B.getTrue(), B.getTrue()});
  Value *Items =
      callPrimitive(B, Primitive::sub_group_items, B.getInt32Ty(), B.getTrue());
  Value *All = B.CreateLShr(B.getInt32(~0U),
                            B.CreateSub(B.getInt32(rt::warp_size), Items));
  K.require(B.CreateICmpEQ(B.CreateTrunc(Present, B.getInt32Ty()), All),
            &Exchange,
            "only some items of a sub-group have reached this exchange");
}

/// An item may also have returned, which is no reason to leave.
static void countItems(CallInst &Barrier) {
  IRBuilder<> B(&Barrier);
  Value *Items = B.getInt32(1);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Items = B.CreateMul(Items, callForAxis(B, Primitive::local_size, Axis));
  Value *Present =
      callPrimitive(B, Primitive::counting_barrier, B.getInt32Ty());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateICmpNE(Present, Items),
                                             Barrier.getIterator(), false));
  callPrimitive(B, Primitive::leave_if_failed, B.getVoidTy());
  Barrier.eraseFromParent();
}

static void countAtMeetings(Kernel &K) {
  Function &F = K.entry();
  auto Exchanges = exchangesAtRisk(F), Barriers = meetingsAtRisk(F, isBarrier);
  for (CallInst *Exchange : Exchanges)
    countLanes(K, *Exchange);
  for (CallInst *Barrier : Barriers)
    countItems(*Barrier);
  expandPolls(K, F, /*CanFail=*/true);
}

/// Makes each item a sub-group of its own.
static void dissolveSubGroups(Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    IRBuilder<> B(Call);
    if (isSubGroupCall(Call))
      replaceAndErase(Call, expandForLoneItem(B, *Call));
  }
}

bool ferry::mayMissItems(const Kernel &K) {
  Function &F = K.entry();
  return !meetingsAtRisk(F, isBarrier).empty() || !exchangesAtRisk(F).empty();
}

void ferry::allowForMissingItems(Kernel &K) {
  if (K.Form.on_failure == rt::group_failure::items_end)
    return countAtMeetings(K);
  if (K.Form.on_failure == rt::group_failure::none)
    return;
  auto All = collect(K.entry());
  auto IsUsersExchange = [](Instruction *I) {
    return isExchange(*I) && cast<Constant>(I->getOperand(0))->isOneValue();
  };
  K.remark(*find_if(All, Kernel::isFailure),
           any_of(All, IsUsersExchange)
               ? "this can fail, so sub-groups have one item on all but "
                 "NVIDIA's GPUs"
               : "this can fail, so barriers are slower on all but NVIDIA's "
                 "GPUs");
  dissolveSubGroups(K.entry());
}
