#include "checks/Checks.h"
#include "support/GroupScope.h"
#include "support/ItemIndex.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

/// Whether Pointer is the same variable for all items: a constant path from the
/// closure, from a global, or from a variable of the group.
static bool isOuterScalar(Value *Pointer) {
  for (;;) {
    Pointer = Pointer->stripInBoundsConstantOffsets();
    auto *Load = dyn_cast<LoadInst>(Pointer);
    if (!Load)
      return isa<Argument, GlobalVariable>(Pointer);
    Pointer = Load->getPointerOperand();
  }
}

/// An item's id, or the counter of a loop that shares out a grid's indices.
static bool isOwnIndex(const Value *V) {
  return isItemIndex(V) || (primitiveOf(V) == Primitive::inner_index &&
                            isa<PHINode>(cast<CallInst>(V)->getArgOperand(0)));
}

/// Whether Condition, known to be Holds, may single out one item: it pins the
/// index down, or comes from an atomic, as with a lock.
static bool singlesOut(Value *Condition, bool Holds) {
  if (anyInput(
          Condition, [](Instruction &I) { return !I.mayReadOrWriteMemory(); },
          [](Value *V) {
            return isa<Instruction>(V) && cast<Instruction>(V)->isAtomic();
          }))
    return true;
  auto KeepsIndex = [](Instruction &I) {
    return isArithmetic(I) && !I.isIntDivRem() &&
           I.getOpcode() != Instruction::And;
  };
  if (!Condition->getType()->isIntegerTy(1))
    return anyInput(Condition, KeepsIndex, isOwnIndex);

  using namespace PatternMatch;
  Value *A = nullptr, *B = nullptr;
  CmpPredicate Predicate;
  if (match(Condition, m_Not(m_Value(A))))
    return singlesOut(A, !Holds);
  if (Holds ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
            : match(Condition, m_LogicalOr(m_Value(A), m_Value(B))))
    return singlesOut(A, Holds) || singlesOut(B, Holds);
  if (!match(Condition, m_ICmp(Predicate, m_Value(A), m_Value(B))))
    return false;
  auto Known = ICmpInst::getUnsignedPredicate(
      Holds ? CmpInst::Predicate(Predicate)
            : CmpInst::getInversePredicate(Predicate));
  return (Known == CmpInst::ICMP_EQ ||
          (Known == CmpInst::ICMP_ULT && match(B, m_One())) ||
          (Known == CmpInst::ICMP_ULE && match(B, m_Zero()))) &&
         anyInput(Condition, KeepsIndex, isOwnIndex);
}

static bool mayRunInOneItem(BasicBlock *Block,
                            const DominatorTree &Dominators) {
  for (DomTreeNode *Node = Dominators.getNode(Block)->getIDom(); Node;
       Node = Node->getIDom()) {
    Instruction *End = Node->getBlock()->getTerminator();
    for (BasicBlock *Next : successors(End))
      if (End->getNumSuccessors() > 1 &&
          Dominators.dominates(BasicBlockEdge(Node->getBlock(), Next), Block) &&
          singlesOut(End->getOperand(0), Next == End->getSuccessor(0)))
        return true;
  }
  return false;
}

/// Whether I passes on every bit that is set in its operand, or a flag for it.
static bool onlySetsBits(User *I) {
  using namespace PatternMatch;
  return isa<ZExtInst, SExtInst, TruncInst>(I) ||
         match(I, m_Or(m_Value(), m_Value())) ||
         match(I, m_SpecificICmp(CmpInst::ICMP_NE, m_Value(), m_Zero()));
}

/// `flag |= condition` only sets bits. An atomic keeps one item's stale copy
/// from clearing them.
static bool makeFlagAtomic(StoreInst &Store, LoadInst &Load) {
  for (Value *V = &Load; V != Store.getValueOperand(); V = V->user_back())
    if (!V->hasOneUse() || !onlySetsBits(V->user_back()))
      return false;
  if (!is_contained({8, 16, 32, 64}, Load.getType()->getScalarSizeInBits()) ||
      Store.getAlign() < Load.getType()->getScalarSizeInBits() / 8)
    return false;
  replaceAndErase(&Load, Constant::getNullValue(Load.getType()));
  IRBuilder<> B(&Store);
  Value *Bits = Store.getValueOperand();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Bits),
                                             Store.getIterator(), false));
  B.CreateAtomicRMW(AtomicRMWInst::Or, Store.getPointerOperand(), Bits,
                    Store.getAlign(), AtomicOrdering::Monotonic);
  Store.eraseFromParent();
  return true;
}

