// The optimiser writes `tile[4 * x + 1]` with an `or`, and gives each element
// an address of its own. A driver merges neighbouring accesses into a wide one
// only if it sees one base and constant offsets.

#include "optimise/Optimise.h"
#include "support/Accesses.h"
#include "support/RunPasses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace ferry;

/// Turns `x | c` into `(x & ~c) + c`, with the mask that its neighbours have.
static void makeDisjoint(Value *Index) {
  Value *X = nullptr;
  const APInt *Bits = nullptr;
  if (isa<ZExtInst, SExtInst>(Index))
    Index = cast<CastInst>(Index)->getOperand(0);
  auto *Or = dyn_cast<PossiblyDisjointInst>(Index);
  if (!Or || Or->isDisjoint() || !match(Or, m_Or(m_Value(X), m_APInt(Bits))))
    return;
  APInt Mask = ~*Bits & ~computeKnownBits(X, Or->getDataLayout()).Zero;
  Or->setOperand(0, IRBuilder<>(Or).CreateAnd(X, Mask));
  Or->setIsDisjoint(true);
}

/// Spells `ptrtoint(p) + a + b` as offsets from p; null for anything else.
static Value *asPointer(Value *Sum, IRBuilderBase &B) {
  Value *Rest = nullptr, *Offset = nullptr;
  if (match(Sum, m_PtrToInt(m_Value(Rest))))
    return Rest;
  Value *Base = match(Sum, m_Add(m_Value(Rest), m_Value(Offset)))
                    ? asPointer(Rest, B)
                    : nullptr;
  return Base ? B.CreatePtrAdd(Base, Offset) : nullptr;
}

void ferry::exposeOffsets(Kernel &K) {
  auto Elements = collect<GetElementPtrInst>(K.entry());
  erase_if(Elements, [](Value *V) { return spaceOf(V) != LocalSpace; });
  if (Elements.empty())
    return;
  for (GetElementPtrInst *Element : Elements)
    for (Value *Index : Element->indices())
      makeDisjoint(Index);
  auto Casts = collect<IntToPtrInst>(K.entry());
  SmallPtrSet<Value *, 8> Earlier(Casts.begin(), Casts.end());
  runPasses(K, K.entry(), "separate-const-offset-from-gep<lower-gep>");
  // That pass may do its sums on integers, which hides the object.
  for (IntToPtrInst *Cast : collect<IntToPtrInst>(K.entry())) {
    IRBuilder<> B(Cast);
    if (!Earlier.contains(Cast))
      if (Value *Pointer = asPointer(Cast->getOperand(0), B))
        replaceAndErase(Cast, Pointer);
  }
  runPasses(K, K.entry(), "early-cse,adce");
}
