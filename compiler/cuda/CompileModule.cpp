#include "cuda/Cuda.h"

#include "cuda/Entry.h"
#include "cuda/Objects.h"
#include "cuda/Retarget.h"
#include "driver/Attempts.h"
#include "support/Calls.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace ferry;

namespace {

class ModuleCompiler {
public:
  ModuleCompiler(Session &S, Module &M) : S(S), M(M) {}
  std::optional<rt::cuda_module> run();

private:
  std::optional<rt::cuda_kernel> compile(Function &Kernel,
                                         const CudaEntry &Entry);

  Session &S;
  Module &M;
  DenseMap<TypeId, Function *> ExtentFunctions;
  ObjectList Objects;
};

} // namespace

static const DILocation *placeOf(const Function &F) {
  DISubprogram *Definition = F.getSubprogram();
  return Definition ? DILocation::get(F.getContext(), Definition->getLine(), 0,
                                      Definition)
                    : nullptr;
}

/// As nvcc counts them, with no regard to what the optimiser removes.
static uint64_t sharedBytesOf(Function &Kernel) {
  SetVector<const Value *> Used;
  for (Function *F : reachedFrom(Kernel))
    for (Instruction &I : instructions(*F))
      insertAll(Used, make_filter_range(I.operand_values(),
                                        IsaPred<GlobalVariable, ConstantExpr>));
  uint64_t Bytes = 0;
  for (size_t N = 0; N < Used.size(); ++N)
    if (const auto *Expression = dyn_cast<ConstantExpr>(Used[N]))
      insertAll(Used, Expression->operand_values());
    else if (const auto *G = dyn_cast<GlobalVariable>(Used[N]);
             G && G->getAddressSpace() == LocalSpace)
      Bytes += Kernel.getDataLayout().getTypeAllocSize(G->getValueType());
  return Bytes;
}

std::optional<rt::cuda_kernel> ModuleCompiler::compile(Function &Kernel,
                                                       const CudaEntry &Entry) {
  const DILocation *Place = placeOf(Kernel);
  std::string Name = fileAndLine(Place);
  if (Place)
    Name += " (" + Kernel.getSubprogram()->getName().str() + ")";
  Constant *Image = compileAndEmbed([&] {
                      KernelSource Source{S, M, Entry.Wrapper};
                      Source.Kind = rt::launch_kind::items;
                      Source.Dimensions = 3;
                      Source.ClosureType = Entry.ClosureType;
                      Source.ExtentFunctions = ExtentFunctions;
                      Source.LaunchSite = Place;
                      Source.Name = Name;
                      Source.IsCuda = true;
                      Source.IsCooperative = Entry.IsCooperative;
                      return Source;
                    }).Image;
  if (!Image)
    return {};

  // It is a `kernel_image`, which the module has no further use for.
  auto ContentOf = [](Value *G) {
    return cast<GlobalVariable>(G)->getInitializer();
  };
  Constant *Bytes = ContentOf(ContentOf(Image)->getOperand(0));
  auto *Symbols = cast<GlobalVariable>(ContentOf(Image)->getOperand(1));
  rt::cuda_kernel Result{
      Kernel.getName().str(),
      cast<ConstantDataArray>(Bytes)->getRawDataValues().str()};
  for (Value *Symbol : ContentOf(Symbols)->operand_values())
    Result.symbols.push_back(Objects.indexOf(*cast<GlobalValue>(Symbol)));
  Result.parameters = Entry.Parameters;
  Result.closure_size = S.Types[Entry.ClosureType].Size;
  Result.shared_bytes = sharedBytesOf(Kernel);
  return Result;
}

std::optional<rt::cuda_module> ModuleCompiler::run() {
  const SmallVector<Function *> Kernels = findCudaKernels(M);
  // The host may name any variable that is not constant, and some that are.
  std::vector<std::string> Variables;
  for (const GlobalVariable &G : M.globals())
    if (G.getAddressSpace() != 0 && G.getAddressSpace() != LocalSpace &&
        G.hasInitializer() && !G.hasPrivateLinkage() &&
        !G.getName().starts_with("_ZT") && !G.getName().starts_with("llvm."))
      Variables.push_back(G.getName().str());
  retarget(M);
  for (const std::string &Name : Variables)
    Objects.indexOf(*M.getNamedGlobal(Name));
  ExtentFunctions[describeSharedMemory(S.Types)] = Function::Create(
      FunctionType::get(Type::getVoidTy(M.getContext()), false),
      Function::ExternalLinkage, SharedExtentName, M);
  auto Entries = map_to_vector(
      Kernels, [&](Function *Kernel) { return makeEntry(*Kernel, S.Types); });
  // The parameters' names have been read, and the images need none.
  M.getContext().setDiscardValueNames(true);

  rt::cuda_module Result;
  bool Failed = false;
  for (auto [Kernel, Entry] : zip(Kernels, Entries)) {
    std::optional<rt::cuda_kernel> Compiled = compile(*Kernel, Entry);
    Failed |= !Compiled;
    if (Compiled)
      Result.kernels.push_back(std::move(*Compiled));
  }
  for (const std::string &Name : Objects.Undefined)
    S.report(
        Severity::Error, {},
        "the device variable '" + demangle(Name) +
            "' is not defined in this file; if another has it, compile both "
            "with -rdc=true, and link them");
  if (Failed || !Objects.Undefined.empty())
    return {};
  Result.objects = std::move(Objects.Objects);
  return Result;
}

std::optional<rt::cuda_module> ferry::compileCudaModule(Session &S, Module &M) {
  return ModuleCompiler(S, M).run();
}
