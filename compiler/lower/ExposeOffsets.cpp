// The optimiser writes `tile[4 * x + 1]` with an `or`, and gives each element
// an address of its own. A driver merges neighbouring accesses into a wide one
// only if it sees one base and constant offsets.

#include "lower/Passes.h"
#include "support/Accesses.h"
#include "support/Optimise.h"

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
  match(Index, m_ZExtOrSExt(m_Value(Index)));
  auto *Or = dyn_cast<PossiblyDisjointInst>(Index);
  if (!Or || Or->isDisjoint() || !match(Or, m_Or(m_Value(X), m_APInt(Bits))))
    return;
  APInt Mask = ~*Bits & ~computeKnownBits(X, Or->getDataLayout()).Zero;
  Or->setOperand(0, IRBuilder<>(Or).CreateAnd(X, Mask));
  Or->setIsDisjoint(true);
}

void ferry::exposeOffsets(Kernel &K) {
  auto Elements = collect<GetElementPtrInst>(K.entry());
  erase_if(Elements, [](Value *V) { return spaceOf(V) != LocalSpace; });
  if (Elements.empty())
    return;
  for (GetElementPtrInst *Element : Elements)
    for (Value *Index : Element->indices())
      makeDisjoint(Index);
  runPasses(K, K.entry(),
            "separate-const-offset-from-gep<lower-gep>,early-cse,adce");
}
