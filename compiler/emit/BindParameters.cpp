#include "emit/Emit.h"
#include "support/Accesses.h"

#include "llvm/Analysis/CFG.h"

#include <map>

using namespace llvm;
using namespace ferry;
using rt::parameter_kind;

/// Every device takes 1,024 bytes of arguments, and may pad each to 8 bytes.
/// The rest is for `padded_scalars`.
static constexpr size_t MaxArguments = 124;

static void dropUnusedGlobals(Kernel &K) {
  for (GlobalVariable &G : K.M->globals())
    if (spaceOf(&G) == PrivateSpace)
      G.setInitializer(nullptr);
  for (GlobalValue &G : make_early_inc_range(K.M->global_values())) {
    G.removeDeadConstantUsers();
    if (&G != &K.entry() && G.use_empty())
      G.eraseFromParent();
  }
}

static void noteRequirements(Kernel &K) {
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
static void noteWeight(Kernel &K, bool Synchronises) {
  Function &F = K.entry();
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  K.Form.has_loops = !BackEdges.empty();
  // About what a seven-point stencil needs.
  constexpr unsigned LightInstructions = 160;
  K.Form.is_light = !K.Form.has_loops && !Synchronises &&
                    !K.Form.private_bytes &&
                    F.getInstructionCount() <= LightInstructions;
}

/// `restrict` lets a driver forward loads across barriers and atomics, so
/// written memory gets it only in a kernel that has none.
static void markDistinctArguments(Kernel &K, Argument &Arg,
                                  const rt::parameter &P, bool Synchronises) {
  if (!K.Form.distinct || P.kind != parameter_kind::memory)
    return;
  bool IsWritten = K.Form.captures[P.index].written;
  if (!IsWritten)
    Arg.addAttr(Attribute::ReadOnly);
  if (!IsWritten || !Synchronises)
    Arg.addAttr(Attribute::NoAlias);
}

void ferry::bindParameters(Kernel &K) {
  Function &Old = K.entry();
  LLVMContext &Ctx = K.context();
  using Key = std::tuple<parameter_kind, int32_t, int64_t, uint8_t>;
  std::map<Key, SmallVector<Instruction *, 1>> Uses;
  bool Synchronises = false;
  for (Instruction &I : instructions(Old)) {
    if (auto P = Kernel::parameterOf(&I))
      Uses[{P->kind, P->index, P->offset, P->size}].push_back(&I);
    Synchronises |= AtomicOperation::of(&I) ||
                    (I.isVolatile() &&
                     spaceOf(*accessesOf(I).front().Pointer) != PrivateSpace) ||
                    primitiveOf(&I) == Primitive::barrier;
  }

  std::vector<rt::parameter> &Parameters = K.Form.parameters;
  SmallVector<Type *> Types;
  size_t Excess =
      Uses.size() > MaxArguments ? Uses.size() + 1 - MaxArguments : 0;
  bool Spills = Excess != 0;
  for (const auto &[Id, Calls] : Uses) {
    auto [Kind, Index, Offset, Size] = Id;
    // What changes between the pieces of one launch stays an argument.
    bool Spilled =
        Excess && is_scalar(Kind) && Kind != parameter_kind::launch_value;
    Excess -= Spilled;
    Parameters.push_back({Kind, Index, Offset, Size, Spilled,
                          Kind == parameter_kind::value
                              ? K.ValueNames.lookup({Index, Offset})
                              : "",
                          K.ValueTypes.lookup({Index, Offset})});
    if (!Spilled)
      Types.push_back(is_scalar(Kind) ? Type::getIntNTy(Ctx, Size * 8)
                                      : Calls[0]->getType());
  }
  if (Excess)
    return K.error(
        nullptr,
        "this kernel uses more separate pieces of memory than a device "
        "takes; put some of them in one container");
  if (Spills) {
    Parameters.push_back({parameter_kind::spill});
    Types.push_back(PointerType::get(Ctx, GlobalSpace));
  }

  Function *New = &moveEntry(Old, Types);
  Old.eraseFromParent();

  IRBuilder<> B(&*New->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Argument *Next = New->arg_begin();
  uint64_t SpillOffset = 0;
  for (auto [P, Entry] : zip(Parameters, Uses)) {
    Value *Bits = Next;
    if (P.spilled) {
      Bits = B.CreateLoad(
          B.getIntNTy(P.size * 8),
          B.CreatePtrAdd(New->arg_end() - 1, B.getInt64(SpillOffset)));
      SpillOffset += 8;
    } else {
      markDistinctArguments(K, *Next++, P, Synchronises);
    }
    for (Instruction *Call : Entry.second)
      Call->replaceAllUsesWith(B.CreateBitCast(Bits, Call->getType()));
  }
  for (auto &Entry : Uses)
    for (Instruction *Call : Entry.second)
      Call->eraseFromParent();
  dropUnusedGlobals(K);
  noteRequirements(K);
  noteWeight(K, Synchronises);
}
