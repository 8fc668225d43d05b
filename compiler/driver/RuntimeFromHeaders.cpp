#include "driver/RuntimeFromHeaders.h"

#include "driver/ColdCode.h"

#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LowerExpectIntrinsic.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;

namespace {
struct HurryColdCodePass : PassInfoMixin<HurryColdCodePass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    ferry::hurryColdCode(M);
    return PreservedAnalyses::none();
  }
};
} // namespace

/// The runtime brings ten thousand functions, and most are tiny wrappers of the
/// standard library's. Inlining those first spares each the whole pipeline.
static ModuleInlinerWrapperPass inlinerOfWrappers() {
  constexpr int Threshold = 75;
  InlineParams Limits;
  Limits.DefaultThreshold = Threshold;
  ModuleInlinerWrapperPass Inliner(Limits, /*MandatoryFirst=*/false);
  FunctionPassManager Tidy;
  Tidy.addPass(LowerExpectIntrinsicPass());
  Tidy.addPass(SROAPass(SROAOptions::ModifyCFG));
  Tidy.addPass(EarlyCSEPass());
  Tidy.addPass(SimplifyCFGPass());
  Inliner.getPM().addPass(createCGSCCToFunctionPassAdaptor(
      std::move(Tidy), /*EagerlyInvalidate=*/true));
  return Inliner;
}

void ferry::addEarlyShortcuts(ModulePassManager &Passes) {
  Passes.addPass(inlinerOfWrappers());
  Passes.addPass(GlobalDCEPass());
  Passes.addPass(HurryColdCodePass());
}

void ferry::addLateShortcuts(ModulePassManager &Passes) {
  // The optimiser has left functions that only cold code still calls.
  Passes.addPass(HurryColdCodePass());
}
