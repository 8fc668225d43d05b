#include "flatten/Flatten.h"
#include "flatten/KeptFunctions.h"
#include "import/Import.h"
#include "import/SupportLibrary.h"
#include "support/Calls.h"
#include "support/GroupScope.h"
#include "support/RunPasses.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace ferry;

namespace {

/// The attribute of a function in which, or in whose callees, an inner loop
/// starts.
constexpr StringLiteral OpensInnerLoop = "ferry.opens-inner-loop";

/// The attribute of a function that is no longer as the front end made it.
constexpr StringLiteral WasTidied = "ferry.was-tidied";

class Inliner {
public:
  explicit Inliner(Kernel &K) : K(K) {}

  /// Flattens the entry point and all that it calls, from the leaves up. A
  /// recursion's frames have less to hold once its indirect calls are inlined,
  /// so it may be left for later.
  void flatten(bool LeavesRecursion = false);
  bool hasCallToInline() const;
  void flattenSerialCode();

private:
  std::vector<CallGroup> findGroups();
  void pinSerialVariables(Function &F);
  bool inlineWhere(Function &F, function_ref<bool(CallInst &)> IsDue);
  bool isToBeInlined(CallInst &Call) const;
  void flattenOne(Function &F);
  SmallVector<Function *> shortenCycles(ArrayRef<Function *> Group);

  Kernel &K;
  SmallPtrSet<Function *, 32> Pinned;
  /// Those whose recursion is not lowered yet.
  SmallPtrSet<Function *, 8> Recursive;
};

/// Whether an inner loop may start while F's variables are alive. The function
/// that opens the loop is not such a one: its variables belong to each item.
bool surroundsInnerLoop(Function &F) {
  if (!callsTo(F, Primitive::inner_begin).empty())
    return false;
  return any_of(collect<CallInst>(F), [](CallInst *Call) {
    Function *Callee = Call->getCalledFunction();
    return isIndirect(*Call) ||
           (Callee && Callee->hasFnAttribute(OpensInnerLoop));
  });
}

/// A constant pointer to a member holds its function as an integer.
void foldCallees(Function &F) {
  for (CallInst *Call : collect<CallInst>(F))
    if (auto *Callee = dyn_cast<ConstantExpr>(Call->getCalledOperand()))
      Call->setCalledOperand(ConstantFoldConstant(Callee, F.getDataLayout()));
}

} // namespace

void Inliner::pinSerialVariables(Function &F) {
  if (K.Source.Kind != rt::launch_kind::groups ||
      K.Shape == GroupShape::Single || !Pinned.insert(&F).second)
    return;
  bool IsSerial = surroundsInnerLoop(F);
  if (IsSerial)
    for (AllocaInst *Variable : collect<AllocaInst>(F))
      pinGroupVariable(*Variable);
  if (IsSerial || !callsTo(F, Primitive::inner_begin).empty())
    F.addFnAttr(OpensInnerLoop);
}

/// Returns whether there was such a call.
bool Inliner::inlineWhere(Function &F, function_ref<bool(CallInst &)> IsDue) {
  auto Calls = collect<CallInst>(F);
  erase_if(Calls, [&](CallInst *Call) { return !IsDue(*Call); });
  // Splitting a block costs as much as what follows the call.
  for (CallInst *Call : reverse(Calls)) {
    InlineFunctionInfo Info;
    InlineResult Result = InlineFunction(*Call, Info, false, nullptr,
                                         /*InsertLifetime=*/false);
    if (!Result.isSuccess())
      K.error(Call, Twine("this call cannot run on a device: ") +
                        Result.getFailureReason());
  }
  if (!Calls.empty())
    tidy(K, F);
  return !Calls.empty();
}

bool Inliner::isToBeInlined(CallInst &Call) const {
  Function *Callee = Call.getCalledFunction();
  return hasBody(Call) && !isKept(*Callee) && !Recursive.contains(Callee);
}

bool Inliner::hasCallToInline() const {
  return any_of(collect<CallInst>(K),
                [&](CallInst *Call) { return isToBeInlined(*Call); });
}

void Inliner::flattenOne(Function &F) {
  inlineWhere(F, [&](CallInst &Call) { return isToBeInlined(Call); });
  if (K.Source.Catches && !mayThrow(F)) {
    assumeNoExceptions(F);
    tidy(K, F);
  }
  foldCallees(F);
}

/// A level of the user's recursion may pass through many of the library's
/// wrappers, as of std::function or a container. Inlined, they take no frames.
/// Returns the functions that are still part of a cycle.
SmallVector<Function *> Inliner::shortenCycles(ArrayRef<Function *> Group) {
  constexpr unsigned MostRepeatedCode = 400;
  SmallVector<Function *> Left(Group);
  for (Function *Wrapper : Group) {
    if (isUsersFunction(K.Source.S, *Wrapper))
      continue;
    SmallVector<CallInst *> Sites = callSitesOf(*Wrapper);
    erase_if(Sites, [&](CallInst *Call) {
      return !is_contained(Left, Call->getFunction());
    });
    bool CallsItself = any_of(
        Sites, [&](CallInst *Call) { return Call->getFunction() == Wrapper; });
    if (CallsItself || Sites.empty() ||
        (Sites.size() - 1) * Wrapper->getInstructionCount() > MostRepeatedCode)
      continue;
    erase(Left, Wrapper);
    for (Function *Caller : Left)
      inlineWhere(*Caller, [&](CallInst &Call) {
        return Call.getCalledFunction() == Wrapper;
      });
  }
  return Left;
}

