#include "support/Scalarise.h"
#include "support/RunPasses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ferry;

static unsigned fieldCount(Type *Ty) {
  return Ty->isStructTy() ? Ty->getStructNumElements()
                          : Ty->getArrayNumElements();
}

/// Replaces an operation on an aggregate by one on each field, between
/// extractvalue and insertvalue. Adds the new operations to Work.
static void splitAggregate(Instruction &I,
                           SmallVectorImpl<Instruction *> &Work) {
  Type *Ty = isa<StoreInst>(I) ? I.getOperand(0)->getType() : I.getType();
  if (!Ty->isAggregateType() ||
      !isa<LoadInst, StoreInst, PHINode, SelectInst, FreezeInst>(I))
    return;
  auto *Phi = dyn_cast<PHINode>(&I);
  IRBuilder<> B(&I), After(Phi ? &*I.getParent()->getFirstInsertionPt() : &I);
  Value *Whole = PoisonValue::get(Ty);
  for (unsigned Field = 0; Field < fieldCount(Ty); ++Field) {
    Instruction *Part = I.clone();
    Part->dropUnknownNonDebugMetadata();
    if (!isa<StoreInst>(I))
      Part->mutateType(ExtractValueInst::getIndexedType(Ty, Field));
    DenseMap<BasicBlock *, Value *> FromBlock;
    for (Use &U : Part->operands()) {
      if (U->getType() != Ty)
        continue;
      BasicBlock *From =
          Phi ? Phi->getIncomingBlock(U.getOperandNo()) : nullptr;
      if (!From || !FromBlock.contains(From))
        FromBlock[From] = IRBuilder<>(From ? From->getTerminator() : &I)
                              .CreateExtractValue(U, Field);
      U.set(FromBlock[From]);
    }
    if (Value *Pointer = getLoadStorePointerOperand(&I)) {
      uint64_t Offset = I.getDataLayout().getIndexedOffsetInType(
          Ty, {B.getInt32(0), B.getInt32(Field)});
      unsigned PointerOperand = isa<StoreInst>(I) ? 1 : 0;
      Part->setOperand(PointerOperand,
                       B.CreatePtrAdd(Pointer, B.getInt64(Offset)));
      setLoadStoreAlignment(Part,
                            commonAlignment(getLoadStoreAlignment(&I), Offset));
    }
    Work.push_back(B.Insert(Part));
    if (!isa<StoreInst>(I))
      Whole = After.CreateInsertValue(Whole, Part, Field);
  }
  replaceAndErase(&I, Whole);
}

/// LLVM's scalarizer leaves casts that change the number of elements. Goes
/// through one integer of the whole width.
static void expandVectorCast(BitCastInst &Cast) {
  Value *Bits = Cast.getOperand(0);
  auto *From = dyn_cast<FixedVectorType>(Bits->getType());
  auto *To = dyn_cast<FixedVectorType>(Cast.getType());
  if ((!From && !To) ||
      (From && To && From->getNumElements() == To->getNumElements()))
    return;
  IRBuilder<> B(&Cast);
  Type *Wide = B.getIntNTy(Cast.getType()->getPrimitiveSizeInBits());
  if (From) {
    unsigned Step = From->getScalarSizeInBits();
    Value *Packed = ConstantInt::get(Wide, 0);
    for (unsigned N = 0; N < From->getNumElements(); ++N) {
      // One undefined element must not spoil the others.
      Value *Element = B.CreateFreeze(B.CreateExtractElement(Bits, N));
      Element = B.CreateZExt(B.CreateBitCast(Element, B.getIntNTy(Step)), Wide);
      Packed = B.CreateOr(Packed, B.CreateShl(Element, uint64_t(N) * Step));
    }
    Bits = Packed;
  }
  Value *Result =
      To ? PoisonValue::get(To) : B.CreateBitCast(Bits, Cast.getType());
  for (unsigned N = 0; To && N < To->getNumElements(); ++N) {
    unsigned Step = To->getScalarSizeInBits();
    Value *Element = B.CreateTrunc(
        B.CreateLShr(B.CreateBitCast(Bits, Wide), uint64_t(N) * Step),
        B.getIntNTy(Step));
    Result = B.CreateInsertElement(
        Result, B.CreateBitCast(Element, To->getScalarType()), N);
  }
  replaceAndErase(&Cast, Result);
}

/// Returns whether it found any to forward.
static bool forwardInsertedFields(Function &F) {
  bool Changed = false;
  for (ExtractValueInst *Extract : collect<ExtractValueInst>(F))
    if (Value *Field = FindInsertedValue(Extract->getAggregateOperand(),
                                         Extract->getIndices())) {
      replaceAndErase(Extract, Field);
      Changed = true;
    }
  return Changed;
}

void ferry::scalarise(Kernel &K, Function &F) {
  SmallVector<Instruction *, 0> Work = collect(F);
  while (!Work.empty())
    splitAggregate(*Work.pop_back_val(), Work);
  while (forwardInsertedFields(F)) {
  }

  for (BitCastInst *Cast : collect<BitCastInst>(F))
    expandVectorCast(*Cast);
  splitVectors(K, F);
  // Dead loops of scalars do no harm, and later passes remove them.
  runPasses(K, F, isHuge(F) ? "instsimplify" : "instsimplify,adce");
}
