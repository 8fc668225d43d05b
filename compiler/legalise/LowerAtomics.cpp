#include "legalise/Legalise.h"
#include "support/Accesses.h"

#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;
using namespace ferry;

namespace {

/// Rewrites one atomic instruction on global or local memory.
class AtomicLowering {
public:
  AtomicLowering(Instruction &I, Value *Pointer, Type *Ty, AtomicOrdering Order,
                 bool GroupScope);
  /// With HasCounters, the device has CUDA's increment and decrement.
  Value *lower(bool HasCounters);

private:
  Value *call(StringRef Name, Type *Result, ArrayRef<Value *> Args) {
    SmallVector<Value *, 3> All{Word};
    append_range(All, Args);
    return AtomicOperation{Name, Order, GroupScope}.call(B, Result, All);
  }
  Value *extract(Value *Bits);
  Value *place(Value *Data);
  Value *update(function_ref<Value *(Value *)> Next);

  Instruction &I;
  IRBuilder<> B;
  Type *Ty;
  AtomicOrdering Order;
  bool GroupScope;
  /// The 32 or 64 bits around the value, and where the value lies in them.
  Value *Word, *Shift = nullptr;
  Type *WordTy;
};

} // namespace

AtomicLowering::AtomicLowering(Instruction &I, Value *Pointer, Type *Ty,
                               AtomicOrdering Order, bool GroupScope)
    : I(I), B(&I), Ty(Ty), Order(Order), GroupScope(GroupScope), Word(Pointer),
      WordTy(B.getIntNTy(std::max(Ty->getScalarSizeInBits(), 32U))) {
  assert(spaceOf(Pointer) == GlobalSpace || spaceOf(Pointer) == LocalSpace);
  if (Ty->getScalarSizeInBits() >= 32)
    return;
  Value *Offset = B.CreateAnd(B.CreatePtrToInt(Pointer, B.getInt64Ty()), 3);
  Word = B.CreatePtrAdd(Pointer, B.CreateNeg(Offset));
  Shift = B.CreateShl(B.CreateTrunc(Offset, WordTy), 3);
}

Value *AtomicLowering::extract(Value *Bits) {
  return Shift ? B.CreateTrunc(B.CreateLShr(Bits, Shift), Ty)
               : B.CreateBitCast(Bits, Ty);
}

Value *AtomicLowering::place(Value *Data) {
  return Shift ? B.CreateShl(B.CreateZExt(Data, WordTy), Shift)
               : B.CreateBitCast(Data, WordTy);
}

/// A compare-and-swap loop. Gives the value that it replaced.
Value *AtomicLowering::update(function_ref<Value *(Value *)> Next) {
  Value *First =
      AtomicOperation{"load", AtomicOrdering::Monotonic, GroupScope}.call(
          B, WordTy, Word);
  BasicBlock *Before = I.getParent(), *After = Before->splitBasicBlock(&I);
  auto *Loop = BasicBlock::Create(I.getContext(), "", I.getFunction(), After);
  Before->getTerminator()->setSuccessor(0, Loop);
  B.SetInsertPoint(Loop);
  PHINode *Expected = B.CreatePHI(WordTy, 2);
  Value *Old = extract(Expected), *Desired = place(Next(Old));
  if (Shift)
    Desired = B.CreateOr(Desired, B.CreateXor(Expected, place(Old)));
  Value *Seen = call("cmpxchg", WordTy, {Expected, Desired});
  Expected->addIncoming(First, Before);
  Expected->addIncoming(Seen, Loop);
  B.CreateCondBr(B.CreateICmpEQ(Seen, Expected), After, Loop);
  B.SetInsertPoint(&I);
  return Old;
}

