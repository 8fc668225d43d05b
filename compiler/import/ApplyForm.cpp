#include "import/Globals.h"
#include "import/Rewrites.h"

#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

/// The primitive whose result F returns, if F does nothing else.
static std::optional<Primitive> wrappedPrimitive(const Function &F) {
  const Instruction *Only = nullptr;
  for (const Instruction *I = &F.getEntryBlock().front(); I;) {
    if (const auto *Return = dyn_cast<ReturnInst>(I))
      return Only && Return->getReturnValue() == Only ? primitiveOf(Only)
                                                      : std::nullopt;
    const auto *Call = dyn_cast<CallBase>(I);
    if (primitiveOf(I) && !Only)
      Only = I;
    else if (!Call || !isInstrumentation(*Call))
      return {};
    // A `noexcept` function invokes what it calls.
    const auto *Invoke = dyn_cast<InvokeInst>(I);
    I = Invoke ? &Invoke->getNormalDest()->front() : I->getNextNode();
  }
  return {};
}

/// The primitive that Call calls, directly or through a wrapper such as
/// ferry::on_device().
static std::optional<Primitive> primitiveBehind(const Kernel &K,
                                                const CallInst &Call) {
  if (auto P = primitiveOf(&Call); P || !Call.arg_empty())
    return P;
  auto *Wrapper = dyn_cast_or_null<Function>(findGlobal(K, calleeName(&Call)));
  if (!Wrapper || Wrapper->isInterposable() || Wrapper->isDeclaration())
    return {};
  cantFail(Wrapper->materialize());
  return wrappedPrimitive(*Wrapper);
}

/// What P gives throughout K's form, if that is constant.
static std::optional<uint64_t> valueInForm(const Kernel &K, Primitive P) {
  switch (P) {
  case Primitive::on_device:
    return true;
  case Primitive::single_item:
    return K.Shape == GroupShape::Single;
  case Primitive::indices_per_item:
    return K.Form.indices_per_item;
  default:
    return {};
  }
}

void ferry::applyForm(Kernel &K, Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    std::optional<Primitive> P = primitiveBehind(K, *Call);
    if (!P)
      continue;
    if (std::optional<uint64_t> Known = valueInForm(K, *P)) {
      replaceAndErase(Call, ConstantInt::get(Call->getType(), *Known));
    } else if (P == Primitive::only_item) {
      K.Source.HasOneItem = true;
      Call->eraseFromParent();
    } else if (isBracket(*P)) {
      keepSingle(*Call);
    }
  }
  removeUnreachableBlocks(F);
}
