#include "import/Classes.h"

#include "import/Globals.h"
#include "import/Import.h"
#include "import/SupportLibrary.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ConstantFolding.h"

using namespace llvm;
using namespace ferry;

static constexpr int64_t WordSize = 8;

static Constant *wordAt(GlobalVariable &Table, int64_t Place) {
  return ConstantFoldLoadFromConst(Table.getInitializer(), Table.getType(),
                                   APInt(64, Place), Table.getDataLayout());
}

static std::optional<int64_t> numberAt(GlobalVariable &Table, int64_t Place) {
  auto *Number = dyn_cast_or_null<ConstantInt>(ConstantFoldCastOperand(
      Instruction::PtrToInt, wordAt(Table, Place),
      Type::getInt64Ty(Table.getContext()), Table.getDataLayout()));
  return Number ? std::optional(Number->getSExtValue()) : std::nullopt;
}

/// Each follows the way back to the complete object, and a type_info.
static SmallVector<AddressPoint> addressPointsOf(GlobalVariable &Table) {
  SmallVector<AddressPoint> Points;
  auto Size =
      int64_t(Table.getDataLayout().getTypeAllocSize(Table.getValueType()));
  for (int64_t Place = 2 * WordSize; Place <= Size; Place += WordSize)
    if (auto *Info =
            dyn_cast_or_null<GlobalVariable>(wordAt(Table, Place - WordSize)))
      if (std::optional<int64_t> Back = numberAt(Table, Place - 2 * WordSize))
        Points.push_back({&Table, Place, -*Back, Info});
  return Points;
}

Constant *AddressPoint::address(Kernel &K) const {
  IRBuilder<> B(K.context());
  return importConstant(K, ConstantExpr::getGetElementPtr(B.getInt8Ty(), Table,
                                                          B.getInt64(Place)));
}

SmallVector<GlobalVariable *> ferry::visibleVTables(Kernel &K) {
  SmallVector<GlobalVariable *> Tables;
  StringSet<> Seen;
  for (Module *M : visibleModules(K))
    for (GlobalVariable &G : M->globals()) {
      // An object has one of the second kind while its bases are constructed.
      StringRef Name = G.getName();
      bool IsVTable = Name.starts_with("_ZTV") || Name.starts_with("_ZTC");
      if (IsVTable && G.hasDefinitiveInitializer() && Seen.insert(Name).second)
        Tables.push_back(&G);
    }
  return Tables;
}

SmallVector<AddressPoint> ferry::visibleAddressPoints(Kernel &K) {
  SmallVector<AddressPoint> Points;
  for (GlobalVariable *Table : visibleVTables(K))
    Points.append(addressPointsOf(*Table));
  return Points;
}

GlobalVariable *ferry::findTypeInfo(Kernel &K, StringRef Type) {
  auto *Own = dyn_cast_or_null<GlobalVariable>(findGlobal(K, Type));
  if (!Own || !Own->hasInitializer())
    Own = standardExceptions(K.Source).getNamedGlobal(Type);
  return Own && Own->hasInitializer() ? Own : nullptr;
}

CompleteObject::CompleteObject(Kernel &K, StringRef Type, GlobalVariable *Table)
    : K(K), Table(Table) {
  add(Type, 0);
}

size_t CompleteObject::indexOf(StringRef Type, int64_t Offset) const {
  auto IsIt = [&](const Part &P) {
    return P.Type == Type && P.Offset == Offset;
  };
  return find_if(Parts, IsIt) - Parts.begin();
}

std::optional<int64_t> CompleteObject::virtualOffset(int64_t Derived,
                                                     int64_t Slot) const {
  if (Table && Table->hasInitializer())
    for (const AddressPoint &Point : addressPointsOf(*Table))
      if (Point.Offset == Derived)
        return numberAt(*Table, Point.Place + Slot);
  return {};
}

size_t CompleteObject::add(StringRef Type, int64_t Offset) {
  size_t Index = indexOf(Type, Offset);
  if (Index != Parts.size())
    return Index;
  GlobalVariable *Info = findTypeInfo(K, Type);
  Parts.push_back({Type, Offset, /*IsKnown=*/Info != nullptr});
  if (!Info)
    return Index;

  // After a vtable and a name, a type_info has one plain base; or flags, a
  // count, and each base with a word that describes it.
  constexpr unsigned OnlyBase = 2, FirstOfMany = 4;
  constexpr int64_t IsVirtual = 1, IsPublic = 2, OffsetShift = 8;
  Constant *Words = Info->getInitializer();
  auto AddBase = [&](unsigned Word, int64_t Distance, bool Public) {
    size_t Base = add(Words->getOperand(Word)->getName(), Offset + Distance);
    Parts[Index].Bases.emplace_back(Base, Public);
  };
  if (Words->getNumOperands() == OnlyBase + 1)
    AddBase(OnlyBase, 0, true);
  for (unsigned N = FirstOfMany; N + 1 < Words->getNumOperands(); N += 2) {
    int64_t Flags =
        llvm::cast<ConstantInt>(Words->getOperand(N + 1))->getSExtValue();
    std::optional<int64_t> Distance = Flags >> OffsetShift;
    if (Flags & IsVirtual)
      Distance = virtualOffset(Offset, Flags >> OffsetShift);
    if (Distance)
      AddBase(N, *Distance, Flags & IsPublic);
    else
      Parts[Index].IsKnown = false;
  }
  return Index;
}

bool CompleteObject::mayHaveOtherBases(StringRef Except) const {
  return any_of(Parts,
                [&](const Part &P) { return !P.IsKnown && P.Type != Except; });
}

bool CompleteObject::has(StringRef Type, int64_t Offset) const {
  return indexOf(Type, Offset) != Parts.size();
}

bool CompleteObject::leadsTo(size_t Derived, size_t Base,
                             bool MustBePublic) const {
  return Derived == Base || any_of(Parts[Derived].Bases, [&](auto Next) {
           return (Next.second || !MustBePublic) &&
                  leadsTo(Next.first, Base, MustBePublic);
         });
}

std::optional<int64_t> CompleteObject::findPublic(StringRef Type) const {
  auto IsIt = [&](const Part &P) { return P.Type == Type; };
  size_t Index = find_if(Parts, IsIt) - Parts.begin();
  if (count_if(Parts, IsIt) != 1 || !leadsTo(0, Index, /*MustBePublic=*/true))
    return {};
  return Parts[Index].Offset;
}

std::optional<int64_t> CompleteObject::cast(StringRef From, int64_t Offset,
                                            StringRef To) const {
  size_t Start = indexOf(From, Offset);
  SmallVector<size_t> Derived;
  for (auto [Index, P] : enumerate(Parts))
    if (P.Type == To && leadsTo(Index, Start, /*MustBePublic=*/false))
      Derived.push_back(Index);
  if (Derived.size() == 1 && leadsTo(Derived[0], Start, /*MustBePublic=*/true))
    return Parts[Derived[0]].Offset;
  // A cast across goes by way of the complete object.
  return leadsTo(0, Start, /*MustBePublic=*/true) ? findPublic(To)
                                                  : std::nullopt;
}
