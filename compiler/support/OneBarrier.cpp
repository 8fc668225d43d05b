#include "support/OneBarrier.h"
#include "support/RunPasses.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

void ferry::meetAtOneBarrier(Kernel &K, BasicBlock *Failed) {
  Function &F = K.entry();
  auto Barriers = callsTo(F, Primitive::barrier);
  auto Returns = collect<ReturnInst>(F);
  SmallVector<BasicBlock *> Resumes;
  for (CallInst *Barrier : Barriers)
    Resumes.push_back(Barrier->getParent()->splitBasicBlock(Barrier));
  // Values that cross blocks wait in variables while the edges change.
  runPasses(K, F, "reg2mem");

  BasicBlock *Start = &F.getEntryBlock();
  auto NewBlock = [&] { return BasicBlock::Create(K.context(), "", &F); };
  IRBuilder<> B(BasicBlock::Create(K.context(), "", &F, Start));
  for (AllocaInst *Variable : collect<AllocaInst>(F))
    Variable->moveBefore(*B.GetInsertBlock(), B.GetInsertBlock()->end());
  // Two flags, used in turn: a slow item may still be reading the last one.
  GlobalVariable *Flags = K.localVariable(8, Align(8));
  auto Flag = [&](Value *Phase) { return B.CreatePtrAdd(Flags, Phase); };
  auto Atomic = [](auto *Access) {
    Access->setAtomic(AtomicOrdering::Monotonic);
    return Access;
  };
  for (uint64_t Phase : {0, 4})
    Atomic(B.CreateStore(B.getInt32(0), Flag(B.getInt64(Phase))));
  callPrimitive(B, Primitive::barrier, B.getVoidTy());
  BasicBlock *Entry = B.GetInsertBlock(), *Dispatch = NewBlock(),
             *Meet = NewBlock(), *Exit = NewBlock();
  B.CreateBr(Dispatch);

  B.SetInsertPoint(Dispatch);
  PHINode *State = B.CreatePHI(B.getInt32Ty(), 2),
          *Phase = B.CreatePHI(B.getInt64Ty(), 2);
  SwitchInst *Switch = B.CreateSwitch(State, Start);
  B.SetInsertPoint(Meet);
  PHINode *Next = B.CreatePHI(B.getInt32Ty(), Resumes.size() + Returns.size());
  callPrimitive(B, Primitive::barrier, B.getVoidTy());
  Value *AnyFailed =
      B.CreateIsNotNull(Atomic(B.CreateLoad(B.getInt32Ty(), Flag(Phase))));
  State->addIncoming(B.getInt32(0), Entry);
  State->addIncoming(Next, Meet);
  Phase->addIncoming(B.getInt64(0), Entry);
  Phase->addIncoming(B.CreateXor(Phase, 4), Meet);
  B.CreateCondBr(B.CreateOr(AnyFailed, B.CreateIsNull(Next)), Exit, Dispatch);
  B.SetInsertPoint(Exit);
  B.CreateRetVoid();

  auto Redirect = [&](Instruction *End, unsigned To) {
    Next->addIncoming(B.getInt32(To), End->getParent());
    ReplaceInstWithInst(End, BranchInst::Create(Meet));
  };
  if (Failed) {
    B.SetInsertPoint(Failed->getTerminator());
    Atomic(B.CreateStore(B.getInt32(1), Flag(Phase)));
  }
  for (ReturnInst *Return : Returns)
    Redirect(Return, 0);
  for (auto [N, Resume] : enumerate(Resumes)) {
    Redirect(Resume->getSinglePredecessor()->getTerminator(), N + 1);
    Switch->addCase(B.getInt32(N + 1), Resume);
    Barriers[N]->eraseFromParent();
  }
  runPasses(K, F, "mem2reg");
  K.MeetsAtOneBarrier = true;
}
