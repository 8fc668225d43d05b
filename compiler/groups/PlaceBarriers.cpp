// All items run a group's serial code, so they agree on every branch in it. Its
// reads are done by all, and its side effects by item 0 alone. A barrier goes
// before each step that conflicts with one that some item may not have
// finished.

#include "groups/Groups.h"
#include "support/Accesses.h"
#include "support/Aliasing.h"
#include "support/Calls.h"
#include "support/GroupScope.h"
#include "support/RunPasses.h"
#include "support/Scalarise.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <map>

using namespace llvm;
using namespace ferry;

namespace {

bool isShared(const Value *Pointer) {
  return spaceOf(Pointer) == GlobalSpace || spaceOf(Pointer) == LocalSpace;
}

bool usesAllocator(const Instruction &I) {
  return calleeName(&I).starts_with(HeapOperationPrefix);
}

bool isSideEffect(Instruction &I) {
  return isa<FenceInst>(I) || usesAllocator(I) ||
         any_of(accessesOf(I), [&](const Access &A) {
           return isShared(*A.Pointer) &&
                  (A.Writes || I.isAtomic() || I.isVolatile());
         });
}

/// Whether I orders the group's other accesses against those of other groups.
bool isOrdering(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return isStrongerThanMonotonic(Load->getOrdering());
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return isStrongerThanMonotonic(Store->getOrdering());
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isStrongerThanMonotonic(Update->getOrdering());
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return isStrongerThanMonotonic(Swap->getMergedOrdering());
  return isa<FenceInst>(I) || usesAllocator(I);
}

/// A kind of access to one object.
struct Touch {
  const Value *Object; ///< Null for all of global memory.
  bool Writes, ByLeader;
  auto operator<=>(const Touch &) const = default;
};

class BarrierPlacer {
public:
  explicit BarrierPlacer(Kernel &K) : K(K), F(K.entry()) {}
  void run();

private:
  void guard(Instruction &I);
  void addTouches(Instruction &Doer, Instruction &I, Instruction &Step);
  bool conflict(const Touch &Earlier, const Touch &Later) const;
  bool mustWait(Instruction &Step, const BitVector &Pending) const;
  bool visit(BasicBlock &Block, const InnerLoops &Loops, bool Place);

  Kernel &K;
  Function &F;
  /// Each side effect, and the branch before it where all items still are.
  DenseMap<Instruction *, Instruction *> Guards;
  std::map<Touch, unsigned> TouchNumbers;
  SmallVector<Touch> Touches;
  /// What each instruction does, and what must be finished before each step: a
  /// serial read, a guard or an inner loop.
  DenseMap<Instruction *, SmallVector<unsigned, 2>> Does, Needs;
  DenseMap<BasicBlock *, BitVector> PendingAtEnd;
};

} // namespace

void BarrierPlacer::guard(Instruction &I) {
  assert(!I.isTerminator() && !Guards.contains(&I));
  IRBuilder<> B(&I);
  Value *IsLeader = B.CreateIsNull(callForAxis(B, Primitive::local_id, 0));
  Instruction *End =
      SplitBlockAndInsertIfThen(IsLeader, I.getIterator(), false);
  Instruction *Guard =
      End->getParent()->getSinglePredecessor()->getTerminator();
  B.SetInsertPoint(I.getNextNode());
  moveBefore(I, *End);
  Guards[&I] = Guard;
  if (I.use_empty())
    return;
  GlobalVariable *Slot =
      K.localVariable(K.layout().getTypeAllocSize(I.getType()), Align(8));
  I.replaceAllUsesWith(B.CreateLoad(I.getType(), Slot));
  Guards[IRBuilder<>(End).CreateStore(&I, Slot)] = Guard;
}

/// Doer is I, or a call that leads to it.
void BarrierPlacer::addTouches(Instruction &Doer, Instruction &I,
                               Instruction &Step) {
  auto Add = [&](const Value *Object, bool Writes) {
    Touch New{Object, Writes, Guards.contains(&Doer)};
    auto [It, IsNew] = TouchNumbers.try_emplace(New, Touches.size());
    if (IsNew)
      Touches.push_back(New);
    if (!is_contained(Does[&Doer], It->second))
      Does[&Doer].push_back(It->second);
    if (!is_contained(Needs[&Step], It->second))
      Needs[&Step].push_back(It->second);
  };
  if (isOrdering(I))
    Add(nullptr, true);
  for (const Access &A : accessesOf(I)) {
    SmallVector<const Value *, 4> Objects;
    if (isShared(*A.Pointer))
      getUnderlyingObjects(*A.Pointer, Objects, nullptr, /*MaxLookup=*/0);
    for (const Value *Object : Objects)
      if (!isa<ConstantPointerNull, UndefValue>(Object))
        Add(Object, A.Writes);
  }
}

