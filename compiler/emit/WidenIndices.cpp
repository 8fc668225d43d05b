// A CPU's vectoriser loads a row at once only if it sees that neighbouring
// items have neighbouring addresses. SPIR-V 1.0 cannot say that an `int` does
// not overflow, so for a CPU each index is worked out again in 64 bits.

#include "emit/Emit.h"
#include "emit/Expressions.h"
#include "support/Accesses.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace ferry;

/// The flat index that V is cut from, or null.
static Value *flatIndexIn(const Kernel &K, Value *V) {
  Value *Whole = nullptr;
  bool IsCut =
      (match(V, m_Trunc(m_Value(Whole))) && V->getType()->isIntegerTy(32)) ||
      match(V, m_And(m_Value(Whole), m_SpecificInt(0xffffffff))) ||
      match(V, m_AShr(m_Shl(m_Value(Whole), m_SpecificInt(32)),
                      m_SpecificInt(32)));
  return IsCut && K.FlatIndices.contains(Whole) ? Whole : nullptr;
}

/// The same number as V with its sign, in new code of 64 bits.
static Value *widen(const Kernel &K, Value *V, IRBuilderBase &B,
                    unsigned Depth = 6) {
  if (Value *Index = flatIndexIn(K, V))
    return Index;
  Value *Narrow = nullptr;
  if (match(V, m_SExtLike(m_Value(Narrow))))
    return widen(K, Narrow, B, Depth);
  if (!Depth || !isExactSum(V))
    return B.CreateSExt(V, B.getInt64Ty());
  auto *Op = cast<BinaryOperator>(V);
  Value *Left = widen(K, Op->getOperand(0), B, Depth - 1);
  return B.CreateBinOp(Op->getOpcode() == Instruction::Or ? Instruction::Add
                                                          : Op->getOpcode(),
                       Left, widen(K, Op->getOperand(1), B, Depth - 1));
}

/// Whether an offset is made of an `int` that widen() sees into.
static bool isNarrow(const Kernel &K, Value *V, unsigned Depth = 6) {
  Value *Narrow = nullptr;
  if (flatIndexIn(K, V))
    return true;
  if (match(V, m_SExtLike(m_Value(Narrow))))
    return flatIndexIn(K, Narrow) || isExactSum(Narrow);
  return Depth && isExactSum(V) &&
         any_of(cast<User>(V)->operand_values(),
                [&](Value *Term) { return isNarrow(K, Term, Depth - 1); });
}

void ferry::widenIndices(Kernel &K) {
  const size_t Knob = K.Form.knobs.size();
  for (GetElementPtrInst *Element : collect<GetElementPtrInst>(K.entry())) {
    Value *Offset = Element->getOperand(1);
    if (spaceOf(Element) == PrivateSpace || !isNarrow(K, Offset))
      continue;
    K.Form.knobs.resize(Knob + 1, {rt::knob_kind::wide_indices});
    IRBuilder<> B(Element);
    // The variant must know that it is 1.
    Value *Mask = callBuildConstant(B, rt::mask_constant(Knob));
    Value *Bits = callBuildConstant(B, rt::bits_constant(Knob));
    Value *IsOn = B.CreateICmpEQ(B.CreateOr(Mask, Bits), B.getInt64(1));
    Element->setOperand(1, B.CreateSelect(IsOn, widen(K, Offset, B), Offset));
  }
}
