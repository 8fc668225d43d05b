// A step of the build: prepare-runtime COMPILED.bc runtime.bc
// It does once what would otherwise slow each compile that addRuntime() serves.

#include "driver/ColdCode.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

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

/// Each file of a program may get a copy, and has flags of its own.
static void makeLinkable(Module &Runtime) {
  for (StringRef Name : {"llvm.module.flags", "llvm.ident"})
    if (NamedMDNode *Node = Runtime.getNamedMetadata(Name))
      Node->eraseFromParent();
  for (Function &F : Runtime)
    if (!F.isDeclaration() && F.hasExternalLinkage()) {
      F.setLinkage(GlobalValue::LinkOnceODRLinkage);
      F.setComdat(Runtime.getOrInsertComdat(F.getName()));
    }
}

int main(int Count, char **Words) {
  if (Count != 3) {
    errs() << "usage: prepare-runtime INPUT OUTPUT\n";
    return 2;
  }
  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> Runtime = parseIRFile(Words[1], Problem, Context);
  if (!Runtime) {
    Problem.print(Words[0], errs());
    return 1;
  }
  mergeIntoOnlyCallers(*Runtime);
  ferry::hurryColdCode(*Runtime);
  makeLinkable(*Runtime);
  ExitOnError()(writeToOutput(Words[2], [&](raw_ostream &Out) {
    WriteBitcodeToFile(*Runtime, Out);
    return Error::success();
  }));
}