bool BarrierPlacer::conflict(const Touch &Earlier, const Touch &Later) const {
  if (!(Earlier.Writes || Later.Writes) || (Earlier.ByLeader && Later.ByLeader))
    return false;
  if (Earlier.Object && Later.Object)
    return mayOverlap(K, Earlier.Object, Later.Object);
  const Value *Other = Earlier.Object ? Earlier.Object : Later.Object;
  return !Other || spaceOf(Other) == GlobalSpace;
}

bool BarrierPlacer::mustWait(Instruction &Step,
                             const BitVector &Pending) const {
  for (unsigned Later : Needs.lookup(&Step))
    for (unsigned Earlier : Pending.set_bits())
      if (conflict(Touches[Earlier], Touches[Later]))
        return true;
  return false;
}

/// Carries the unfinished accesses through Block. Returns whether that changed
/// what is unfinished at its end.
bool BarrierPlacer::visit(BasicBlock &Block, const InnerLoops &Loops,
                          bool Place) {
  BitVector Pending(Touches.size());
  for (BasicBlock *Before : predecessors(&Block))
    Pending |= PendingAtEnd.lookup(Before);
  for (Instruction &I : Block) {
    if (primitiveOf(&I) == Primitive::barrier)
      Pending.reset();
    if (Place && !Loops.around(&I) && mustWait(I, Pending)) {
      IRBuilder<> B(&I);
      callPrimitive(B, Primitive::barrier, B.getVoidTy());
      Pending.reset();
    }
    for (unsigned Number : Does.lookup(&I))
      Pending.set(Number);
  }
  bool Changed = PendingAtEnd[&Block] != Pending;
  PendingAtEnd[&Block] = std::move(Pending);
  return Changed;
}

void BarrierPlacer::run() {
  {
    InnerLoops Loops(F);
    for (Instruction *I : collect(F))
      if (!Loops.around(I) && isSideEffect(*I))
        guard(*I);
  }
  InnerLoops Loops(F);
  for (Instruction &I : instructions(F)) {
    Instruction *Step = Loops.around(&I) ? Loops.around(&I) : Guards.lookup(&I);
    addTouches(I, I, Step ? *Step : I);
    if (!hasBody(I))
      continue;
    assert(Loops.around(&I) && "the serial code has no calls");
    for (Function *Callee : reachedFrom(*cast<CallInst>(I).getCalledFunction()))
      for (Instruction &Inside : instructions(*Callee))
        addTouches(I, Inside, *Step);
  }

  // The first round sees no back edge, so it places the barriers that the way
  // forward needs; those often serve the next iteration of a loop as well. Each
  // later round starts from the exact state that the barriers so far leave.
  ReversePostOrderTraversal<Function *> Order(&F);
  auto Sweep = [&](bool Place) {
    bool Changed = false;
    for (BasicBlock *Block : Order)
      Changed |= visit(*Block, Loops, Place);
    return Changed;
  };
  Sweep(true);
  do {
    PendingAtEnd.clear();
    while (Sweep(false)) {
    }
  } while (Sweep(true));
}

void ferry::placeBarriers(Kernel &K) {
  if (K.Source.Kind == rt::launch_kind::groups &&
      K.Shape != GroupShape::Single) {
    // Dead reads would ask for barriers, and a copy into a private variable
    // may turn out to be dead in part.
    runPasses(K, K.entry(), "early-cse,adce");
    BarrierPlacer(K).run();
    // A broadcast may hold a pair from a compare-and-swap.
    scalarise(K, K.entry());
  }
  for (Primitive Marker : {Primitive::inner_begin, Primitive::inner_end})
    for (CallInst *Call : callsTo(K.entry(), Marker))
      Call->eraseFromParent();
}
