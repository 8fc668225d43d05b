// A load from a constant offset in a captured object is promoted: the runtime
// performs it at the launch. A pointer becomes a capture of its own, and any
// other value an argument.

#include "capture/Planner.h"

#include "support/Calls.h"

using namespace llvm;
using namespace ferry;
using rt::capture_kind;

/// Every device takes 1,024 bytes of arguments, and pointers cannot spill.
static constexpr unsigned MaxMemoryCaptures = 96;

/// The checked form promotes a pointer only if nothing can change it, and its
/// target's extent is certain. It follows the others through the address table.
bool Planner::isSafeInCheckedForm(const rt::capture &Child,
                                  const CapturePath &Path) const {
  if (Child.kind == capture_kind::pointer || Child.is_one_of_several ||
      K.Source.LooseObjects.contains(Path))
    return false;
  // The closure is the library's own variable.
  return !Child.pointer_can_change || Child.parent == 0;
}

std::optional<unsigned> Planner::childAt(unsigned Parent, int64_t Offset) {
  if (auto Known = Children.find({Parent, Offset}); Known != Children.end())
    return Known->second;
  TypePlace Place =
      Types.locate(Nodes[Parent].Type, Offset, Captures[Parent].name);
  // The kernel reads such a pointer itself, if it gets that far. Only a target
  // of an indirect call that is for another type takes a number for one.
  if (Place.Varies || Types[Place.Leaf].Number)
    return {};

  rt::capture Child;
  Child.name = Place.Name;
  Child.parent = int32_t(Parent);
  Child.offset = Offset;
  Node Facts{Nodes[Parent].Path.child(Offset)};
  const TypeFacts &Leaf = Types[Place.Leaf];
  if (Leaf.Is == TypeFacts::Kind::Reference) {
    Child.kind = capture_kind::object;
    Child.pointer_can_change = Leaf.CanBeReseated;
    Facts.Type = Leaf.Target;
  } else if (Place.Range) {
    const TypeFacts &Range = Types[*Place.Range];
    Child.kind = Range.IsLocal ? capture_kind::local : capture_kind::range;
    Child.range_offset = int64_t(Place.RangeOffset);
    Child.symbol =
        K.Source.symbolIndex(K.Source.ExtentFunctions.lookup(*Place.Range));
    Child.pointer_can_change = !Range.IsLocal;
    Child.owns_elements = Range.OwnsElements;
    Child.is_one_of_several = Types.hasSeveralOwnPointers(*Place.Range);
    Facts.Type = Range.Target;
  } else {
    Child.kind = capture_kind::pointer;
    Facts.Pointee = Leaf.Pointee;
    K.HasDoubtfulPointers |= Leaf.isUnion();
  }
  Child.size = Types[Facts.Type].Size;

  auto TakesArgument = [](const rt::capture &C) {
    return C.kind == capture_kind::range || C.kind == capture_kind::pointer;
  };
  if (TakesArgument(Child) &&
      count_if(Captures, TakesArgument) >= MaxMemoryCaptures)
    return {};
  if (K.Form.checked && !isSafeInCheckedForm(Child, Facts.Path))
    return {};
  reach(Parent, {Offset, Offset + int64_t(sizeof(void *))});
  unsigned Index = Children[{Parent, Offset}] = add(Child, Facts);
  if (Child.kind == capture_kind::range)
    K.ValueNames[{Index, 0}] =
        Types.nameInRange(Nodes[Parent].Type, Offset, Captures[Parent].name);
  return Index;
}

/// Replaces Load by Leaf's values. Its address may be a choice among constant
/// offsets in objects; the result is then the same choice among their values.
bool Planner::promote(LoadInst &Load, Promotion Leaf) {
  if (!Load.isSimple())
    return false;
  using Place = std::pair<Value *, int64_t>;
  auto Strip = [&](Value *Pointer, int64_t Offset) {
    APInt More(64, 0);
    Pointer =
        Pointer->stripAndAccumulateConstantOffsets(K.layout(), More, true);
    return Place{Pointer, Offset + More.getSExtValue()};
  };

  // Each choice must be reached with one offset, or a loop moves the pointer.
  MapVector<Value *, int64_t> Choices;
  DenseMap<Place, Value *> Values;
  SmallVector<Place> Work{Strip(Load.getPointerOperand(), 0)};
  while (!Work.empty()) {
    auto [Pointer, Offset] = Work.pop_back_val();
    if (isa<PHINode, SelectInst>(Pointer)) {
      auto [It, IsNew] = Choices.try_emplace(Pointer, Offset);
      if (It->second != Offset)
        return false;
      for (Value *Operand : cast<User>(Pointer)->operands())
        if (IsNew && Operand->getType()->isPointerTy())
          Work.push_back(Strip(Operand, Offset));
      continue;
    }
    Value *Result = nullptr;
    if (isa<ConstantPointerNull, UndefValue>(Pointer))
      Result = PoisonValue::get(Load.getType());
    else if (auto Index = Kernel::captureOf(Pointer); Index && isObject(*Index))
      Result = Leaf(*Index, Offset);
    if (!Result)
      return false;
    Values[{Pointer, Offset}] = Result;
  }

  for (auto [Choice, Offset] : Choices) {
    Instruction *Copy = cast<Instruction>(Choice)->clone();
    Copy->mutateType(Load.getType());
    Copy->insertBefore(cast<Instruction>(Choice)->getIterator());
    Values[{Choice, Offset}] = Copy;
  }
  for (auto [Choice, Offset] : Choices)
    for (Use &U : cast<User>(Values[{Choice, Offset}])->operands())
      if (U->getType()->isPointerTy())
        U.set(Values[Strip(U, Offset)]);
  replaceAndErase(&Load, Values[Strip(Load.getPointerOperand(), 0)]);
  return true;
}

