// libstdc++'s real-valued distributions compute their scale in `long double`.
// It is all constant, but LLVM folds no such logarithm, and may keep the loop.

#include "optimise/Optimise.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <cmath>

using namespace llvm;
using namespace ferry;

/// Correctly rounded, in any format of up to 113 bits.
static APFloat logarithmOfPowerOfTwo(const fltSemantics &Format, int Exponent) {
  APFloat Times(Format, std::to_string(Exponent));
  APFloat Result(Format, "0x1.62e42fefa39ef358p-1");
  APFloat Rest(Format, "-0x1.b0e2633fe0684a85f865e6cc6b3ap-67");
  Result.fusedMultiplyAdd(Times, Rest * Times, APFloat::rmNearestTiesToEven);
  return Result;
}

/// The library divides two such logarithms and truncates, so those of powers of
/// two must have the target's every bit, though the compiler's format has
/// fewer.
static APFloat logarithm(const APFloat &Operand) {
  const fltSemantics &Format = Operand.getSemantics();
  bool IsOwnFormat = APFloat::semanticsPrecision(Format) ==
                     std::numeric_limits<long double>::digits;
  if (int Exponent = Operand.getExactLog2();
      Exponent != INT_MIN && !IsOwnFormat)
    return logarithmOfPowerOfTwo(Format, Exponent);
  char Text[64];
  Operand.convertToHexString(Text, 0, false, APFloat::rmNearestTiesToEven);
  std::snprintf(Text, sizeof Text, "%La",
                std::log(std::strtold(Text, nullptr)));
  return {Format, Text};
}

void ferry::foldLongDouble(Kernel &, Function &F) {
  auto Long = collect(F);
  erase_if(Long, [](Value *V) { return !isLongDouble(V->getType()); });
  if (Long.empty())
    return;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Instruction *I : Long) {
    auto *Call = dyn_cast<IntrinsicInst>(I);
    if (Call && Call->getIntrinsicID() == Intrinsic::log) {
      if (auto *Operand = dyn_cast<ConstantFP>(Call->getArgOperand(0)))
        replaceAndErase(Call, ConstantFP::get(F.getContext(),
                                              logarithm(Operand->getValue())));
    } else if (Loop *Around = Loops.getLoopFor(I->getParent());
               Around && I->getOpcode() == Instruction::FMul) {
      addStringMetadataToLoop(Around, "llvm.loop.unroll.full", 1);
    }
  }
}
