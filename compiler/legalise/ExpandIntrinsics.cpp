// The expansions work at any integer width; legaliseIntegers() comes after.

#include "legalise/Legalise.h"
#include "support/Scalarise.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"

#include <cmath>

using namespace llvm;
using namespace ferry;

static unsigned widthOf(const Value *V) {
  return V->getType()->getScalarSizeInBits();
}

static Value *number(const Value *Like, uint64_t N) {
  return ConstantInt::get(Like->getType(),
                          APInt(64, N).zextOrTrunc(widthOf(Like)));
}

static Value *countOnes(IRBuilderBase &B, Value *X) {
  Type *Word = widthOf(X) <= 32 ? B.getInt32Ty() : B.getInt64Ty();
  Value *Sum = number(X, 0);
  for (unsigned Low = 0; Low < widthOf(X); Low += 64) {
    Value *Part = B.CreateZExtOrTrunc(B.CreateLShr(X, Low), Word);
    Sum = B.CreateAdd(
        Sum, B.CreateZExtOrTrunc(callBuiltin(B, "popcount", Word, Part),
                                 X->getType()));
  }
  return Sum;
}

static Value *countLeadingZeros(IRBuilderBase &B, Value *X) {
  Type *Word = widthOf(X) <= 32 ? B.getInt32Ty() : B.getInt64Ty();
  Value *Count = nullptr;
  for (unsigned Low = 0; Low < widthOf(X); Low += 64) {
    Value *Part = B.CreateZExtOrTrunc(B.CreateLShr(X, Low), Word);
    Value *Zeros =
        B.CreateZExtOrTrunc(callBuiltin(B, "clz", Word, Part), X->getType());
    Zeros = B.CreateSub(B.CreateAdd(Zeros, number(X, widthOf(X) - Low)),
                        number(X, widthOf(Part)));
    Count = Count ? B.CreateSelect(B.CreateIsNull(Part), Count, Zeros) : Zeros;
  }
  return Count;
}

/// Reverses the order of X's groups of Step bits.
static Value *reverseGroups(IRBuilderBase &B, Value *X, unsigned Step) {
  Value *Result = number(X, 0);
  for (unsigned Low = 0; Low < widthOf(X); Low += Step) {
    Value *Group =
        B.CreateAnd(B.CreateLShr(X, Low), number(X, (1U << Step) - 1));
    Result = B.CreateOr(Result, B.CreateShl(Group, widthOf(X) - Step - Low));
  }
  return Result;
}

static Value *funnelShift(IRBuilderBase &B, IntrinsicInst &Call, bool Left) {
  Value *High = Call.getArgOperand(0), *Low = Call.getArgOperand(1);
  unsigned Width = widthOf(High);
  Value *By = isPowerOf2_32(Width)
                  ? B.CreateAnd(Call.getArgOperand(2), number(High, Width - 1))
                  : B.CreateURem(Call.getArgOperand(2), number(High, Width));
  // Two steps, so that no shift is by the whole width.
  Value *Rest = B.CreateSub(number(High, Width - 1), By);
  High = Left ? B.CreateShl(High, By) : B.CreateShl(B.CreateShl(High, 1), Rest);
  Low = Left ? B.CreateLShr(B.CreateLShr(Low, 1), Rest) : B.CreateLShr(Low, By);
  return B.CreateOr(High, Low);
}

/// Gives the wrapped result and whether it overflowed.
static std::pair<Value *, Value *> withOverflow(IRBuilderBase &B,
                                                BinaryOpIntrinsic &Call) {
  Value *X = Call.getLHS(), *Y = Call.getRHS();
  Value *Result = B.CreateBinOp(Call.getBinaryOp(), X, Y);
  if (Call.getBinaryOp() == Instruction::Mul) {
    Type *Wide = B.getIntNTy(2 * widthOf(X));
    auto Widen = [&](Value *V) {
      return B.CreateIntCast(V, Wide, Call.isSigned());
    };
    X = Widen(X);
    Value *Product = B.CreateMul(X, Widen(Y));
    return {Result, B.CreateICmpNE(Product, Widen(Result))};
  }
  bool Adds = Call.getBinaryOp() == Instruction::Add;
  if (!Call.isSigned())
    return {Result, Adds ? B.CreateICmpULT(Result, X) : B.CreateICmpULT(X, Y)};
  Value *Flipped = B.CreateXor(Result, X);
  return {Result, B.CreateIsNeg(
                      B.CreateAnd(Flipped, B.CreateXor(Adds ? Result : X, Y)))};
}

static Value *saturate(IRBuilderBase &B, SaturatingInst &Call) {
  auto [Result, Overflows] = withOverflow(B, Call);
  unsigned Width = widthOf(Result);
  Value *Limit = B.getInt(Call.getBinaryOp() == Instruction::Add
                              ? APInt::getMaxValue(Width)
                              : APInt::getZero(Width));
  if (Call.isSigned())
    Limit = B.CreateXor(B.CreateAShr(Result, Width - 1),
                        APInt::getSignedMinValue(Width));
  return B.CreateSelect(Overflows, Limit, Result);
}

