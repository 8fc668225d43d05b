#include "support/TypeMap.h"

#include "llvm/ADT/STLFunctionalExtras.h"

using namespace ferry;

static const TypeFacts::Field *fieldAt(const TypeMap &Types, const TypeFacts &T,
                                       uint64_t Offset) {
  // A member may lie in the tail padding of the one before it.
  const TypeFacts::Field *Found = nullptr;
  for (const TypeFacts::Field &F : T.Fields)
    if (F.Offset <= Offset && Offset < F.Offset + Types[F.Type].Size &&
        (!Found || F.Offset >= Found->Offset))
      Found = &F;
  return Found;
}

std::optional<ArrayPlace> TypeMap::arrayAt(TypeId Id, int64_t Offset) const {
  if (Offset < 0 || uint64_t(Offset) >= Types[Id].Size)
    return {};
  for (int64_t Begin = 0;;) {
    const TypeFacts &T = Types[Id];
    bool IsArray = T.Is == TypeFacts::Kind::Array;
    if (IsArray || (T.Fields.empty() && T.HasArrays))
      return ArrayPlace{Id, Begin, Begin + int64_t(T.Size),
                        IsArray ? Types[T.Target].Size : 0};
    const TypeFacts::Field *Found = fieldAt(*this, T, Offset - Begin);
    if (!Found)
      return {};
    Begin += int64_t(Found->Offset);
    Id = Found->Type;
  }
}

bool TypeMap::hasSeveralOwnPointers(TypeId Id) const {
  unsigned Count = 0;
  for (const TypeFacts::Field &F : Types[Id].Fields) {
    if (!Types[F.Type].HasPointers)
      continue;
    if (F.Name.empty() && hasSeveralOwnPointers(F.Type))
      return true;
    Count += !F.Name.empty();
  }
  return Count > 1;
}

TypePlace TypeMap::locate(TypeId Id, int64_t Offset, std::string Name) const {
  TypePlace Place{std::move(Name), 0, 0, {}, 0};
  Place.Varies = !Types[Id].Cases.empty();
  if (Offset < 0 || uint64_t(Offset) >= Types[Id].Size)
    return Place;
  bool IsInFragmentedContainer = false;
  for (uint64_t Rest = Offset;;) {
    const TypeFacts &T = Types[Id];
    Place.IsSpecialised |= T.IsSpecialised;
    Place.Varies |= !T.Cases.empty();
    IsInFragmentedContainer |= T.HasFragments;
    if (T.IsRange) {
      Place.Range = Id;
      Place.RangeOffset = Offset - Rest;
    }
    if (T.Is == TypeFacts::Kind::Array && Types[T.Target].Size) {
      // A pointer among a range's own elements does not lead to them.
      if (Place.Range && Types[*Place.Range].Target == T.Target)
        Place.Range.reset();
      Place.Name += "[" + std::to_string(Rest / Types[T.Target].Size) + "]";
      Rest %= Types[T.Target].Size;
      Id = T.Target;
      continue;
    }
    const TypeFacts::Field *Found = fieldAt(*this, T, Rest);
    if (!Found) {
      Place.Leaf = Id;
      Place.LeafOffset = Offset - Rest;
      // Only a record has room that is no known member's.
      Place.Varies &= T.Is == TypeFacts::Kind::Record && !Place.Range;
      // Its pointers lead to fragments whose extent only the address table has.
      Place.Varies |= IsInFragmentedContainer;
      return Place;
    }
    if (!Found->Name.empty() && !Place.Range) {
      if (!Place.Name.empty())
        Place.Name += Place.Name == "this" ? "->" : ".";
      Place.Name += Found->Name;
    }
    Rest -= Found->Offset;
    Id = Found->Type;
  }
}

/// Calls Visit for each member of a record that is no record itself.
static void forEachLeaf(const TypeMap &Types, TypeId Id, uint64_t Offset,
                        llvm::function_ref<void(TypeId, uint64_t)> Visit) {
  if (Types[Id].Is != TypeFacts::Kind::Record)
    return Visit(Id, Offset);
  for (const TypeFacts::Field &F : Types[Id].Fields)
    forEachLeaf(Types, F.Type, Offset + F.Offset, Visit);
}

