// A device has no stack that can grow. A function's arrays of variable length
// and its blocks from `alloca` go on the heap, in a list from the newest.

#include "heap/Heap.h"
#include "import/Allocation.h"
#include "support/RunPasses.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ferry;

/// The block starts with the link to the one before it.
static Value *push(Kernel &K, AllocaInst &Array, Value *Newest) {
  IRBuilder<> B(&Array);
  Value *Gap = B.getInt64(std::max(Array.getAlign().value(), rt::heap_unit));
  Value *Size = B.CreateMul(
      B.CreateZExtOrTrunc(Array.getArraySize(), B.getInt64Ty()),
      B.getInt64(K.layout().getTypeAllocSize(Array.getAllocatedType())));
  Value *Block = callAllocate(K, B, B.CreateAdd(Size, Gap), Gap);
  B.CreateStore(B.CreateLoad(B.getPtrTy(), Newest), Block);
  B.CreateStore(Block, Newest);
  return B.CreatePtrAdd(Block, Gap);
}

/// Frees all that is newer than Last.
static void popUntil(Kernel &K, Value *Last, Instruction &Before,
                     Value *Newest) {
  BasicBlock *Test = Before.getParent()->splitBasicBlock(&Before);
  BasicBlock *Done = Test->splitBasicBlock(&Before);
  auto *Pop = BasicBlock::Create(K.context(), "", Test->getParent(), Done);
  Test->getTerminator()->eraseFromParent();
  IRBuilder<> B(Test);
  B.SetCurrentDebugLocation(Before.getDebugLoc());
  Value *Block = B.CreateLoad(B.getPtrTy(), Newest);
  B.CreateCondBr(B.CreateICmpEQ(Block, Last), Done, Pop);
  B.SetInsertPoint(Pop);
  B.CreateStore(B.CreateLoad(B.getPtrTy(), Block), Newest);
  callRelease(K, B, Block);
  B.CreateBr(Test);
}

void ferry::lowerVariableArrays(Kernel &K, Function &F) {
  auto Arrays = collect<AllocaInst>(F);
  erase_if(Arrays, [](AllocaInst *A) { return A->isStaticAlloca(); });
  if (Arrays.empty() && !K.M->getFunction("llvm.stacksave.p0"))
    return;
  IRBuilder<> B(&*startOf(F));
  Value *None = Constant::getNullValue(B.getPtrTy());
  Value *Newest = B.CreateAlloca(B.getPtrTy());
  B.CreateStore(None, Newest);

  for (AllocaInst *Array : Arrays)
    replaceAndErase(Array, push(K, *Array, Newest));
  for (IntrinsicInst *Call : collect<IntrinsicInst>(F)) {
    B.SetInsertPoint(Call);
    if (Call->getIntrinsicID() == Intrinsic::stacksave) {
      replaceAndErase(Call, B.CreateLoad(B.getPtrTy(), Newest));
    } else if (Call->getIntrinsicID() == Intrinsic::stackrestore) {
      popUntil(K, Call->getArgOperand(0), *Call, Newest);
      Call->eraseFromParent();
    }
  }
  for (ReturnInst *Return : collect<ReturnInst>(F))
    popUntil(K, None, *Return, Newest);
  tidy(K, F);
}
