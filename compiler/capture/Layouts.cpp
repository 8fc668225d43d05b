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

static void addMembers(KernelSource &Source, TypeId Id, uint64_t Offset,
                       std::vector<member> &Members) {
  const TypeMap &Types = Source.S.Types;
  const TypeFacts &T = Types[Id];
  if (!T.HasPointers || T.IsLocal)
    return;
  auto Add = [&](member_kind Kind) -> member & {
    int32_t Layout = layoutIndex(Source, T.Target);
    return Members.emplace_back(member{Kind, Offset, 1, Types[T.Target].Size,
                                       Layout, rt::none, T.OwnsElements,
                                       Types.describeNumbers(T.Target)});
  };
  if (Function *Extent = Source.ExtentFunctions.lookup(Id)) {
    Add(T.IsRange                       ? member_kind::range
        : T.Is == TypeFacts::Kind::Held ? member_kind::held
                                        : member_kind::whole)
        .symbol = Source.symbolIndex(Extent);
  } else if (T.Is == TypeFacts::Kind::Reference) {
    Add(member_kind::reference).owns_elements = isArray(Types, T.Target);
  } else if (T.Is == TypeFacts::Kind::Pointer) {
    Add(member_kind::pointer);
  } else if (T.Is == TypeFacts::Kind::Array && Types[T.Target].Size) {
    Add(member_kind::nested).count = T.Size / Types[T.Target].Size;
  }
  for (TypeId Case : T.Cases)
    addMembers(Source, Case, Offset, Members);
  // A range of the user's own may hold more than its elements.
  for (const TypeFacts::Field &F : T.Fields)
    if (!T.IsRange || !F.Name.empty())
      addMembers(Source, F.Type, Offset + F.Offset, Members);
}

int32_t ferry::layoutIndex(KernelSource &Source, TypeId Type) {
  const TypeFacts &T = Source.S.Types[Type];
  if (!T.HasPointers)
    return rt::none;
  auto [It, IsNew] = Source.LayoutOf.try_emplace(Type, Source.Layouts.size());
  int32_t Index = It->second;
  if (IsNew) {
    Source.Layouts.push_back({T.Size, {}});
    std::vector<member> Members;
    addMembers(Source, Type, 0, Members);
    Source.Layouts[Index].has_wholes = any_of(
        Members, [](const member &M) { return M.kind == member_kind::whole; });
    Source.Layouts[Index].members = std::move(Members);
  }
  return Index;
}
