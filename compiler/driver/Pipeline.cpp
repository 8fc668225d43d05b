#include "driver/Pipeline.h"

#include "capture/Capture.h"
#include "checks/Checks.h"
#include "emit/Emit.h"
#include "flatten/Flatten.h"
#include "groups/Groups.h"
#include "heap/Heap.h"
#include "import/Import.h"
#include "legalise/Legalise.h"
#include "optimise/Optimise.h"
#include "support/Scalarise.h"
#include "workarounds/Workarounds.h"

#include "llvm/Support/TimeProfiler.h"

using namespace llvm;
using namespace ferry;

template <void (*Pass)(Kernel &, Function &)>
static void inEachFunction(Kernel &K) {
  for (Function *F : K.functions())
    if (!K.Source.Failed)
      Pass(K, *F);
}

static constexpr NamedPass Passes[] = {
    {"check-own-state", checkOwnState},
    {"inline", inlineCalls},
    {"choose-rewrites", chooseRewrites},
    {"lower-dynamic-types", lowerDynamicTypes},
    {"lower-virtual-bases", inEachFunction<lowerVirtualBases>},
    // Before any optimisation that could turn a shared variable into registers.
    {"share-group-variables", shareGroupVariables},
    // On code that still has the shape that the user gave it.
    {"check-barriers", checkBarriers},
    {"check-updates", checkUpdates},
    {"resolve-exceptions", resolveExceptions},
    {"lower-prints", lowerPrints},
    {"fold-long-double", inEachFunction<foldLongDouble>},
    {"lower-primitives", inEachFunction<lowerPrimitives>},
    {"keep-float-bits", inEachFunction<keepFloatBits>},
    // The optimiser blurs which array an index is for.
    {"note-source-uses", noteSourceUses},
    // Unrolls loops over small arrays, and removes code that never runs, so
    // that neither counts against the kernel below.
    {"optimise", inEachFunction<optimise>},
    {"check-host-only-code", checkHostOnlyCode},
    {"check-waits", inEachFunction<checkWaits>},
    // After the optimiser, which finds constant sizes and unused blocks.
    {"lower-variable-arrays", inEachFunction<lowerVariableArrays>},
    {"lower-allocation", inEachFunction<lowerAllocation>},
    // The next passes follow pointers, and need to see each one alone.
    {"scalarise", inEachFunction<scalarise>},
    {"widen-halves", widenHalves},
    {"restore-pointers", inEachFunction<restorePointers>},
    // The first pass that depends on what a form assumes about its captures.
    {"plan-captures", planCaptures},
    {"resolve-pointers", resolvePointers},
    // After captured values have become arguments, which need no barriers.
    {"place-barriers", placeBarriers},
    {"note-ordering", noteOrdering},
    {"call-allocator", callAllocator},
    {"expand-memory-intrinsics", inEachFunction<expandMemoryIntrinsics>},
    // The last optimisation: any later one would undo the legalising.
    {"optimise-again", inEachFunction<optimiseAgain>},
    {"issue-loads-early", issueLoadsEarly},
    {"expose-offsets", exposeOffsets},
    {"poll-in-waits", pollInWaits},
    {"propagate-failures", propagateFailures},
    // After the optimiser, which must not see through their loops, and before
    // failures, which take part in them.
    {"schedule-holds", scheduleHolds},
    {"note-meetings", noteMeetings},
    {"lower-failures", lowerFailures},
    {"schedule-threads", scheduleThreads},
    {"regularise-barriers", regulariseBarriers},
    // The optimiser makes vectors and memory intrinsics of its own.
    {"expand-memory-intrinsics", inEachFunction<expandMemoryIntrinsics>},
    {"scalarise", inEachFunction<scalarise>},
    {"note-fast-math", noteFastMath},
    {"use-fast-maths", inEachFunction<useFastMaths>},
    {"lower-atomics", inEachFunction<lowerAtomics>},
    // After atomics, which bring pairs and intrinsics of their own.
    {"expand-intrinsics", inEachFunction<expandIntrinsics>},
    {"legalise-integers", inEachFunction<legaliseIntegers>},
    {"merge-tables", mergeTables},
    {"legalise-memory", inEachFunction<legaliseMemory>},
    {"hide-uniformity", hideUniformity},
    {"legalise-control-flow", inEachFunction<legaliseControlFlow>},
    // Before undefined pointers become null ones.
    {"avoid-null-private-pointers", inEachFunction<avoidNullPrivatePointers>},
    {"define-values", inEachFunction<defineValues>},
    {"guard-loops", inEachFunction<guardLoops>},
    {"hide-negations", inEachFunction<hideNegations>},
    {"multiply-by-infinity", inEachFunction<multiplyByInfinity>},
    {"spread-addresses", inEachFunction<spreadAddresses>},
    {"count-last-sub-group", inEachFunction<countLastSubGroup>},
    {"ask-for-lanes-first", inEachFunction<askForLanesFirst>},
    {"describe-warps", describeWarps},
    {"name-local-variables", nameLocalVariables},
    {"hide-inexact-arguments", hideInexactArguments},
    {"pass-down-values", passDownValues},
    {"add-knobs", addKnobs},
    {"bind-parameters", bindParameters},
    {"note-requirements", noteRequirements},
    {"add-layout-knobs", addLayoutKnobs},
    {"note-sources", inEachFunction<noteSources>},
    {"verify", inEachFunction<verifyPortableIR>},
    // The only vectors that the emitters see.
    {"pack-arguments", packArguments},
    {"emit-opencl-c", emitOpenCLC},
    {"widen-indices", widenIndices},
    {"hide-local-addresses", hideLocalAddresses},
    {"emit-spirv", emitSPIRV},
};

ArrayRef<NamedPass> ferry::pipeline() { return Passes; }

static void run(Kernel &K, ArrayRef<NamedPass> Some) {
  for (const NamedPass &Pass : Some) {
    // The passes from this one on only make the images.
    bool IsDone = Pass.Run == packArguments && !K.Source.Guesses.makesImages();
    if (K.Source.Failed || K.MustRestart || IsDone)
      break;
    TimeTraceScope Timing(Pass.Name);
    Pass.Run(K);
    if (K.Source.S.Dump)
      errs() << "; After " << Pass.Name << "\n" << *K.M;
  }
}

/// Runs the passes from First on, and before Last.
static void runBetween(Kernel &K, void (*First)(Kernel &),
                       void (*Last)(Kernel &)) {
  auto Rest = pipeline().drop_until([&](auto &P) { return P.Run == First; });
  run(K, Rest.take_until([&](auto &P) { return P.Run == Last; }));
}

void ferry::runSharedPasses(Kernel &K) {
  importEntry(K);
  runBetween(K, checkOwnState, planCaptures);
}

void ferry::runCapturePasses(Kernel &K) {
  runBetween(K, planCaptures, lowerFailures);
}

void ferry::runLastPasses(Kernel &K) { runBetween(K, lowerFailures, nullptr); }
