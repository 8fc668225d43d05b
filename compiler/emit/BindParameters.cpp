#include "emit/Emit.h"
#include "support/Accesses.h"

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

bool ferry::synchronises(const Kernel &K) {
  return any_of(collect(K), [](Instruction *I) {
    bool IsSharedVolatile =
        I->isVolatile() &&
        spaceOf(*accessesOf(*I).front().Pointer) != PrivateSpace;
    return IsSharedVolatile || AtomicOperation::of(I) ||
           threadOperationOf(I) == rt::thread_operation::sync_warp ||
           threadOperationOf(I) == rt::thread_operation::count ||
           primitiveOf(I) == Primitive::barrier ||
           primitiveOf(I) == Primitive::counting_barrier;
  });
}

namespace {
/// A parameter, and the calls that ask for it.
struct UsedParameter {
  rt::parameter Parameter;
  SmallVector<Instruction *, 1> Calls;
};
} // namespace

static bool locatesRange(const Kernel &K, const rt::parameter &P) {
  return is_contained({parameter_kind::address, parameter_kind::offset},
                      P.kind) &&
         K.Form.captures[P.index].kind == rt::capture_kind::range;
}

/// In the order of their kinds, which puts the scalars first.
static std::vector<UsedParameter> findParameters(Kernel &K) {
  using Key = std::tuple<parameter_kind, int32_t, int64_t, uint8_t>;
  std::map<Key, UsedParameter> Found;
  for (Instruction &I : instructions(K.entry()))
    if (auto P = Kernel::parameterOf(&I)) {
      if (P->kind == parameter_kind::value || locatesRange(K, *P))
        P->name = K.ValueNames.lookup({P->index, P->offset});
      P->type = K.ValueTypes.lookup({P->index, P->offset});
      UsedParameter &Entry = Found[{P->kind, P->index, P->offset, P->size}];
      Entry.Parameter = *P;
      Entry.Calls.push_back(&I);
    }
  auto Sorted = make_second_range(Found);
  return {Sorted.begin(), Sorted.end()};
}

/// Marks scalars for the spill buffer until the rest fit, with that buffer.
/// Returns whether they do.
static bool spillScalars(MutableArrayRef<UsedParameter> All) {
  size_t Arguments = All.size() + 1;
  for (UsedParameter &Used : All) {
    rt::parameter &P = Used.Parameter;
    // What changes between the pieces of one launch stays an argument.
    if (Arguments > MaxArguments && is_scalar(P.kind) &&
        P.kind != parameter_kind::launch_value) {
      P.spilled = true;
      --Arguments;
    }
  }
  return Arguments <= MaxArguments;
}

void ferry::bindParameters(Kernel &K) {
  assert(K.Form.parameters.empty());
  std::vector<UsedParameter> All = findParameters(K);
  bool Spills = All.size() > MaxArguments;
  if (Spills && !spillScalars(All))
    return K.error(
        nullptr,
        "this kernel uses more separate pieces of memory than a device "
        "takes; put some of them in one container");

  SmallVector<Type *> Types;
  for (const auto &[P, Calls] : All) {
    K.Form.parameters.push_back(P);
    if (!P.spilled)
      Types.push_back(is_scalar(P.kind)
                          ? Type::getIntNTy(K.context(), P.size * 8)
                          : Calls.front()->getType());
  }
  if (Spills) {
    K.Form.parameters.push_back({parameter_kind::spill});
    Types.push_back(PointerType::get(K.context(), GlobalSpace));
  }
  Function &Old = K.entry();
  Function &New = moveEntry(Old, Types);
  Old.eraseFromParent();

  bool Synchronises = synchronises(K);
  IRBuilder<> B(afterVariables(New));
  unsigned NextArgument = 0;
  uint64_t SpillOffset = 0;
  for (const auto &[P, Calls] : All) {
    Value *Bits = nullptr;
    if (P.spilled) {
      Argument *SpillBuffer = New.getArg(New.arg_size() - 1);
      Bits = B.CreateLoad(B.getIntNTy(P.size * 8),
                          B.CreatePtrAdd(SpillBuffer, B.getInt64(SpillOffset)));
      SpillOffset += sizeof(uint64_t);
    } else {
      Argument *Arg = New.getArg(NextArgument++);
      markDistinctArguments(K, *Arg, P, Synchronises);
      Bits = Arg;
    }
    for (Instruction *Call : Calls)
      Call->replaceAllUsesWith(B.CreateBitCast(Bits, Call->getType()));
  }
  assert(NextArgument + Spills == New.arg_size());
  // Only here, as B's own place may be one of them.
  for (const UsedParameter &Used : All)
    for (Instruction *Call : Used.Calls)
      Call->eraseFromParent();
  dropUnusedGlobals(K);
}
