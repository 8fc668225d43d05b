// Knows how Clang calls member functions. Optimisation blurs those patterns, so
// they are noted as soon as a function is copied.

#include "import/Rewrites.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

static void mark(Instruction &I, StringRef Metadata) {
  I.setMetadata(Metadata, MDNode::get(I.getContext(), {}));
}

/// If Callee is loaded from the vtable that one of Call's arguments starts
/// with, gives that load.
static LoadInst *asVirtualSlot(Value *Callee, CallInst &Call) {
  auto *Slot = dyn_cast<LoadInst>(Callee);
  auto *Element =
      Slot ? dyn_cast<GetElementPtrInst>(Slot->getPointerOperand()) : nullptr;
  auto *Table =
      Element ? dyn_cast<LoadInst>(Element->getPointerOperand()) : nullptr;
  bool IsOwnTable =
      Table && is_contained(Call.args(), Table->getPointerOperand());
  return IsOwnTable ? Slot : nullptr;
}

/// Computes V again before End, as far as it is computed in Block.
static Value *recompute(Value *V, BasicBlock *Block, Instruction *End) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent() != Block)
    return V;
  Instruction *Copy = I->clone();
  for (Use &U : Copy->operands())
    U.set(recompute(U, Block, End));
  Copy->insertBefore(End->getIterator());
  return Copy;
}

/// Clang tests whether a pointer to a member is virtual, finds the function in
/// either arm, and calls it after they join. This gives each arm its own call.
static void splitMemberCall(CallInst &Call, PHINode &Callee) {
  if (Callee.getNumIncomingValues() != 2)
    return;
  BasicBlock *VirtualArm = Callee.getIncomingBlock(0);
  BasicBlock *PlainArm = Callee.getIncomingBlock(1);
  BasicBlock *Head = VirtualArm->getSinglePredecessor();
  LoadInst *Slot = asVirtualSlot(Callee.getIncomingValue(0), Call);
  Value *Plain = Callee.getIncomingValue(1);
  if (!Slot || Operator::getOpcode(Plain) != Instruction::IntToPtr || !Head ||
      Head != PlainArm->getSinglePredecessor())
    return;
  auto *Test = dyn_cast<BranchInst>(Head->getTerminator());
  // Only Clang's own loads are exempt from the sanitizers.
  if (!Test || Test->getSuccessor(0) != VirtualArm ||
      !Slot->hasMetadata(LLVMContext::MD_nosanitize))
    return;
  mark(*Slot, VirtualSlotMetadata);
  mark(Call, MemberCallMetadata);
  // The calls differ only in their callees, which tidy() would merge again.
  Call.setCannotMerge();

  Instruction *VirtualEnd = nullptr, *PlainEnd = nullptr;
  SplitBlockAndInsertIfThenElse(Test->getCondition(), Call.getIterator(),
                                &VirtualEnd, &PlainEnd);
  PHINode *Result = nullptr;
  if (!Call.getType()->isVoidTy())
    Result = PHINode::Create(Call.getType(), 2, "", Call.getIterator());
  auto CallIn = [&](Value *Target, BasicBlock *Arm, Instruction *End) {
    auto *Copy = cast<CallInst>(Call.clone());
    Copy->setCalledOperand(recompute(Target, Arm, End));
    Copy->insertBefore(End->getIterator());
    if (Result)
      Result->addIncoming(Copy, End->getParent());
  };
  CallIn(Slot, VirtualArm, VirtualEnd);
  CallIn(Plain, PlainArm, PlainEnd);
  replaceAndErase(&Call, Result);
}

void ferry::recogniseMemberCalls(Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    Value *Callee = Call->getCalledOperand();
    if (auto *Choice = dyn_cast<PHINode>(Callee))
      splitMemberCall(*Call, *Choice);
    else if (LoadInst *Slot = asVirtualSlot(Callee, *Call);
             Slot && cast<GetElementPtrInst>(Slot->getPointerOperand())
                         ->hasAllConstantIndices())
      mark(*Slot, VirtualSlotMetadata);
  }
}
