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
  std::unique_ptr<Module> Runtime =
      getLazyIRFileModule(Path, Problem, M.getContext());
  if (!Runtime)
    return S.report(Severity::Error, {},
                    "cannot read '" + Path +
                        "': " + Problem.getMessage().str());
  if (Triple(Runtime->getTargetTriple()).getArch() !=
      Triple(M.getTargetTriple()).getArch())
    return S.report(Severity::Error, {},
                    "the plugin's runtime is for another processor; define "
                    "FERRY_FROM_SOURCE, or link a libferry.a "
                    "that was built for the target and define FERRY_PREBUILT");
  Runtime->setTargetTriple(M.getTargetTriple());
  Linker::linkModules(M, std::move(Runtime), Linker::LinkOnlyNeeded);
}
