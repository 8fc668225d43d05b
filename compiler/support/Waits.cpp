#include "support/Waits.h"

#include "support/ItemIndex.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace ferry;

/// The address, if V reads what other items may be writing; otherwise null.
static Value *sharedAddress(Value *V) {
  if (auto *Load = dyn_cast<LoadInst>(V))
    return Load->isSimple() ? nullptr : Load->getPointerOperand();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(V))
    return cast<Instruction>(V)->getOperand(0);
  return nullptr;
}

namespace {

class WaitFinder {
public:
  WaitFinder(const Session &S, const Loop &L) : S(S), L(L) {}

  /// The read on which the loop waits; null if it does not.
  Instruction *run() {
    Instruction *Read = findSteeringRead();
    bool Advances = any_of(L.getHeader()->phis(),
                           [&](PHINode &Phi) { return alwaysAdvances(Phi); });
    return Read && !Advances && hasIdleWayRound() ? Read : nullptr;
  }

private:
  /// Whether V is computed in the loop from a value that Matches.
  bool dependsOn(Value *V, function_ref<bool(Value *)> Matches) const {
    auto Enters = [&](Instruction &I) {
      return L.contains(&I) && !sharedAddress(&I);
    };
    return anyInput(V, Enters, Matches);
  }

  bool isSharedRead(Value *V) const {
    return sharedAddress(V) && L.contains(cast<Instruction>(V));
  }

  static bool branches(BasicBlock *Block) {
    return Block->getTerminator()->getNumSuccessors() > 1;
  }

  /// The library's own loops wait only for groups that have started.
  Instruction *findSteeringRead() const {
    Instruction *Found = nullptr;
    auto IsUsersRead = [&](Value *V) {
      if (isSharedRead(V) && S.userFrame(cast<Instruction>(V)->getDebugLoc()))
        Found = cast<Instruction>(V);
      return Found != nullptr;
    };
    for (BasicBlock *Block : make_filter_range(L.blocks(), branches))
      if (dependsOn(Block->getTerminator()->getOperand(0), IsUsersRead))
        break;
    return Found;
  }

  /// Whether V is a variable of the loop that a round may leave as it is.
  bool mayStay(Value *V) const {
    auto *Phi = dyn_cast<PHINode>(V);
    if (!Phi || Phi->getParent() != L.getHeader())
      return false;
    auto OnlyChooses = [&](Instruction &I) {
      return &I != Phi && L.contains(&I) && isa<PHINode, SelectInst>(I);
    };
    return any_of(Phi->incoming_values(), [&](Value *Next) {
      return anyInput(Next, OnlyChooses, [&](Value *In) { return In == Phi; });
    });
  }

  /// Whether Phi changes in each round, and either counts towards the loop's
  /// end or chooses what is read.
  bool alwaysAdvances(PHINode &Phi) const {
    if (mayStay(&Phi))
      return false;
    auto IsPhi = [&](Value *V) { return V == &Phi; };
    bool Counts = true;
    for (auto [Next, From] : zip(Phi.incoming_values(), Phi.blocks()))
      Counts &= !L.contains(From) || dependsOn(Next, IsPhi);
    // What was last read may only choose between an old place and a new one.
    auto MovesOn = [&](Value *Address) {
      return Address && dependsOn(Address, IsPhi) &&
             (Counts ||
              !dependsOn(Address, [&](Value *V) { return mayStay(V); }));
    };
    return any_of(L.blocks(), [&](BasicBlock *Block) {
      bool MayEnd = branches(Block) && L.isLoopExiting(Block) &&
                    dependsOn(Block->getTerminator()->getOperand(0), IsPhi);
      return (Counts && MayEnd) || any_of(*Block, [&](Instruction &I) {
               return MovesOn(sharedAddress(&I));
             });
    });
  }

  /// An exchange that expects what was last read fails only if another one has
  /// succeeded. A counter gives out a new number each time, unless the loop
  /// also takes numbers back. Ferry's own locks yield to their holders.
  bool makesProgress(Instruction &I) const {
    if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
      return dependsOn(Exchange->getCompareOperand(),
                       [&](Value *V) { return isSharedRead(V); });
    auto *Update = dyn_cast<AtomicRMWInst>(&I);
    if (!Update)
      return primitiveOf(&I) == Primitive::yield;
    auto IsOtherUpdate = [&](User *By) {
      return By != Update && isa<AtomicRMWInst>(By) && isSharedRead(By);
    };
    return is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub},
                        Update->getOperation()) &&
           !Update->use_empty() &&
           none_of(Update->getPointerOperand()->users(), IsOtherUpdate);
  }

  bool hasIdleWayRound() const {
    SetVector<BasicBlock *> Reached;
    Reached.insert(L.getHeader());
    for (size_t N = 0; N < Reached.size(); ++N) {
      if (any_of(*Reached[N], [&](Instruction &I) { return makesProgress(I); }))
        continue;
      for (BasicBlock *Next : successors(Reached[N])) {
        if (Next == L.getHeader())
          return true;
        if (L.contains(Next))
          Reached.insert(Next);
      }
    }
    return false;
  }

  const Session &S;
  const Loop &L;
};

} // namespace

SmallVector<Wait> ferry::findWaits(const Session &S, Function &F) {
  if (none_of(instructions(F),
              [](Instruction &I) { return sharedAddress(&I); }))
    return {};
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  SmallVector<Wait> Found;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (Instruction *Read = WaitFinder(S, *L).run())
      Found.push_back({L->getHeader(), Read});
  return Found;
}
