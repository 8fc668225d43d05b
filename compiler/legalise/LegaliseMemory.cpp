#include "legalise/Legalise.h"
#include "support/Accesses.h"
#include "support/Origins.h"

#include "llvm/Analysis/Utils/Local.h"

using namespace llvm;
using namespace ferry;

/// Does a misaligned access, or one of a single bit, in aligned integers.
static void splitAccess(Instruction &I) {
  Type *Ty = getLoadStoreType(&I);
  uint64_t Size = I.getDataLayout().getTypeStoreSize(Ty);
  setLoadStoreAlignment(&I,
                        std::min(getLoadStoreAlignment(&I), LargestAlignment));
  uint64_t Step = std::min(getLoadStoreAlignment(&I).value(), Size);
  if (Step == Size && !Ty->isIntegerTy(1))
    return;
  assert(Size % Step == 0 && "legaliseIntegers() comes first");
  IRBuilder<> B(&I);
  Type *Whole = B.getIntNTy(Size * 8), *PartTy = B.getIntNTy(Step * 8);
  Value *Bits = isa<LoadInst>(I)
                    ? ConstantInt::get(Whole, 0)
                    : B.CreateZExtOrBitCast(I.getOperand(0), Whole);
  for (uint64_t Offset = 0; Offset < Size; Offset += Step) {
    Value *Pointer =
        B.CreatePtrAdd(getLoadStorePointerOperand(&I), B.getInt64(Offset));
    if (isa<LoadInst>(I)) {
      Value *Part =
          B.CreateAlignedLoad(PartTy, Pointer, Align(Step), I.isVolatile());
      Bits =
          B.CreateOr(B.CreateShl(B.CreateZExt(Part, Whole), Offset * 8), Bits);
    } else {
      B.CreateAlignedStore(
          B.CreateTrunc(B.CreateLShr(Bits, Offset * 8), PartTy), Pointer,
          Align(Step), I.isVolatile());
    }
  }
  replaceAndErase(&I, isa<LoadInst>(I) ? B.CreateTruncOrBitCast(Bits, Ty)
                                       : nullptr);
}

void ferry::legaliseMemory(Kernel &K, Function &F) {
  for (Instruction *I : collect(F))
    if (isa<LoadInst, StoreInst>(I) && !getLoadStoreType(I)->isPointerTy() &&
        getLoadStoreType(I)->isSingleValueType())
      splitAccess(*I);

  expandConstantExpressions(F);
  for (GetElementPtrInst *Element : collect<GetElementPtrInst>(F)) {
    IRBuilder<> B(Element);
    replaceAndErase(Element, B.Insert(GetElementPtrInst::Create(
                                 B.getInt8Ty(), Element->getPointerOperand(),
                                 emitGEPOffset(&B, K.layout(), Element),
                                 Element->getNoWrapFlags())));
  }
  for (AllocaInst *Variable : collect<AllocaInst>(F)) {
    IRBuilder<> B(&*startOf(F));
    AllocaInst *Bytes = B.CreateAlloca(ArrayType::get(
        B.getInt8Ty(), std::max<uint64_t>(sizeOf(*Variable), 1)));
    Bytes->setAlignment(std::min(Variable->getAlign(), LargestAlignment));
    replaceAndErase(Variable, Bytes);
  }
  for (GlobalVariable &G : K.M->globals())
    G.setAlignment(std::min(G.getAlign().valueOrOne(), LargestAlignment));
}
