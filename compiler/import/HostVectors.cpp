// Libraries such as Eigen use the host's vector instructions. Clang makes plain
// vector operations of most; this file does the same for the usual others.

#include "import/Rewrites.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;
using namespace ferry;

namespace {

class Expansion {
public:
  explicit Expansion(IntrinsicInst &Call) : Call(Call), B(&Call) {}
  /// Null if the instruction is not known.
  Value *run();

private:
  Value *lane(unsigned N);
  Value *at(unsigned Operand, unsigned N) {
    return B.CreateExtractElement(Call.getArgOperand(Operand), N);
  }
  /// Whether the name has one of these parts between its dots.
  bool is(std::initializer_list<StringRef> Names) const {
    return any_of(Parts, [&](StringRef P) { return is_contained(Names, P); });
  }
  Value *isNegative(Value *V) {
    return B.CreateIsNeg(
        B.CreateBitCast(V, B.getIntNTy(V->getType()->getScalarSizeInBits())));
  }
  Value *toInteger(Value *V, Type *Ty, bool Truncates);
  Value *shift(Value *V);
  Value *addNeighbours(unsigned N);
  bool usesPlainModes() const;

  IntrinsicInst &Call;
  IRBuilder<> B;
  SmallVector<StringRef, 6> Parts;
  unsigned Lanes = 0;
};

} // namespace

/// A value out of range gives the most negative integer.
Value *Expansion::toInteger(Value *V, Type *Ty, bool Truncates) {
  unsigned Bits = Ty->getIntegerBitWidth();
  V = B.CreateUnaryIntrinsic(Truncates ? Intrinsic::trunc : Intrinsic::rint, V);
  Value *Fits =
      B.CreateFCmpOLT(B.CreateUnaryIntrinsic(Intrinsic::fabs, V),
                      ConstantFP::get(V->getType(), std::ldexp(1, Bits - 1)));
  return B.CreateSelect(Fits, B.CreateFPToSI(V, Ty),
                        B.getInt(APInt::getSignedMinValue(Bits)));
}

Value *Expansion::shift(Value *V) {
  Value *Count = Call.getArgOperand(1),
        *Most = B.getInt32(V->getType()->getIntegerBitWidth() - 1);
  Value *By = B.CreateZExtOrTrunc(
      B.CreateBinaryIntrinsic(Intrinsic::umin, Count, Most), V->getType());
  if (is({"psrai"}))
    return B.CreateAShr(V, By);
  Value *Moved = is({"pslli"}) ? B.CreateShl(V, By) : B.CreateLShr(V, By);
  return B.CreateSelect(B.CreateICmpULE(Count, Most), Moved,
                        Constant::getNullValue(V->getType()));
}

/// Each 128 bits hold the first operand's sums, and then the second's.
Value *Expansion::addNeighbours(unsigned N) {
  unsigned Block = 128 / Call.getType()->getScalarSizeInBits();
  unsigned Operand = N % Block * 2 / Block,
           First = N - N % Block + N * 2 % Block;
  Value *X = at(Operand, First), *Y = at(Operand, First + 1);
  return is({"hadd"}) ? B.CreateFAdd(X, Y) : B.CreateAdd(X, Y);
}

Value *Expansion::lane(unsigned N) {
  Type *Ty = Call.getType()->getScalarType();
  if (N >= Lanes)
    return Constant::getNullValue(Ty);
  Value *X = at(0, N);
  bool IsScalar = is({"ss", "sd"});
  if (is({"min", "max"})) {
    Value *Y = at(1, N);
    Value *Wins = is({"min"}) ? B.CreateFCmpOLT(X, Y) : B.CreateFCmpOGT(X, Y);
    return IsScalar && N ? X : B.CreateSelect(Wins, X, Y);
  }
  // The host's results are only approximate.
  if (is({"rsqrt", "rsqrt14", "rcp", "rcp14"})) {
    Value *Y =
        is({"rcp", "rcp14"}) ? X : B.CreateUnaryIntrinsic(Intrinsic::sqrt, X);
    return IsScalar && N ? X : B.CreateFDiv(ConstantFP::get(Ty, 1), Y);
  }
  if (IsScalar)
    return nullptr;
  if (is({"round", "rndscale"})) {
    uint64_t Mode = cast<ConstantInt>(Call.getArgOperand(1))->getZExtValue();
    constexpr Intrinsic::ID Modes[] = {Intrinsic::rint, Intrinsic::floor,
                                       Intrinsic::ceil, Intrinsic::trunc};
    return Mode < 16 ? B.CreateUnaryIntrinsic(Modes[Mode & 4 ? 0 : Mode & 3], X)
                     : nullptr;
  }
  if (is({"cvttps2dq", "cvttpd2dq", "cvtps2dq", "cvtpd2dq", "ps2dq", "pd2dq"}))
    return toInteger(X, Ty, is({"cvttps2dq", "cvttpd2dq", "cvtt"}));
  if (is({"cvtpd2ps", "pd2"}))
    return B.CreateFPTrunc(X, Ty);
  if (is({"pslli", "psrli", "psrai"}))
    return shift(X);
  if (is({"blendv", "blendvps", "blendvpd", "pblendvb"})) {
    Value *Y = at(1, N);
    return B.CreateSelect(isNegative(at(2, N)), Y, X);
  }
  if (is({"hadd", "phadd"}) && !is({"sw"}))
    return addNeighbours(N);
  if (is({"addsub"}))
    return N % 2 ? B.CreateFAdd(X, at(1, N)) : B.CreateFSub(X, at(1, N));
  return nullptr;
}

