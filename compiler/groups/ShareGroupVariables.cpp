#include "groups/Groups.h"
#include "support/Accesses.h"
#include "support/GroupScope.h"
#include "support/RunPasses.h"

#include <map>

using namespace llvm;
using namespace ferry;

/// Every device has 32 KiB of local memory.
static constexpr uint64_t LocalMemoryBudget = 32 << 10;
/// Wider groups seldom help on a GPU, and leave each item fewer registers.
static constexpr uint64_t WidestGroup = 256, GroupSizeStep = 32;

static SmallVector<CallInst *, 0> findPins(Function &F) {
  auto Pins = collect<CallInst>(F);
  erase_if(Pins, [](CallInst *Call) { return !isPin(Call); });
  return Pins;
}

/// Whether Allowed holds for every use of Pointer and of pointers made from it.
static bool allUses(Value *Pointer, function_ref<bool(Use &)> Allowed) {
  SmallSetVector<Value *, 16> Pointers;
  Pointers.insert(Pointer);
  for (size_t I = 0; I < Pointers.size(); ++I)
    for (Use &U : Pointers[I]->uses()) {
      User *By = U.getUser();
      if (isa<GetElementPtrInst, PHINode, SelectInst>(By) ||
          primitiveOf(By) == Primitive::group_scope)
        Pointers.insert(By);
      else if (!isPin(By) && !Allowed(U))
        return false;
    }
  return true;
}

static bool staysInSight(Use &U) {
  return !exposesPointer(U) &&
         isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst,
             MemIntrinsic, ICmpInst, PtrToIntInst>(U.getUser());
}

/// Lets each item keep its own copy of the variables that no inner loop writes.
/// A variable's address is often held by a closure, so one promotion brings the
/// next into sight.
static void unpinReplicatedVariables(Kernel &K) {
  Function &F = K.entry();
  bool Changed = true;
  while (Changed) {
    Changed = false;
    InnerLoops Loops(F);
    auto IsSerialOrRead = [&](Use &U) {
      auto &By = *cast<Instruction>(U.getUser());
      return staysInSight(U) &&
             (!Loops.around(&By) || none_of(accessesOf(By), [&](Access A) {
               return A.Writes && A.Pointer == &U;
             }));
    };
    for (CallInst *Pin : findPins(F))
      if (!isa<AllocaInst>(Pin->getArgOperand(0)) || Loops.around(Pin) ||
          allUses(Pin->getArgOperand(0), IsSerialOrRead)) {
        Pin->eraseFromParent();
        Changed = true;
      }
    tidy(K, F);
  }
}

static uint32_t chooseGroupSize(Function &F) {
  uint64_t Widest = 1;
  for (CallInst *Begin : callsTo(F, Primitive::inner_begin)) {
    auto *Count = dyn_cast<ConstantInt>(Begin->getArgOperand(0));
    Widest = std::max(Widest, Count ? Count->getLimitedValue(WidestGroup)
                                    : WidestGroup);
  }
  return alignTo(Widest, GroupSizeStep);
}

namespace {
/// The operands of item_element and of inner_index.
enum : uint8_t { Storage, Element, IndexZ, IndexY, IndexX, ElementSize };
enum : uint8_t { Axis = 1, Extent, Turn };
} // namespace

/// If Use names the element at the very indices of the inner loop around it,
/// gives the item's turn in that loop, and the loop's extents.
static Value *ownTurn(CallInst &Use, std::array<uint64_t, 3> &Extents) {
  Value *Found = nullptr;
  for (unsigned Along = 0; Along < 3; ++Along) {
    Value *Index = Use.getArgOperand(IndexX - Along);
    // The body may take its indices as `int`.
    while (isa<CastInst>(Index) && Index->getType()->isIntegerTy() &&
           Index->getType()->getIntegerBitWidth() >= 32)
      Index = cast<CastInst>(Index)->getOperand(0);
    Extents[Along] = 1;
    if (auto *Zero = dyn_cast<ConstantInt>(Index); Zero && Zero->isZero())
      continue;
    if (primitiveOf(Index) != Primitive::inner_index)
      return nullptr;
    auto *Call = cast<CallInst>(Index);
    auto *Length = dyn_cast<ConstantInt>(Call->getArgOperand(Extent));
    auto *Of = dyn_cast<ConstantInt>(Call->getArgOperand(Axis));
    if (!Length || !Of || Of->getZExtValue() != Along)
      return nullptr;
    Extents[Along] = Length->getZExtValue();
    Found = Call->getArgOperand(Turn);
  }
  return Found;
}