Value *AtomicLowering::lower(bool HasCounters) {
  if (isa<LoadInst>(I))
    return extract(call("load", WordTy, {}));
  if (isa<StoreInst>(I))
    return Shift ? update([&](Value *) { return I.getOperand(0); })
                 : call("store", B.getVoidTy(), place(I.getOperand(0)));
  Value *Operand = I.getOperand(1);
  if (isa<AtomicCmpXchgInst>(I)) {
    Value *Desired = I.getOperand(2);
    auto SwapIfEqual = [&](Value *Seen) {
      return B.CreateSelect(B.CreateICmpEQ(Seen, Operand), Desired, Seen);
    };
    Value *Old = Shift ? update(SwapIfEqual)
                       : call("cmpxchg", WordTy, {Operand, Desired});
    Value *Pair = B.CreateInsertValue(PoisonValue::get(I.getType()), Old, 0);
    return B.CreateInsertValue(Pair, B.CreateICmpEQ(Old, Operand), 1);
  }

  using Op = AtomicRMWInst;
  Op::BinOp Kind = cast<Op>(I).getOperation();
  if (Kind == Op::Sub || Kind == Op::FSub) {
    Operand = Kind == Op::Sub ? B.CreateNeg(Operand) : B.CreateFNeg(Operand);
    Kind = Kind == Op::Sub ? Op::Add : Op::FAdd;
  }
  if (Kind == Op::FAdd)
    return call("fadd", Ty, Operand);
  if (HasCounters && (Kind == Op::UIncWrap || Kind == Op::UDecWrap))
    return call(Kind == Op::UIncWrap ? "inc" : "dec", Ty, Operand);
  bool SparesOtherBytes = Kind == Op::Or || Kind == Op::Xor;
  bool IsNative = is_contained(
      {Op::Xchg, Op::Add, Op::And, Op::Min, Op::Max, Op::UMin, Op::UMax}, Kind);
  if (SparesOtherBytes || (IsNative && !Shift))
    return extract(call(Op::getOperationName(Kind), WordTy, place(Operand)));
  return update(
      [&](Value *Old) { return buildAtomicRMWValue(Kind, B, Old, Operand); });
}

AtomicOrdering ferry::orderOf(Instruction &I) {
  AtomicOrdering Order = AtomicOrdering::Monotonic;
  if (auto *Load = dyn_cast<LoadInst>(&I))
    Order = Load->getOrdering();
  else if (auto *Store = dyn_cast<StoreInst>(&I))
    Order = Store->getOrdering();
  else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    Order = Update->getOrdering();
  else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    Order = Swap->getMergedOrdering();
  else
    Order = cast<FenceInst>(I).getOrdering();
  return Order == AtomicOrdering::Unordered ? AtomicOrdering::Monotonic : Order;
}

/// No other item can see private memory, and none can change constant memory.
static void makePlain(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    Load->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *Store = dyn_cast<StoreInst>(&I))
    Store->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    lowerAtomicRMWInst(Update);
  else
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(&I));
}

void ferry::lowerAtomics(Kernel &K, Function &F) {
  for (Instruction *I : collect(F)) {
    if (!I->isAtomic())
      continue;
    bool GroupScope = getAtomicSyncScopeID(I) != SyncScope::System;
    if (isa<FenceInst>(I)) {
      IRBuilder<> B(I);
      replaceAndErase(I, AtomicOperation{"fence", orderOf(*I), GroupScope}.call(
                             B, B.getVoidTy(), {}));
      continue;
    }
    Access A = accessesOf(*I).front();
    Value *Pointer = *A.Pointer;
    if (spaceOf(Pointer) == PrivateSpace || spaceOf(Pointer) == ConstantSpace) {
      makePlain(*I);
      continue;
    }
    if (A.Size > 8U)
      return K.error(I,
                     "an atomic of more than 64 bits cannot run on a device");
    Type *Ty = isa<LoadInst, StoreInst>(I) ? getLoadStoreType(I)
                                           : I->getOperand(1)->getType();
    GroupScope |= spaceOf(Pointer) == LocalSpace;
    replaceAndErase(
        I, AtomicLowering(*I, Pointer, Ty, orderOf(*I), GroupScope)
               .lower(K.Source.IsCuda &&
                      K.Form.on_failure == rt::group_failure::items_end));
  }
}
