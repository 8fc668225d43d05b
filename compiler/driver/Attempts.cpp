#include "driver/Attempts.h"

#include "driver/Forms.h"
#include "emit/Emit.h"

using namespace llvm;
using namespace ferry;

namespace {

using Refusals = StringMap<std::string>;

/// Finds the unfit guesses by bisection. Any pass may object to a guess, so the
/// only sure test is to compile the kernel with it.
class GuessSifter {
public:
  GuessSifter(MakeSource Make, ArrayRef<Guess> All) : Make(Make), All(All) {}

  /// Nothing if the kernel fails without any guess; that error is reported.
  std::optional<Refusals> run() {
    for (const Guess &G : All)
      Refused.try_emplace(G.Symbol);
    if (compile(Attempt::Bare).Failed)
      return {};
    admit(All);
    return Refused;
  }

private:
  KernelSource compile(Attempt Purpose) const {
    KernelSource Source = Make();
    Source.Guesses = {Purpose, Refused};
    compileKernel(Source);
    return Source;
  }

  /// Takes as many of Some out of Refused as the kernel compiles with.
  void admit(ArrayRef<Guess> Some) {
    for (const Guess &G : Some)
      Refused.erase(G.Symbol);
    std::optional<std::string> Reason =
        compile(Attempt::Trial).Guesses.Objection;
    if (!Reason)
      return;
    for (const Guess &G : Some)
      Refused[G.Symbol] = *Reason;
    if (Some.size() == 1)
      return;
    admit(Some.take_front(Some.size() / 2));
    admit(Some.drop_front(Some.size() / 2));
  }

  MakeSource Make;
  ArrayRef<Guess> All;
  Refusals Refused;
};

} // namespace

static unsigned featuresOf(ArrayRef<rt::form> Forms) {
  unsigned Features = 0;
  for (const rt::form &Form : Forms)
    Features |= Form.features;
  return Features;
}

/// Adds forms for the devices that lack a feature which only guesses need.
static void addLeanForms(KernelSource &Source, std::vector<rt::form> &Forms) {
  // Devices without 64-bit atomics tend to lack `double` too.
  constexpr std::pair<rt::feature, StringLiteral> Optional[] = {
      {rt::feature_double, "it needs 'double', which this one lacks"},
      {rt::feature_atomics64, "it needs 64-bit atomics, which this one lacks"}};
  const std::vector<Guess> Made = Source.Guesses.Made;
  Source.Guesses.Purpose = Attempt::Spare;
  for (auto [Feature, Reason] : Optional) {
    bool RefusesMore = false;
    for (const Guess &G : Made)
      if (G.Features & Feature & featuresOf(Forms))
        RefusesMore |=
            Source.Guesses.Refused.try_emplace(G.Symbol, Reason).second;
    bool AnyIsLeft = any_of(Made, [&](const Guess &G) {
      return !Source.Guesses.Refused.contains(G.Symbol);
    });
    if (!RefusesMore || !AnyIsLeft)
      continue;
    std::vector<rt::form> Lean = compileKernel(Source);
    if (std::exchange(Source.Failed, false))
      return;
    if (!(featuresOf(Lean) & Feature))
      append_range(Forms, Lean);
  }
}

/// Null if the kernel does not compile.
static Constant *attempt(KernelSource &Source) {
  std::vector<rt::form> Forms = compileKernel(Source);
  if (Source.Failed)
    return nullptr;
  addLeanForms(Source, Forms);
  return embedKernel(Source, std::move(Forms));
}

/// Any guess that is left out would fail at run time, so none is.
static CompiledKernel compileOrDecline(KernelSource &Source) {
  std::vector<rt::form> Forms = compileKernel(Source);
  return {Source.Failed ? nullptr : embedKernel(Source, std::move(Forms)),
          Source.Declined, Source.UpdatesSharedVariable,
          !Source.Guesses.Made.empty()};
}

CompiledKernel ferry::compileAndEmbed(MakeSource Make) {
  KernelSource First = Make();
  if (First.MayDecline)
    return compileOrDecline(First);
  First.Guesses.Purpose = Attempt::First;
  if (Constant *Image = attempt(First); Image || !First.Guesses.Objection)
    return {Image};
  std::optional<Refusals> Refused = GuessSifter(Make, First.Guesses.Made).run();
  if (!Refused)
    return {};
  KernelSource Last = Make();
  Last.Guesses = {Attempt::Last, *Refused};
  return {attempt(Last)};
}
