// If a kernel follows a pointer of unknown origin, finds the captures that it
// might have come from or might lead to. They are `deep`.

#include "capture/Planner.h"

#include "capture/Capture.h"
#include "import/Globals.h"

using namespace llvm;
using namespace ferry;
using rt::capture_kind;

bool Planner::holdsPointer(unsigned Index, const ObjectAccess &A) const {
  const Node &N = Nodes[Index];
  constexpr int64_t PointerSize = sizeof(void *);
  if (!N.Type)
    return !A.Size || *A.Size >= PointerSize || A.MayWritePointer;
  if (!Types[N.Type].HasPointers)
    return false;
  if (!isObject(Index) || A.isIndexed())
    return true;
  rt::byte_span Bytes = bytesOf(A);
  for (int64_t At = Bytes.begin; At < Bytes.end; At += PointerSize)
    if (TypePlace Place = Types.locate(N.Type, At);
        Place.Varies || Types[Place.Leaf].HasPointers)
      return true;
  return false;
}

/// Whether the type has bytes in which a program may keep any object: an array
/// of characters, or a union.
static bool hasUntypedBytes(const TypeMap &Types, TypeId Id) {
  const TypeFacts &T = Types[Id];
  if (T.Size < sizeof(void *))
    return false;
  if (T.Is == TypeFacts::Kind::Array)
    return Types[T.Target].Size == 1 || hasUntypedBytes(Types, T.Target);
  if (T.isUnion())
    return true;
  return any_of(T.Fields, [&](const TypeFacts::Field &F) {
    return hasUntypedBytes(Types, F.Type);
  });
}

/// Whether the launch may find a pointer in the capture where its type shows
/// none. Only ferry-managed looks at the bytes themselves.
bool Planner::mayHidePointer(unsigned Index) const {
  TypeId Type = Nodes[Index].Type;
  bool IsRangeOfBytes = !isObject(Index) && Types[Type].Size == 1;
  return K.Source.S.IsManaged &&
         (IsRangeOfBytes || hasUntypedBytes(Types, Type));
}

static bool movesWords(const Instruction &I) {
  return isa<MemIntrinsic>(I) || I.getType()->isIntegerTy(64) ||
         I.getType()->isIntegerTy(128);
}

void Planner::findHoldersOfPointers(const Origins &Roots) {
  for (Value *Root : Roots.exposed())
    if (auto Index = Kernel::captureOf(Root);
        Index && Captures[*Index].kind != capture_kind::local)
      Reachable.insert(*Index);
  bool MakesPointers = !collect<IntToPtrInst>(K).empty();
  forEachAccess(Roots, [&](Instruction &I, const Access &A, unsigned Index,
                           const Origin &O) {
    if (Captures[Index].kind == capture_kind::local)
      return;
    bool MovesPointer =
        movesWords(I) && (MakesPointers || mayHidePointer(Index) ||
                          holdsPointer(Index, describeAccess(I, A, O)));
    if (I.getType()->isPointerTy() || MovesPointer)
      Reachable.insert(Index);
  });
}

/// The bytes of the fragmented container that has Offset inside it, past its
/// start.
static std::optional<rt::byte_span> containerAround(const TypeMap &Types,
                                                    TypeId Id, int64_t Offset) {
  const TypeFacts &T = Types[Id];
  if (Offset <= 0 || Offset >= int64_t(T.Size))
    return {};
  if (T.HasFragments)
    return rt::byte_span{0, int64_t(T.Size)};
  for (const TypeFacts::Field &F : T.Fields)
    if (auto Start = int64_t(F.Offset);
        auto Bytes = containerAround(Types, F.Type, Offset - Start))
      return rt::byte_span{Start + Bytes->begin, Start + Bytes->end};
  return {};
}

/// A search gives a node or the container's end, which lies in the container
/// and has no element. If Pointer is an offset from such a choice, it uses no
/// more of the object at Root than that container.
static std::optional<rt::byte_span>
searchedContainer(const TypeMap &Types, TypeId Type, const Origins &Roots,
                  Value *Root, Value *Pointer) {
  while (auto *Element = dyn_cast<GetElementPtrInst>(Pointer))
    Pointer = Element->getPointerOperand();
  for (const Origin &O : Roots.of(Pointer))
    if (O.Root == Root && O.Min == O.Max && !O.Stride)
      return containerAround(Types, Type, O.Min);
  return {};
}