std::vector<CallGroup> Inliner::findGroups() {
  std::vector<CallGroup> Groups;
  CallGraph Graph(*K.M);
  for (auto It = scc_begin(Graph[&K.entry()]); !It.isAtEnd(); ++It) {
    CallGroup Group{{}, It.hasCycle()};
    for (CallGraphNode *Node : *It)
      if (Function *F = Node->getFunction(); F && !F->isDeclaration())
        Group.Functions.push_back(F);
    if (!Group.Functions.empty())
      Groups.push_back(Group);
  }
  return Groups;
}

void Inliner::flatten(bool LeavesRecursion) {
  importCallees(K, K.entry());
  // Dead calls go first: `if (!on_device())` may guard a lot of host code.
  for (const CallGroup &Group : findGroups())
    for (Function *F : Group.Functions) {
      pinSerialVariables(*F);
      if (!F->hasFnAttribute(WasTidied) || !isHuge(*F))
        tidy(K, *F);
      F->addFnAttr(WasTidied);
    }
  std::vector<CallGroup> Groups = findGroups();
  KeepingPolicy Policy(Groups);
  for (const auto &[Functions, IsRecursive] : Groups) {
    if (IsRecursive)
      insertAll(Recursive, Functions);
    for (Function *F : Functions)
      flattenOne(*F);
    if (IsRecursive && LeavesRecursion)
      continue;
    if (IsRecursive && !K.Source.Failed)
      if (Function *Machine = lowerRecursion(K, shortenCycles(Functions))) {
        Policy.decide(K, *Machine, Functions);
        for (Function *F : Functions)
          flattenOne(*F);
      }
    for (Function *F : Functions)
      Recursive.erase(F);
    for (Function *F : Functions)
      if (!K.Source.Failed)
        Policy.decide(K, *F, F);
    if (K.Source.Failed)
      return;
  }
}

/// placeBarriers() must see each side effect of a group's serial code.
void Inliner::flattenSerialCode() {
  if (K.Source.Kind != rt::launch_kind::groups || K.Shape == GroupShape::Single)
    return;
  for (bool Changed = true; Changed && !K.Source.Failed;) {
    InnerLoops Loops(K.entry());
    auto IsSerial = [&](CallInst &Call) {
      return hasBody(Call) && !Loops.around(&Call);
    };
    if (K.entry().getInstructionCount() > HugeFunction)
      return K.error(nullptr,
                     "this group's serial code has too many paths of calls, "
                     "which are all inlined; put the calls in a parallel loop");
    Changed = inlineWhere(K.entry(), IsSerial);
  }
}

/// Drops the bodies that are not called, and then what nothing mentions.
static void dropOtherFunctions(Kernel &K) {
  SmallPtrSet<Function *, 16> Called;
  insertAll(Called, K.functions());
  for (Function &F : *K.M)
    if (!Called.contains(&F) && !F.isDeclaration())
      F.deleteBody();
  for (Function &F : make_early_inc_range(*K.M))
    if (&F != &K.entry() && F.use_empty())
      F.eraseFromParent();
}

static void finishFunctions(Kernel &K) {
  dropOtherFunctions(K);
  if (!K.Source.Failed)
    simplifySignatures(K);
}

void ferry::inlineCalls(Kernel &K) {
  Inliner Work(K);
  // A function passed by address often becomes a direct call once its caller is
  // inlined. Guessing targets is for the calls that stay indirect.
  constexpr unsigned Rounds = 4;
  for (unsigned Round = 0; Round < Rounds && !K.Source.Failed; ++Round) {
    Work.flatten(/*LeavesRecursion=*/true);
    importCallees(K, K.entry());
    if (!Work.hasCallToInline())
      break;
  }
  if (!K.Source.Failed) {
    // An exception's destructor may call, and throw, more.
    do
      expandIndirectCalls(K);
    while (addExceptionDestructors(K));
    if (K.functions().size() > 1)
      Work.flatten();
    Work.flattenSerialCode();
  }
  finishFunctions(K);
}

void ferry::inlineSupport(Kernel &K) {
  Inliner(K).flatten();
  finishFunctions(K);
}

void ferry::inlineSupportInPlace(Kernel &K) {
  auto IsSupport = [](const Function *F) {
    return F && F->getName().starts_with(SupportPrefix);
  };
  importCallees(K, K.entry());
  for (Function *F : K.functions()) {
    for (CallInst *Call : collect<CallInst>(*F))
      if (InlineFunctionInfo Info; IsSupport(Call->getCalledFunction()))
        InlineFunction(*Call, Info, false, nullptr, /*InsertLifetime=*/false);
    if (IsSupport(F))
      runPasses(K, *F,
                "sroa<preserve-cfg>,instcombine<no-verify-fixpoint>,"
                "simplifycfg<no-speculate-blocks>,early-cse");
  }
  dropOtherFunctions(K);
}
