// Only the entry point records a failure and ends the item. Another function
// leaves the failure's number in a variable and returns, as do its callers.

#include "flatten/Flatten.h"
#include "support/Calls.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

static constexpr StringLiteral FailureVariable = "failure";

static void expandPoll(Kernel &K, CallInst &Poll) {
  IRBuilder<> B(&Poll);
  LoadInst *Failed = B.CreateLoad(
      B.getInt32Ty(),
      failureRecordField(K, B, offsetof(rt::failure_record, failed)));
  Failed->setAtomic(AtomicOrdering::Monotonic);
  Instruction *End = SplitBlockAndInsertIfThen(B.CreateIsNotNull(Failed),
                                               Poll.getIterator(), true);
  B.SetInsertPoint(End);
  K.leave(B);
  End->eraseFromParent();
}

void ferry::expandPolls(Kernel &K, Function &F, bool CanFail) {
  for (CallInst *Poll : callsTo(F, Primitive::leave_if_failed)) {
    if (CanFail)
      expandPoll(K, *Poll);
    Poll->eraseFromParent();
  }
}

static void failIfCalleeHas(Kernel &K, CallInst &Call) {
  Instruction *Next = Call.getNextNode();
  IRBuilder<> B(Next);
  Value *Number =
      B.CreateLoad(B.getInt32Ty(), itemVariable(B, FailureVariable));
  Instruction *End = SplitBlockAndInsertIfThen(B.CreateIsNotNull(Number),
                                               Next->getIterator(), true);
  B.SetInsertPoint(End);
  K.failAs(B, Number);
  End->eraseFromParent();
}

/// Returns whether F can fail.
static bool returnAtFailures(Kernel &K, Function &F) {
  bool CanFail = false;
  for (CallInst *Call : collect<CallInst>(F)) {
    if (!Kernel::isFailure(Call))
      continue;
    IRBuilder<> B(Call);
    B.CreateStore(K.placeFailure(*Call), itemVariable(B, FailureVariable));
    ReplaceInstWithInst(Call->getParent()->getTerminator(), returnAnything(F));
    Call->eraseFromParent();
    CanFail = true;
  }
  return CanFail;
}

void ferry::propagateFailures(Kernel &K) {
  bool CanFail = any_of(collect(K), Kernel::isFailure);
  auto Functions = K.functions();
  for (Function *F : drop_end(Functions)) {
    expandPolls(K, *F, CanFail);
    if (returnAtFailures(K, *F))
      for (CallInst *Site : callSitesOf(*F))
        failIfCalleeHas(K, *Site);
  }
  IRBuilder<> B(K.context());
  if (Value *Number = defineItemVariable(K, FailureVariable, B.getInt32Ty())) {
    B.SetInsertPoint(afterVariables(K.entry()));
    B.CreateStore(B.getInt32(0), Number);
  }
}