/// AVX-512's forms end with a mask, the current rounding mode (4), or both.
bool Expansion::usesPlainModes() const {
  if (Parts[2] != "avx512" || is({"pslli", "psrli", "psrai"}))
    return true;
  return all_of(drop_begin(Call.args(), 2), [&](const Use &U) {
    auto *C = dyn_cast<ConstantInt>(U);
    return U->getType()->isVectorTy() ||
           (C &&
            (C->isMinusOne() || (C->getBitWidth() == 32 && C->equalsInt(4))));
  });
}

Value *Expansion::run() {
  calleeName(&Call).split(Parts, '.');
  auto *Input =
      Call.arg_size()
          ? dyn_cast<FixedVectorType>(Call.getArgOperand(0)->getType())
          : nullptr;
  if (!Input || Parts[1] != "x86" || is({"mmx", "avx10", "avx512fp16"}) ||
      !usesPlainModes())
    return nullptr;
  Lanes = Input->getNumElements();
  if (is({"cvtss2si", "cvtsd2si", "cvttss2si", "cvttsd2si"}))
    return toInteger(at(0, 0), Call.getType(), is({"cvttss2si", "cvttsd2si"}));
  if (is({"movmsk", "pmovmskb"})) {
    Value *Mask = B.getInt32(0);
    for (unsigned N = 0; N < Lanes; ++N)
      Mask = B.CreateOr(
          Mask,
          B.CreateShl(B.CreateZExt(isNegative(at(0, N)), Mask->getType()), N));
    return Mask;
  }
  auto *Ty = dyn_cast<FixedVectorType>(Call.getType());
  Value *Result = Ty ? PoisonValue::get(Ty) : nullptr;
  for (unsigned N = 0; Result && N < Ty->getNumElements(); ++N) {
    Value *Lane = lane(N);
    Result = Lane ? B.CreateInsertElement(Result, Lane, N) : nullptr;
  }
  return Result;
}

/// Eigen spells these six instructions in assembly.
static Value *expandAssembly(CallInst &Call, StringRef Text) {
  IRBuilder<> B(&Call);
  if (is_contained({"vfmadd231ps $1, $2, $0", "vfmadd231pd $1, $2, $0"},
                   Text) &&
      Call.arg_size() == 3 && Call.getType()->isFPOrFPVectorTy())
    return B.CreateIntrinsic(Intrinsic::fma, {Call.getType()},
                             SmallVector<Value *>(Call.args()));
  StringRef Operands = Text.consume_front("v") ? " $1, $2, $0" : " $1, $0";
  if (!Text.consume_back(Operands) || Call.arg_size() != 2 ||
      !Call.getType()->isFPOrFPVectorTy() ||
      !is_contained({"minps", "minpd", "maxps", "maxpd"}, Text))
    return nullptr;
  Value *X = Call.getArgOperand(1), *Y = Call.getArgOperand(0);
  return B.CreateSelect(Text.starts_with("min") ? B.CreateFCmpOLT(X, Y)
                                                : B.CreateFCmpOGT(X, Y),
                        X, Y);
}

void ferry::expandHostVectors(Function &F) {
  expandNeonVectors(F);
  for (CallInst *Call : collect<CallInst>(F))
    if (auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand()))
      if (Value *Result = expandAssembly(*Call, Assembly->getAsmString()))
        replaceAndErase(Call, Result);
  for (IntrinsicInst *Call : collect<IntrinsicInst>(F))
    if (Call->getCalledFunction()->isTargetIntrinsic())
      if (Value *Result = Expansion(*Call).run())
        replaceAndErase(Call, Result);
}
