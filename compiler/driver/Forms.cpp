#include "driver/Forms.h"

#include "driver/Pipeline.h"

using namespace llvm;
using namespace ferry;

namespace {

struct FormRequest {
  GroupShape Shape = GroupShape::Any;
  bool Distinct = false, RegularBarriers = false, Checked = false;
  uint8_t IndicesPerItem = 1;
};

} // namespace

/// After an error, the result is of no use.
static rt::form compileForm(KernelSource &Source, FormRequest Request) {
  if (Source.Failed)
    return {};
  Kernel K(Source,
           std::make_unique<Module>("kernel", Source.Host.getContext()));
  K.Shape = Request.Shape;
  K.NeedsRegularBarriers = Request.RegularBarriers;
  K.Form.distinct = Request.Distinct;
  K.Form.checked = Request.Checked;
  K.Form.indices_per_item = Request.IndicesPerItem;
  runPipeline(K);
  K.Form.distinct &= !K.ServesAliasedLaunches;
  return std::move(K.Form);
}

/// Few launches need this form, so a kernel that cannot have it still compiles.
/// Those launches are then refused.
static void addCheckedForm(KernelSource &Source, std::vector<rt::form> &Forms) {
  if (Source.Failed || !Source.NeedsCheckedForm ||
      !Source.Guesses.makesImages())
    return;
  GuessRecord Before = Source.Guesses;
  Source.Guesses.Purpose = Attempt::Spare;
  rt::form Checked =
      compileForm(Source, {.RegularBarriers = true, .Checked = true});
  Source.Guesses = std::move(Before);
  if (!std::exchange(Source.Failed, false))
    Forms.push_back(std::move(Checked));
}

/// docs/architecture.md lists the forms, in the order in which a launch tries
/// them. The first to be compiled is the one that finds the user's mistakes.
std::vector<rt::form> ferry::compileKernel(KernelSource &Source) {
  const rt::launch_kind Kind = Source.Kind;
  const bool IsGroups = Kind == rt::launch_kind::groups;
  std::vector<rt::form> Forms;
  auto Append = [&](FormRequest Request) {
    Forms.push_back(compileForm(Source, Request));
  };
  auto Insert = [&](size_t Place, FormRequest Request) {
    Forms.insert(Forms.begin() + Place, compileForm(Source, Request));
  };

  Append({IsGroups ? GroupShape::Wide : GroupShape::Any, /*Distinct=*/true});
  if (Forms.back().is_light && Kind == rt::launch_kind::flat &&
      !Source.HasOneItem)
    Insert(0, {.Distinct = true, .IndicesPerItem = rt::coarse_indices});
  // Only a known group size keeps a `per_item` in registers.
  if (IsGroups && Forms.back().distinct)
    Append({GroupShape::Wide});
  if (IsGroups || Forms.back().distinct)
    Append({});
  if (Forms.back().irregular_barriers)
    Append({.RegularBarriers = true});
  // For CPUs. It comes before every form for any size of group.
  if (IsGroups || Kind == rt::launch_kind::persistent)
    Insert(IsGroups ? 1 : 0, {GroupShape::Single, /*Distinct=*/true});
  addCheckedForm(Source, Forms);
  return Forms;
}
