#include "driver/ColdCode.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

/// A user's own `optnone` must not spread, so these functions have a mark.
static const char *const HurriedMark = "ferry-hurried";

static bool isColdPartOfRuntime(const Function &F) {
  return F.hasFnAttribute(Attribute::Cold) && !F.isDeclaration() &&
         (F.getName().starts_with("_ZN5ferry6detail") ||
          F.getName().starts_with("_ZNK5ferry6detail"));
}

static bool hasOnlyHurriedCallers(const Function &F) {
  return F.isDiscardableIfUnused() && all_of(F.uses(), [](const Use &U) {
           const auto *Call = dyn_cast<CallBase>(U.getUser());
           return Call && Call->isCallee(&U) &&
                  Call->getCaller()->hasFnAttribute(HurriedMark);
         });
}

/// Another file may use the same inline function much more, and the linker must
/// not give it this copy.
static void giveNameOfItsOwn(Function &F) {
  F.setName(F.getName() + ".hurried");
  F.setComdat(F.getParent()->getOrInsertComdat(F.getName()));
  F.setVisibility(GlobalValue::HiddenVisibility);
}

static void markAsHurried(Function &F) {
  for (auto Kind : {Attribute::OptimizeForSize, Attribute::MinSize})
    F.removeFnAttr(Kind);
  F.addFnAttr(Attribute::NoInline);
  F.addFnAttr(Attribute::OptimizeNone);
  F.addFnAttr(HurriedMark);
}

void ferry::hurryColdCode(Module &M) {
  SmallVector<Function *> Callers;
  for (Function &F : M)
    if (isColdPartOfRuntime(F) || F.hasFnAttribute(HurriedMark)) {
      markAsHurried(F);
      Callers.push_back(&F);
    }
  while (!Callers.empty())
    for (Instruction &I : instructions(*Callers.pop_back_val())) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Callee || Callee->isDeclarationForLinker() ||
          Callee->hasFnAttribute(HurriedMark) ||
          Callee->hasFnAttribute(Attribute::AlwaysInline) ||
          !hasOnlyHurriedCallers(*Callee))
        continue;
      if (!Callee->hasLocalLinkage())
        giveNameOfItsOwn(*Callee);
      markAsHurried(*Callee);
      Callers.push_back(Callee);
    }
}
