// All items share a standard call's function object, where other
// implementations give each thread a copy. So it must not change itself. This
// reads the host's unoptimised code, in which the object's bounds still show.

#include "checks/Checks.h"
#include "support/Calls.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ferry;

namespace {

/// What a function does with the object that a parameter points into.
struct Treatment {
  Instruction *Write = nullptr;
  bool IsReturned = false;
};

class Tracker {
public:
  Treatment of(Argument &Object);

private:
  /// Returns the values that point into the object because of U.
  SmallVector<Value *> follow(Use &U, Treatment &Found);

  DenseMap<Argument *, Treatment> Known;
};

} // namespace

SmallVector<Value *> Tracker::follow(Use &U, Treatment &Found) {
  auto *By = cast<Instruction>(U.getUser());
  if (isa<GetElementPtrInst, PHINode, SelectInst>(By))
    return {By};
  Found.IsReturned |= isa<ReturnInst>(By);
  auto *Store = dyn_cast<StoreInst>(By);
  bool IsTarget = Store ? U.getOperandNo() == Store->getPointerOperandIndex()
                        : isa<MemIntrinsic>(By) && U.getOperandNo() == 0;
  if (IsTarget && !By->isAtomic())
    Found.Write = By;
  if (Store && !IsTarget && isa<AllocaInst>(Store->getPointerOperand())) {
    SmallVector<Value *> Loads;
    copy_if(Store->getPointerOperand()->users(), std::back_inserter(Loads),
            IsaPred<LoadInst>);
    return Loads;
  }

  auto *Call = dyn_cast<CallBase>(By);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || Callee->isDeclaration() ||
      U.getOperandNo() >= Callee->arg_size())
    return {};
  Treatment Inner = of(*Callee->getArg(U.getOperandNo()));
  if (Inner.Write)
    Found.Write = Call;
  return Inner.IsReturned ? SmallVector<Value *>{Call} : SmallVector<Value *>{};
}

Treatment Tracker::of(Argument &Object) {
  if (auto [It, IsNew] = Known.try_emplace(&Object); !IsNew)
    return It->second;
  Treatment Found;
  SetVector<Value *> Inside;
  Inside.insert(&Object);
  for (size_t N = 0; N < Inside.size() && !Found.Write; ++N)
    for (Use &U : Inside[N]->uses())
      insertAll(Inside, follow(U, Found));
  return Known[&Object] = Found;
}

void ferry::checkOwnState(Kernel &K) {
  if (!K.Source.MayDecline)
    return;
  Tracker Objects;
  SetVector<Function *> Reached;
  Reached.insert(K.Source.HostEntry);
  for (size_t N = 0; N < Reached.size(); ++N) {
    Function &F = *Reached[N];
    if (!isUsersFunction(K.Source.S, F)) {
      for (CallBase *Call : collect<CallBase>(F))
        if (Call->getCalledFunction() && !primitiveOf(Call))
          Reached.insert(Call->getCalledFunction());
    } else if (isUsersCallable(K.Source.S, F) &&
               F.arg_size() > unsigned(F.hasStructRetAttr())) {
      // Room for the result comes before `this`.
      if (Instruction *Write =
              Objects.of(*F.getArg(F.hasStructRetAttr())).Write) {
        K.Source.UpdatesSharedVariable = true;
        return K.error(Write, "this changes the function object, which all "
                              "items share; use a local variable");
      }
    }
  }
}
