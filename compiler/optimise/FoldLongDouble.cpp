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

static Constant *logarithm(const ConstantFP &Operand) {
  constexpr unsigned Bytes = 10;
  long double Number = 0;
  APInt Bits = Operand.getValue().bitcastToAPInt();
  StoreIntToMemory(Bits, reinterpret_cast<uint8_t *>(&Number), Bytes);
  Number = std::log(Number);
  LoadIntFromMemory(Bits, reinterpret_cast<uint8_t *>(&Number), Bytes);
  return ConstantFP::get(Operand.getContext(),
                         APFloat(APFloat::x87DoubleExtended(), Bits));
}

void ferry::foldLongDouble(Kernel &, Function &F) {
  auto Long = collect(F);
  erase_if(Long, [](Value *V) { return !V->getType()->isX86_FP80Ty(); });
  if (Long.empty())
    return;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Instruction *I : Long) {
    auto *Call = dyn_cast<IntrinsicInst>(I);
    if (Call && Call->getIntrinsicID() == Intrinsic::log) {
      if (auto *Operand = dyn_cast<ConstantFP>(Call->getArgOperand(0)))
        replaceAndErase(Call, logarithm(*Operand));
    } else if (Loop *Around = Loops.getLoopFor(I->getParent());
               Around && I->getOpcode() == Instruction::FMul) {
      addStringMetadataToLoop(Around, "llvm.loop.unroll.full", 1);
    }
  }
}