/// Gives each item only its own elements of a `per_item`, if every use is sure
/// to be by the item that owns the element.
static bool spreadOverItems(Kernel &K, AllocaInst &Variable) {
  InnerLoops Loops(K.entry());
  MapVector<CallInst *, Value *> Turns;
  std::optional<std::array<uint64_t, 3>> Shape;
  bool IsOwn = allUses(&Variable, [&](Use &U) {
    auto *Call = dyn_cast<CallInst>(U.getUser());
    if (primitiveOf(U.getUser()) != Primitive::item_element ||
        Call->getArgOperand(Storage) != &Variable || !Loops.around(Call))
      return false;
    std::array<uint64_t, 3> Extents{};
    Turns[Call] = ownTurn(*Call, Extents);
    auto *Count = dyn_cast<ConstantInt>(Loops.around(Call)->getArgOperand(0));
    bool CoversLoop =
        Turns[Call] && Count &&
        Count->getZExtValue() == Extents[0] * Extents[1] * Extents[2];
    if (!Shape)
      Shape = Extents;
    return CoversLoop && Shape == Extents && allUses(Call, staysInSight);
  });
  if (!IsOwn || !Shape)
    return false;

  assert(K.Form.group_size != 0);
  uint64_t Size =
      cast<ConstantInt>(Turns.front().first->getArgOperand(ElementSize))
          ->getZExtValue();
  uint64_t Slots =
      divideCeil((*Shape)[0] * (*Shape)[1] * (*Shape)[2], K.Form.group_size);
  IRBuilder<> B(&Variable);
  Type *Slot = ArrayType::get(B.getInt8Ty(), Size);
  AllocaInst *Own = B.CreateAlloca(ArrayType::get(Slot, Slots));
  Own->setAlignment(Variable.getAlign());
  for (auto [Call, ItemTurn] : Turns) {
    B.SetInsertPoint(Call);
    replaceAndErase(
        Call, Slots == 1 ? Own : B.CreateInBoundsGEP(Slot, Own, ItemTurn));
  }
  return true;
}

/// Gives each group its own stretch of global memory for Variables.
static void moveToScratch(Kernel &K, ArrayRef<AllocaInst *> Variables) {
  SmallVector<uint64_t> Offsets;
  uint64_t Size = 0;
  Align Strictest = LargestAlignment;
  for (AllocaInst *Variable : Variables) {
    Strictest = std::max(Strictest, Variable->getAlign());
    Offsets.push_back(alignTo(Size, Strictest));
    Size = Offsets.back() + sizeOf(*Variable);
  }
  K.Form.scratch_bytes = alignTo(Size, Strictest);
  K.remark(nullptr, "this kernel's shared variables are too large for local "
                    "memory, so some are in global memory");

  IRBuilder<> B(afterVariables(K.entry()));
  Value *Group = linearId(B, Primitive::group_id, Primitive::group_count);
  Value *Start = B.CreateMul(B.CreateZExt(Group, B.getInt64Ty()),
                             B.getInt64(K.Form.scratch_bytes));
  Value *Base = B.CreatePtrAdd(
      K.parameter(B, B.getPtrTy(GlobalSpace), rt::parameter_kind::scratch),
      Start);
  for (auto [Variable, Offset] : zip(Variables, Offsets))
    Variable->replaceAllUsesWith(B.CreateAddrSpaceCast(
        B.CreatePtrAdd(Base, B.getInt64(Offset)), Variable->getType()));
}

/// Small variables go to local memory first; the rest go to global scratch.
static void moveToSharedMemory(Kernel &K, ArrayRef<AllocaInst *> Variables) {
  std::multimap<uint64_t, AllocaInst *> BySize;
  for (AllocaInst *Variable : Variables)
    BySize.emplace(sizeOf(*Variable), Variable);
  constexpr uint64_t RoomForBroadcasts = 256;
  uint64_t Used = RoomForBroadcasts;
  for (CallInst *Call : callsTo(K.entry(), Primitive::local_memory))
    if (auto *Size = dyn_cast<ConstantInt>(Call->getArgOperand(0)))
      Used += alignTo(Size->getZExtValue(), LargestAlignment);

  SmallVector<AllocaInst *> TooLarge;
  for (auto [Size, Variable] : BySize) {
    Used += alignTo(Size, LargestAlignment);
    if (Used > LocalMemoryBudget) {
      TooLarge.push_back(Variable);
      continue;
    }
    GlobalVariable *Shared = K.localVariable(Size, Variable->getAlign());
    replaceAndErase(
        Variable, ConstantExpr::getAddrSpaceCast(Shared, Variable->getType()));
  }
  if (!TooLarge.empty())
    moveToScratch(K, TooLarge);
}

void ferry::shareGroupVariables(Kernel &K) {
  Function &F = K.entry();
  InnerLoops Loops(F);
  for (CallInst *Begin : callsTo(F, Primitive::inner_begin)) {
    if (K.Source.Kind != rt::launch_kind::groups)
      return K.error(Begin, "'group' and 'per_item' work only inside "
                            "'parallel_groups'");
    if (Loops.around(Begin))
      return K.error(Begin, "a group's 'parallel_for', 'reduce' or 'per_item' "
                            "cannot be nested in one of its parallel loops");
  }
  if (K.Source.Kind != rt::launch_kind::groups)
    return;

  unpinReplicatedVariables(K);
  if (K.Shape == GroupShape::Wide)
    K.Form.group_size = chooseGroupSize(F);
  SmallVector<AllocaInst *> Shared;
  for (CallInst *Pin : findPins(F)) {
    auto *Variable = cast<AllocaInst>(Pin->getArgOperand(0));
    if (!isa<ConstantInt>(Variable->getArraySize()))
      return K.error(Pin,
                     "a group's serial code cannot have an array of variable "
                     "length; use a std::vector, or a ferry::local");
    Pin->eraseFromParent();
    if (!K.Form.group_size || !spreadOverItems(K, *Variable))
      Shared.push_back(Variable);
  }
  moveToSharedMemory(K, Shared);
  tidy(K, F);
}
