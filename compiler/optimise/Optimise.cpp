#include "optimise/Optimise.h"

#include "support/RunPasses.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace ferry;

void ferry::optimise(Kernel &K, Function &F) {
  // A speculative load of local memory is harmless, but a race detector reports
  // it. LLVM makes none from a variable that might not exist.
  SmallVector<GlobalVariable *> Shared;
  for (GlobalVariable &G : K.M->globals())
    if (G.getAddressSpace() == LocalSpace) {
      G.setInitializer(nullptr);
      G.setLinkage(GlobalValue::ExternalWeakLinkage);
      Shared.push_back(&G);
    }
  // Few launches take the checked form, and their driver does the rest.
  if (K.Form.checked && isHuge(F))
    runPasses(K, F,
              "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,"
              "instcombine<no-verify-fixpoint>,simplifycfg,adce");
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
