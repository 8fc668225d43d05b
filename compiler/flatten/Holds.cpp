// Where items run in lock step, those that leave a loop stand still until all
// have left it. An item that stands still while it has a lock, or a place in a
// lock's queue, would keep the others in that loop for ever.
//
// A hold is the stretch of code in which an item has either. This pass gives
// each hold one loop, and turns every wait in it, for nested locks too, into a
// trip round that loop. So an item in a hold moves on in every iteration, and
// one that stands still holds nothing.

#include "flatten/Flatten.h"
#include "support/ControlFlow.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

namespace {

/// The code between a hold_begin and its hold_end.
struct Hold {
  CallInst *Begin = nullptr;
  /// Null if every way through the hold fails or never ends.
  CallInst *End = nullptr;
  /// All other calls in it, those of nested holds included.
  SmallVector<CallInst *> Calls;

  explicit Hold(CallInst &First);

  bool hasBarrier() const {
    return any_of(Calls, [](const CallInst *Call) {
      return primitiveOf(Call) == Primitive::barrier;
    });
  }
};

/// The loop that runs a hold. Its state says where an item goes on.
class Scheduler {
public:
  /// Start is where the hold begins, and Exit, unless null, where it has ended.
  Scheduler(BasicBlock &Start, BasicBlock *Exit);
  /// Sends the only edge into Resume round the loop.
  void yieldBefore(BasicBlock &Resume);

private:
  IRBuilder<> B;
  SwitchInst *Dispatch = nullptr;
  PHINode *NextState = nullptr;
};

/// The blocks that start at a hold's brackets and yields.
struct CutHold {
  BasicBlock *Start = nullptr, *Exit = nullptr;
  SmallVector<BasicBlock *> Resumes{};
};

} // namespace

Hold::Hold(CallInst &First) : Begin(&First) {
  // Each place to go on from, with the number of nested holds that are open.
  SmallVector<std::pair<Instruction *, unsigned>> Work{
      {First.getNextNode(), 0}};
  SmallPtrSet<BasicBlock *, 16> Seen;
  while (!Work.empty()) {
    auto [I, Depth] = Work.pop_back_val();
    auto P = primitiveOf(I);
    if (P == Primitive::hold_end && Depth == 0) {
      assert(!End && "brackets are never copied alone");
      End = cast<CallInst>(I);
      continue;
    }
    if (auto *Call = dyn_cast<CallInst>(I))
      Calls.push_back(Call);
    if (P == Primitive::hold_begin)
      ++Depth;
    if (P == Primitive::hold_end)
      --Depth;
    if (!I->isTerminator()) {
      Work.push_back({I->getNextNode(), Depth});
      continue;
    }
    for (BasicBlock *Next : successors(I))
      if (Seen.insert(Next).second)
        Work.push_back({&Next->front(), Depth});
  }
}

Scheduler::Scheduler(BasicBlock &Start, BasicBlock *Exit)
    : B(Start.getContext()) {
  Function &F = *Start.getParent();
  auto *Header = BasicBlock::Create(F.getContext(), "", &F, &Start);
  auto *Latch = BasicBlock::Create(F.getContext(), "", &F, Exit);
  // A driver that could follow the state would rebuild the inner loops, or move
  // the taking of a ticket out of this one. So the state is volatile.
  B.SetInsertPoint(startOf(F));
  AllocaInst *State = B.CreateAlloca(B.getInt32Ty());

  Instruction *WayIn = Start.getSinglePredecessor()->getTerminator();
  B.SetInsertPoint(WayIn);
  B.CreateStore(B.getInt32(0), State, /*isVolatile=*/true);
  WayIn->setSuccessor(0, Header);

  B.SetInsertPoint(Header);
  Dispatch = B.CreateSwitch(
      B.CreateLoad(B.getInt32Ty(), State, /*isVolatile=*/true), &Start);

  B.SetInsertPoint(Latch);
  NextState = B.CreatePHI(B.getInt32Ty(), 2);
  B.CreateStore(NextState, State, /*isVolatile=*/true);
  B.CreateBr(Header);

  // The last of the hold's code must lie in the loop too: an item that has left
  // the loop stands still until all others have.
  if (Exit)
    yieldBefore(*Exit);
}

