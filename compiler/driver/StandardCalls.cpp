#include "driver/StandardCalls.h"

#include "driver/LaunchSites.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace ferry;

/// The linker gathers the descriptors' addresses here, and marks both ends.
static constexpr StringLiteral ListSection = "ferry_standard_kernels";

/// The launches in Root and in the library's functions that it calls.
static SmallVector<CallBase *> findKernels(const Session &S, Function &Root) {
  SmallVector<CallBase *> Found;
  SetVector<Function *> Reached;
  Reached.insert(&Root);
  for (size_t I = 0; I < Reached.size(); ++I)
    for (CallBase *Call : collect<CallBase>(*Reached[I])) {
      Function *Callee = Call->getCalledFunction();
      if (!Callee || S.userFrame(Call->getDebugLoc()))
        continue;
      if (Callee->getName() == DescribeName)
        Found.push_back(Call);
      else
        Reached.insert(Callee);
    }
  return Found;
}

StandardCalls::StandardCalls(const Session &S, Module &M) : S(S), M(M) {
  Function *Describe = M.getFunction(DescribeCallName);
  if (!Describe)
    return;
  for (CallBase *Use : usesInOrder(*Describe)) {
    Call &C = Calls.emplace_back(Call{Use});
    if (auto *Root = dyn_cast<Function>(Use->getArgOperand(0))) {
      Roots.insert(Root);
      C.Kernels = findKernels(S, *Root);
      insertAll(AllKernels, C.Kernels);
    }
  }
}

bool StandardCalls::mayDecline(CallBase &Describe) const {
  auto IsRoot = [&](Function &F) { return Roots.contains(&F); };
  return AllKernels.contains(&Describe) &&
         findUserCalls(S, Describe, IsRoot).empty();
}

namespace {

/// Counts the operations of one run of the user's code.
class CostCounter {
public:
  /// Nothing if F has a loop, or may call itself.
  std::optional<uint64_t> costOf(Function &F) {
    constexpr uint64_t LibraryCall = 16, Most = 1 << 20;
    if (F.isDeclaration())
      return F.isIntrinsic() ? !F.getReturnType()->isVoidTy() : LibraryCall;
    if (auto [It, IsNew] = Known.try_emplace(&F); !IsNew)
      return It->second;
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
    FindFunctionBackedges(F, BackEdges);
    if (!BackEdges.empty())
      return {};
    uint64_t Sum = 0;
    for (Instruction &I : instructions(F)) {
      Sum += isa<BinaryOperator, CmpInst>(I);
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || !Call->getCalledFunction() || Call->doesNotReturn())
        continue;
      std::optional<uint64_t> Inner = costOf(*Call->getCalledFunction());
      if (!Inner)
        return {};
      Sum = std::min(Sum + *Inner, Most);
    }
    return Known[&F] = Sum;
  }

private:
  DenseMap<Function *, std::optional<uint64_t>> Known;
};

} // namespace

/// See `call_image::cost`.
static uint32_t costOf(ArrayRef<Function *> Callables) {
  CostCounter Counter;
  uint64_t Largest = 1;
  for (Function *F : Callables) {
    std::optional<uint64_t> Cost = Counter.costOf(*F);
    if (!Cost)
      return rt::unbounded_cost;
    Largest = std::max(Largest, *Cost);
  }
  return Largest;
}

void StandardCalls::report(const Call &C, ArrayRef<Remark> Why) const {
  if (S.OnDecline == Session::Declining::Quiet)
    return;
  const bool IsStrict = S.OnDecline == Session::Declining::Strict;
  for (CallBase *Site : findUserCalls(S, *C.Describe)) {
    const Function *Callee = Site->getCalledFunction();
    const DISubprogram *Algorithm = Callee ? Callee->getSubprogram() : nullptr;
    StringRef Name = Algorithm ? Algorithm->getName().split('<').first : "";
    S.report(IsStrict ? Severity::Error : Severity::Warning,
             SourcePlace::of(Site->getDebugLoc()),
             ("this call of 'std::" + Name +
              (IsStrict ? "' would run" : "' runs") +
              " on the host: " + Why.front().Text)
                 .str());
    if (Why.front().Place.Line)
      S.report(Severity::Note, Why.front().Place, "the cause is here");
    for (const Remark &Note : drop_begin(Why))
      S.report(Severity::Note, Note.Place, Note.Text);
  }
}

