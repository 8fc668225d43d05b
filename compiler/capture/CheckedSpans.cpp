#include "capture/CheckedSpans.h"

using namespace llvm;
using namespace ferry;

CheckedSpans ferry::joinChecks(Function &F,
                               function_ref<bool(Value *)> IsChecked) {
  CheckedSpans Spans;
  for (BasicBlock &Block : F) {
    // The first access from each base, and its offset.
    DenseMap<Value *, std::pair<Instruction *, int64_t>> Firsts;
    for (Instruction &I : Block) {
      // What follows may never run.
      if (isa<CallInst>(I) && I.mayHaveSideEffects())
        Firsts.clear();
      Value *Pointer = getLoadStorePointerOperand(&I);
      if (!Pointer || !IsChecked(Pointer))
        continue;
      APInt Offset(64, 0);
      Value *Base = Pointer->stripAndAccumulateConstantOffsets(
          F.getDataLayout(), Offset, true);
      auto [First, Start] =
          Firsts.try_emplace(Base, &I, Offset.getSExtValue()).first->second;
      int64_t Begin = Offset.getSExtValue() - Start;
      auto Size =
          int64_t(F.getDataLayout().getTypeStoreSize(getLoadStoreType(&I)));
      Spans[&I] = {};
      rt::byte_span &Joined = Spans[First];
      Joined = {std::min(Joined.begin, Begin),
                std::max(Joined.end, Begin + Size)};
    }
  }
  return Spans;
}
