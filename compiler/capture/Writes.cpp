// What a kernel may write. `const` counts for nothing here: memory may have
// other names, and mutable members.

#include "capture/Planner.h"

using namespace llvm;
using namespace ferry;
using rt::capture_kind;

/// A view may be moved, but a container's elements belong to the host, unless
/// the heap is managed. Then its extent changes with any of its members.
void Planner::refuseResizing(Instruction &At, unsigned Index, int64_t Offset) {
  TypePlace Place =
      Types.locate(Nodes[Index].Type, Offset, Captures[Index].name);
  if (!Place.Range)
    return;
  const TypeFacts &Range = Types[*Place.Range];
  bool IsLibrarys =
      all_of(Range.Fields, [](auto &Field) { return Field.Name.empty(); });
  if (!IsLibrarys || (Range.IsView && !Range.IsLocal))
    return;
  if (!K.Source.S.IsManaged || Range.IsLocal)
    return K.error(
        &At,
        "a kernel cannot resize or reassign the captured container '" +
            Place.Name + "'; give it its size before the launch" +
            (Range.IsLocal ? "" : ", or build with the package ferry-managed"));
  auto Begin = int64_t(Place.RangeOffset);
  Captures[Index].may_write_pointers = true;
  Captures[Index].risky_writes.push_back({Begin, Begin + int64_t(Range.Size)});
}

/// Whether a write to an object may change a promoted pointer, or a value that
/// another capture promotes because it is a lambda's.
bool Planner::isRisky(unsigned Index, const ObjectAccess &A) const {
  TypeId Type = Nodes[Index].Type;
  bool IsPlainNumbers = !Type && !Captures[Index].element.empty();
  return Types[Type].HasLambda ||
         (A.MayWritePointer && !IsPlainNumbers && holdsPointer(Index, A));
}

/// An indexed access must be as the source has it.
void Planner::noteRisk(unsigned Index, const ObjectAccess &A) {
  rt::capture &C = Captures[Index];
  if (!isRisky(Index, A))
    return;
  if (!A.isIndexed())
    return C.risky_writes.push_back(bytesOf(A));
  std::optional<ArrayPlace> Array = arrayOf(Index, A);
  if (!Array)
    C.risky_writes.push_back({0, int64_t(C.size)});
  else if (Types[Array->Type].HasPointers)
    C.risky_writes.push_back({Array->Begin, Array->End});
}

/// Some writes matter to a promoted pointer whatever they store. A view whose
/// size changes no longer has the extent that the launch found, and any member
/// of a union may change another.
void Planner::noteWriteBesidePointer(unsigned Index, int64_t Offset) {
  TypePlace Place = Types.locate(Nodes[Index].Type, Offset);
  const TypeFacts &Leaf = Types[Place.Leaf];
  rt::byte_span Bytes;
  if (Place.Range && Types[*Place.Range].IsView) {
    auto Begin = int64_t(Place.RangeOffset);
    Bytes = {Begin, Begin + int64_t(Types[*Place.Range].Size)};
  } else if (Leaf.isUnion() && Leaf.HasPointers) {
    auto Begin = int64_t(Place.LeafOffset);
    Bytes = {Begin, Begin + int64_t(Leaf.Size)};
  } else {
    return;
  }
  Captures[Index].may_write_pointers = true;
  Captures[Index].risky_writes.push_back(Bytes);
}

/// The optimiser makes numbers of the bytes that a small `memcpy` moves, and an
/// index of a choice among members.
void Planner::noteWritesInSource(unsigned Index) {
  auto Seen = K.Uses.find(Nodes[Index].Path);
  if (Seen == K.Uses.end())
    return;
  for (const ObjectAccess &Original : Seen->second.Accesses) {
    if (!Original.MayWritePointer)
      continue;
    Captures[Index].may_write_pointers = true;
    if (isObject(Index))
      noteRisk(Index, Original);
  }
}

/// A search in a map or a list gives a stored pointer or the container's end.
/// A write to the element then only seems to reach what follows the container.
void Planner::noteWrite(Instruction &I, unsigned Index, const ObjectAccess &A,
                        bool MayBeStoredPointer) {
  rt::capture &C = Captures[Index];
  if (!std::exchange(C.written, true))
    noteWritesInSource(Index);
  C.may_write_pointers |= A.MayWritePointer;
  if (!isObject(Index))
    return;
  noteWriteBesidePointer(Index, A.Min);
  noteWriteBesidePointer(Index, A.Max);
  Node &N = Nodes[Index];
  if (!A.isIndexed()) {
    N.Writes.push_back(bytesOf(A));
    noteRisk(Index, A);
    if (A.Min == A.Max && !MayBeStoredPointer)
      refuseResizing(I, Index, A.Min);
    return;
  }

  N.IsWrittenAnywhere = true;
  if (isa<StoreInst>(I) && I.getOperand(0)->getType()->isPointerTy() &&
      !MayBeStoredPointer)
    refuseResizing(I, Index, A.Min);
  // Without the source's word, only the whole object is sure to hold it.
  bool SourceTells = allSourceUses(Index) && !Types[N.Type].HasLambda;
  if (!SourceTells && isRisky(Index, A))
    C.risky_writes.push_back({0, int64_t(C.size)});
}

void Planner::findWrites(const Origins &Roots) {
  forEachAccess(Roots, [&](Instruction &I, const Access &A, unsigned Index,
                           const Origin &O) {
    if (A.Writes)
      noteWrite(
          I, Index, describeAccess(I, A, O),
          any_of(Roots.of(*A.Pointer), [](auto &One) { return !One.Root; }));
  });
}

static Align alignmentOfWrite(const Instruction &I) {
  if (const auto *Memory = dyn_cast<MemIntrinsic>(&I))
    return Memory->getDestAlign().valueOrOne();
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->getAlign();
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return Exchange->getAlign();
  return cast<StoreInst>(I).getAlign();
}

/// The runtime compares whole units to find what the kernel has changed.
void Planner::findWriteUnit(const Origins &Roots) {
  auto MayBeHosts = [&](const Origin &O) {
    auto Index = O.Root ? Kernel::captureOf(O.Root) : std::nullopt;
    return !O.Root || (Index && Captures[*Index].kind != capture_kind::local);
  };
  Align Unit(sizeof(uint64_t));
  for (auto All = collect(K); Instruction &I : make_pointee_range(All))
    for (const Access &A : accessesOf(I))
      if (A.Writes && any_of(Roots.of(*A.Pointer), MayBeHosts))
        Unit = commonAlignment(std::min(Unit, alignmentOfWrite(I)),
                               A.Size.value_or(1));
  K.Form.write_unit = Unit.value();
}
