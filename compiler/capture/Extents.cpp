// Which bytes of each capture the device needs. A reference's type does not
// give its target's extent: that may be a base of something larger, or one of
// an array. An object that an index may leave is `loose`.

#include "capture/Planner.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace ferry;
using rt::capture_kind;

/// Null unless noteSourceUses() has seen every use of the object.
const ObjectUses *Planner::allSourceUses(unsigned Index) const {
  auto Own = K.Uses.find(Nodes[Index].Path);
  if (Own == K.Uses.end() || Own->second.Escapes)
    return nullptr;
  for (int32_t Holder = Captures[Index].parent; Holder != rt::none;
       Holder = Captures[Holder].parent)
    if (auto Uses = K.Uses.find(Nodes[Holder].Path);
        Uses == K.Uses.end() || Uses->second.HidesPointers)
      return nullptr;
  return &Own->second;
}

/// The array among the object's members that an indexed access starts in. The
/// language keeps it there.
std::optional<ArrayPlace> Planner::arrayOf(unsigned Index,
                                           const ObjectAccess &A) const {
  // A pointer that moves in a loop has its start at one of the two.
  for (int64_t Start : {A.Min, A.Max}) {
    std::optional<ArrayPlace> Array = Types.arrayAt(Nodes[Index].Type, Start);
    if (!Array)
      continue;
    // C has structs that end in an array of one, and go on past it.
    bool IsOne = Array->End - Array->Begin == int64_t(Array->ElementSize);
    bool IsLast = Array->End + int64_t(Captures[Index].alignment) >
                  int64_t(Captures[Index].size);
    if (IsOne && IsLast && Array->Begin != 0)
      continue;
    // A longer step is from one whole object to the next.
    if (int64_t(A.Stride) < Array->End - Array->Begin ||
        A.Stride == Array->ElementSize)
      return Array;
  }
  return {};
}

/// A is an indexed access in the optimised code.
bool Planner::indexMayLeave(unsigned Index, const ObjectAccess &A) const {
  if (!Captures[Index].size)
    return true;
  bool IsComplete =
      Captures[Index].parent == rt::none || Types[Nodes[Index].Type].IsPrivate;
  if (IsComplete)
    return false;
  auto Leaves = [&](const ObjectAccess &One) {
    return One.isIndexed() && !arrayOf(Index, One);
  };
  auto Seen = K.Uses.find(Nodes[Index].Path);
  if (Seen != K.Uses.end() && any_of(Seen->second.Accesses, Leaves))
    return true;
  return !allSourceUses(Index) && Leaves(A);
}

/// Whether the values that its indices can have keep an access of Size bytes in
/// the first Limit of its capture, as for `i % 3`.
static bool isBounded(Value *Pointer, uint64_t Size, uint64_t Limit) {
  ConstantRange Offsets(APInt(64, 0));
  while (auto *Element = dyn_cast<GetElementPtrInst>(Pointer)) {
    const DataLayout &DL = Element->getDataLayout();
    OffsetTerms Terms;
    APInt Constant(64, 0);
    if (!Element->collectOffset(DL, 64, Terms, Constant))
      return false;
    Offsets = Offsets.add(Constant);
    for (const auto &[Index, Scale] : Terms) {
      ConstantRange Values =
          computeConstantRange(Index, /*ForSigned=*/true)
              .intersectWith(ConstantRange::fromKnownBits(
                  computeKnownBits(Index, DL), /*IsSigned=*/true));
      Offsets = Offsets.add(Values.sextOrTrunc(64).multiply(Scale));
    }
    Pointer = Element->getPointerOperand();
  }
  return Kernel::captureOf(Pointer) && Size <= Limit &&
         Offsets.getUnsignedMax().ule(Limit - Size);
}

static void include(rt::byte_span &Span, rt::byte_span More) {
  Span = {std::min(Span.begin, More.begin), std::max(Span.end, More.end)};
}

void Planner::reach(unsigned Index, rt::byte_span Bytes) {
  include(Captures[Index].reach, Bytes);
}

void Planner::touch(unsigned Index, const ObjectAccess &A, Value *Pointer) {
  rt::capture &C = Captures[Index];
  // The optimiser moves constants between an index and its array's offset, so
  // only the whole object is sure to hold an indexed access.
  rt::byte_span Bytes =
      A.isIndexed() ? rt::byte_span{0, int64_t(C.size)} : bytesOf(A);
  if (A.isIndexed() && isObject(Index)) {
    C.is_loose |= indexMayLeave(Index, A) &&
                  !(A.Size && isBounded(Pointer, *A.Size, C.size));
    // It also makes an index of a choice among members, of any derived class.
    if (const ObjectUses *Source = allSourceUses(Index))
      for (const ObjectAccess &Original : Source->Accesses)
        if (!Original.isIndexed())
          include(Bytes, bytesOf(Original));
  }
  reach(Index, Bytes);
  if (C.accessed)
    include(Bytes, {C.begin, C.end});
  C.begin = Bytes.begin;
  C.end = Bytes.end;
  // A length that varies is as an index of bytes.
  C.stride = std::max<uint64_t>({C.stride, A.Stride, !A.Size});
  C.accessed = true;
}

void Planner::findExtents(const Origins &Roots) {
  forEachAccess(Roots, [&](Instruction &I, const Access &A, unsigned Index,
                           const Origin &O) {
    touch(Index, describeAccess(I, A, O), *A.Pointer);
  });
  // These do not count as accessed: one need not be followed at all, so it is
  // no error if it leads nowhere.
  for (unsigned Index : Reachable) {
    rt::capture &C = Captures[Index];
    C.begin = std::min<int64_t>(C.begin, 0);
    C.end = std::max(C.end, int64_t(C.size));
  }
  auto InUse = [](const rt::capture &C) {
    return C.accessed && C.kind != capture_kind::local;
  };
  if (count_if(Captures, InUse) > 1 &&
      any_of(Captures, [&](auto &C) { return InUse(C) && C.written; }))
    K.ServesAliasedLaunches = false;
}
