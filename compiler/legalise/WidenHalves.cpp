// _Float16 and __bf16 become their bits. Each operation is done in `float` and
// rounded, as on the host. Every device converts half precision: OpenCL has
// that as loads and stores, even where it has no arithmetic.

#include "flatten/Flatten.h"
#include "import/SupportLibrary.h"
#include "legalise/Legalise.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ferry;

static bool isNarrow(const Value *V) { return V->getType()->is16bitFPTy(); }

static Value *widen(IRBuilderBase &B, Value *V) {
  if (!isNarrow(V))
    return V;
  if (isa<Constant>(V))
    return B.CreateFPExt(V, B.getFloatTy());
  Value *Bits = B.CreateBitCast(V, B.getInt16Ty());
  if (V->getType()->isHalfTy())
    return callBuiltin(B, "from_half", B.getFloatTy(), Bits);
  return B.CreateBitCast(B.CreateShl(B.CreateZExt(Bits, B.getInt32Ty()), 16),
                         B.getFloatTy());
}

static Value *narrow(IRBuilderBase &B, Value *V, Type *To) {
  if (!To->is16bitFPTy())
    return V;
  if (V->getType()->isDoubleTy())
    V = callSupport(B, "round_to_odd", B.getFloatTy(), V);
  return B.CreateBitCast(To->isHalfTy()
                             ? callBuiltin(B, "to_half", B.getInt16Ty(), V)
                             : callSupport(B, "to_bfloat", B.getInt16Ty(), V),
                         To);
}

/// Null if I only moves bits.
static Value *computeInFloat(Instruction &I) {
  IRBuilder<> B(&I);
  Type *Ty = I.getType(), *Wide = isNarrow(&I) ? B.getFloatTy() : Ty;
  if (isa<FPExtInst>(I))
    return B.CreateFPExt(widen(B, I.getOperand(0)), Ty);
  if (isa<FPTruncInst>(I))
    return narrow(B, I.getOperand(0), Ty);
  if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    auto Args =
        map_to_vector(Call->args(), [&](Value *V) { return widen(B, V); });
    return narrow(B, B.CreateIntrinsic(Wide, Call->getIntrinsicID(), Args), Ty);
  }
  if (!isa<BinaryOperator, UnaryOperator, FCmpInst, CastInst>(I) ||
      isa<BitCastInst>(I))
    return nullptr;
  Instruction *Copy = I.clone();
  for (Use &U : Copy->operands())
    U.set(widen(B, U));
  Copy->mutateType(Wide);
  return narrow(B, B.Insert(Copy), Ty);
}

static SmallVector<Instruction *, 0> findNarrow(Kernel &K) {
  auto All = collect(K);
  erase_if(All, [](Instruction *I) {
    return !isNarrow(I) && none_of(I->operands(), isNarrow);
  });
  return All;
}

void ferry::widenHalves(Kernel &K) {
  auto Narrow = findNarrow(K);
  if (Narrow.empty())
    return;
  for (Instruction *I : Narrow) {
    if (auto *Update = dyn_cast<AtomicRMWInst>(I);
        Update && Update->isFloatingPointOperation())
      return K.error(I, "atomic arithmetic in half precision cannot run on a "
                        "device; add in 'float', or compare and exchange");
    if (Value *Result = computeInFloat(*I))
      replaceAndErase(I, Result);
  }
  Type *Bits = Type::getInt16Ty(K.context());
  for (Instruction *I : findNarrow(K)) {
    for (Use &U : I->operands())
      if (isa<Constant>(U) && isNarrow(U))
        U.set(ConstantExpr::getBitCast(cast<Constant>(U), Bits));
    if (!isNarrow(I))
      continue;
    if (isa<FPMathOperator>(I))
      I->copyFastMathFlags(FastMathFlags());
    I->mutateType(Bits);
  }
  // This also drops the casts that now change nothing.
  inlineSupport(K);
}
