#include "lower/Pipeline.h"

#include "emit/Emit.h"
#include "lower/Passes.h"
#include "outline/CapturePlan.h"
#include "outline/Import.h"
#include "support/Optimise.h"

#include "llvm/Support/TimeProfiler.h"

using namespace llvm;
using namespace ferry;

static constexpr NamedPass Passes[] = {
    {"inline", inlineEverything},
    // Before any optimisation that could turn a shared variable into registers.
    {"share-group-variables", shareGroupVariables},
    // On code that still has the shape that the user gave it.
    {"check-parallel-mistakes", checkParallelMistakes},
    {"lower-prints", lowerPrints},
    {"fold-long-double", foldLongDouble},
    {"lower-primitives", lowerPrimitives},
    // Unrolls loops over small arrays, and removes code that never runs, so
    // that neither counts against the kernel below.
    {"optimise", optimise},
    {"check-host-only-code", checkHostOnlyCode},
    // The next two passes follow pointers, and need to see each one alone.
    {"scalarise", scalarise},
    {"plan-captures", planCaptures},
    {"resolve-pointers", resolvePointers},
    // After captured values have become arguments, which need no barriers.
    {"place-barriers", placeBarriers},
    {"expand-memory-intrinsics", expandMemoryIntrinsics},
    // The last optimisation: any later one would undo the legalising.
    {"optimise", optimise},
    {"issue-loads-early", issueLoadsEarly},
    {"expose-offsets", exposeOffsets},
    {"lower-failures", lowerFailures},
    {"regularise-barriers", regulariseBarriers},
    // The optimiser makes vectors and memory intrinsics of its own.
    {"expand-memory-intrinsics", expandMemoryIntrinsics},
    {"scalarise", scalarise},
    {"expand-intrinsics", expandIntrinsics},
    {"lower-atomics", lowerAtomics},
    {"legalise-integers", legaliseIntegers},
    {"legalise-memory", legaliseMemory},
    {"legalise-control-flow", legaliseControlFlow},
    {"guard-loops", guardLoops},
    {"hide-negations", hideNegations},
    {"add-knobs", addKnobs},
    {"bind-parameters", bindParameters},
    {"note-sources", noteSources},
    {"verify", verifyPortableIR},
    // The only vectors that the emitters see.
    {"pack-arguments", packArguments},
    {"emit-opencl-c", emitOpenCLC},
    {"emit-spirv", emitSPIRV},
};

ArrayRef<NamedPass> ferry::pipeline() { return Passes; }

namespace {
struct FormRequest {
  GroupShape Shape = GroupShape::Any;
  bool Distinct = false, RegularBarriers = false;
  uint8_t IndicesPerItem = 1;
};
} // namespace

static void compileForm(KernelSource &Source, FormRequest Request,
                        std::vector<rt::form> &Forms) {
  if (Source.Failed)
    return;
  Kernel K(Source,
           std::make_unique<Module>("kernel", Source.Host.getContext()));
  K.Shape = Request.Shape;
  K.NeedsRegularBarriers = Request.RegularBarriers;
  K.Form.distinct = Request.Distinct;
  K.Form.indices_per_item = Request.IndicesPerItem;
  importEntry(K);
  for (const NamedPass &Pass : Passes) {
    if (Source.Failed)
      break;
    TimeTraceScope Timing(Pass.Name);
    Pass.Run(K);
    if (Source.S.Dump)
      errs() << "; After " << Pass.Name << "\n" << *K.M;
  }
  K.Form.distinct &= !K.ServesAliasedLaunches;
  Forms.push_back(std::move(K.Form));
}

std::vector<rt::form> ferry::compileKernel(KernelSource &Source) {
  std::vector<rt::form> Forms;
  auto Add = [&](FormRequest Request) { compileForm(Source, Request, Forms); };
  bool IsGroups = Source.Kind == rt::launch_kind::groups;
  Add({IsGroups ? GroupShape::Wide : GroupShape::Any, true});
  if (Forms.back().is_light && Source.Kind == rt::launch_kind::flat &&
      !Source.HasOneItem) {
    Add({.Distinct = true, .IndicesPerItem = rt::coarse_indices});
    std::swap(Forms.front(), Forms.back());
  }
  // Only a known group size keeps a `per_item` in registers.
  if (IsGroups && Forms.back().distinct)
    Add({GroupShape::Wide});
  // The last form assumes nothing.
  if (IsGroups || Forms.back().distinct)
    Add({});
  if (Forms.back().irregular_barriers)
    Add({.RegularBarriers = true});
  // For CPUs. It skips the checks that the others have passed.
  if (IsGroups || Source.Kind == rt::launch_kind::persistent) {
    Add({GroupShape::Single, true});
    std::rotate(Forms.begin() + IsGroups, Forms.end() - !Source.Failed,
                Forms.end());
  }
  return Forms;
}
