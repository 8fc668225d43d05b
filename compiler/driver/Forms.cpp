#include "driver/Forms.h"

#include "driver/Pipeline.h"

using namespace llvm;
using namespace ferry;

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
  runPipeline(K);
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
