#include "cuda/DefineEdges.h"

#include "runtime/abi/build_constants.hpp"

#include <cmath>

using namespace llvm;
using namespace ferry;

static Value *shiftAllOut(IRBuilderBase &B, BinaryOperator &Shift) {
  Value *Bits = Shift.getOperand(0), *Count = Shift.getOperand(1);
  Type *Ty = Shift.getType();
  const unsigned Last = Ty->getIntegerBitWidth() - 1;
  Value *Emptied = Shift.getOpcode() == Instruction::AShr
                       ? B.CreateAShr(Bits, Last)
                       : Constant::getNullValue(Ty);
  return B.CreateSelect(B.CreateICmpUGT(Count, ConstantInt::get(Ty, Last)),
                        Emptied, B.CreateBinOp(Shift.getOpcode(), Bits, Count));
}

static Value *saturate(IRBuilderBase &B, CastInst &Cast) {
  Value *Real = Cast.getOperand(0);
  const bool IsSigned = isa<FPToSIInst>(Cast);
  const unsigned Width = std::max(Cast.getType()->getIntegerBitWidth(), 32U);
  const double Bound = std::ldexp(1.0, int(Width) - IsSigned);
  const APInt Least =
      IsSigned ? APInt::getSignedMinValue(Width) : APInt::getZero(Width);
  auto Number = [&](double X) { return ConstantFP::get(Real->getType(), X); };

  Value *Plain = B.CreateCast(Cast.getOpcode(), Real, B.getIntNTy(Width));
  Value *Nearest = B.CreateSelect(B.CreateFCmpOGE(Real, Number(Bound)),
                                  B.getInt(~Least), Plain);
  Nearest = B.CreateSelect(B.CreateFCmpOLE(Real, Number(IsSigned ? -Bound : 0)),
                           B.getInt(Least), Nearest);
  Nearest =
      B.CreateSelect(B.CreateFCmpUNO(Real, Real), B.getIntN(Width, 0), Nearest);
  // NVIDIA's own instruction needs no help.
  Value *IsNvidias =
      B.CreateIsNotNull(callBuildConstant(B, rt::has_warps_constant));
  return B.CreateTrunc(B.CreateSelect(IsNvidias, Plain, Nearest),
                       Cast.getType());
}

void ferry::defineEdgeCases(Function &F) {
  for (Instruction *I : collect<Instruction>(F)) {
    if (!I->getType()->isIntegerTy() || I->getType()->isIntegerTy(128))
      continue;
    IRBuilder<> B(I);
    if (I->isShift() && !isa<Constant>(I->getOperand(1)))
      replaceAndErase(I, shiftAllOut(B, cast<BinaryOperator>(*I)));
    else if (isa<FPToSIInst, FPToUIInst>(I) &&
             I->getOperand(0)->getType()->getScalarSizeInBits() >= 32)
      replaceAndErase(I, saturate(B, cast<CastInst>(*I)));
  }
}
