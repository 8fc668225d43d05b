#include "driver/AddRuntime.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <dlfcn.h>

using namespace llvm;
using namespace ferry;

/// Making machine code for the runtime takes longer than the rest of a small
/// compile. Code that seldom runs gets it the quick way; it is optimised
/// already.
static void hurryColdCode(Module &Runtime) {
  auto IsInColdCode = [](const User *U) {
    const auto *I = dyn_cast<Instruction>(U);
    return I && I->getFunction()->hasOptNone();
  };
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function &F : Runtime) {
      bool IsCold =
          F.hasFnAttribute(Attribute::Cold) ||
          (!F.hasExternalLinkage() && all_of(F.users(), IsInColdCode));
      // The program may have a copy of the standard library's, and use it more.
      bool IsShared = F.getName().starts_with("_ZNSt") ||
                      F.getName().starts_with("_ZNKSt") ||
                      F.getName().starts_with("_ZSt");
      if (!IsCold || F.isDeclaration() || F.hasOptNone())
        continue;
      if (IsShared) {
        F.setLinkage(GlobalValue::InternalLinkage);
        F.setComdat(nullptr);
      }
      for (auto Kind : {Attribute::OptimizeForSize, Attribute::MinSize,
                        Attribute::AlwaysInline})
        F.removeFnAttr(Kind);
      F.addFnAttr(Attribute::NoInline);
      F.addFnAttr(Attribute::OptimizeNone);
      Changed = true;
    }
}

/// Null unless that call is all that keeps the function in the module.
static CallBase *onlyCallOf(Function &F) {
  if (!F.isDiscardableIfUnused() || !F.hasOneUse())
    return nullptr;
  auto *Call = dyn_cast<CallBase>(F.user_back());
  return Call && Call->getCalledFunction() == &F ? Call : nullptr;
}

/// The code generator spends about a millisecond on even the smallest function,
/// and half of the runtime's have one call.
static void mergeIntoOnlyCallers(Module &Runtime) {
  for (Function &F : make_early_inc_range(Runtime)) {
    CallBase *Call = onlyCallOf(F);
    if (!Call || F.hasFnAttribute(Attribute::NoInline) ||
        !isInlineViable(F).isSuccess())
      continue;
    if (F.hasFnAttribute(Attribute::Cold) &&
        !Call->getCaller()->hasFnAttribute(Attribute::Cold))
      continue;
    InlineFunctionInfo Unused;
    if (InlineFunction(*Call, Unused).isSuccess())
      F.eraseFromParent();
  }
}

void ferry::addRuntime(const Session &S, Module &M) {
  Dl_info Self{};
  dladdr(reinterpret_cast<void *>(&addRuntime), &Self);
  std::string Path =
      (sys::path::parent_path(Self.dli_fname) + "/runtime.bc").str();
  SMDiagnostic Problem;
  std::unique_ptr<Module> Runtime = parseIRFile(Path, Problem, M.getContext());
  if (!Runtime)
    return S.Report(Severity::Error, {},
                    "cannot read '" + Path +
                        "': " + Problem.getMessage().str());
  if (Triple(Runtime->getTargetTriple()).getArch() !=
      Triple(M.getTargetTriple()).getArch())
    return S.Report(Severity::Error, {},
                    "the plugin's runtime is for another processor; define "
                    "FERRY_FROM_SOURCE, or link a libferry.a "
                    "that was built for the target and define FERRY_PREBUILT");
  for (StringRef Name : {"llvm.module.flags", "llvm.ident"})
    if (NamedMDNode *Node = Runtime->getNamedMetadata(Name))
      Node->eraseFromParent();
  Runtime->setTargetTriple(M.getTargetTriple());
  mergeIntoOnlyCallers(*Runtime);
  hurryColdCode(*Runtime);
  // Each file of a program may get a copy.
  for (Function &F : *Runtime)
    if (!F.isDeclaration() && F.hasExternalLinkage()) {
      F.setLinkage(GlobalValue::LinkOnceODRLinkage);
      F.setComdat(Runtime->getOrInsertComdat(F.getName()));
    }
  Linker::linkModules(M, std::move(Runtime), Linker::LinkOnlyNeeded);
}
