// Driver: Intel's CPU driver 2026.
// Bug:    It puts neighbouring items in a vector's lanes even if each goes its
//         own way, through recursion, calls, the allocator or CUDA's yields.
//         The build then takes several times as long, and the kernel is slower
//         too.
// Cure:   Such a kernel has a `vec_type_hint`, which that driver takes to mean
//         that it is vectorised already.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

bool ferry::keepsItemsApart(const Kernel &K) {
  bool Yields = K.Source.IsCuda && K.MeetsAtOneBarrier;
  // The driver's sub-groups are those lanes.
  return (K.HasRecursion || Yields || K.functions().size() > 1) &&
         !(K.Form.features & rt::feature_sub_groups);
}
