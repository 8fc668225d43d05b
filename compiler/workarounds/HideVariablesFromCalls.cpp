// Driver: NVIDIA's 580.
// Bug:    Its pass that lets private variables share memory may never finish in
//         a large kernel that passes a variable's address to a function. The
//         program from `generate-kernels 1 1 500` shows it.
// Cure:   The address goes through an empty piece of inline PTX on its way to
//         the call.

#include "workarounds/Workarounds.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

bool ferry::mustHideFromCall(const Value &Argument) {
  if (!Argument.getType()->isPointerTy())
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
