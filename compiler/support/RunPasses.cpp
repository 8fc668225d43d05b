#include "support/RunPasses.h"

#include "support/Aliasing.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/ExpandReductions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"

using namespace llvm;
using namespace ferry;
namespace {

/// Tells LLVM about address spaces, and about what the form assumes.
class DeviceAAResult : public AAResultBase {
public:
  explicit DeviceAAResult(const Kernel &K) : K(K) {}

  bool invalidate(Function &, const PreservedAnalyses &,
                  FunctionAnalysisManager::Invalidator &) {
    return false;
  }

  AliasResult alias(const MemoryLocation &A, const MemoryLocation &B,
                    AAQueryInfo &, const Instruction *) {
    return mayOverlap(K, A.Ptr, B.Ptr) ? AliasResult::MayAlias
                                       : AliasResult::NoAlias;
  }

  ModRefInfo getModRefInfoMask(const MemoryLocation &Loc, AAQueryInfo &, bool) {
    return isNeverWritten(K, Loc.Ptr) ? ModRefInfo::NoModRef
                                      : ModRefInfo::ModRef;
  }

private:
  const Kernel &K;
};

struct DeviceAA : AnalysisInfoMixin<DeviceAA> {
  using Result = DeviceAAResult;
  explicit DeviceAA(const Kernel &K) : K(K) {}
  Result run(Function &, FunctionAnalysisManager &) { return Result(K); }

  static inline AnalysisKey Key;
  const Kernel &K;
};

} // namespace

bool ferry::isHuge(const Function &F) {
  return F.getInstructionCount() > 10000;
}

void ferry::runPasses(Kernel &K, Function &F, MakePasses Make) {
  // No target: each driver vectorises and schedules for its own device.
  PassInstrumentationCallbacks Callbacks;
  TimeProfilingPassesHandler Timing;
  Timing.registerCallbacks(Callbacks);
  // The time of these two grows with the square of a function's size, and the
  // driver does their work in any case.
  if (isHuge(F))
    Callbacks.registerShouldRunOptionalPassCallback(
        [](StringRef Pass, const Any &) {
          return Pass != "LoopRotatePass" && Pass != "IndVarSimplifyPass";
        });
  PassBuilder PB(nullptr, {}, {}, &Callbacks);
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  FAM.registerPass([&] {
    // A device has no C library for the optimiser to call.
    TargetLibraryInfoImpl Library{Triple(K.M->getTargetTriple())};
    Library.disableAllFunctions();
    return TargetLibraryAnalysis(Library);
  });
  FAM.registerPass([&] { return DeviceAA(K); });
  FAM.registerPass([&] {
    AAManager AA = PB.buildDefaultAAPipeline();
    AA.registerFunctionAnalysis<DeviceAA>();
    return AA;
  });
  PB.registerModuleAnalyses(MAM);
  PB.registerFunctionAnalyses(FAM);
  PB.registerLoopAnalyses(LAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  Make(PB).run(F, FAM);
}

void ferry::runPasses(Kernel &K, Function &F, StringRef Passes) {
  runPasses(K, F, [&](PassBuilder &PB) {
    FunctionPassManager FPM;
    cantFail(PB.parsePassPipeline(FPM, Passes));
    return FPM;
  });
}

void ferry::splitVectors(Kernel &K, Function &F) {
  runPasses(K, F, [](PassBuilder &) {
    ScalarizerPassOptions Options;
    Options.ScalarizeLoadStore = true;
    FunctionPassManager FPM;
    FPM.addPass(ExpandReductionsPass());
    FPM.addPass(ScalarizerPass(Options));
    return FPM;
  });
}

void ferry::tidy(Kernel &K, Function &F) {
  runPasses(K, F,
            "sroa<preserve-cfg>,early-cse,simplifycfg<no-speculate-blocks>");
}
