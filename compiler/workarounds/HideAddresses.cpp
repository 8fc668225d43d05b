// Driver: Intel's CPU driver 2026.
// Bug:    It takes a constant address in local memory to be apart from a
//         pointer that it has kept across a barrier, and so reads a stale
//         value. From OpenCL C, a choice between such addresses reads garbage.
//         So does a wide read of a private array after narrower writes in a
//         loop.
// Cure:   Those variables' addresses have a zero added that the driver cannot
//         fold. In OpenCL C it is FERRY_ZERO, if the runtime defines
//         FERRY_HIDE_ADDRESSES. In SPIR-V it is under the build constant of
//         workaround::hide_local_addresses.

#include "support/Accesses.h"
#include "workarounds/Workarounds.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ReplaceConstant.h"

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

void ferry::hideLocalAddresses(Kernel &K) {
  Function &F = K.entry();
  if (K.Form.local_bytes == 0 || callsTo(F, Primitive::barrier).empty())
    return;
  constexpr auto Cure = rt::workaround::hide_local_addresses;
  K.Form.workarounds |= rt::set_of(Cure);
  SmallVector<Constant *> Variables;
  for (GlobalVariable &G : K.M->globals())
    if (spaceOf(&G) == LocalSpace)
      Variables.push_back(&G);
  convertUsersOfConstantsToInstructions(Variables);

  IRBuilder<> B(afterVariables(F));
  Value *Never = B.CreateIsNull(callForAxis(B, Primitive::group_count, 0));
  Value *Zero = B.CreateAnd(callBuildConstant(B, rt::workaround_constant(Cure)),
                            B.CreateZExt(Never, B.getInt64Ty()));
  for (Constant *Variable : Variables) {
    Value *Hidden = B.CreatePtrAdd(Variable, Zero);
    Variable->replaceUsesWithIf(Hidden, [&](Use &U) {
      auto *User = dyn_cast<Instruction>(U.getUser());
      return User && User != Hidden && User->getFunction() == &F;
    });
  }
}