/// A kernel that searches one of an object's maps has no need of its other
/// containers. If a stored pointer leads back to the object, the launch comes
/// to it by that pointer, and with its whole layout.
void Planner::leaveOutUnusedMembers(const Origins &Roots) {
  DenseSet<unsigned> UsedAnywhere;
  for (Value *Root : Roots.exposed())
    if (auto Index = Kernel::captureOf(Root))
      UsedAnywhere.insert(*Index);
  DenseMap<unsigned, SmallVector<rt::byte_span>> Used;
  forEachAccess(Roots, [&](Instruction &I, const Access &A, unsigned Index,
                           const Origin &O) {
    if (!I.getType()->isPointerTy() && !movesWords(I))
      return;
    ObjectAccess Place = describeAccess(I, A, O);
    if (auto Container = searchedContainer(Types, Nodes[Index].Type, Roots,
                                           O.Root, *A.Pointer))
      Used[Index].push_back(*Container);
    else if (Place.isIndexed())
      UsedAnywhere.insert(Index);
    else
      Used[Index].push_back(bytesOf(Place));
  });
  for (unsigned Index : Reachable) {
    // A root's layout also tells the launch where raw pointers may lead.
    bool IsRoot = Captures[Index].parent == rt::none;
    if (isObject(Index) && !IsRoot && !UsedAnywhere.contains(Index))
      Captures[Index].layout =
          partialLayoutIndex(K.Source, Nodes[Index].Type, Used[Index]);
  }
}

/// A constant table's pointers lead to other globals.
void Planner::addTargetsOfConstants() {
  SetVector<Constant *> Parts;
  for (GlobalVariable &G : K.M->globals())
    if (Globals.contains(&G) && Reachable.contains(Globals[&G]))
      Parts.insert(&G);
  for (size_t I = 0; I < Parts.size(); ++I) {
    if (auto *G = dyn_cast<GlobalVariable>(Parts[I])) {
      bool IsTypeInfo = G->getName().starts_with("_ZTI");
      if (IsTypeInfo || !hostGlobal(K, *G))
        continue;
      captureGlobal(*G);
      Reachable.insert(Globals[G]);
    }
    if (!isa<Function>(Parts[I]))
      for (Value *Operand : Parts[I]->operands())
        Parts.insert(cast<Constant>(Operand));
  }
}

void Planner::findIndirectUses(const Origins &Roots) {
  Instruction *FirstAccess = nullptr;
  bool Writes = false, WritesPointers = false;
  for (auto All = collect(K); Instruction &I : make_pointee_range(All))
    for (const Access &A : accessesOf(I)) {
      if (all_of(Roots.of(*A.Pointer), [](auto &O) { return O.Root; }))
        continue;
      FirstAccess = FirstAccess ? FirstAccess : &I;
      Writes |= A.Writes;
      WritesPointers |= A.Writes && mayWritePointer(I);
    }
  if (!FirstAccess)
    return;
  if (K.Source.IsCuda && !K.Form.checked) {
    K.Form.trusts_addresses = true;
    K.Form.distinct = false;
    K.Form.indirect_writes = Writes;
    return;
  }
  findHoldersOfPointers(Roots);
  // In CUDA, any number may be a buffer's address.
  if (K.Source.IsCuda)
    Reachable.insert(0);
  if (Reachable.empty())
    return;
  leaveOutUnusedMembers(Roots);
  addTargetsOfConstants();

  K.remark(FirstAccess, "this follows a pointer that is stored in memory, so "
                        "each one is looked up and checked");
  K.Form.distinct = false;
  K.Form.indirect_writes = Writes;
  K.Form.indirect_pointer_writes = WritesPointers;
  for (unsigned Index : Reachable) {
    Captures[Index].deep = true;
    Nodes[Index].IsWrittenAnywhere |= Writes;
    Captures[Index].written |= Writes;
  }
}
