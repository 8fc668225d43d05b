// Which global variables are captures, and which are part of the image.

#include "capture/Planner.h"

#include "import/Globals.h"
#include "import/SharedCode.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;
using namespace ferry;
using rt::capture_kind;

/// Every device has 64 KiB of constant memory; drivers keep some for their own.
static constexpr uint64_t ConstantMemoryBudget = 32 << 10;

/// See `capture::element`. Empty unless Ty is a number, or an array of them.
static std::string elementOf(Type *Ty) {
  while (Ty->isArrayTy())
    Ty = Ty->getArrayElementType();
  if (Ty->isFloatTy() || Ty->isDoubleTy())
    return Ty->isFloatTy() ? "f" : "d";
  unsigned Bits = Ty->getScalarSizeInBits();
  if (!Ty->isIntegerTy() || !is_contained({8, 16, 32, 64}, Bits))
    return {};
  return {"bhiq"[Log2_32(Bits / 8)]};
}

/// Nothing if G is a capture already, or if the host has no such variable.
std::optional<unsigned> Planner::addGlobal(GlobalVariable &G) {
  GlobalValue *Host = hostGlobal(K, G);
  if (!Host || Globals.contains(&G))
    return {};
  StringRef Name = G.getName().split(SharedSuffix).first;
  Type *Ty = G.getValueType();
  rt::capture Capture;
  Capture.name = demangle(Name);
  Capture.element = elementOf(Ty);
  Capture.symbol = K.Source.symbolIndex(Host);
  // It lies on the device, so nothing may be promoted from it.
  if (K.Source.IsCuda && !Types.Globals.contains(Name))
    Capture.kind = capture_kind::pointer;
  Capture.size = Ty->isSized() ? K.layout().getTypeAllocSize(Ty) : 0;
  return Globals[&G] =
             add(Capture, {{G.getName().str()}, Types.Globals.lookup(Name)});
}

void Planner::captureGlobal(GlobalVariable &G) {
  std::optional<unsigned> Index = addGlobal(G);
  for (Use &U : make_early_inc_range(G.uses()))
    if (auto *By = dyn_cast<Instruction>(U.getUser()); By && Index)
      U.set(addressOf(*Index, *By->getFunction()));
}

static bool isUsedHostMemory(const GlobalVariable &G) {
  return spaceOf(&G) == PrivateSpace && any_of(G.users(), IsaPred<Instruction>);
}

/// Small constant tables without pointers stay, to become part of the image.
void Planner::captureGlobals() {
  for (Function *F : K.functions())
    expandConstantExpressions(*F);
  uint64_t Budget = ConstantMemoryBudget;
  for (GlobalVariable &G : K.M->globals()) {
    if (!isUsedHostMemory(G))
      continue;
    bool IsPlain = G.hasInitializer() && !G.getInitializer()->needsRelocation();
    uint64_t Size = IsPlain ? K.layout().getTypeAllocSize(G.getValueType()) : 0;
    if (IsPlain && Size <= Budget)
      Budget -= Size;
    else
      captureGlobal(G);
  }
}

/// The pointer that V is, perhaps as an integer; null for any other integer.
static Value *pointerIn(Value *V) {
  if (auto *Cast = dyn_cast<PtrToIntInst>(V))
    return Cast->getOperand(0);
  return V->getType()->isPointerTy() ? V : nullptr;
}

static bool mayBeHostAddress(const Origins &Roots, Value *V) {
  Value *Pointer = pointerIn(V);
  if (!Pointer)
    return !isa<Constant>(V);
  return any_of(Roots.of(Pointer), [](const Origin &O) {
    return !O.Root || Kernel::captureOf(O.Root);
  });
}

/// A table in the image has another address than the host's. So one stays there
/// only if its address is never stored, and never meets one from the host.
void Planner::captureObservedConstants() {
  Origins Roots(K);
  SetVector<Value *> Observed = Roots.exposed();
  for (auto All = collect(K); Instruction &I : make_pointee_range(All)) {
    if (!isa<ICmpInst>(I) && I.getOpcode() != Instruction::Sub)
      continue;
    for (unsigned Side : {0, 1})
      if (Value *Pointer = pointerIn(I.getOperand(Side));
          Pointer && mayBeHostAddress(Roots, I.getOperand(1 - Side)))
        for (const Origin &O : Roots.of(Pointer))
          Observed.insert(O.Root);
  }
  for (Value *Root : Observed)
    if (auto *G = dyn_cast_or_null<GlobalVariable>(Root); G && G->isConstant())
      captureGlobal(*G);
}

/// A raw pointer may lead into the host's copy of a table in the image.
void Planner::listOtherConstants() {
  bool HasRawPointers = any_of(Captures, [](const rt::capture &C) {
    return C.deep || (C.kind == capture_kind::pointer && C.accessed);
  });
  if (!HasRawPointers || K.Source.IsCuda)
    return;
  for (GlobalVariable &G : K.M->globals())
    if (isUsedHostMemory(G))
      addGlobal(G);
}
