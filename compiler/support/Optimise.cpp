#include "support/Optimise.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/ExpandReductions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"

using namespace llvm;
using namespace ferry;
using rt::parameter_kind;

/// Whether two different underlying objects are known to be apart.
static bool areApart(const Kernel &K, const Value *A, const Value *B) {
  auto First = Kernel::parameterOf(A), Second = Kernel::parameterOf(B);
  if (!First || !Second)
    return (First || isIdentifiedObject(A)) &&
           (Second || isIdentifiedObject(B));
  if (First->kind != Second->kind)
    return true;
  return K.Form.distinct && First->kind == parameter_kind::memory &&
         First->index != Second->index;
}

bool ferry::mayOverlap(const Kernel &K, const Value *A, const Value *B) {
  unsigned First = A->getType()->getPointerAddressSpace();
  if (First != B->getType()->getPointerAddressSpace())
    return false;
  SmallVector<const Value *, 4> Left, Right;
  getUnderlyingObjects(A, Left);
  getUnderlyingObjects(B, Right);
  return any_of(Left, [&](const Value *L) {
    return any_of(Right,
                  [&](const Value *R) { return L == R || !areApart(K, L, R); });
  });
}

bool ferry::isNeverWritten(const Kernel &K, const Value *Pointer) {
  auto P = Kernel::parameterOf(getUnderlyingObject(Pointer));
  return K.Form.distinct && P && P->kind == parameter_kind::memory &&
         !K.Form.captures[P->index].written;
}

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

void run(Kernel &K, Function &F,
         function_ref<FunctionPassManager(PassBuilder &)> Build) {
  // No target: each driver vectorises and schedules for its own device.
  PassInstrumentationCallbacks Callbacks;
  TimeProfilingPassesHandler Timing;
  Timing.registerCallbacks(Callbacks);
  // The time of these two grows with the square of a function's size, and the
  // driver does their work in any case.
  constexpr unsigned HugeFunction = 10000;
  if (F.getInstructionCount() > HugeFunction)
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
  Build(PB).run(F, FAM);
}

} // namespace

void ferry::runPasses(Kernel &K, Function &F, StringRef Passes) {
  run(K, F, [&](PassBuilder &PB) {
    FunctionPassManager FPM;
    cantFail(PB.parsePassPipeline(FPM, Passes));
    return FPM;
  });
}

void ferry::splitVectors(Kernel &K) {
  run(K, K.entry(), [](PassBuilder &) {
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

void ferry::optimise(Kernel &K) {
  // A speculative load of local memory is harmless, but a race detector reports
  // it. LLVM makes none from a variable that might not exist.
  SmallVector<GlobalVariable *> Shared;
  for (GlobalVariable &G : K.M->globals())
    if (G.getAddressSpace() == LocalSpace) {
      G.setInitializer(nullptr);
      G.setLinkage(GlobalValue::ExternalWeakLinkage);
      Shared.push_back(&G);
    }
  run(K, K.entry(), [](PassBuilder &PB) {
    return PB.buildFunctionSimplificationPipeline(OptimizationLevel::O2,
                                                  ThinOrFullLTOPhase::None);
  });
  for (GlobalVariable *G : Shared) {
    G->setLinkage(GlobalValue::InternalLinkage);
    G->setInitializer(PoisonValue::get(G->getValueType()));
  }
  runPasses(K, K.entry(), "sroa<preserve-cfg>,infer-alignment");
}
