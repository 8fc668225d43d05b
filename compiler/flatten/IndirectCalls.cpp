// A kernel sees function pointers and vtable pointers as host addresses, so an
// indirect call becomes a comparison with the address of each possible target.
// See support/Guesses.h for how unfit targets are left out.

#include "flatten/CallTargets.h"
#include "flatten/Flatten.h"
#include "import/Import.h"
#include "import/Rewrites.h"
#include "import/SharedCode.h"
#include "support/Accesses.h"
#include "support/Calls.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;
using namespace ferry;

/// Most unfit guesses show here, which costs far less than a trial.
static bool callsHost(Function &F) {
  return any_of(reachedFrom(F),
                [](const Function *Callee) { return isHostFunction(*Callee); });
}

/// The optional features that F's code may need, as bits of rt::feature.
static unsigned featuresOf(Function &F) {
  unsigned Features = 0;
  for (Function *Callee : reachedFrom(F))
    for (Instruction &I : instructions(*Callee)) {
      if (I.getType()->getScalarType()->isDoubleTy())
        Features |= rt::feature_double;
      if (I.isAtomic())
        for (const Access &A : accessesOf(I))
          if (A.Size == 8U)
            Features |= rt::feature_atomics64;
    }
  return Features;
}

namespace {

class Expander {
public:
  explicit Expander(Kernel &K) : K(K), Guesses(K.Source.Guesses) {}
  void expandAll();

private:
  bool isUsable(const CallTarget &T) const {
    return !Guesses.Refused.contains(T.Symbol) && !callsHost(*T.Callee);
  }
  void noteGuess(const CallTarget &T);
  void giveUp(IRBuilderBase &B, CallInst &Call, PHINode *Result,
              const Twine &Message);
  void expand(CallInst &Call);

  Kernel &K;
  GuessRecord &Guesses;
  /// Those of the kernel without any guess.
  unsigned OwnFeatures = 0;
};

} // namespace

void Expander::noteGuess(const CallTarget &T) {
  if (none_of(Guesses.Made,
              [&](const Guess &G) { return G.Symbol == T.Symbol; }))
    Guesses.Made.push_back({T.Symbol, featuresOf(*T.Callee) & ~OwnFeatures});
}

/// Ends B's block, where Call has no target that it can use.
void Expander::giveUp(IRBuilderBase &B, CallInst &Call, PHINode *Result,
                      const Twine &Message) {
  if (Guesses.makesImages())
    return K.fail(B, Message);
  if (Result)
    Result->addIncoming(Constant::getNullValue(Call.getType()),
                        B.GetInsertBlock());
  B.CreateBr(Call.getParent());
}

void Expander::expand(CallInst &Call) {
  TargetKey Key = keyOf(Call);
  SmallVector<CallTarget> Targets = findTargets(K, Call, Key);
  for (const CallTarget &T : Targets)
    importCallees(K, *T.Callee);
  auto IsUsable = [&](const CallTarget &T) { return isUsable(T); };

  // The kernel's own call is a mistake if no target would do. Then the call or
  // its unfit targets stay, for a later pass to report.
  // A kernel that may decline does so if any target would not do.
  const bool MayDecline = K.Source.MayDecline;
  bool NeedsTarget = (MayDecline || Call.getFunction() == &K.entry()) &&
                     !Call.hasMetadata(MemberCallMetadata) &&
                     !Call.hasMetadata(OwnerCountsMetadata);
  if (NeedsTarget && Targets.empty())
    return;
  bool KeepsAll = NeedsTarget && Guesses.makesImages() &&
                  (MayDecline || none_of(Targets, IsUsable));

  BasicBlock *Block = Call.getParent();
  BasicBlock *After = Block->splitBasicBlock(&Call);
  Block->getTerminator()->eraseFromParent();
  PHINode *Result = nullptr;
  if (!Call.getType()->isVoidTy())
    Result =
        PHINode::Create(Call.getType(), Targets.size(), "", After->begin());
  IRBuilder<> B(Block);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  for (const CallTarget &T : Targets) {
    bool IsCalled = KeepsAll || IsUsable(T);
    auto Refusal = Guesses.Refused.find(T.Symbol);
    if (!IsCalled && Refusal == Guesses.Refused.end())
      continue;
    auto *Match =
        BasicBlock::Create(K.context(), "", Block->getParent(), After);
    auto *Next = BasicBlock::Create(K.context(), "", Block->getParent(), After);
    Value *Matches = B.CreateICmpEQ(Key.Address, T.Key.Address);
    if (Key.Slot != T.Key.Slot)
      Matches = B.CreateAnd(Matches, B.CreateICmpEQ(Key.Slot, T.Key.Slot));
    B.CreateCondBr(Matches, Match, Next);

    B.SetInsertPoint(Match);
    if (IsCalled) {
      noteGuess(T);
      Value *Direct = B.CreateCall(T.Callee, SmallVector<Value *>(Call.args()));
      if (Result)
        Result->addIncoming(Direct, Match);
      B.CreateBr(After);
    } else {
      std::string Name =
          demangle(StringRef(T.Symbol).split(SharedSuffix).first);
      giveUp(B, Call, Result,
             "the target of this call, '" + Name +
                 "', cannot run on a device: " + Refusal->second);
    }
    B.SetInsertPoint(Next);
  }
  giveUp(B, Call, Result,
         "the target of this call is not visible here, or cannot run on a "
         "device");
  replaceAndErase(&Call, Result);
  // A phi must have an operand, even where nothing leads to it.
  if (Result && Result->getNumIncomingValues() == 0)
    replaceAndErase(Result, PoisonValue::get(Result->getType()));
}

void Expander::expandAll() {
  OwnFeatures = featuresOf(K.entry());
  SetVector<Function *> Reached;
  Reached.insert(&K.entry());
  for (size_t I = 0; I < Reached.size(); ++I) {
    Function &F = *Reached[I];
    importCallees(K, F);
    for (CallInst *Call : collect<CallInst>(F))
      if (isIndirect(*Call))
        expand(*Call);
    for (CallInst *Call : collect<CallInst>(F))
      if (hasBody(*Call))
        Reached.insert(Call->getCalledFunction());
  }
}

void ferry::expandIndirectCalls(Kernel &K) {
  if (any_of(collect<CallInst>(K.entry()), [](CallInst *Call) {
        return isIndirect(*Call) || hasBody(*Call);
      }))
    Expander(K).expandAll();
}