static Value *testClass(IRBuilderBase &B, Value *X, FPClassTest Classes) {
  const fltSemantics &Format = X->getType()->getFltSemantics();
  Value *Bits = B.CreateBitCast(X, B.getIntNTy(widthOf(X)));
  Value *Size = B.CreateAnd(Bits, APInt::getSignedMaxValue(widthOf(X)));
  APInt Infinity = APFloat::getInf(Format).bitcastToAPInt();
  APInt Normal = APFloat::getSmallestNormalized(Format).bitcastToAPInt();
  APInt Quiet = APFloat::getQNaN(Format).bitcastToAPInt(), Zero(widthOf(X), 0);
  const struct {
    FPClassTest Positive, Negative;
    APInt First, Last;
  } Ranges[] = {{fcPosZero, fcNegZero, Zero, Zero},
                {fcPosSubnormal, fcNegSubnormal, Zero + 1, Normal - 1},
                {fcPosNormal, fcNegNormal, Normal, Infinity - 1},
                {fcPosInf, fcNegInf, Infinity, Infinity},
                {fcSNan, fcSNan, Infinity + 1, Quiet - 1},
                {fcQNan, fcQNan, Quiet, APInt::getSignedMaxValue(widthOf(X))}};
  Value *Result = B.getFalse();
  for (const auto &R : Ranges) {
    bool Positive = Classes & R.Positive, Negative = Classes & R.Negative;
    if (!Positive && !Negative)
      continue;
    Value *Inside = B.CreateICmpULE(B.CreateSub(Size, B.getInt(R.First)),
                                    B.getInt(R.Last - R.First));
    if (Positive != Negative)
      Inside = B.CreateAnd(Inside, Negative ? B.CreateIsNeg(Bits)
                                            : B.CreateIsNotNeg(Bits));
    Result = B.CreateOr(Inside, Result);
  }
  return Result;
}

/// The built-in function that does the work of a floating-point intrinsic.
static StringRef builtinFor(Intrinsic::ID Id) {
  StringRef Name = Intrinsic::getBaseName(Id).drop_front(strlen("llvm."));
  if (is_contained({"fabs",  "sqrt",     "floor", "ceil",  "trunc", "round",
                    "rint",  "copysign", "fma",   "pow",   "exp",   "exp2",
                    "exp10", "log",      "log2",  "log10", "sin",   "cos",
                    "tan",   "asin",     "acos",  "atan",  "atan2", "sinh",
                    "cosh",  "tanh",     "ldexp"},
                   Name))
    return Name;
  return StringSwitch<StringRef>(Name)
      .Case("minnum", "fmin")
      .Case("minimumnum", "fmin")
      .Case("maxnum", "fmax")
      .Case("maximumnum", "fmax")
      .Case("nearbyint", "rint")
      .Case("roundeven", "rint")
      .Case("fmuladd", "mad")
      .Case("powi", "pown")
      .Default("");
}

static Value *expand(IRBuilderBase &B, IntrinsicInst &Call) {
  Type *Ty = Call.getType();
  Value *X = Call.arg_size() ? Call.getArgOperand(0) : nullptr;
  Value *Y = Call.arg_size() > 1 ? Call.getArgOperand(1) : nullptr;
  if (StringRef Name = builtinFor(Call.getIntrinsicID()); !Name.empty())
    return callBuiltin(B, Name, Ty, SmallVector<Value *, 3>(Call.args()));
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&Call))
    return B.CreateSelect(B.CreateICmp(Extreme->getPredicate(), X, Y), X, Y);
  if (auto *Saturating = dyn_cast<SaturatingInst>(&Call))
    return saturate(B, *Saturating);
  if (auto *Checked = dyn_cast<WithOverflowInst>(&Call)) {
    auto [Result, Overflows] = withOverflow(B, *Checked);
    return B.CreateInsertValue(
        B.CreateInsertValue(PoisonValue::get(Ty), Result, 0), Overflows, 1);
  }
  if (auto *Order = dyn_cast<CmpIntrinsic>(&Call)) {
    Value *Greater =
        B.CreateZExt(B.CreateICmp(Order->getGTPredicate(), X, Y), Ty);
    return B.CreateSub(
        Greater, B.CreateZExt(B.CreateICmp(Order->getLTPredicate(), X, Y), Ty));
  }
  switch (Intrinsic::ID Id = Call.getIntrinsicID()) {
  case Intrinsic::abs: {
    Value *Negated = B.CreateNeg(X);
    return B.CreateSelect(B.CreateIsNeg(X), Negated, X);
  }
  case Intrinsic::ctpop:
    return countOnes(B, X);
  case Intrinsic::ctlz:
    return countLeadingZeros(B, X);
  case Intrinsic::cttz: {
    Value *Inverse = B.CreateNot(X);
    return countOnes(B, B.CreateAnd(Inverse, B.CreateSub(X, number(X, 1))));
  }
  case Intrinsic::bswap:
    return reverseGroups(B, X, 8);
  case Intrinsic::bitreverse:
    return reverseGroups(B, X, 1);
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(B, Call, Id == Intrinsic::fshl);
  case Intrinsic::is_fpclass:
    return testClass(B, X, FPClassTest(cast<ConstantInt>(Y)->getZExtValue()));
  case Intrinsic::lround:
  case Intrinsic::llround:
    return B.CreateFPToSI(callBuiltin(B, "round", X->getType(), X), Ty);
  case Intrinsic::lrint:
  case Intrinsic::llrint:
    return B.CreateFPToSI(callBuiltin(B, "rint", X->getType(), X), Ty);
  case Intrinsic::arithmetic_fence:
  case Intrinsic::annotation:
    return X;
  default:
    return nullptr;
  }
}

