#include "driver/Pipeline.h"

#include "capture/Capture.h"
#include "checks/Checks.h"
#include "emit/Emit.h"
#include "flatten/Flatten.h"
#include "groups/Groups.h"
#include "import/Import.h"
#include "legalise/Legalise.h"
#include "optimise/Optimise.h"
#include "support/Scalarise.h"
#include "workarounds/Workarounds.h"

#include "llvm/Support/TimeProfiler.h"

using namespace llvm;
using namespace ferry;

static constexpr NamedPass Passes[] = {
    {"inline", inlineEverything},
    {"lower-virtual-bases", lowerVirtualBases},
    // Before any optimisation that could turn a shared variable into registers.
    {"share-group-variables", shareGroupVariables},
    // On code that still has the shape that the user gave it.
    {"check-barriers", checkBarriers},
    {"check-updates", checkUpdates},
    {"lower-prints", lowerPrints},
    {"fold-long-double", foldLongDouble},
    {"lower-primitives", lowerPrimitives},
    {"keep-float-bits", keepFloatBits},
    // The optimiser blurs which array an index is for.
    {"note-source-uses", noteSourceUses},
    // Unrolls loops over small arrays, and removes code that never runs, so
    // that neither counts against the kernel below.
    {"optimise", optimise},
    {"check-host-only-code", checkHostOnlyCode},
    // The next passes follow pointers, and need to see each one alone.
    {"scalarise", scalarise},
    {"restore-pointers", restorePointers},
    {"plan-captures", planCaptures},
    {"resolve-pointers", resolvePointers},
    // After captured values have become arguments, which need no barriers.
    {"place-barriers", placeBarriers},
    {"expand-memory-intrinsics", expandMemoryIntrinsics},
    // The last optimisation: any later one would undo the legalising.
    {"optimise", optimise},
    {"issue-loads-early", issueLoadsEarly},
    {"expose-offsets", exposeOffsets},
    // After the optimiser, which must not see through their loops, and before
    // failures, which take part in them.
    {"schedule-holds", scheduleHolds},
    {"lower-failures", lowerFailures},
    {"regularise-barriers", regulariseBarriers},
    // The optimiser makes vectors and memory intrinsics of its own.
    {"expand-memory-intrinsics", expandMemoryIntrinsics},
    {"scalarise", scalarise},
    {"expand-intrinsics", expandIntrinsics},
    {"lower-atomics", lowerAtomics},
    {"legalise-integers", legaliseIntegers},
    {"legalise-memory", legaliseMemory},
    {"hide-uniformity", hideUniformity},
    {"legalise-control-flow", legaliseControlFlow},
    // Before undefined pointers become null ones.
    {"avoid-null-private-pointers", avoidNullPrivatePointers},
    {"define-values", defineValues},
    {"guard-loops", guardLoops},
    {"hide-negations", hideNegations},
    {"name-local-variables", nameLocalVariables},
    {"add-knobs", addKnobs},
    {"bind-parameters", bindParameters},
    {"note-requirements", noteRequirements},
    {"note-sources", noteSources},
    {"verify", verifyPortableIR},
    // The only vectors that the emitters see.
    {"pack-arguments", packArguments},
    {"emit-opencl-c", emitOpenCLC},
    {"emit-spirv", emitSPIRV},
};

ArrayRef<NamedPass> ferry::pipeline() { return Passes; }

void ferry::runPipeline(Kernel &K) {
  importEntry(K);
  for (const NamedPass &Pass : Passes) {
    // The passes from this one on only make the images.
    bool IsDone = Pass.Run == packArguments && !K.Source.Guesses.makesImages();
    if (K.Source.Failed || IsDone)
      break;
    TimeTraceScope Timing(Pass.Name);
    Pass.Run(K);
    if (K.Source.S.Dump)
      errs() << "; After " << Pass.Name << "\n" << *K.M;
  }
}
