#include "driver/Outline.h"

#include "driver/AddRuntime.h"
#include "driver/Attempts.h"
#include "driver/LateWork.h"
#include "driver/ListGlobals.h"
#include "import/SharedCode.h"

#include "llvm/Analysis/ValueTracking.h"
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

/// Follows the callers out of Ferry's headers, to the user's own call.
const CallBase *findLaunch(const Session &S, const CallBase *Describe) {
  SetVector<const CallBase *> Calls;
  Calls.insert(Describe);
  for (size_t I = 0; I < Calls.size(); ++I) {
    if (S.userFrame(Calls[I]->getDebugLoc()))
      return Calls[I];
    // Uses are listed from the last to the first.
    for (auto Users = to_vector(Calls[I]->getFunction()->users());
         const User *U : reverse(Users))
      if (const auto *Call = dyn_cast<CallBase>(U))
        Calls.insert(Call);
  }
  return Describe;
}

KernelSource describeLaunch(const Session &S, CallBase &Describe,
                            const Annotations &Found,
                            const ImportedCode &Imports) {
  auto Argument = [&](unsigned N) {
    return cast<ConstantInt>(Describe.getArgOperand(N))->getZExtValue();
  };
  KernelSource Source{S, *Describe.getModule(),
                      cast<Function>(Describe.getArgOperand(0)), &Imports};
  Source.Kind = rt::launch_kind(Argument(1));
  Source.Dimensions = Argument(2);
  Source.ClosureType = Found.ClosureTypes.lookup(Source.HostEntry);
  Source.ExtentFunctions = Found.ExtentFunctions;
  Source.LaunchSite = findLaunch(S, &Describe)->getDebugLoc();
  return Source;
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
    announceLateWork(M);
    Function *Describe = M.getFunction(DescribeName);
    if (!Describe)
      return PreservedAnalyses::none();
    ImportedCode Imports(*S, M.getContext());
    // The calls stay until the end: they tell entry points from other
    // functions.
    SmallVector<std::pair<CallBase *, Constant *>> Images;
    // Uses are listed from the last to the first.
    for (auto Users = to_vector(Describe->users()); User *U : reverse(Users)) {
      auto *Call = cast<CallBase>(U);
      Images.emplace_back(Call, compileAndEmbed([&] {
                            return describeLaunch(*S, *Call, Found, Imports);
                          }));
    }
    for (auto [Call, Image] : Images)
      replaceAndErase(Call,
                      Image ? Image : Constant::getNullValue(Call->getType()));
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
    MPM.addPass(RuntimePass{{}, S});
  });
  PB.registerPipelineStartEPCallback(
      [S = std::move(S)](ModulePassManager &MPM, OptimizationLevel) {
        MPM.addPass(OutlinePass(S));
      });
}
