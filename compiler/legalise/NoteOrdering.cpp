// Some GPUs order memory only within a group. A kernel can do without more if
// no item learns anything from an acquire, or if none has anything to release.

#include "legalise/Legalise.h"
#include "support/Accesses.h"
#include "support/Aliasing.h"

#include "llvm/Analysis/CFG.h"

using namespace llvm;
using namespace ferry;

static bool isGlobal(const Access &A) {
  return spaceOf(*A.Pointer) == GlobalSpace;
}

/// Its order, if it is a fence or an atomic operation that other groups see.
static AtomicOrdering orderBetweenGroups(Instruction &I) {
  bool IsSeen = I.isAtomic() && getAtomicSyncScopeID(&I) == SyncScope::System &&
                (isa<FenceInst>(I) || isGlobal(accessesOf(I).front()));
  return IsSeen ? orderOf(I) : AtomicOrdering::NotAtomic;
}

static bool learnsFromOthers(Instruction *I) {
  return isAcquireOrStronger(orderBetweenGroups(*I)) &&
         (isa<FenceInst>(I) || !I->use_empty());
}

/// Whether another item could tell when it happens.
static bool isShared(const Kernel &K, Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I);
      Load && isNeverWritten(K, Load->getPointerOperand()))
    return false;
  // A group's barrier passes on what its other items have done.
  return primitiveOf(&I) == Primitive::barrier ||
         any_of(accessesOf(I), isGlobal);
}

static bool mayFollow(Instruction *Later, Instruction *Earlier) {
  return isPotentiallyReachable(Earlier->getNextNode(), Later);
}

static bool hasSomethingToRelease(const Kernel &K,
                                  ArrayRef<Instruction *> All) {
  auto Shared = to_vector(
      make_filter_range(All, [&](Instruction *I) { return isShared(K, *I); }));
  return any_of(All, [&](Instruction *Release) {
    // This includes a load that is sequentially consistent.
    return isReleaseOrStronger(orderBetweenGroups(*Release)) &&
           (K.functions().size() > 1 || any_of(Shared, [&](Instruction *I) {
              return mayFollow(Release, I);
            }));
  });
}

void ferry::noteOrdering(Kernel &K) {
  auto All = collect(K);
  if (any_of(All, learnsFromOthers) && hasSomethingToRelease(K, All))
    K.Form.features |= rt::feature_device_order;
}
