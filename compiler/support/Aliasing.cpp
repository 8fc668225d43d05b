#include "support/Aliasing.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

using rt::parameter_kind;

/// Whether two different underlying objects are known to be apart.
static bool areApart(const Kernel &K, const Value *A, const Value *B) {
  auto First = Kernel::parameterOf(A), Second = Kernel::parameterOf(B);
  if (!First || !Second)
    return (First || isIdentifiedObject(A)) &&
           (Second || isIdentifiedObject(B));
  if (First->kind != Second->kind)
    return true;
  return K.Form.distinct && First->kind == parameter_kind::memory &&
         First->index != Second->index;
}

bool ferry::mayOverlap(const Kernel &K, const Value *A, const Value *B) {
  unsigned First = A->getType()->getPointerAddressSpace();
  if (First != B->getType()->getPointerAddressSpace())
    return false;
  SmallVector<const Value *, 4> Left, Right;
  getUnderlyingObjects(A, Left);
  getUnderlyingObjects(B, Right);
  return any_of(Left, [&](const Value *L) {
    return any_of(Right,
                  [&](const Value *R) { return L == R || !areApart(K, L, R); });
  });
}

bool ferry::isNeverWritten(const Kernel &K, const Value *Pointer) {
  auto P = Kernel::parameterOf(getUnderlyingObject(Pointer));
  return K.Form.distinct && P && P->kind == parameter_kind::memory &&
         !K.Form.captures[P->index].written;
}
