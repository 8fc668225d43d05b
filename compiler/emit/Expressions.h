#ifndef FERRY_EMIT_EXPRESSIONS_H
#define FERRY_EMIT_EXPRESSIONS_H

#include "emit/Operands.h"

#include "llvm/ADT/StringSet.h"

namespace ferry {

/// Whether V is a sum or a product that cannot wrap as a signed number.
bool isExactSum(const llvm::Value *V);

/// Spells the portable IR's values and instructions in OpenCL C. Integers are
/// unsigned, so that they wrap; an operation that needs a sign converts.
class ExpressionWriter {
public:
  explicit ExpressionWriter(Kernel &K) : Inline(findInlineOperands(K)) {}

  /// If so, I has no variable and no statement.
  bool isInline(const llvm::Instruction &I) const {
    return Inline.contains(&I);
  }
  /// A constant, an expression in brackets, or the variable that holds V.
  std::string value(const llvm::Value *V);
  /// The right-hand side for I, or the whole statement if I has no result.
  std::string expression(const llvm::Instruction &I);
  /// The helper functions that the expressions so far call.
  const std::string &helpers() const { return Helpers; }

private:
  std::string asSigned(const llvm::Value *V);
  std::string binary(const llvm::BinaryOperator &Op);
  std::string comparison(const llvm::CmpInst &Compare);
  std::string conversion(const llvm::CastInst &Cast);
  std::string call(const llvm::CallInst &Call);
  std::string callOfKeptFunction(const llvm::CallInst &Call);
  std::string element(const llvm::GetElementPtrInst &Element);
  std::string place(const llvm::Instruction &Access);

  InstructionSet Inline;
  llvm::DenseMap<const llvm::Value *, unsigned> Numbers;
  llvm::StringSet<> Defined;
  std::string Helpers;
};

} // namespace ferry

#endif
