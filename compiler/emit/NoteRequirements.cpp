#include "emit/Emit.h"
#include "support/Accesses.h"

#include "llvm/Analysis/CFG.h"

using namespace llvm;
using namespace ferry;

/// Along the path of calls that needs the most.
static uint64_t privateBytes(const Kernel &K) {
  DenseMap<const Function *, uint64_t> Bytes;
  for (Function *F : K.functions()) {
    uint64_t Own = 0, Callees = 0;
    for (Instruction &I : instructions(*F))
      if (auto *Variable = dyn_cast<AllocaInst>(&I))
        Own += sizeOf(*Variable);
      else if (auto *Call = dyn_cast<CallInst>(&I))
        Callees = std::max(Callees, Bytes.lookup(Call->getCalledFunction()));
    Bytes[F] = Own + Callees;
  }
  return Bytes[&K.entry()];
}

static void noteResources(Kernel &K) {
  K.Form.private_bytes = privateBytes(K);
  auto All = collect(K);
  for (Instruction &I : make_pointee_range(All)) {
    auto Has = [&](auto Test) {
      return Test(I.getType()) ||
             any_of(I.operands(), [&](Value *V) { return Test(V->getType()); });
    };
    if (Has([](Type *Ty) { return Ty->isDoubleTy(); }))
      K.Form.features |= rt::feature_double;
    if (builtinOf(&I) == "mad")
      K.Form.features |= rt::feature_contraction;
    if (StringRef Name = builtinOf(&I);
        Name.consume_front(FastBuiltinPrefix) && Name != "mad")
      K.Form.features |= rt::feature_approximations;
    K.Form.has_atomics |= AtomicOperation::of(&I).has_value();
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
  // Calls can multiply an item's work as a loop does.
  K.Form.has_loops = !BackEdges.empty() || K.functions().size() > 1;
  // About what a seven-point stencil needs.
  constexpr unsigned LightInstructions = 160;
  K.Form.is_light = !K.Form.has_loops && !synchronises(K) &&
                    !K.Form.private_bytes &&
                    F.getInstructionCount() <= LightInstructions;
}

/// A launch is refused if a raw pointer that the kernel follows leads nowhere.
/// If that may be the pointer of a guess that is never called, or a union's
/// inactive member, the launch takes the checked form instead, which fails only
/// on following it.
static void noteGuesses(Kernel &K) {
  bool FollowsRawPointer = any_of(K.Form.captures, [](const rt::capture &C) {
    return C.kind == rt::capture_kind::pointer && C.accessed;
  });
  bool MayBeUnused = !K.Source.Guesses.Made.empty() || K.HasDoubtfulPointers;
  if (!MayBeUnused || !FollowsRawPointer)
    return;
  K.Form.features |= rt::feature_guesses;
  K.Source.NeedsCheckedForm = true;
}

void ferry::noteRequirements(Kernel &K) {
  noteGuesses(K);
  noteResources(K);
  noteWeight(K);
}
