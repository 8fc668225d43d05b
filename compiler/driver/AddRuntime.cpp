#include "driver/AddRuntime.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

#include <dlfcn.h>

using namespace llvm;
using namespace ferry;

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
  for (StringRef Name : {"llvm.module.flags", "llvm.ident"})
    if (NamedMDNode *Node = Runtime->getNamedMetadata(Name))
      Node->eraseFromParent();
  Runtime->setTargetTriple(M.getTargetTriple());
  // Each file of a program may get a copy.
  for (Function &F : *Runtime)
    if (!F.isDeclaration() && F.hasExternalLinkage()) {
      F.setLinkage(GlobalValue::LinkOnceODRLinkage);
      F.setComdat(Runtime->getOrInsertComdat(F.getName()));
    }
  Linker::linkModules(M, std::move(Runtime), Linker::LinkOnlyNeeded);
}
