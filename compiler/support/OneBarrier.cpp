#include "support/OneBarrier.h"

#include "support/ControlFlow.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

namespace {

/// State N, from 1 on, resumes after barrier N. The other state starts the
/// kernel before the first meeting, and means "has returned" at a meeting.
constexpr unsigned StartOrEnd = 0;

/// A group has two flags for failure, and alternates between them, because a
/// slow item may still be reading the last one.
constexpr uint64_t FlagSize = 4;

class MeetingLoop {
public:
  /// Adds the loop around F's code, which does not branch to it yet.
  explicit MeetingLoop(Kernel &K);

  /// Replaces End, a terminator, by a branch to the barrier. The kernel goes on
  /// at Resume after it, or returns if that is null.
  void meetInsteadOf(Instruction *End, BasicBlock *Resume);
  void noteFailure(Instruction *Before);

private:
  void storeFlag(Value *Offset, bool HasFailed);

  IRBuilder<> B;
  GlobalVariable *Flags;
  PHINode *FlagOffset = nullptr, *NextState = nullptr;
  SwitchInst *Dispatch = nullptr;
};

} // namespace

void MeetingLoop::storeFlag(Value *Offset, bool HasFailed) {
  B.CreateStore(B.getInt32(HasFailed), B.CreatePtrAdd(Flags, Offset))
      ->setAtomic(AtomicOrdering::Monotonic);
}

MeetingLoop::MeetingLoop(Kernel &K)
    : B(K.context()), Flags(K.localVariable(2 * FlagSize, Align(8))) {
  Function &F = K.entry();
  BasicBlock *Start = &F.getEntryBlock();
  auto *Entry = BasicBlock::Create(K.context(), "", &F, Start);
  auto *Header = BasicBlock::Create(K.context(), "", &F);
  auto *Meeting = BasicBlock::Create(K.context(), "", &F);
  auto *Exit = BasicBlock::Create(K.context(), "", &F);

  for (AllocaInst *Variable : collect<AllocaInst>(F))
    Variable->moveBefore(*Entry, Entry->end());
  B.SetInsertPoint(Entry);
  storeFlag(B.getInt64(0), false);
  storeFlag(B.getInt64(FlagSize), false);
  callPrimitive(B, Primitive::barrier, B.getVoidTy());
  B.CreateBr(Header);

  B.SetInsertPoint(Header);
  PHINode *State = B.CreatePHI(B.getInt32Ty(), 2);
  FlagOffset = B.CreatePHI(B.getInt64Ty(), 2);
  Dispatch = B.CreateSwitch(State, Start);

  B.SetInsertPoint(Meeting);
  NextState = B.CreatePHI(B.getInt32Ty(), 2);
  callPrimitive(B, Primitive::barrier, B.getVoidTy());
  LoadInst *Flag =
      B.CreateLoad(B.getInt32Ty(), B.CreatePtrAdd(Flags, FlagOffset));
  Flag->setAtomic(AtomicOrdering::Monotonic);
  Value *AnyFailed = B.CreateIsNotNull(Flag);
  Value *OtherFlag = B.CreateXor(FlagOffset, FlagSize);
  Value *HasReturned = B.CreateICmpEQ(NextState, B.getInt32(StartOrEnd));
  B.CreateCondBr(B.CreateOr(AnyFailed, HasReturned), Exit, Header);

  State->addIncoming(B.getInt32(StartOrEnd), Entry);
  State->addIncoming(NextState, Meeting);
  FlagOffset->addIncoming(B.getInt64(0), Entry);
  FlagOffset->addIncoming(OtherFlag, Meeting);

  B.SetInsertPoint(Exit);
  B.CreateRetVoid();
}

void MeetingLoop::meetInsteadOf(Instruction *End, BasicBlock *Resume) {
  ConstantInt *State =
      B.getInt32(Resume ? Dispatch->getNumCases() + 1 : StartOrEnd);
  if (Resume)
    Dispatch->addCase(State, Resume);
  NextState->addIncoming(State, End->getParent());
  ReplaceInstWithInst(End, BranchInst::Create(NextState->getParent()));
}

void MeetingLoop::noteFailure(Instruction *Before) {
  B.SetInsertPoint(Before);
  storeFlag(FlagOffset, true);
}

void ferry::meetAtOneBarrier(Kernel &K, BasicBlock *Failed) {
  assert(!K.MeetsAtOneBarrier);
  assert(!Failed || isa<ReturnInst>(Failed->getTerminator()));
  auto Returns = collect<ReturnInst>(K.entry());
  SmallVector<BasicBlock *> Resumes;
  for (CallInst *Barrier : callsTo(K.entry(), Primitive::barrier)) {
    Resumes.push_back(Barrier->getParent()->splitBasicBlock(Barrier));
    Barrier->eraseFromParent();
  }
  rewireBlocks(K, [&] {
    MeetingLoop Loop(K);
    if (Failed)
      Loop.noteFailure(Failed->getTerminator());
    for (ReturnInst *Return : Returns)
      Loop.meetInsteadOf(Return, nullptr);
    for (BasicBlock *Resume : Resumes)
      Loop.meetInsteadOf(Resume->getSinglePredecessor()->getTerminator(),
                         Resume);
  });
  K.MeetsAtOneBarrier = true;
}
