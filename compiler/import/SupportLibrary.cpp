#include "import/SupportLibrary.h"

#include "llvm/Bitcode/BitcodeReader.h"

using namespace llvm;
using namespace ferry;

/// The support library, compiled when Ferry is built.
static constexpr unsigned char SupportBitcode[] = {
#include "SupportBitcode.inc"
};

Module &ferry::supportLibrary(Kernel &K) {
  std::unique_ptr<Module> &Library = K.Source.SupportLibrary;
  if (Library)
    return *Library;
  Library = cantFail(getLazyBitcodeModule(
      MemoryBufferRef(toStringRef(ArrayRef(SupportBitcode)), "support"),
      K.context()));
  // Its helpers must not be mistaken for the host's functions.
  for (Function &F : *Library)
    if (!F.isDeclaration() && !F.getName().starts_with(SupportPrefix))
      F.setName(SupportPrefix + F.getName());
  return *Library;
}

bool ferry::supportLibraryDefines(Kernel &K, StringRef Name) {
  return supportLibrary(K).getFunction((SupportPrefix + Name).str());
}