/// In group scope, only an inner loop of several indices runs in parallel.
static bool runsInParallel(const Kernel &K, const InnerLoops &Loops,
                           const Instruction &I) {
  if (K.Source.Kind != rt::launch_kind::groups)
    return true;
  CallInst *Begin = Loops.around(&I);
  return Begin &&
         !PatternMatch::match(Begin->getArgOperand(0), PatternMatch::m_One());
}

/// The load of Store's own place that its value is computed from, if any.
static LoadInst *oldValueOf(StoreInst &Store, const InnerLoops &Loops) {
  LoadInst *Old = nullptr;
  anyInput(Store.getValueOperand(), isArithmetic, [&](Value *V) {
    auto *Load = dyn_cast<LoadInst>(V);
    if (Load && Loops.around(Load) == Loops.around(&Store) &&
        Load->getPointerOperand() == Store.getPointerOperand())
      Old = Load;
    return Old != nullptr;
  });
  return Old;
}

/// Whether each group's serial code is sure to move a captured pointer. That is
/// right if there is one group, which only the launch knows.
static bool everyGroupMovesPointer(Function &F, const InnerLoops &Loops) {
  for (StoreInst *Store : collect<StoreInst>(F))
    if (Store->getValueOperand()->getType()->isPointerTy() &&
        !Store->isAtomic() && isOuterScalar(Store->getPointerOperand()) &&
        oldValueOf(*Store, Loops) &&
        PostDominatorTree(F).dominates(Store->getParent(), &F.getEntryBlock()))
      return true;
  return false;
}

static bool isInsertionByIndex(const Session &S, const StoreInst &Store) {
  const DILocation *Own = S.userFrame(Store.getDebugLoc());
  for (const DILocation *Frame = Store.getDebugLoc(); Frame != Own;
       Frame = Frame->getInlinedAt())
    if (Frame->getScope()->getSubprogram()->getName() == "operator[]")
      return true;
  return false;
}

/// The lock may guard the update, and is itself what cannot run on a device.
static bool takesHostLock(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    StringRef Name = calleeName(&I);
    return Name.starts_with("pthread_") && Name.ends_with("lock");
  });
}

void ferry::checkUpdates(Kernel &K) {
  // A CUDA kernel may well be launched with one thread.
  if (K.Shape == GroupShape::Single || K.Source.HasOneItem || K.Source.IsCuda)
    return;
  Function &F = K.entry();
  InnerLoops Loops(F);
  if (K.Source.Kind == rt::launch_kind::groups)
    K.Source.NeedsOneGroup |= everyGroupMovesPointer(F, Loops);
  DominatorTree Dominators(F);
  SmallVector<std::pair<StoreInst *, LoadInst *>> Updates;
  for (StoreInst *Store : collect<StoreInst>(F)) {
    if (!runsInParallel(K, Loops, *Store) || Store->isAtomic() ||
        !isOuterScalar(Store->getPointerOperand()))
      continue;
    LoadInst *Old = oldValueOf(*Store, Loops);
    if (Old && !mayRunInOneItem(Store->getParent(), Dominators))
      Updates.push_back({Store, Old});
  }
  SmallVector<StoreInst *> Races;
  for (auto [Store, Load] : Updates)
    if (Load->getType()->isPointerTy() || !makeFlagAtomic(*Store, *Load))
      Races.push_back(Store);
  // The coarse form's loop hides a test of the index, so the others judge.
  if (Races.empty() || K.Form.indices_per_item != 1 || takesHostLock(F))
    return;
  K.Source.UpdatesSharedVariable = true;
  for (StoreInst *Store : Races)
    if (isInsertionByIndex(K.Source.S, *Store))
      return K.error(Store, "a map's 'operator[]' may insert, which all items "
                            "would do at once; use 'at' or 'find'");
  for (StoreInst *Store : Races)
    if (Store->getValueOperand()->getType()->isPointerTy())
      return K.error(Store,
                     "all items move this captured pointer at once; "
                     "copy a pointer or a span to a variable of the "
                     "kernel first, and let only one item resize a container");
  K.error(Races.front(),
          Twine("all items update this variable at once, so updates would be "
                "lost; use ") +
              (K.Source.MayDecline ? "std::transform_reduce"
                                   : "'parallel_reduce', a group's 'reduce',") +
              " or std::atomic_ref");
}
