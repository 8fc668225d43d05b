#include "support/GroupScope.h"

#include "llvm/ADT/PostOrderIterator.h"

using namespace llvm;
using namespace ferry;

InnerLoops::InnerLoops(Function &F) {
  DenseMap<BasicBlock *, CallInst *> AtEntry;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    CallInst *Current = AtEntry.lookup(Block);
    for (Instruction &I : *Block) {
      if (Current)
        Owner[&I] = Current;
      if (auto P = primitiveOf(&I); P == Primitive::inner_begin)
        Current = cast<CallInst>(&I);
      else if (P == Primitive::inner_end)
        Current = nullptr;
    }
    for (BasicBlock *Next : successors(Block))
      AtEntry.try_emplace(Next, Current);
  }
}

static constexpr StringLiteral PinName = "ferry.pin";

void ferry::pinGroupVariable(AllocaInst &Variable) {
  IRBuilder<> B(
      &*Variable.getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (!Variable.comesBefore(&*B.GetInsertPoint()))
    B.SetInsertPoint(Variable.getNextNode());
  callOperation(B, PinName, Effect::Opaque, B.getVoidTy(), {&Variable});
}

bool ferry::isPin(const Value *V) { return calleeName(V) == PinName; }
