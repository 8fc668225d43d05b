#include "groups/Yields.h"

#include "support/Accesses.h"
#include "support/Waits.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace ferry;
using rt::thread_operation;

namespace {

class YieldFinder {
public:
  explicit YieldFinder(const Kernel &K)
      : Dominators(K.entry()), Loops(Dominators), Order(&K.entry()),
        KeepsLockstep(K.Source.S.KeepsLockstep) {
    for (const Wait &One : findWaits(K.Source.S, K.entry()))
      Polling.insert(One.Header);
  }

  /// Goes through L, or through the function if that is null.
  void visit(const Loop *L);

  std::vector<Yield> Found;

private:
  void visit(BasicBlock &Block);
  bool mustBeInStep(Instruction &I) const;

  DominatorTree Dominators;
  LoopInfo Loops;
  ReversePostOrderTraversal<Function *> Order;
  SmallPtrSet<BasicBlock *, 4> Polling;
  bool KeepsLockstep;
};

} // namespace

/// Code from before Volta passes values between lanes through volatile shared
/// memory. Careless code does so through any.
bool YieldFinder::mustBeInStep(Instruction &I) const {
  if (!isa<LoadInst, StoreInst>(I))
    return false;
  const unsigned Space = spaceOf(getLoadStorePointerOperand(&I));
  return KeepsLockstep ? Space != PrivateSpace
                       : Space == LocalSpace && I.isVolatile();
}

void YieldFinder::visit(BasicBlock &Block) {
  if (Polling.contains(&Block))
    Found.push_back({thread_operation::poll, &*Block.getFirstNonPHIIt()});
  // A run of loads needs no step inside it, and nor does a run of stores.
  unsigned Run = 0;
  for (Instruction &I : Block) {
    if (auto Operation = threadOperationOf(&I);
        Operation && Operation != thread_operation::clock)
      Found.push_back({*Operation, &I});
    else if (primitiveOf(&I) == Primitive::barrier)
      Found.push_back({thread_operation::barrier, &I});
    else if (mustBeInStep(I)
                 ? std::exchange(Run, I.getOpcode()) != I.getOpcode()
                 : isa<BranchInst, SwitchInst>(I) && Run == Instruction::Store)
      Found.push_back({thread_operation::step, &I});
  }
}

void YieldFinder::visit(const Loop *L) {
  const size_t Before = Found.size();
  for (BasicBlock *Block : Order) {
    const Loop *Own = Loops.getLoopFor(Block);
    if (Own == L)
      visit(*Block);
    else if (Own && Own->getParentLoop() == L && Own->getHeader() == Block)
      visit(Own);
  }
  // Otherwise a lane that has begun the next round would seem to be behind.
  bool KeepsInStep = any_of(drop_begin(Found, Before), [](const Yield &One) {
    return One.Operation == thread_operation::step ||
           One.Operation == thread_operation::active_mask;
  });
  SmallVector<BasicBlock *> Latches;
  if (L && KeepsInStep)
    L->getLoopLatches(Latches);
  for (BasicBlock *Latch : Latches)
    if (Found.back().At != Latch->getTerminator())
      Found.push_back({thread_operation::step, Latch->getTerminator()});
}

std::vector<Yield> ferry::findYields(const Kernel &K) {
  YieldFinder Finder(K);
  Finder.visit(nullptr);
  return std::move(Finder.Found);
}
