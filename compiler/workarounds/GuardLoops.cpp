// Driver: Intel's CPU driver 2026. Some of it shows only with AVX-512.
// Bug:    Its loop vectoriser reorders floating-point sums and products. It
//         crashes, hangs or gets results wrong in loops that end midway (`k < n
//         && fuel-- > 0`), keep a counter's old value (`i + 2 <= n`), subtract
//         their terms (`sum -= a[i] * b[i]`), read a running value, store to
//         one place, keep a last value (`if (a[i] > 0) last = b[i]`), or divide
//         integers a constant number of times.
// Cure:   The vectoriser leaves a loop with a volatile store alone, so such
//         loops get one, under the build constant of workaround::guard_loops.
//         The store hardly ever runs, so it costs nothing where the driver puts
//         neighbouring items in a vector's lanes.

#include "support/LoopAnalyses.h"
#include "workarounds/Workarounds.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace ferry;

static bool holds(const Loop &L, function_ref<bool(Instruction &)> Test) {
  return any_of(L.blocks(),
                [&](BasicBlock *Block) { return any_of(*Block, Test); });
}

static bool isCarried(const Instruction &I, const Loop &L) {
  return isa<PHINode>(I) && I.getParent() == L.getHeader();
}

static bool endsMidwayWithResult(Loop &L) {
  return L.isInnermost() &&
         (!L.getLoopLatch() || L.getExitingBlock() != L.getLoopLatch()) &&
         !findDefsUsedOutsideOfLoop(&L).empty();
}

static bool isCount(Value *V, const Loop &L, ScalarEvolution &Evolution) {
  return Evolution.isSCEVable(V->getType()) &&
         Evolution.hasComputableLoopEvolution(Evolution.getSCEV(V), &L);
}

/// Whether a counter's value before its step outlives the iteration: in the
/// code after the loop, or in the next iteration, as `i + 2 <= n` comes to be
/// compiled.
static bool keepsOldCount(Loop &L, ScalarEvolution &Evolution) {
  SmallPtrSet<Value *, 8> Steps;
  for (PHINode &Phi : L.getHeader()->phis())
    for (Value *Next : Phi.incoming_values()) {
      if (L.isLoopInvariant(Next) || !isCount(Next, L, Evolution))
        continue;
      if (!is_contained(Phi.users(), Next))
        return true;
      Steps.insert(Next);
    }
  return any_of(findDefsUsedOutsideOfLoop(&L), [&](Instruction *I) {
    return isCount(I, L, Evolution) && !Steps.contains(I);
  });
}

/// What depends on Phi within one iteration, and the header's phis that this
/// feeds.
static SetVector<Instruction *> dependents(PHINode &Phi, const Loop &L) {
  SetVector<Instruction *> Found;
  auto AddUsers = [&](Instruction &I) {
    for (User *U : I.users())
      if (L.contains(cast<Instruction>(U)))
        Found.insert(cast<Instruction>(U));
  };
  AddUsers(Phi);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    if (!isCarried(*Found[Next], L))
      AddUsers(*Found[Next]);
  return Found;
}

/// A variant may know that a factor is -1, or that a first operand is 0.
static bool mayNegate(Value *Term, const Loop &L) {
  while (auto *Cast = dyn_cast<CastInst>(Term))
    Term = Cast->getOperand(0);
  auto *Op = dyn_cast<BinaryOperator>(Term);
  return Op &&
         (Op->getOpcode() == Instruction::Sub ||
          Op->getOpcode() == Instruction::Mul) &&
         any_of(Op->operands(), [&](Value *V) { return L.isLoopInvariant(V); });
}

/// Whether I may put an unrelated value in place of the running one.
static bool overwrites(Instruction &I, const SetVector<Instruction *> &Chain) {
  Value *Left = nullptr, *Right = nullptr;
  if (!isa<PHINode, SelectInst>(I) ||
      SelectPatternResult::isMinOrMax(
          matchSelectPattern(&I, Left, Right).Flavor))
    return false;
  return any_of(drop_begin(I.operands(), isa<SelectInst>(I)), [&](Value *V) {
    return !Chain.contains(dyn_cast<Instruction>(V));
  });
}

/// Whether Phi looks like a reduction, but subtracts its terms, is sometimes
/// overwritten, or has its running value read for something else.
static bool isOddReduction(PHINode &Phi, const Loop &L) {
  SetVector<Instruction *> Chain = dependents(Phi, L);
  // No vectoriser can count the iterations of a loop that such a value ends.
  if (!Chain.contains(&Phi) ||
      (L.getLoopLatch() && Chain.contains(L.getLoopLatch()->getTerminator())))
    return false;
  return any_of(Chain, [&](Instruction *I) {
    // The driver knows a plain scan, which a guard would slow by a fifth.
    if (auto *Store = dyn_cast<StoreInst>(I))
      return Chain.contains(
                 dyn_cast<Instruction>(Store->getPointerOperand())) ||
             (Store->getValueOperand() != &Phi &&
              !is_contained(Phi.incoming_values(), Store->getValueOperand()));
    if (I->getOpcode() == Instruction::Add)
      return any_of(I->operands(), [&](Value *V) { return mayNegate(V, L); });
    return I->getOpcode() == Instruction::Sub || I->mayReadOrWriteMemory() ||
           I->isTerminator() ||
           (I != &Phi && (isCarried(*I, L) || overwrites(*I, Chain)));
  });
}

