// These knobs change no instruction. The runtime passes what it knows of them
// to the OpenCL C as macros, which Prelude.cpp lists.

#include "emit/Emit.h"
#include "optimise/Optimise.h"
#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

/// A driver's sub-groups are the lanes of its vectors, and its maths library
/// has other code for those.
static bool isSameInEveryStyle(const Kernel &K) {
  return !(K.Form.features & rt::feature_sub_groups) &&
         none_of(collect(K), isInexactCall);
}

void ferry::addLayoutKnobs(Kernel &K) {
  if (K.Source.IsCooperative)
    return;
  if (K.Source.Kind == rt::launch_kind::items && !K.Form.group_size)
    K.Form.knobs.push_back({rt::knob_kind::group_shape});
  // With kept functions, the address of a variable would have to stay hidden.
  bool HasLocalMemory = any_of(K.Form.parameters, [](const rt::parameter &P) {
    return P.kind == rt::parameter_kind::local_memory;
  });
  if (HasLocalMemory && K.functions().size() == 1)
    K.Form.knobs.push_back({rt::knob_kind::local_bytes});
  if (isSameInEveryStyle(K) && !keepsItemsApart(K))
    K.Form.knobs.push_back({rt::knob_kind::build_style});
}