/// A library's range has a pointer to its elements, and after that one to their
/// end, or else their number. Any other member has no name.
static std::string accessorAt(const TypeMap &Types, TypeId Range,
                              uint64_t Offset) {
  std::vector<uint64_t> Pointers, Numbers;
  bool HasOnlySizes = true;
  forEachLeaf(Types, Range, 0, [&](TypeId Leaf, uint64_t At) {
    const TypeFacts &T = Types[Leaf];
    if (T.Pointee && T.Pointee == Types[Range].Target)
      Pointers.push_back(At);
    if (T.Number)
      Numbers.push_back(At);
    HasOnlySizes &= !T.Number || T.Number == 'Q';
  });
  if (!Pointers.empty() && Pointers[0] == Offset)
    return "data()";
  if (Pointers.size() > 1 && Pointers[1] == Offset)
    return "end()";
  bool IsSize =
      Pointers.size() == 1 && HasOnlySizes && Numbers == std::vector{Offset};
  return IsSize ? "size()" : "";
}

std::string TypeMap::nameInRange(TypeId Id, int64_t Offset,
                                 std::string Name) const {
  auto Add = [&](const std::string &Member) {
    Name += (Name.empty() ? "" : Name == "this" ? "->" : ".") + Member;
  };
  // The last range on the way, unless a part of it has a name of its own.
  std::optional<std::pair<TypeId, uint64_t>> Range;
  for (uint64_t Rest = Offset;;) {
    const TypeFacts &T = Types[Id];
    if (T.IsRange)
      Range = {Id, Rest};
    if (T.Is == TypeFacts::Kind::Array && Types[T.Target].Size) {
      Name += "[" + std::to_string(Rest / Types[T.Target].Size) + "]";
      Rest %= Types[T.Target].Size;
      Id = T.Target;
      Range.reset();
      continue;
    }
    const TypeFacts::Field *Found = fieldAt(*this, T, Rest);
    if (!Found)
      break;
    if (!Found->Name.empty()) {
      Add(Found->Name);
      Range.reset();
    }
    Rest -= Found->Offset;
    Id = Found->Type;
  }
  if (!Range)
    return Name;
  std::string Accessor = accessorAt(*this, Range->first, Range->second);
  if (Accessor.empty())
    return {};
  Add(Accessor);
  return Name;
}

namespace {
/// Lists a type's numbers in order, with equal neighbours as one run.
struct NumberList {
  static constexpr size_t MostRuns = 1024;

  void add(char Letter, uint64_t Count, uint64_t Size) {
    if (Runs.empty() || Runs.back().first != Letter)
      Runs.emplace_back(Letter, 0);
    Runs.back().second += Count;
    End += Count * Size;
  }
  void skipTo(uint64_t Offset) {
    if (Offset > End)
      add('x', Offset - End, 1);
  }
  void visit(const TypeMap &Types, TypeId Id, uint64_t Offset) {
    const TypeFacts &T = Types[Id], &Element = Types[T.Target];
    bool IsArray = T.Is == TypeFacts::Kind::Array && Element.Size;
    if (T.Number || (IsArray && Element.Number)) {
      skipTo(Offset);
      const TypeFacts &Leaf = IsArray ? Element : T;
      return add(Leaf.Number, T.Size / Leaf.Size, Leaf.Size);
    }
    for (uint64_t At = 0; IsArray && At < T.Size && Runs.size() < MostRuns;
         At += Element.Size)
      visit(Types, T.Target, Offset + At);
    for (const TypeFacts::Field &F : T.Fields)
      if (Offset + F.Offset >= End)
        visit(Types, F.Type, Offset + F.Offset);
  }

  std::vector<std::pair<char, uint64_t>> Runs;
  uint64_t End = 0;
};
} // namespace

std::string TypeMap::describeNumbers(TypeId Id) const {
  // An array, bare or in a wrapper, repeats its element.
  for (TypeId Inner = Id;;) {
    const TypeFacts &T = Types[Inner];
    if (T.Is == TypeFacts::Kind::Array && T.Size > 64)
      Id = Inner = T.Target;
    else if (T.Fields.size() == 1 && Types[T.Fields[0].Type].Size == T.Size)
      Inner = T.Fields[0].Type;
    else
      break;
  }
  NumberList List;
  List.visit(*this, Id, 0);
  if (List.Runs.empty())
    return {};
  List.skipTo(Types[Id].Size);
  std::string Text;
  for (auto [Letter, Count] : List.Runs)
    Text += (Count == 1 ? "" : std::to_string(Count)) + Letter;
  return Text;
}
