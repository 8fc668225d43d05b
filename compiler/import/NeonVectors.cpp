// The usual instructions of AArch64's NEON, as operations on each lane. Clang
// makes plain vector operations of the others that libraries such as Eigen use.

#include "import/Rewrites.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;
using namespace ferry;

/// Null unless Name is an operation on two numbers, with no side that matters.
static Value *combineLanes(IRBuilderBase &B, StringRef Name, Value *X,
                           Value *Y) {
  if (Name == "fadd")
    return B.CreateFAdd(X, Y);
  if (is_contained({"add", "sadd", "uadd"}, Name))
    return B.CreateAdd(X, Y);
  // These two give NaN if either number is one.
  if (Name == "fmax" || Name == "fmin")
    return B.CreateSelect(
        B.CreateFCmpUNO(X, Y), B.CreateFAdd(X, Y),
        combineLanes(B, Name == "fmax" ? "fmaxnm" : "fminnm", X, Y));
  Intrinsic::ID Id = StringSwitch<Intrinsic::ID>(Name)
                         .Case("fmaxnm", Intrinsic::maxnum)
                         .Case("fminnm", Intrinsic::minnum)
                         .Case("smax", Intrinsic::smax)
                         .Case("smin", Intrinsic::smin)
                         .Case("umax", Intrinsic::umax)
                         .Case("umin", Intrinsic::umin)
                         .Default(Intrinsic::not_intrinsic);
  return Id ? B.CreateBinaryIntrinsic(Id, X, Y) : nullptr;
}

/// Start - X * Y, in which zero times infinity counts as zero.
static Value *newtonStep(IRBuilderBase &B, double Start, Value *X, Value *Y) {
  Value *From = ConstantFP::get(X->getType(), Start);
  Value *Step = B.CreateIntrinsic(Intrinsic::fma, {X->getType()},
                                  {B.CreateFNeg(X), Y, From});
  Value *IsUndefined =
      B.CreateAnd(B.CreateFCmpUNO(Step, Step), B.CreateFCmpORD(X, Y));
  return B.CreateSelect(IsUndefined, From, Step);
}

/// A number out of range gives the nearest integer, and NaN gives 0.
static Value *saturate(IRBuilderBase &B, Value *X, Type *Ty, bool IsSigned) {
  unsigned Bits = Ty->getIntegerBitWidth();
  double End = std::ldexp(1, Bits - IsSigned);
  APInt Least = IsSigned ? APInt::getSignedMinValue(Bits) : APInt(Bits, 0);
  Value *Result = IsSigned ? B.CreateFPToSI(X, Ty) : B.CreateFPToUI(X, Ty);
  Result =
      B.CreateSelect(B.CreateFCmpOGE(X, ConstantFP::get(X->getType(), End)),
                     B.getInt(Least - 1), Result);
  Result = B.CreateSelect(
      B.CreateFCmpOLE(X, ConstantFP::get(X->getType(), IsSigned ? -End : 0)),
      B.getInt(Least), Result);
  return B.CreateSelect(B.CreateFCmpUNO(X, X), Constant::getNullValue(Ty),
                        Result);
}

static Value *expandUnaryLane(IRBuilderBase &B, StringRef Name, Value *X,
                              Type *Ty) {
  // The host's results are only approximate.
  if (Name == "frecpe" || Name == "frsqrte")
    return B.CreateFDiv(
        ConstantFP::get(Ty, 1),
        Name == "frecpe" ? X : B.CreateUnaryIntrinsic(Intrinsic::sqrt, X));
  if (Name == "abs")
    return B.CreateBinaryIntrinsic(Intrinsic::abs, X, B.getFalse());
  if (Name == "frintn")
    return B.CreateUnaryIntrinsic(Intrinsic::rint, X);
  if (Name == "fcvtzs" || Name == "fcvtzu")
    return saturate(B, X, Ty, Name == "fcvtzs");
  return nullptr;
}

static Value *expandBinaryLane(IRBuilderBase &B, StringRef Name, Value *X,
                               Value *Y) {
  if (Name == "frecps")
    return newtonStep(B, 2, X, Y);
  if (Name == "frsqrts")
    return B.CreateFMul(newtonStep(B, 3, X, Y),
                        ConstantFP::get(X->getType(), 0.5));
  if (Name == "fabd")
    return B.CreateUnaryIntrinsic(Intrinsic::fabs, B.CreateFSub(X, Y));
  if (Name == "sabd" || Name == "uabd")
    return B.CreateSub(combineLanes(B, Name == "sabd" ? "smax" : "umax", X, Y),
                       combineLanes(B, Name == "sabd" ? "smin" : "umin", X, Y));
  return combineLanes(B, Name, X, Y);
}

/// Combines lanes 0 and 1, lanes 2 and 3, and so on. Empty for an unknown Name.
static SmallVector<Value *> combinePairs(IRBuilderBase &B, StringRef Name,
                                         ArrayRef<Value *> Lanes) {
  SmallVector<Value *> Results;
  for (size_t N = 0; N + 1 < Lanes.size(); N += 2)
    if (Value *Result = combineLanes(B, Name, Lanes[N], Lanes[N + 1]))
      Results.push_back(Result);
  return Results;
}

static Value *expandNeonIntrinsic(IntrinsicInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  // The lanes of all operands, in a row.
  SmallVector<Value *> Lanes, Results;
  for (Value *Operand : Call.args()) {
    auto *Ty = dyn_cast<FixedVectorType>(Operand->getType());
    if (!Ty)
      return nullptr;
    for (unsigned N = 0; N < Ty->getNumElements(); ++N)
      Lanes.push_back(B.CreateExtractElement(Operand, N));
  }
  if (Call.arg_size() == 1 && !Call.getType()->isVectorTy() &&
      Name.consume_back("v")) {
    while (Lanes.size() > 1)
      Lanes = combinePairs(B, Name, Lanes);
    if (Lanes.empty())
      return nullptr;
    return Call.getType()->isIntegerTy()
               ? B.CreateIntCast(Lanes[0], Call.getType(), Name[0] == 's')
               : Lanes[0];
  }
  auto *Ty = dyn_cast<FixedVectorType>(Call.getType());
  if (!Ty || Call.arg_size() > 2 ||
      Lanes.size() != Call.arg_size() * Ty->getNumElements())
    return nullptr;
  unsigned Count = Ty->getNumElements();
  if (Call.arg_size() == 2 && Name.consume_back("p"))
    Results = combinePairs(B, Name, Lanes);
  else
    for (unsigned N = 0; N < Count; ++N)
      Results.push_back(
          Call.arg_size() == 1
              ? expandUnaryLane(B, Name, Lanes[N], Ty->getElementType())
              : expandBinaryLane(B, Name, Lanes[N], Lanes[Count + N]));
  if (Results.empty() || !Results.front())
    return nullptr;
  Value *Result = PoisonValue::get(Ty);
  for (auto [N, Lane] : enumerate(Results))
    Result = B.CreateInsertElement(Result, Lane, N);
  return Result;
}

void ferry::expandNeonVectors(Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    // Eigen spells its prefetches in assembly.
    auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
    if (Assembly && Call->use_empty() &&
        StringRef(Assembly->getAsmString()).starts_with("prfm "))
      Call->eraseFromParent();
    else if (StringRef Name = calleeName(Call);
             Name.consume_front("llvm.aarch64.neon."))
      if (Value *Result = expandNeonIntrinsic(*cast<IntrinsicInst>(Call),
                                              Name.split('.').first))
        replaceAndErase(Call, Result);
  }
}
