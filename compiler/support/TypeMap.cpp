#include "support/TypeMap.h"

using namespace ferry;

TypePlace TypeMap::locate(TypeId Id, int64_t Offset, std::string Name) const {
  TypePlace Place{std::move(Name), 0, {}, 0};
  if (Offset < 0 || uint64_t(Offset) >= Types[Id].Size)
    return Place;
  for (uint64_t Rest = Offset;;) {
    const TypeFacts &T = Types[Id];
    Place.IsSpecialised |= T.IsSpecialised;
    if (T.IsRange) {
      Place.Range = Id;
      Place.RangeOffset = Offset - Rest;
    }
    if (T.Is == TypeFacts::Kind::Array && Types[T.Target].Size) {
      Place.Name += "[" + std::to_string(Rest / Types[T.Target].Size) + "]";
      Rest %= Types[T.Target].Size;
      Id = T.Target;
      continue;
    }
    // A member may lie in the tail padding of the one before it.
    const TypeFacts::Field *Found = nullptr;
    for (const TypeFacts::Field &F : T.Fields)
      if (F.Offset <= Rest && Rest < F.Offset + Types[F.Type].Size &&
          (!Found || F.Offset >= Found->Offset))
        Found = &F;
    if (!Found) {
      Place.Leaf = Id;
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
