#include "driver/RuntimeFromHeaders.h"

#include "driver/ColdCode.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LowerExpectIntrinsic.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;

/// A free function of the runtime that is no template, and so cannot lead to
/// the user's code.
static bool isPlainRuntimeFunction(const Function &F) {
  StringRef Name = F.getName();
  size_t Length = 0;
  return Name.consume_front("_ZN5ferry6detail") &&
         !Name.consumeInteger(10, Length) &&
         Name.substr(Length).starts_with("E");
}

/// All that the runtime mentions, through its tables of virtual functions too.
static SetVector<const Constant *> reachedByRuntime(const Module &M) {
  SetVector<const Constant *> Reached;
  auto AddOperands = [&](const User &U) {
    for (const Value *Operand : U.operands())
      if (isa<Constant>(Operand) && !isa<ConstantData>(Operand))
        Reached.insert(cast<Constant>(Operand));
  };
  for (const Function &F : M)
    if (isPlainRuntimeFunction(F))
      Reached.insert(&F);
  for (size_t Done = 0; Done < Reached.size(); ++Done) {
    if (const auto *F = dyn_cast<Function>(Reached[Done]))
      for_each(instructions(*F), AddOperands);
    else
      AddOperands(*Reached[Done]);
  }
  return Reached;
}

static const char *const SparedMark = "ferry-spared";

namespace {
/// Inlining in another order can make the user's own loops slower. So their
/// functions are `optnone` for a while, which the passes in between respect.
struct SpareUsersCodePass : PassInfoMixin<SpareUsersCodePass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    SetVector<const Constant *> Runtime = reachedByRuntime(M);
    for (Function &F : M)
      if (!F.isDeclaration() && !F.hasOptNone() && !Runtime.contains(&F)) {
        F.addFnAttr(Attribute::OptimizeNone);
        F.addFnAttr(SparedMark);
      }
    return PreservedAnalyses::none();
  }
};

struct RestoreUsersCodePass : PassInfoMixin<RestoreUsersCodePass> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    for (Function &F : M)
      if (F.hasFnAttribute(SparedMark)) {
        F.removeFnAttr(Attribute::OptimizeNone);
        F.removeFnAttr(SparedMark);
      }
    return PreservedAnalyses::none();
  }
};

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
  Passes.addPass(SpareUsersCodePass());
  Passes.addPass(inlinerOfWrappers());
  Passes.addPass(RestoreUsersCodePass());
  Passes.addPass(GlobalDCEPass());
  Passes.addPass(HurryColdCodePass());
}

void ferry::addLateShortcuts(ModulePassManager &Passes) {
  // The optimiser has left functions that only cold code still calls.
  Passes.addPass(HurryColdCodePass());
}
