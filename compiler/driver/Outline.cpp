#include "driver/Outline.h"

#include "driver/AddRuntime.h"
#include "driver/Attempts.h"
#include "driver/LateWork.h"
#include "driver/LaunchSites.h"
#include "driver/ListGlobals.h"
#include "driver/RuntimeFromHeaders.h"
#include "driver/StandardCalls.h"
#include "import/SharedCode.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace ferry;

namespace {

struct Annotations {
  DenseMap<Function *, TypeId> ClosureTypes;
  DenseMap<TypeId, Function *> ExtentFunctions;
};

/// Reads the front end's annotations and removes them, so that they keep no
/// function alive.
Annotations takeAnnotations(Module &M) {
  Annotations Found;
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List)
    return Found;
  SmallVector<Constant *> Others;
  SmallPtrSet<Constant *, 16> Extents;
  for (Value *Operand : List->getInitializer()->operands()) {
    auto *Entry = cast<Constant>(Operand);
    auto *F = dyn_cast<Function>(Entry->getOperand(0));
    StringRef Text;
    getConstantStringInfo(Entry->getOperand(1), Text);
    TypeId Id = 0;
    if (Text.consume_front(EntryAnnotation) && !Text.getAsInteger(10, Id))
      Found.ClosureTypes[F] = Id;
    else if (Text.consume_front(ExtentAnnotation) && !Text.getAsInteger(10, Id))
      Extents.insert(Found.ExtentFunctions[Id] = F);
    else
      Others.push_back(Entry);
  }
  if (!Others.empty()) {
    auto *Ty = ArrayType::get(Others.front()->getType(), Others.size());
    auto *Rest = new GlobalVariable(M, Ty, false, List->getLinkage(),
                                    ConstantArray::get(Ty, Others));
    Rest->setSection(List->getSection());
    Rest->takeName(List);
  }
  List->eraseFromParent();
  removeFromUsedLists(M, [&](Constant *C) { return Extents.contains(C); });
  return Found;
}

struct Launch {
  CallBase *Describe;
  bool MayDecline;
  LaunchSite Site;
  std::string Name;

  Function &entry() const {
    return *cast<Function>(Describe->getArgOperand(0));
  }
};

std::vector<Launch> findLaunches(const Session &S, Function &Describe,
                                 const StandardCalls &Standard) {
  std::vector<Launch> All;
  StringMap<StringSet<>> LinesOfName;
  auto LineOf = [](const Launch &L) {
    return fileAndLine(L.Site.Inner->getDebugLoc());
  };
  for (CallBase *Call : usesInOrder(Describe)) {
    Launch &L =
        All.emplace_back(Launch{Call, Standard.mayDecline(*Call), {}, {}});
    L.Site =
        findLaunchSite(S, *Call, findCallables(S, L.entry()), L.MayDecline);
    L.Name = L.Site.name();
    LinesOfName[L.Name].insert(LineOf(L));
  }
  // A wrapper may run what it is given in several kernels.
  for (Launch &L : All)
    if (L.Site.Inner != L.Site.Outer && LinesOfName[L.Name].size() > 1)
      L.Name += " via " + LineOf(L);
  return All;
}

KernelSource describeLaunch(const Session &S, const Launch &L,
                            const Annotations &Found,
                            const ImportedCode &Imports) {
  auto Argument = [&](unsigned N) {
    return cast<ConstantInt>(L.Describe->getArgOperand(N))->getZExtValue();
  };
  KernelSource Source{S, *L.Describe->getModule(), &L.entry(), &Imports};
  Source.Kind = rt::launch_kind(Argument(1));
  Source.Dimensions = Argument(2);
  Source.ClosureType = Found.ClosureTypes.lookup(Source.HostEntry);
  Source.ExtentFunctions = Found.ExtentFunctions;
  Source.LaunchSite = L.Site.Outer->getDebugLoc();
  Source.Name = L.Name;
  Source.MayDecline = L.MayDecline;
  return Source;
}

/// Clang registers a CUDA file's kernels after its globals' constructors, which
/// may launch them.
void registerCudaKernelsFirst(Module &M) {
  constexpr int BeforeConstructors = 101;
  Function *Registration = M.getFunction("__cuda_module_ctor");
  GlobalVariable *List = M.getNamedGlobal("llvm.global_ctors");
  if (!Registration || !List)
    return;
  SmallVector<Constant *> Entries;
  for (Value *Operand : List->getInitializer()->operands()) {
    auto *Entry = cast<ConstantStruct>(Operand);
    Constant *Priority = Entry->getOperand(0);
    if (Entry->getOperand(1) == Registration)
      Priority = ConstantInt::get(Priority->getType(), BeforeConstructors);
    Entries.push_back(
        ConstantStruct::get(Entry->getType(), {Priority, Entry->getOperand(1),
                                               Entry->getOperand(2)}));
  }
  List->setInitializer(
      ConstantArray::get(cast<ArrayType>(List->getValueType()), Entries));
}

class OutlinePass : public PassInfoMixin<OutlinePass> {
public:
  explicit OutlinePass(std::shared_ptr<const Session> S) : S(std::move(S)) {}
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Annotations Found;
    if (M.getFunction(DescribeName))
      Found = takeAnnotations(M);
    if (S->Exports)
      exportCode(M, S->ExportsOnly);
    registerCudaKernelsFirst(M);
    announceLateWork(M);
    StandardCalls Standard(*S, M);
    // The calls stay until the end: they tell entry points from other
    // functions.
    CompiledKernels Kernels;
    if (Function *Describe = M.getFunction(DescribeName)) {
      ImportedCode Imports(*S, M.getContext());
      for (const Launch &L : findLaunches(*S, *Describe, Standard))
        Kernels[L.Describe] = compileAndEmbed(
            [&] { return describeLaunch(*S, L, Found, Imports); });
    }
    Standard.finish(Kernels);
    for (auto &[Call, K] : Kernels)
      replaceAndErase(Call, K.Image ? K.Image
                                    : Constant::getNullValue(Call->getType()));
    // They would slow the host's optimiser.
    if (S->DropsLines)
      StripDebugInfo(M);
    return PreservedAnalyses::none();
  }

private:
  std::shared_ptr<const Session> S;
};

struct RuntimePass : PassInfoMixin<RuntimePass> {
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    // Late, as the table would hinder the optimiser; but the runtime's own
    // variables are not for it.
    if (S->IsManaged)
      listGlobals(M, /*Pads=*/!S->HasRedZones);
    if (S->AddsRuntime)
      addRuntime(*S, M);
    return PreservedAnalyses::none();
  }

  std::shared_ptr<const Session> S;
};

} // namespace

void ferry::registerOutliner(PassBuilder &PB,
                             std::shared_ptr<const Session> S) {
  PB.registerOptimizerLastEPCallback([S](ModulePassManager &MPM, auto...) {
    if (S->CompilesRuntime)
      addLateShortcuts(MPM);
    MPM.addPass(RuntimePass{{}, S});
  });
  PB.registerPipelineStartEPCallback(
      [S = std::move(S)](ModulePassManager &MPM, OptimizationLevel) {
        MPM.addPass(OutlinePass(S));
        if (S->CompilesRuntime)
          addEarlyShortcuts(MPM);
      });
}
