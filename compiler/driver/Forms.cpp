#include "driver/Forms.h"

#include "driver/Pipeline.h"
#include "emit/Emit.h"

#include <map>

using namespace llvm;
using namespace ferry;

namespace {

struct FormRequest {
  GroupShape Shape = GroupShape::Any;
  bool Distinct = false, RegularBarriers = false, Checked = false;
  uint8_t IndicesPerItem = 1;
};

/// A form whose SPIR-V may still be in the making.
struct StartedForm {
  std::unique_ptr<Kernel> Usual;
  /// Its twin for NVIDIA's GPUs; see noteMeetings().
  std::unique_ptr<Kernel> WithItemsThatEnd{};

  void finish(std::vector<rt::form> &Forms) const {
    finishSPIRV(*Usual);
    Forms.push_back(std::move(Usual->Form));
    if (WithItemsThatEnd)
      Forms.push_back(std::move(WithItemsThatEnd->Form));
  }
};

class FormMaker {
public:
  explicit FormMaker(KernelSource &Source) : Source(Source) {}

  /// After an error, the result is of no use.
  StartedForm start(FormRequest Request);

  KernelSource &Source;

private:
  std::unique_ptr<Kernel> prepare(FormRequest Request);

  /// After the passes that forms share.
  std::map<std::pair<GroupShape, uint8_t>, std::unique_ptr<Kernel>> Prepared;
};

} // namespace

std::unique_ptr<Kernel> FormMaker::prepare(FormRequest Request) {
  auto K = std::make_unique<Kernel>(
      Source, std::make_unique<Module>("kernel", Source.Host.getContext()));
  K->Shape = Request.Shape;
  K->Form.indices_per_item = Request.IndicesPerItem;
  if (!Source.Failed)
    runSharedPasses(*K);
  return K->MustRestart ? prepare(Request) : std::move(K);
}

StartedForm FormMaker::start(FormRequest Request) {
  auto &Shared = Prepared[{Request.Shape, Request.IndicesPerItem}];
  if (!Shared)
    Shared = prepare(Request);
  if (Source.Failed)
    return {std::move(Shared)};
  std::unique_ptr<Kernel> K = Shared->fork(), Twin;
  K->NeedsRegularBarriers = Request.RegularBarriers;
  K->Form.distinct = Request.Distinct;
  K->Form.checked = Request.Checked;
  runCapturePasses(*K);
  if (!Source.Failed && Source.Guesses.makesImages() &&
      K->Form.on_failure == rt::group_failure::items_stay) {
    Twin = K->fork();
    Twin->Form.on_failure = rt::group_failure::items_end;
  }
  for (Kernel *One : {K.get(), Twin.get()})
    if (One) {
      runLastPasses(*One);
      One->Form.distinct &= !One->ServesAliasedLaunches;
    }
  return {std::move(K), std::move(Twin)};
}

/// docs/architecture.md lists the forms, in the order in which a launch tries
/// them. The first to be compiled is the one that finds the user's mistakes.
static std::vector<StartedForm> startUsualForms(FormMaker &Maker) {
  const KernelSource &Source = Maker.Source;
  const rt::launch_kind Kind = Source.Kind;
  const bool IsGroups = Kind == rt::launch_kind::groups;
  std::vector<StartedForm> Forms;
  auto Insert = [&](size_t Place, FormRequest Request) {
    Forms.insert(Forms.begin() + Place, Maker.start(Request));
  };
  auto Append = [&](FormRequest Request) { Insert(Forms.size(), Request); };
  auto Last = [&]() -> const rt::form & { return Forms.back().Usual->Form; };

  Append({IsGroups ? GroupShape::Wide : GroupShape::Any,
          /*Distinct=*/!Source.IsCooperative});
  if (Last().is_light && Kind == rt::launch_kind::flat && !Source.HasOneItem)
    Insert(0, {.Distinct = true, .IndicesPerItem = rt::coarse_indices});
  // Only a known group size keeps a `per_item` in registers.
  if (IsGroups && Last().distinct)
    Append({GroupShape::Wide});
  if (IsGroups || Last().distinct)
    Append({});
  if (Last().irregular_barriers)
    Append({.RegularBarriers = true});
  // For CPUs. It comes before every form for any size of group.
  if (IsGroups || Kind == rt::launch_kind::persistent)
    Insert(IsGroups ? 1 : 0, {GroupShape::Single, /*Distinct=*/true});
  return Forms;
}

/// Few launches need the checked form, so a kernel that cannot have it still
/// compiles. Those launches are then refused. Returns whether Work has worked.
static bool tryForCheckedForm(KernelSource &Source, function_ref<void()> Work) {
  if (Source.Failed)
    return false;
  GuessRecord Before = Source.Guesses;
  Source.Guesses.Purpose = Attempt::Spare;
  Work();
  Source.Guesses = std::move(Before);
  return !std::exchange(Source.Failed, false);
}

std::vector<rt::form> ferry::compileKernel(KernelSource &Source) {
  FormMaker Maker(Source);
  std::vector<StartedForm> Started = startUsualForms(Maker);
  StartedForm Checked;
  bool HasChecked =
      Source.NeedsCheckedForm && Source.Guesses.makesImages() &&
      tryForCheckedForm(Source, [&] {
        Checked = Maker.start({.RegularBarriers = true, .Checked = true});
      });
  // Meanwhile, the checked form is encoded.
  std::vector<rt::form> Forms, Last;
  for (const StartedForm &One : Started)
    One.finish(Forms);
  if (HasChecked && tryForCheckedForm(Source, [&] { Checked.finish(Last); }))
    std::ranges::move(Last, std::back_inserter(Forms));
  return Forms;
}