/// If every call passes the same place in one capture for Arg, its function
/// asks for that place itself.
void Planner::promoteParameter(Argument &Arg) {
  if (!Arg.getType()->isPointerTy() || Arg.use_empty())
    return;
  std::set<std::pair<unsigned, int64_t>> Places;
  for (CallInst *Site : callSitesOf(*Arg.getParent())) {
    APInt Offset(64, 0);
    auto Index = Kernel::captureOf(
        Site->getArgOperand(Arg.getArgNo())
            ->stripAndAccumulateConstantOffsets(K.layout(), Offset, true));
    if (!Index)
      return;
    Places.emplace(*Index, Offset.getSExtValue());
  }
  if (Places.size() != 1)
    return;
  auto [Index, Offset] = *Places.begin();
  auto *Start = cast<Instruction>(addressOf(Index, *Arg.getParent()));
  IRBuilder<> B(Start->getNextNode());
  Arg.replaceAllUsesWith(B.CreatePtrAdd(Start, B.getInt64(Offset)));
}

void Planner::promotePointers() {
  auto Functions = K.functions();
  for (Function *F : reverse(Functions)) {
    for (Argument &Arg : F->args())
      promoteParameter(Arg);
    for (bool Changed = true; std::exchange(Changed, false);)
      for (LoadInst *Load : collect<LoadInst>(*F))
        if (Load->getType()->isPointerTy())
          Changed |= promote(*Load, [&](unsigned Index, int64_t Offset) {
            auto Child = childAt(Index, Offset);
            return Child ? addressOf(*Child, *F) : nullptr;
          });
  }
}

/// Null if the kernel might change the value. The launch checks that no other
/// capture can.
Value *Planner::promoteValue(unsigned Index, int64_t Offset, LoadInst &Load) {
  Type *Ty = Load.getType();
  const Node &N = Nodes[Index];
  auto Size = int64_t(K.layout().getTypeStoreSize(Ty));
  bool IsWritten = N.IsWrittenAnywhere || any_of(N.Writes, [&](auto Write) {
                     return Write.begin < Offset + Size && Offset < Write.end;
                   });
  if (IsWritten || (K.Form.checked && Index != 0))
    return nullptr;
  // Another capture might well be the same memory.
  bool WritesAnything = K.Form.indirect_writes ||
                        any_of(Captures, [](auto &C) { return C.written; });
  if (WritesAnything && !Types[N.Type].IsPrivate) {
    if (!K.Form.distinct)
      return nullptr;
    K.ServesAliasedLaunches = false;
  }

  TypePlace Place = Types.locate(N.Type, Offset, Captures[Index].name);
  K.ValueNames[{Index, Offset}] =
      Place.Range ? Types.nameInRange(N.Type, Offset, Captures[Index].name)
                  : Place.Name;
  if (const TypeFacts &Leaf = Types[Place.Leaf]; int64_t(Leaf.Size) == Size)
    K.ValueTypes[{Index, Offset}] = Leaf.Number;
  else if (!N.Type && Captures[Index].element.size() == 1)
    K.ValueTypes[{Index, Offset}] = Captures[Index].element[0];
  if (Place.IsSpecialised)
    K.MarkedValues.insert({Index, Offset});
  reach(Index, {Offset, Offset + Size});
  IRBuilder<> B(&*startOf(*Load.getFunction()));
  return K.parameter(B, Ty, rt::parameter_kind::value, int32_t(Index), Offset);
}

static bool fitsArgument(Type *Ty) {
  return Ty->isFloatTy() || Ty->isDoubleTy() ||
         (Ty->isIntegerTy() &&
          is_contained({8, 16, 32, 64}, Ty->getIntegerBitWidth()));
}

void Planner::promoteValues() {
  for (LoadInst *Load : collect<LoadInst>(K))
    if (fitsArgument(Load->getType()))
      promote(*Load, [&](unsigned Index, int64_t Offset) {
        return promoteValue(Index, Offset, *Load);
      });
}
