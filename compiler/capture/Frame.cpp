// A pointer that is loaded from memory may lead to any variable whose address
// is stored, in any function. Those variables share one frame, so that the
// pointer's offset is enough to find it. Functions that are never in progress
// together use the same part of the frame.

#include "capture/Capture.h"
#include "support/Accesses.h"
#include "support/Calls.h"
#include "support/Origins.h"

using namespace llvm;
using namespace ferry;

/// Those that an access may have to find by their address.
static SmallPtrSet<Value *, 16> findFrameVariables(Kernel &K) {
  const Origins Roots(K);
  SmallPtrSet<Value *, 16> Found;
  bool HasUnknownAccess = false;
  for (Instruction *I : collect(K))
    for (const Access &A : accessesOf(*I)) {
      auto Sources = Roots.of(*A.Pointer);
      if (all_of(Sources, [](const Origin &O) { return O.Root; }))
        continue;
      HasUnknownAccess = true;
      for (const Origin &O : Sources)
        if (isa_and_nonnull<AllocaInst>(O.Root))
          Found.insert(O.Root);
    }
  if (HasUnknownAccess)
    insertAll(Found, make_filter_range(Roots.exposed(), IsaPred<AllocaInst>));
  return Found;
}

Type *ferry::gatherFrame(Kernel &K) {
  SmallPtrSet<Value *, 16> Variables = findFrameVariables(K);
  auto Functions = K.functions();
  DenseMap<Function *, uint64_t> Ends;
  uint64_t Size = 0;
  for (Function *F : reverse(Functions)) {
    uint64_t End = 0;
    for (CallInst *Site : callSitesOf(*F))
      End = std::max(End, Ends.lookup(Site->getFunction()));
    for (AllocaInst *Variable : collect<AllocaInst>(*F)) {
      if (!Variables.contains(Variable))
        continue;
      uint64_t Offset = alignTo(End, Variable->getAlign());
      End = Offset + sizeOf(*Variable);
      IRBuilder<> B(Variable);
      replaceAndErase(Variable, B.CreatePtrAdd(itemVariable(B, FrameVariable),
                                               B.getInt64(Offset)));
    }
    Ends[F] = End;
    Size = std::max(Size, End);
  }
  return ArrayType::get(Type::getInt8Ty(K.context()), Size);
}
