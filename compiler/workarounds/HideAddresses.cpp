// Driver: Intel's CPU driver 2026, from OpenCL C only.
// Bug:    A choice between constant addresses in local memory reads garbage. So
//         does a wide read of a private array after narrower writes in a loop.
// Cure:   The address of each local variable, and of each private one that is
//         accessed in several sizes, has FERRY_ZERO added. The driver cannot
//         fold that if the runtime defines FERRY_HIDE_ADDRESSES.

#include "support/Accesses.h"
#include "workarounds/Workarounds.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

StringRef ferry::addressMacros() {
  // Every launch has three dimensions.
  return R"(#if defined(FERRY_HIDE_ADDRESSES)
#define FERRY_ZERO (get_work_dim() - 3)
#else
#define FERRY_ZERO 0
#endif
)";
}

SmallPtrSet<const Value *, 4> ferry::findAddressesToHide(Kernel &K) {
  SmallPtrSet<const Value *, 4> Hidden;
  for (GlobalVariable &G : K.M->globals())
    if (spaceOf(&G) == LocalSpace)
      Hidden.insert(&G);

  DenseMap<const Value *, std::optional<uint64_t>> FirstSizes;
  for (Instruction *I : collect(K))
    for (const Access &A : accessesOf(*I)) {
      if (spaceOf(*A.Pointer) != PrivateSpace)
        continue;
      SmallVector<const Value *, 4> Variables;
      getUnderlyingObjects(*A.Pointer, Variables, nullptr, /*MaxLookup=*/0);
      for (const Value *Variable : Variables) {
        FirstSizes.try_emplace(Variable, A.Size);
        if (FirstSizes[Variable] != A.Size)
          Hidden.insert(Variable);
      }
    }
  return Hidden;
}
