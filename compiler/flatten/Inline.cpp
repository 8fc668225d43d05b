#include "flatten/Flatten.h"
#include "import/Import.h"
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

class Inliner {
public:
  explicit Inliner(Kernel &K) : K(K) {}

  /// Flattens Root and all that it calls, from the leaves up.
  void flatten(Function &Root);

private:
  void pinSerialVariables(Function &F);
  void flattenOne(Function &F, ArrayRef<Function *> Cycle);

  Kernel &K;
  SmallPtrSet<Function *, 32> Pinned;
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

bool callsAnyBody(Function &F) {
  return any_of(collect<CallInst>(F),
                [](CallInst *Call) { return hasBody(*Call); });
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

void Inliner::flattenOne(Function &F, ArrayRef<Function *> Cycle) {
  pinSerialVariables(F);
  // Dead calls go first: `if (!on_device())` may guard a lot of host code.
  tidy(K, F);
  bool Changed = false;
  // Splitting a block costs as much as what follows the call.
  for (auto Calls = collect<CallInst>(F); CallInst *Call : reverse(Calls))
    if (hasBody(*Call) && !is_contained(Cycle, Call->getCalledFunction())) {
      InlineFunctionInfo Info;
      InlineResult Result = InlineFunction(*Call, Info, false, nullptr,
                                           /*InsertLifetime=*/false);
      if (!Result.isSuccess())
        K.error(Call, Twine("this call cannot run on a device: ") +
                          Result.getFailureReason());
      Changed = true;
    }
  if (Changed)
    tidy(K, F);
  foldCallees(F);
}

void Inliner::flatten(Function &Root) {
  importCallees(K, Root);
  std::vector<std::pair<SmallVector<Function *, 1>, bool>> Order;
  {
    CallGraph Graph(*K.M);
    for (auto It = scc_begin(Graph[&Root]); !It.isAtEnd(); ++It) {
      SmallVector<Function *, 1> Functions;
      for (CallGraphNode *Node : *It)
        if (Function *F = Node->getFunction(); F && !F->isDeclaration())
          Functions.push_back(F);
      Order.emplace_back(Functions, It.hasCycle());
    }
  }
  for (auto &[Functions, IsRecursive] : Order) {
    for (Function *F : Functions)
      flattenOne(*F, Functions);
    if (IsRecursive && !K.Source.Failed)
      lowerRecursion(K, Functions);
    if (K.Source.Failed)
      return;
  }
}

/// Drops all but the entry point's body, and then what nothing mentions.
static void dropOtherFunctions(Kernel &K) {
  for (Function &F : *K.M)
    if (&F != &K.entry() && !F.isDeclaration())
      F.deleteBody();
  for (Function &F : make_early_inc_range(*K.M))
    if (&F != &K.entry() && F.use_empty())
      F.eraseFromParent();
}

void ferry::inlineEverything(Kernel &K) {
  Function &Entry = K.entry();
  Inliner Work(K);
  // A function passed by address often becomes a direct call once its caller is
  // inlined. Guessing targets is for the calls that stay indirect.
  constexpr unsigned Rounds = 4;
  for (unsigned Round = 0; Round < Rounds && !K.Source.Failed; ++Round) {
    Work.flatten(Entry);
    importCallees(K, Entry);
    if (!callsAnyBody(Entry))
      break;
  }
  if (!K.Source.Failed) {
    expandIndirectCalls(K);
    if (callsAnyBody(Entry))
      Work.flatten(Entry);
  }
  dropOtherFunctions(K);
}