Constant *StandardCalls::makeImage(const Call &C,
                                   const CompiledKernels &Kernels) {
  std::vector<Remark> Why;
  if (StringRef Reason;
      getConstantStringInfo(C.Describe->getArgOperand(1), Reason))
    Why.push_back({{}, Reason.str()});
  bool IsSerial = C.Kernels.empty(), HasIndirectCalls = false;
  SmallVector<Function *> Callables;
  for (CallBase *Describe : C.Kernels) {
    const CompiledKernel &K = Kernels.find(Describe)->second;
    if (Why.empty())
      Why = K.Declined;
    IsSerial |= K.UpdatesSharedVariable;
    HasIndirectCalls |= K.HasIndirectCalls;
    append_range(Callables,
                 findCallables(S, *cast<Function>(Describe->getArgOperand(0))));
  }
  if (!Why.empty())
    report(C, Why);

  IRBuilder<> B(M.getContext());
  auto Text = [&](bool Exists, StringRef Value) -> Constant * {
    return Exists ? B.CreateGlobalString(Value, "ferry.text", 0, &M)
                  : Constant::getNullValue(B.getPtrTy());
  };
  auto ListEnd = [&](const char *Prefix) {
    auto *End = cast<GlobalVariable>(
        M.getOrInsertGlobal((Prefix + ListSection).str(), B.getPtrTy()));
    End->setLinkage(GlobalValue::ExternalWeakLinkage);
    End->setVisibility(GlobalValue::HiddenVisibility);
    return End;
  };
  LaunchSite Site = findLaunchSite(S, *C.Describe, Callables, true);
  Constant *Image = ConstantStruct::getAnon(
      {Text(Site.Callable, Site.name()),
       Text(!Why.empty(), Why.empty() ? "" : Why.front().Text),
       ListEnd("__start_"), ListEnd("__stop_"),
       B.getInt32(HasIndirectCalls ? rt::unbounded_cost : costOf(Callables)),
       B.getInt8(IsSerial), B.getInt8(HasIndirectCalls || !Callables.empty())});
  return new GlobalVariable(M, Image->getType(), true,
                            GlobalValue::PrivateLinkage, Image, "ferry.call");
}

static void listDescriptors(Module &M, ArrayRef<Constant *> Descriptors) {
  if (Descriptors.empty())
    return;
  auto *Ty = ArrayType::get(Descriptors.front()->getType(), Descriptors.size());
  // Not constant, so that all files give the section the same flags.
  auto *List = new GlobalVariable(M, Ty, false, GlobalValue::PrivateLinkage,
                                  ConstantArray::get(Ty, Descriptors),
                                  "ferry.standard_kernels");
  List->setSection(ListSection);
  List->setAlignment(Align(alignof(void *)));
  appendToUsed(M, List);
}

void StandardCalls::finish(const CompiledKernels &Kernels) {
  SmallVector<Constant *> Images;
  for (const Call &C : Calls)
    Images.push_back(makeImage(C, Kernels));
  for (auto [C, Image] : zip(Calls, Images))
    replaceAndErase(C.Describe, Image);

  SmallVector<Constant *> Descriptors;
  for (CallBase *Describe : AllKernels)
    if (Constant *Image = Kernels.find(Describe)->second.Image)
      Descriptors.push_back(
          cast<GlobalVariable>(Image)->getInitializer()->getAggregateElement(
              0U));
  listDescriptors(M, Descriptors);
}