/// Converts between floating point and an integer of more than 64 bits.
static Value *convertWide(IRBuilderBase &B, CastInst &Cast) {
  Value *X = Cast.getOperand(0);
  Type *Ty = Cast.getType(), *Word = B.getInt64Ty();
  bool IsSigned = isa<SIToFPInst, FPToSIInst>(Cast);
  if (Ty->isFloatingPointTy()) {
    // Keep the top 64 bits, with a last one that remembers the others.
    Value *Size =
        IsSigned ? B.CreateBinaryIntrinsic(Intrinsic::abs, X, B.getFalse()) : X;
    Value *Dropped =
        B.CreateBinaryIntrinsic(Intrinsic::usub_sat, number(X, widthOf(X) - 64),
                                countLeadingZeros(B, Size));
    Value *Top = B.CreateLShr(Size, Dropped);
    Value *Sticky =
        B.CreateZExt(B.CreateICmpNE(B.CreateShl(Top, Dropped), Size), Word);
    Value *Result =
        B.CreateUIToFP(B.CreateOr(B.CreateTrunc(Top, Word), Sticky), Ty);
    Result = callBuiltin(B, "ldexp", Ty,
                         {Result, B.CreateTrunc(Dropped, B.getInt32Ty())});
    Value *Negated = B.CreateFNeg(Result);
    return IsSigned ? B.CreateSelect(B.CreateIsNeg(X), Negated, Result)
                    : Result;
  }
  Value *Rest = B.CreateUnaryIntrinsic(Intrinsic::fabs, X),
        *Result = ConstantInt::get(Ty, 0);
  for (int Low = int(alignDown(widthOf(&Cast) - 1, 64)); Low >= 0; Low -= 64) {
    Value *Part = B.CreateFPToUI(
        B.CreateFMul(Rest,
                     ConstantFP::get(X->getType(), std::ldexp(1.0, -Low))),
        Word);
    Result = B.CreateOr(Result, B.CreateShl(B.CreateZExt(Part, Ty), Low));
    Rest = B.CreateFSub(Rest, callBuiltin(B, "ldexp", X->getType(),
                                          {B.CreateUIToFP(Part, X->getType()),
                                           B.getInt32(Low)}));
  }
  Value *Negated = B.CreateNeg(Result);
  return B.CreateSelect(B.CreateFCmpOLT(X, ConstantFP::get(X->getType(), 0)),
                        Negated, Result);
}

void ferry::noteFastMath(Kernel &K) {
  auto Arithmetic = collect(K);
  erase_if(Arithmetic, [](Instruction *I) {
    return !isa<FPMathOperator>(I) ||
           !isa<BinaryOperator, FCmpInst, IntrinsicInst>(I);
  });
  if (!Arithmetic.empty() &&
      all_of(Arithmetic, [](Instruction *I) { return I->isFast(); }))
    K.Form.features |= rt::feature_fast_math;
}

void ferry::expandIntrinsics(Kernel &K, Function &F) {
  for (Instruction *I : collect(F)) {
    IRBuilder<> B(I);
    if (I->getOpcode() == Instruction::FRem)
      replaceAndErase(I, callBuiltin(B, "fmod", I->getType(),
                                     {I->getOperand(0), I->getOperand(1)}));
    else if (isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(I) &&
             std::max(widthOf(I), widthOf(I->getOperand(0))) > 64)
      replaceAndErase(I, convertWide(B, *cast<CastInst>(I)));
  }
  for (IntrinsicInst *Call : collect<IntrinsicInst>(F))
    if (is_contained({Intrinsic::fshl, Intrinsic::fshr},
                     Call->getIntrinsicID())) {
      IRBuilder<> B(Call);
      replaceAndErase(Call, expand(B, *Call));
    }
  // These expansions bring intrinsics of their own.
  for (BinaryOperator *Op : collect<BinaryOperator>(F))
    if (Op->isIntDivRem() && widthOf(Op) > 64) {
      if (Op->getOpcode() == Instruction::UDiv ||
          Op->getOpcode() == Instruction::SDiv)
        expandDivision(Op);
      else
        expandRemainder(Op);
    }
  for (IntrinsicInst *Call : collect<IntrinsicInst>(F)) {
    IRBuilder<> B(Call);
    if (Call->isAssumeLikeIntrinsic() && Call->use_empty())
      Call->eraseFromParent();
    else if (Value *Result = expand(B, *Call))
      replaceAndErase(Call, Result);
  }
  scalarise(K, F);
}