/// Whether the code after the loop reads a value that is neither a count nor
/// the result of a reduction.
static bool keepsLastValue(Loop &L, ScalarEvolution &Evolution) {
  return any_of(findDefsUsedOutsideOfLoop(&L), [&](Instruction *I) {
    return !isCount(I, L, Evolution) &&
           none_of(L.getHeader()->phis(), [&](PHINode &Phi) {
             return is_contained(Phi.incoming_values(), I) &&
                    dependents(Phi, L).contains(I);
           });
  });
}

/// The driver makes a copy of the loop for each side of a choice that never
/// changes, and a variant may know that a stride is 0.
static bool mayStayPut(Value *V, const Loop &L, unsigned Depth = 6) {
  if (L.isLoopInvariant(V))
    return true;
  auto *I = cast<Instruction>(V);
  if (Depth == 0 || isa<PHINode>(I) || I->mayReadOrWriteMemory())
    return false;
  auto Stays = [&](Value *Part) { return mayStayPut(Part, L, Depth - 1); };
  if (auto *Choice = dyn_cast<SelectInst>(I))
    return Stays(Choice->getCondition()) &&
           any_of(drop_begin(I->operands()), Stays);
  if (I->getOpcode() == Instruction::Mul && !isa<Constant>(I->getOperand(1)))
    return any_of(I->operands(), Stays);
  return all_of(I->operands(), Stays);
}

/// The driver may yet move such a value from memory to a register.
static bool storesInPlace(const Loop &L) {
  return holds(L, [&](Instruction &I) {
    auto *Store = dyn_cast<StoreInst>(&I);
    return Store && mayStayPut(Store->getPointerOperand(), L);
  });
}

static bool hasOddReduction(Loop &L, ScalarEvolution &Evolution) {
  return storesInPlace(L) || any_of(L.getHeader()->phis(), [&](PHINode &Phi) {
           return !isCount(&Phi, L, Evolution) && isOddReduction(Phi, L);
         });
}

static bool rounds(Instruction &I) {
  return is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                      I.getOpcode()) ||
         builtinOf(&I).ends_with("mad") || builtinOf(&I) == "fma";
}

/// Whether one iteration's rounded result may feed the next. The driver may yet
/// unroll the loops inside.
static bool carriesRoundedValue(const Loop &L) {
  return holds(L, rounds) && (!L.isInnermost() || holds(L, [&](Instruction &I) {
           return isCarried(I, L) && I.getType()->isFloatingPointTy();
         }));
}

/// The driver makes a call of a division of 32 bits. A variant may yet narrow a
/// wider one, and fix the loop's length.
static bool dividesIntegers(Instruction &I) {
  if (!I.isIntDivRem())
    return false;
  auto *Divisor = dyn_cast<ConstantInt>(I.getOperand(1));
  return !Divisor || !Divisor->getValue().isPowerOf2();
}

static bool needsGuard(const Kernel &K, Loop &L, ScalarEvolution &Evolution) {
  bool IsExact = !(K.Form.features & rt::feature_fast_math);
  return (endsMidwayWithResult(L) || keepsOldCount(L, Evolution) ||
          keepsLastValue(L, Evolution) || hasOddReduction(L, Evolution) ||
          holds(L, dividesIntegers) || (IsExact && carriesRoundedValue(L))) &&
         !holds(L, [](Instruction &I) {
           return isa<CallInst>(I) && I.mayHaveSideEffects();
         });
}

void ferry::guardLoops(Kernel &K, Function &F) {
  LoopAnalyses Known(F);
  IRBuilder<> B(K.context());
  SmallVector<Instruction *> Counters;
  for (Loop *L : Known.Loops.getLoopsInPreorder()) {
    if (!needsGuard(K, *L, Known.Evolution))
      continue;
    BasicBlock *Header = L->getHeader();
    B.SetInsertPoint(Header->getFirstInsertionPt());
    PHINode *Count = B.CreatePHI(B.getInt32Ty(), 2);
    auto *Next = cast<Instruction>(B.CreateAdd(Count, B.getInt32(1)));
    for (BasicBlock *From : predecessors(Header))
      Count->addIncoming(L->contains(From) ? cast<Value>(Next) : B.getInt32(0),
                         From);
    Counters.push_back(Next);
  }
  if (Counters.empty())
    return;

  K.Form.workarounds |= rt::set_of(rt::workaround::guard_loops);
  B.SetInsertPoint(startOf(F));
  Value *Variable = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), 1));
  for (Instruction *Count : Counters) {
    B.SetInsertPoint(Count->getNextNode());
    Value *IsOn = B.CreateIsNotNull(callBuildConstant(
        B, rt::workaround_constant(rt::workaround::guard_loops)));
    // The driver would move a test that never changes out of the loop.
    Value *HasWrapped = B.CreateICmpEQ(
        Count, K.parameter(B, B.getInt32Ty(), rt::parameter_kind::zero));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateAnd(IsOn, HasWrapped),
                                               B.GetInsertPoint(), false));
    B.CreateStore(B.getInt8(0), Variable, /*isVolatile=*/true);
  }
}
