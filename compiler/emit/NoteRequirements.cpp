#include "emit/Emit.h"
#include "support/Accesses.h"

#include "llvm/Analysis/CFG.h"

using namespace llvm;
using namespace ferry;

static void noteResources(Kernel &K) {
  for (Instruction &I : instructions(K.entry())) {
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      K.Form.private_bytes += sizeOf(*Variable);
    auto Has = [&](auto Test) {
      return Test(I.getType()) ||
             any_of(I.operands(), [&](Value *V) { return Test(V->getType()); });
    };
    if (Has([](Type *Ty) { return Ty->isDoubleTy(); }))
      K.Form.features |= rt::feature_double;
    if (AtomicOperation::of(&I) &&
        Has([](Type *Ty) { return Ty->getScalarSizeInBits() == 64; }))
      K.Form.features |= rt::feature_atomics64;
    if (isSubGroupCall(&I) && !cast<Constant>(I.getOperand(0))->isNullValue())
      K.Form.features |= rt::feature_sub_groups;
  }
  for (GlobalVariable &G : K.M->globals())
    if (spaceOf(&G) == LocalSpace)
      K.Form.local_bytes =
          alignTo(K.Form.local_bytes, G.getAlign().valueOrOne()) +
          K.layout().getTypeAllocSize(G.getValueType());
}

/// Notes what the choice among forms and variants needs.
static void noteWeight(Kernel &K) {
  Function &F = K.entry();
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  K.Form.has_loops = !BackEdges.empty();
  // About what a seven-point stencil needs.
  constexpr unsigned LightInstructions = 160;
  K.Form.is_light = !K.Form.has_loops && !synchronises(F) &&
                    !K.Form.private_bytes &&
                    F.getInstructionCount() <= LightInstructions;
}

/// A launch is refused if a raw pointer that the kernel follows leads nowhere.
/// If that may be the pointer of a guess that is never called, the launch takes
/// the checked form instead, which fails only on following it.
static void noteGuesses(Kernel &K) {
  bool FollowsRawPointer = any_of(K.Form.captures, [](const rt::capture &C) {
    return C.kind == rt::capture_kind::pointer && C.accessed;
  });
  if (K.Source.Guesses.Made.empty() || !FollowsRawPointer)
    return;
  K.Form.features |= rt::feature_guesses;
  K.Source.NeedsCheckedForm = true;
}

void ferry::noteRequirements(Kernel &K) {
  noteGuesses(K);
  noteResources(K);
  noteWeight(K);
}
