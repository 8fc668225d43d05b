#include "lower/Pipeline.h"

#include "emit/Emit.h"
#include "lower/Passes.h"
#include "outline/CapturePlan.h"
#include "outline/Import.h"
#include "support/Optimise.h"

using namespace llvm;
using namespace ferry;

static constexpr NamedPass Passes[] = {
    {"inline", inlineEverything},
    // Before any optimisation that could turn a shared variable into registers.
    {"share-group-variables", shareGroupVariables},
    // On code that still has the shape that the user gave it.
    {"check-parallel-mistakes", checkParallelMistakes},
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
    {"bind-parameters", bindParameters},
    {"verify", verifyPortableIR},
    {"emit-opencl-c", emitOpenCLC},
    {"emit-spirv", emitSPIRV},
};

ArrayRef<NamedPass> ferry::pipeline() { return Passes; }

static rt::form compileForm(KernelSource &Source, GroupShape Shape,
                            bool Distinct, bool RegularBarriers) {
  Kernel K(Source,
           std::make_unique<Module>("kernel", Source.Host.getContext()));
  K.Shape = Shape;
  K.NeedsRegularBarriers = RegularBarriers;
  K.Form.distinct = Distinct;
  importEntry(K);
  for (const NamedPass &Pass : Passes) {
    if (Source.Failed)
      break;
    Pass.Run(K);
    if (Source.S.Dump)
      errs() << "; After " << Pass.Name << "\n" << *K.M;
  }
  K.Form.distinct &= !K.ServesAliasedLaunches;
  return std::move(K.Form);
}

std::vector<rt::form> ferry::compileKernel(KernelSource &Source) {
  std::vector<rt::form> Forms;
  auto Add = [&](GroupShape Shape, bool Distinct,
                 bool RegularBarriers = false) {
    if (!Source.Failed)
      Forms.push_back(compileForm(Source, Shape, Distinct, RegularBarriers));
  };
  bool IsGroups = Source.Kind == rt::launch_kind::groups;
  Add(IsGroups ? GroupShape::Wide : GroupShape::Any, true);
  // The last form assumes nothing.
  if (IsGroups || Forms.back().distinct)
    Add(GroupShape::Any, false);
  if (Forms.back().irregular_barriers)
    Add(GroupShape::Any, false, true);
  // For CPUs. It skips the checks that the others have passed.
  if (IsGroups || Source.Kind == rt::launch_kind::persistent) {
    Add(GroupShape::Single, true);
    std::rotate(Forms.begin() + IsGroups, Forms.end() - !Source.Failed,
                Forms.end());
  }
  return Forms;
}
