#include "support/Origins.h"

#include "support/Accesses.h"
#include "support/Calls.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;
using namespace ferry;

void ferry::expandConstantExpressions(Function &F) {
  SetVector<Constant *> Expressions;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operands())
      if (auto *Expression = dyn_cast<ConstantExpr>(Operand))
        Expressions.insert(Expression);
  for (size_t I = 0; I < Expressions.size(); ++I)
    for (Value *Operand : Expressions[I]->operands())
      if (auto *Inner = dyn_cast<ConstantExpr>(Operand))
        Expressions.insert(Inner);
  convertUsersOfConstantsToInstructions(Expressions.getArrayRef(), &F,
                                        /*RemoveDeadConstants=*/false,
                                        /*IncludeSelf=*/true);
}

bool ferry::isRootCall(const Value *V) {
  return Kernel::captureOf(V) || Kernel::parameterOf(V) || isItemVariable(V);
}

void Origins::hoistRoots(Function &F) {
  std::map<SmallVector<Value *, 4>, Instruction *> Seen;
  for (Instruction *I : collect(F)) {
    // One with a count is made anew each time that it is reached.
    auto *Variable = dyn_cast<AllocaInst>(I);
    if (Variable ? Variable->isArrayAllocation() : !isRootCall(I))
      continue;
    moveBefore(*I, *startOf(F));
    if (isa<AllocaInst>(I))
      continue;
    auto [It, IsNew] = Seen.try_emplace(to_vector<4>(I->operand_values()), I);
    if (IsNew)
      RootCalls.try_emplace(It->first, I);
    else
      replaceAndErase(I, It->second);
  }
}

bool Origins::derivesPointer(const Value *V) const {
  if (const auto *Arg = dyn_cast<Argument>(V))
    return V->getType()->isPointerTy() && Arg->getParent() != &Entry;
  return V->getType()->isPointerTy() &&
         isa<GetElementPtrInst, PHINode, SelectInst, AddrSpaceCastInst,
             FreezeInst>(V);
}

SmallVector<Origin, 2> Origins::of(Value *Pointer) const {
  if (derivesPointer(Pointer))
    return Derived.lookup(Pointer);
  if (isa<ConstantPointerNull, UndefValue>(Pointer))
    return {};
  if (isRootCall(Pointer)) {
    auto Known =
        RootCalls.find(to_vector<4>(cast<User>(Pointer)->operand_values()));
    return {Origin{Known == RootCalls.end() ? Pointer : Known->second}};
  }
  bool IsRoot =
      isa<AllocaInst, GlobalValue>(Pointer) ||
      (Loaded == LoadedPointers::AreRoots && isa<LoadInst, Argument>(Pointer));
  return {Origin{IsRoot ? Pointer : nullptr}};
}

static SmallVector<Value *> sourcesOf(Value &V) {
  auto *Arg = dyn_cast<Argument>(&V);
  if (!Arg)
    return SmallVector<Value *>(cast<User>(V).operand_values());
  return map_to_vector(callSitesOf(*Arg->getParent()), [&](CallInst *Site) {
    return Site->getArgOperand(Arg->getArgNo());
  });
}

bool Origins::update(Value &V, bool Widen) {
  int64_t Offset = 0;
  uint64_t Stride = 0;
  if (auto *Element = dyn_cast<GetElementPtrInst>(&V)) {
    OffsetTerms Variables;
    APInt Constant(64, 0);
    Element->collectOffset(Entry.getDataLayout(), 64, Variables, Constant);
    Offset = Constant.getSExtValue();
    for (const auto &[Index, Scale] : Variables)
      Stride = std::max(Stride, Scale.abs().getZExtValue());
  }
  bool Changed = false;
  for (Value *Operand : sourcesOf(V)) {
    if (!Operand->getType()->isPointerTy())
      continue;
    for (Origin New : of(Operand)) {
      New = {New.Root, New.Min + Offset, New.Max + Offset,
             std::max(New.Stride, Stride)};
      auto &Known = Derived[&V];
      auto *Old =
          find_if(Known, [&](const Origin &O) { return O.Root == New.Root; });
      if (Old == Known.end()) {
        Known.push_back(New);
        Changed = true;
        continue;
      }
      bool Grows = New.Min < Old->Min || New.Max > Old->Max;
      if (Grows && Widen && isa<PHINode>(V)) {
        // It moves in a loop, by so much in each iteration.
        int64_t Step = std::max(Old->Min - New.Min, New.Max - Old->Max);
        New.Stride = std::max<uint64_t>(New.Stride, Step);
      } else if (Grows) {
        Old->Min = std::min(Old->Min, New.Min);
        Old->Max = std::max(Old->Max, New.Max);
        Changed = true;
      }
      Changed |= New.Stride > Old->Stride;
      Old->Stride = std::max(Old->Stride, New.Stride);
    }
  }
  return Changed;
}

Origins::Origins(const Kernel &K, LoadedPointers Loaded)
    : Entry(K.entry()), Loaded(Loaded) {
  SmallVector<Value *, 0> Order;
  auto Functions = K.functions();
  for (Function *F : reverse(Functions)) {
    expandConstantExpressions(*F);
    hoistRoots(*F);
    append_range(Order, make_pointer_range(F->args()));
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(F))
      append_range(Order, make_pointer_range(*Block));
  }
  erase_if(Order, [&](Value *V) { return !derivesPointer(V); });
  constexpr unsigned ExactRounds = 3;
  bool Changed = true;
  for (unsigned Round = 0; std::exchange(Changed, false); ++Round)
    for (Value *V : Order)
      Changed |= update(*V, Round >= ExactRounds);

  for (Instruction *I : collect(K))
    for (Use &U : I->operands())
      if (U->getType()->isPointerTy() && exposesPointer(U))
        for (const Origin &O : of(U))
          if (O.Root)
            Exposed.insert(O.Root);
}
