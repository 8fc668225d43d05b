// If a kernel follows a pointer of unknown origin, finds the captures that it
// might have come from or might lead to. They are `deep`.

#include "capture/Planner.h"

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

void Planner::findHoldersOfPointers(const Origins &Roots) {
  for (Value *Root : Roots.exposed())
    if (auto Index = Kernel::captureOf(Root);
        Index && Captures[*Index].kind != capture_kind::local)
      Reachable.insert(*Index);
  bool MakesPointers = !collect<IntToPtrInst>(F).empty();
  forEachAccess(Roots, [&](Instruction &I, const Access &A, unsigned Index,
                           const Origin &O) {
    bool LoadsPointer = I.getType()->isPointerTy();
    bool MovesWords = isa<MemIntrinsic>(I) || I.getType()->isIntegerTy(64);
    if (Captures[Index].kind != capture_kind::local &&
        (LoadsPointer ||
         (MovesWords &&
          (MakesPointers || holdsPointer(Index, describeAccess(I, A, O))))))
      Reachable.insert(Index);
  });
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
  bool Follows = false, Writes = false, WritesPointers = false;
  for (Instruction &I : instructions(F))
    for (const Access &A : accessesOf(I)) {
      if (all_of(Roots.of(*A.Pointer), [](auto &O) { return O.Root; }))
        continue;
      Follows = true;
      Writes |= A.Writes;
      WritesPointers |= A.Writes && mayWritePointer(I);
    }
  if (!Follows)
    return;
  findHoldersOfPointers(Roots);
  if (Reachable.empty())
    return;
  addTargetsOfConstants();

  K.Form.distinct = false;
  K.Form.indirect_writes = Writes;
  K.Form.indirect_pointer_writes = WritesPointers;
  for (unsigned Index : Reachable) {
    Captures[Index].deep = true;
    Nodes[Index].IsWrittenAnywhere |= Writes;
    Captures[Index].written |= Writes;
  }
}
