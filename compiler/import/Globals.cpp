#include "import/Globals.h"

#include "import/SharedCode.h"
#include "import/SupportLibrary.h"

using namespace llvm;
using namespace ferry;

GlobalValue *ferry::findGlobal(const Kernel &K, StringRef Name) {
  GlobalValue *Own = K.Source.Host.getNamedValue(Name);
  GlobalValue *Other = K.Source.Imports && (!Own || Own->isDeclaration())
                           ? K.Source.Imports->definitionOf(Name)
                           : nullptr;
  if (!Other && K.Source.Catches && (!Own || Own->isDeclaration()))
    Other = standardExceptions(K.Source).getNamedValue(Name);
  return Other && (!Own || !Other->isDeclaration()) ? Other : Own;
}

SmallVector<Module *> ferry::visibleModules(const Kernel &K) {
  SmallVector<Module *> All{&K.Source.Host};
  if (K.Source.Imports)
    for (const auto &M : K.Source.Imports->modules())
      All.push_back(M.get());
  if (K.Source.Catches)
    All.push_back(&standardExceptions(K.Source));
  return All;
}

GlobalValue *ferry::hostGlobal(const Kernel &K, const GlobalValue &G) {
  Module &Host = K.Source.Host;
  SmallVector<Module *> Modules = visibleModules(K);
  // It may use a table of the C++ library's.
  if (K.Source.SupportLibrary && isa<GlobalVariable>(G))
    Modules.push_back(K.Source.SupportLibrary.get());
  for (Module *M : Modules) {
    GlobalValue *Found = M->getNamedValue(G.getName());
    if (!Found)
      continue;
    if (M == &Host)
      return Found;
    // Only a stand-in has string literals that the program lacks.
    if (auto *Text = dyn_cast<GlobalVariable>(Found);
        Text && M == K.Source.StandardExceptions.get() &&
        Text->hasLocalLinkage())
      return new GlobalVariable(Host, Text->getValueType(), /*isConstant=*/true,
                                Text->getLinkage(), Text->getInitializer(),
                                G.getName());
    if (auto *Ty = dyn_cast<FunctionType>(Found->getValueType()))
      return Function::Create(Ty, Function::ExternalLinkage, G.getName(), Host);
    return cast<GlobalValue>(
        Host.getOrInsertGlobal(G.getName(), Found->getValueType()));
  }
  return nullptr;
}
