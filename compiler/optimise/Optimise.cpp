#include "optimise/Optimise.h"

#include "support/RunPasses.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace ferry;

static void simplify(Kernel &K, Function &F, bool IsBrief) {
  // A speculative load of local memory is harmless, but a race detector reports
  // it. LLVM makes none from a variable that might not exist.
  SmallVector<GlobalVariable *> Shared;
  for (GlobalVariable &G : K.M->globals())
    if (G.getAddressSpace() == LocalSpace) {
      G.setInitializer(nullptr);
      G.setLinkage(GlobalValue::ExternalWeakLinkage);
      Shared.push_back(&G);
    }
  if (IsBrief)
    runPasses(
        K, F,
        "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,"
        "instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce");
  else
    runPasses(K, F, [](PassBuilder &PB) {
      return PB.buildFunctionSimplificationPipeline(OptimizationLevel::O2,
                                                    ThinOrFullLTOPhase::None);
    });
  for (GlobalVariable *G : Shared) {
    G->setLinkage(GlobalValue::InternalLinkage);
    G->setInitializer(PoisonValue::get(G->getValueType()));
  }
  runPasses(K, F, "sroa<preserve-cfg>,infer-alignment");
}

void ferry::optimise(Kernel &K, Function &F) { simplify(K, F, false); }

void ferry::optimiseAgain(Kernel &K, Function &F) {
  // This clears up after the passes since the first time. The driver does the
  // rest.
  simplify(K, F, /*IsBrief=*/isHuge(F));
}
