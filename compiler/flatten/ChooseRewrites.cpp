// Functions are rewritten as they are copied, before the whole kernel is known.
// Two rewrites would cost the kernels that do not need them. So the first copy
// leaves a mark in place of each, and the kernel is copied again if need be.

#include "flatten/Flatten.h"
#include "import/Allocation.h"
#include "import/Rewrites.h"
#include "import/SupportLibrary.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

/// Whether the pointer comes from the closure or a global, by way of loads.
static bool isCaptured(const Kernel &K, const Value *Pointer) {
  SetVector<const Value *> Sources;
  Sources.insert(Pointer);
  for (size_t N = 0; N < Sources.size(); ++N) {
    SmallVector<const Value *, 4> Objects;
    getUnderlyingObjects(Sources[N], Objects);
    for (const Value *Object : Objects)
      if (isa<GlobalVariable>(Object) || Object == K.entry().getArg(0))
        return true;
      else if (const auto *Load = dyn_cast<LoadInst>(Object))
        Sources.insert(Load->getPointerOperand());
  }
  return false;
}

/// A kernel that only copies shared_ptrs outlives none of their owners. This
/// may miss one that does, which then fails with a message.
static bool mayBeLastOwner(const Kernel &K) {
  return any_of(collect(K), [&](Instruction *I) {
    auto *Store = dyn_cast<StoreInst>(I);
    bool ReplacesOwner = K.Source.S.IsManaged && Store &&
                         Store->getValueOperand()->getType()->isPointerTy() &&
                         isCaptured(K, Store->getPointerOperand());
    return ReplacesOwner || calleeName(I) == AllocateName;
  });
}

/// Whether Name makes a standard exception, whose code only a kernel that
/// catches gets. One that is only thrown is not made at all.
static bool makesException(Kernel &K, StringRef Name) {
  bool IsConstructor = Name.starts_with("_ZNSt") &&
                       (Name.contains("C1E") || Name.contains("C2E"));
  return !K.Source.Catches && IsConstructor &&
         standardExceptions(K.Source).getNamedValue(Name);
}

void ferry::chooseRewrites(Kernel &K) {
  bool HasTry = false, HasRelease = false;
  for (CallInst *Call : collect<CallInst>(K)) {
    StringRef Name = calleeName(Call);
    HasTry |= Name == TryName || makesException(K, Name);
    HasRelease |= Name == LastOwnerName;
    if (Name == LastOwnerName)
      Call->eraseFromParent();
  }
  bool ReleasesLastOwners = HasRelease && mayBeLastOwner(K);
  K.Source.Catches |= HasTry;
  K.Source.ReleasesLastOwners |= ReleasesLastOwners;
  K.MustRestart = HasTry || ReleasesLastOwners;
}
