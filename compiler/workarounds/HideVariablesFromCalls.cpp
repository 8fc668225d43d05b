// Driver: NVIDIA's 580.
// Bug:    Its pass that lets private variables share memory may never finish in
//         a large kernel that passes a variable's address to a function. The
//         program from `generate-kernels 1 1 500` shows it.
// Cure:   The address goes through an empty piece of inline PTX on its way to
//         the call. The function then loses that it is in private memory, which
//         made a loop over an array 17% slower on an H200. So only a caller
//         with many branches hides it.

#include "workarounds/Workarounds.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

bool ferry::mustHideFromCall(const CallInst &Call, const Value &Argument) {
  // Every kernel that has shown the bug had thousands.
  constexpr size_t ManyBlocks = 256;
  if (!Argument.getType()->isPointerTy() ||
      !hasNItemsOrMore(*Call.getFunction(), ManyBlocks))
    return false;
  SmallVector<const Value *, 4> Objects;
  getUnderlyingObjects(&Argument, Objects, nullptr, /*MaxLookup=*/0);
  return any_of(Objects, IsaPred<AllocaInst>);
}

StringRef ferry::hiddenFromCallMacro() {
  return R"(#if defined(FERRY_PTX)
static inline __attribute__((always_inline, nodebug)) __private uchar* ferry_hide(__private uchar* address) {
  asm("" : "+l"(address));
  return address;
}
#define FERRY_HIDDEN(address) ferry_hide(address)
#else
#define FERRY_HIDDEN(address) address
#endif
)";
}
