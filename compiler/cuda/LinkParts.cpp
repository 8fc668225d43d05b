#include "cuda/Cuda.h"

#include "cuda/Retarget.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace ferry;

/// Clang makes a file's own kernels and variables external, so that its host
/// code can name them. Two files may thus define one name for two things.
static void keepApart(Module &Part, const Module &Earlier, StringRef Suffix) {
  SmallVector<GlobalValue *> Named;
  append_range(Named, findCudaKernels(Part));
  for (GlobalVariable &G : Part.globals())
    if (G.hasInitializer() && !G.getName().starts_with("llvm."))
      Named.push_back(&G);
  for (GlobalValue *G : Named) {
    const GlobalValue *Other = Earlier.getNamedValue(G->getName());
    bool IsShared = G->isWeakForLinker() && isa<GlobalVariable>(G);
    if (G->hasLocalLinkage() ||
        (Other && !Other->isDeclaration() && !IsShared)) {
      G->setName(G->getName() + Suffix);
      cast<GlobalObject>(G)->setComdat(nullptr);
    }
  }
}

std::unique_ptr<Module> ferry::linkCudaParts(const Session &S,
                                             ArrayRef<rt::cuda_module> Parts,
                                             LLVMContext &Context) {
  auto Whole = std::make_unique<Module>("linked", Context);
  Linker Joiner(*Whole);
  for (const rt::cuda_module &Part : Parts) {
    Expected<std::unique_ptr<Module>> Next =
        parseBitcodeFile({Part.bitcode, "part"}, Context);
    if (!Next) {
      S.report(Severity::Error, {},
               "cannot read an object's device code: " +
                   toString(Next.takeError()));
      return nullptr;
    }
    keepApart(**Next, *Whole, Part.suffix);
    // The context prints the reason.
    if (Joiner.linkInModule(std::move(*Next)))
      return nullptr;
  }
  return Whole;
}
