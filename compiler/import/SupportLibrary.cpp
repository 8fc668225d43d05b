#include "import/SupportLibrary.h"

#include "llvm/Bitcode/BitcodeReader.h"

using namespace llvm;
using namespace ferry;

// Both are compiled when Ferry is built.
static constexpr unsigned char SupportBitcode[] = {
#include "support.inc"
};
static constexpr unsigned char ExceptionsBitcode[] = {
#include "exceptions.inc"
};

static std::unique_ptr<Module> readLazily(ArrayRef<unsigned char> Bitcode,
                                          LLVMContext &Context) {
  return cantFail(getLazyBitcodeModule(
      MemoryBufferRef(toStringRef(Bitcode), "support"), Context));
}

Module &ferry::standardExceptions(KernelSource &Source) {
  std::unique_ptr<Module> &Library = Source.StandardExceptions;
  if (Library)
    return *Library;
  Library = readLazily(ExceptionsBitcode, Source.Host.getContext());
  for (GlobalValue &G : Library->global_values())
    if (G.hasLocalLinkage())
      G.setName("ferry_exception_" + G.getName());
  return *Library;
}

CallInst *ferry::callSupport(IRBuilderBase &B, const Twine &Name, Type *Result,
                             ArrayRef<Value *> Args) {
  auto Types = map_to_vector(Args, [](Value *V) { return V->getType(); });
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          (SupportPrefix + Name).str(),
                          FunctionType::get(Result, Types, false)),
                      Args);
}

Module &ferry::supportLibrary(Kernel &K) {
  std::unique_ptr<Module> &Library = K.Source.SupportLibrary;
  if (Library)
    return *Library;
  Library = readLazily(SupportBitcode, K.context());
  // Its helpers must not be mistaken for the host's functions.
  for (Function &F : *Library)
    if (!F.isDeclaration() && !F.getName().starts_with(SupportPrefix))
      F.setName(SupportPrefix + F.getName());
  return *Library;
}

bool ferry::supportLibraryDefines(Kernel &K, StringRef Name) {
  return supportLibrary(K).getFunction((SupportPrefix + Name).str());
}
