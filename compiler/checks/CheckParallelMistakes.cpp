// Both checks report only what follows from the item's index by plain
// arithmetic. They miss some mistakes rather than refuse a good program.

#include "checks/Checks.h"
#include "support/GroupScope.h"
#include "support/RunPasses.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace ferry;

static bool isItemIndex(const Value *V) {
  auto P = primitiveOf(V);
  return P == Primitive::local_id || P == Primitive::global_id ||
         P == Primitive::lane_id;
}

/// Whether Matches holds for V or an input of it, looking only at the inputs of
/// instructions for which Enters holds.
static bool anyInput(Value *V, function_ref<bool(Instruction &)> Enters,
                     function_ref<bool(Value *)> Matches) {
  SmallSetVector<Value *, 16> Inputs;
  Inputs.insert(V);
  for (size_t N = 0; N < Inputs.size(); ++N) {
    if (Matches(Inputs[N]))
      return true;
    if (auto *I = dyn_cast<Instruction>(Inputs[N]); I && Enters(*I))
      insertAll(Inputs, I->operand_values());
  }
  return false;
}

static bool isArithmetic(Instruction &I) {
  return !isa<PHINode>(I) && !I.mayReadOrWriteMemory();
}

/// Whether I's result differs between items, given that an operand does.
static bool passesOnDifference(Instruction &I,
                               const SetVector<Value *> &Differing) {
  auto IsGlobalIndex = [](Value *V) {
    return anyInput(V, isArithmetic, [](Value *Input) {
      return primitiveOf(Input) == Primitive::group_id ||
             primitiveOf(Input) == Primitive::global_id;
    });
  };
  switch (I.getOpcode()) {
  // These can recover the group from a global index.
  case Instruction::UDiv:
  case Instruction::SDiv:
  case Instruction::LShr:
  case Instruction::AShr:
    return !IsGlobalIndex(I.getOperand(0));
  case Instruction::And: {
    auto *Mask = dyn_cast<ConstantInt>(I.getOperand(1));
    return !Mask || Mask->getValue()[0] || !IsGlobalIndex(I.getOperand(0));
  }
  case Instruction::Sub:
    return !all_of(I.operands(),
                   [&](Value *V) { return Differing.contains(V); });
  default:
    return !isa<CallInst>(I) || !I.mayReadOrWriteMemory();
  }
}

static void checkBarriers(Kernel &K, Function &F) {
  // Failures end the whole group, so their branches do not count.
  for (CallInst *Call : collect<CallInst>(F))
    if (Kernel::isFailure(Call))
      Call->eraseFromParent();
  tidy(K, F);
  PostDominatorTree PostDominators(F);

  SetVector<Value *> Differing;
  for (Instruction &I : instructions(F))
    if (isItemIndex(&I))
      Differing.insert(&I);
  for (size_t N = 0; N < Differing.size(); ++N) {
    auto *Branch = cast<Instruction>(Differing[N]);
    for (User *By : Branch->users())
      if (passesOnDifference(*cast<Instruction>(By), Differing))
        Differing.insert(By);
    if (!Branch->isTerminator())
      continue;

    DomTreeNode *Node = PostDominators.getNode(Branch->getParent())->getIDom();
    BasicBlock *Join = Node ? Node->getBlock() : nullptr;
    SmallSetVector<BasicBlock *, 16> Apart;
    insertAll(Apart, successors(Branch));
    for (size_t B = 0; B < Apart.size(); ++B) {
      if (Apart[B] == Join)
        continue;
      for (Instruction &I : *Apart[B])
        if (primitiveOf(&I) == Primitive::barrier)
          return K.error(
              &I, "every item of a group must reach this barrier, "
                  "but the condition at " +
                      fileAndLine(K.Source.S.userFrame(Branch->getDebugLoc())) +
                      " differs between items");
      insertAll(Apart, successors(Apart[B]));
    }
    for (PHINode &Phi : Join ? Join->phis() : Branch->getParent()->phis()) {
      SmallPtrSet<Value *, 4> Values;
      for (Use &U : Phi.incoming_values())
        if (BasicBlock *From = Phi.getIncomingBlock(U);
            Join && (From == Branch->getParent() || Apart.contains(From)))
          Values.insert(U);
      if (Values.size() > 1)
        Differing.insert(&Phi);
    }
  }
}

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
    return anyInput(Condition, KeepsIndex, isItemIndex);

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
         anyInput(Condition, KeepsIndex, isItemIndex);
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

/// `flag |= condition` only sets bits. An atomic keeps one item's stale copy
/// from clearing them.
static bool makeFlagAtomic(StoreInst &Store, LoadInst &Load) {
  for (Value *V = &Load; V != Store.getValueOperand(); V = V->user_back()) {
    using namespace PatternMatch;
    if (!V->hasOneUse() ||
        !match(V->user_back(),
               m_CombineOr(
                   m_CombineOr(m_ZExtOrSExt(m_Value()), m_Trunc(m_Value())),
                   m_CombineOr(
                       m_Or(m_Value(), m_Value()),
                       m_SpecificICmp(CmpInst::ICMP_NE, m_Value(), m_Zero())))))
      return false;
  }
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

static void checkUpdates(Kernel &K) {
  Function &F = K.entry();
  InnerLoops Loops(F);
  DominatorTree Dominators(F);
  SmallVector<std::pair<StoreInst *, LoadInst *>> Updates;
  for (StoreInst *Store : collect<StoreInst>(F)) {
    if (K.Source.Kind == rt::launch_kind::groups) {
      CallInst *Begin = Loops.around(Store);
      if (!Begin ||
          PatternMatch::match(Begin->getArgOperand(0), PatternMatch::m_One()))
        continue;
    }
    // Later passes have better words for a change of a captured pointer.
    if (Store->isAtomic() ||
        Store->getValueOperand()->getType()->isPointerTy() ||
        !isOuterScalar(Store->getPointerOperand()))
      continue;
    LoadInst *Old = nullptr;
    if (anyInput(Store->getValueOperand(), isArithmetic,
                 [&](Value *V) {
                   Old = dyn_cast<LoadInst>(V);
                   return Old && Loops.around(Old) == Loops.around(Store) &&
                          Old->getPointerOperand() ==
                              Store->getPointerOperand();
                 }) &&
        !mayRunInOneItem(Store->getParent(), Dominators))
      Updates.push_back({Store, Old});
  }
  for (auto [Store, Load] : Updates)
    if (!makeFlagAtomic(*Store, *Load))
      return K.error(Store,
                     "all items update this variable at once, so updates would "
                     "be lost; use 'parallel_reduce', a group's 'reduce', or "
                     "std::atomic_ref");
}

void ferry::checkParallelMistakes(Kernel &K) {
  if (K.Shape == GroupShape::Single)
    return;
  if (K.Source.Kind != rt::launch_kind::groups &&
      !callsTo(K.entry(), Primitive::barrier).empty()) {
    ValueToValueMapTy Map;
    Function *Copy = CloneFunction(&K.entry(), Map);
    checkBarriers(K, *Copy);
    Copy->eraseFromParent();
  }
  if (!K.Source.HasOneItem)
    checkUpdates(K);
}
