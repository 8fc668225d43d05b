#include "capture/Capture.h"

using namespace llvm;
using namespace ferry;
using rt::member;
using rt::member_kind;

/// A bare array, or a library's wrapper of one. A class of the user's may be a
/// base of something larger.
static bool isArray(const TypeMap &Types, TypeId Id) {
  const TypeFacts &T = Types[Id];
  if (T.Fields.size() == 1 && T.Fields[0].Name.empty())
    return isArray(Types, T.Fields[0].Type);
  return T.Is == TypeFacts::Kind::Array;
}

static member_kind kindWithHostFunction(const TypeFacts &T) {
  if (T.IsRange)
    return member_kind::range;
  if (T.Is == TypeFacts::Kind::Fragments)
    return member_kind::fragments;
  return T.Is == TypeFacts::Kind::Held ? member_kind::held : member_kind::whole;
}

namespace {

class MemberLister {
public:
  /// It leaves out each field that has none of the bytes in Wanted, if given.
  MemberLister(KernelSource &Source,
               std::optional<ArrayRef<rt::byte_span>> Wanted)
      : Source(Source), Types(Source.S.Types), Wanted(Wanted) {}

  rt::layout layoutOf(TypeId Id) {
    visit(Id, 0, /*IsLink=*/false);
    bool HasWholes = any_of(
        Members, [](const member &M) { return M.kind == member_kind::whole; });
    return {Types[Id].Size, std::move(Members), HasWholes};
  }

private:
  void addOwnMember(TypeId Id, uint64_t Offset);
  void visit(TypeId Id, uint64_t Offset, bool IsLink);
  bool isWanted(uint64_t Offset, uint64_t Size) const {
    return !Wanted || any_of(*Wanted, [&](rt::byte_span Bytes) {
      return Bytes.begin < int64_t(Offset + Size) &&
             int64_t(Offset) < Bytes.end;
    });
  }

  KernelSource &Source;
  const TypeMap &Types;
  std::optional<ArrayRef<rt::byte_span>> Wanted;
  std::vector<member> Members;
};

} // namespace

void MemberLister::addOwnMember(TypeId Id, uint64_t Offset) {
  const TypeFacts &T = Types[Id];
  auto Add = [&](member_kind Kind) -> member & {
    int32_t Layout = layoutIndex(Source, T.Target);
    return Members.emplace_back(member{Kind, Offset, 1, Types[T.Target].Size,
                                       Layout, rt::none, T.OwnsElements,
                                       Types.describeNumbers(T.Target)});
  };
  if (Function *Extent = Source.ExtentFunctions.lookup(Id))
    Add(kindWithHostFunction(T)).symbol = Source.symbolIndex(Extent);
  else if (T.Is == TypeFacts::Kind::Reference)
    Add(member_kind::reference).owns_elements = isArray(Types, T.Target);
  else if (T.Is == TypeFacts::Kind::Pointer)
    Add(member_kind::pointer);
  else if (T.Is == TypeFacts::Kind::VirtualBase)
    Add(member_kind::virtual_base).count = T.VTableSlot;
  else if (T.Is == TypeFacts::Kind::Array && Types[T.Target].Size)
    Add(member_kind::nested).count = T.Size / Types[T.Target].Size;
}

/// A link is a container's own pointer to one of its fragments, which are all
/// found without it.
void MemberLister::visit(TypeId Id, uint64_t Offset, bool IsLink) {
  const TypeFacts &T = Types[Id];
  if (!T.HasPointers || T.IsLocal ||
      (IsLink && T.Is == TypeFacts::Kind::Pointer))
    return;
  addOwnMember(Id, Offset);
  for (TypeId Case : T.Cases)
    addOwnMember(Case, Offset);
  for (const TypeFacts::Field &F : T.Fields) {
    // A range of the user's own may hold more than its elements.
    bool IsUsers = !F.Name.empty();
    if ((!T.IsRange || IsUsers) &&
        isWanted(Offset + F.Offset, Types[F.Type].Size))
      visit(F.Type, Offset + F.Offset, (IsLink || T.HasFragments) && !IsUsers);
  }
}

int32_t ferry::layoutIndex(KernelSource &Source, TypeId Type) {
  if (!Source.S.Types[Type].HasPointers)
    return rt::none;
  auto [It, IsNew] = Source.LayoutOf.try_emplace(Type, Source.Layouts.size());
  int32_t Index = It->second;
  if (IsNew) {
    // The type may lead back to itself, so it needs its index first.
    Source.Layouts.emplace_back();
    rt::layout Layout = MemberLister(Source, std::nullopt).layoutOf(Type);
    Source.Layouts[Index] = std::move(Layout);
  }
  return Index;
}

int32_t ferry::partialLayoutIndex(KernelSource &Source, TypeId Type,
                                  ArrayRef<rt::byte_span> Wanted) {
  int32_t Whole = layoutIndex(Source, Type);
  if (Whole == rt::none)
    return Whole;
  rt::layout Part = MemberLister(Source, Wanted).layoutOf(Type);
  if (Part.members.size() == Source.Layouts[Whole].members.size())
    return Whole;
  Source.Layouts.push_back(std::move(Part));
  return int32_t(Source.Layouts.size() - 1);
}
