#include "import/Globals.h"

#include "import/SharedCode.h"

using namespace llvm;
using namespace ferry;

GlobalValue *ferry::findGlobal(const Kernel &K, StringRef Name) {
  GlobalValue *Own = K.Source.Host.getNamedValue(Name);
  GlobalValue *Other = K.Source.Imports && (!Own || Own->isDeclaration())
                           ? K.Source.Imports->definitionOf(Name)
                           : nullptr;
  return Other ? Other : Own;
}

SmallVector<Module *> ferry::visibleModules(const Kernel &K) {
  SmallVector<Module *> All{&K.Source.Host};
  if (K.Source.Imports)
    for (const auto &M : K.Source.Imports->modules())
      All.push_back(M.get());
  return All;
}

GlobalValue *ferry::hostGlobal(const Kernel &K, const GlobalValue &G) {
  Module &Host = K.Source.Host;
  for (Module *M : visibleModules(K)) {
    GlobalValue *Found = M->getNamedValue(G.getName());
    if (!Found)
      continue;
    if (M == &Host)
      return Found;
    if (auto *Ty = dyn_cast<FunctionType>(Found->getValueType()))
      return Function::Create(Ty, Function::ExternalLinkage, G.getName(), Host);
    return cast<GlobalValue>(
        Host.getOrInsertGlobal(G.getName(), Found->getValueType()));
  }
  return nullptr;
}