void Scheduler::yieldBefore(BasicBlock &Resume) {
  BasicBlock *From = Resume.getSinglePredecessor();
  assert(From && From->getSingleSuccessor());
  ConstantInt *State = B.getInt32(Dispatch->getNumCases() + 1);
  From->getTerminator()->setSuccessor(0, NextState->getParent());
  NextState->addIncoming(State, From);
  Dispatch->addCase(State, &Resume);
}

/// The holds that need a scheduler: the outermost of those that an item is in
/// alone. A hold with a barrier is one that a whole group is in together, as in
/// its serial code.
static SmallVector<Hold> findOutermostHolds(Function &F) {
  SmallVector<Hold> Holds;
  SmallPtrSet<CallInst *, 32> Nested;
  for (CallInst *Begin : callsTo(F, Primitive::hold_begin))
    if (Hold Found(*Begin); !Found.hasBarrier()) {
      insertAll(Nested, Found.Calls);
      Holds.push_back(std::move(Found));
    }
  erase_if(Holds, [&](const Hold &H) { return Nested.contains(H.Begin); });
  return Holds;
}

static CutHold cutAtYields(const Hold &H) {
  auto CutBefore = [](CallInst *Call) {
    return Call->getParent()->splitBasicBlock(Call);
  };
  CutHold Cut{CutBefore(H.Begin), H.End ? CutBefore(H.End) : nullptr};
  for (CallInst *Call : H.Calls) {
    // Those that wait for a failed item leave when they see its record.
    bool Fails = Kernel::isFailure(Call);
    if (Fails)
      recordFailureFirst(*Call);
    if (Fails || primitiveOf(Call) == Primitive::yield)
      Cut.Resumes.push_back(CutBefore(Call));
  }
  return Cut;
}

void ferry::scheduleHolds(Kernel &K) {
  Function &F = K.entry();
  SmallVector<CutHold> Cuts;
  // A group of one item runs in lock step with nothing.
  if (K.Shape != GroupShape::Single)
    for (const Hold &H : findOutermostHolds(F))
      if (CutHold Cut = cutAtYields(H); !Cut.Resumes.empty())
        Cuts.push_back(std::move(Cut));
  for (Primitive Marker :
       {Primitive::hold_begin, Primitive::hold_end, Primitive::yield})
    for (CallInst *Call : callsTo(F, Marker))
      Call->eraseFromParent();
  if (Cuts.empty())
    return;
  rewireBlocks(K, [&] {
    for (const CutHold &Cut : Cuts) {
      Scheduler Loop(*Cut.Start, Cut.Exit);
      for (BasicBlock *Resume : Cut.Resumes)
        Loop.yieldBefore(*Resume);
    }
  });
}

bool ferry::removeHoldsAroundCalls(ArrayRef<Function *> Functions) {
  auto IsRecursive = [&](const CallInst *Call) {
    return is_contained(Functions, Call->getCalledFunction());
  };
  SmallVector<CallInst *> Brackets;
  for (Function *F : Functions)
    for (CallInst *Begin : callsTo(*F, Primitive::hold_begin))
      if (Hold H(*Begin); any_of(H.Calls, IsRecursive))
        Brackets.append({H.Begin, H.End});
  for (CallInst *Bracket : Brackets)
    if (Bracket)
      Bracket->eraseFromParent();
  return !Brackets.empty();
}

void ferry::holdThroughout(Function &F) {
  auto Returns = collect<ReturnInst>(F);
  assert(Returns.size() == 1);
  IRBuilder<> B(afterVariables(F));
  keepSingle(*callPrimitive(B, Primitive::hold_begin, B.getVoidTy()));
  B.SetInsertPoint(Returns.front());
  keepSingle(*callPrimitive(B, Primitive::hold_end, B.getVoidTy()));
}
