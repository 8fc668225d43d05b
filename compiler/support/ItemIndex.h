// What follows from an item's index by plain arithmetic. The checks of parallel
// code look no further: they miss some mistakes rather than refuse a good
// program.

#ifndef FERRY_SUPPORT_ITEMINDEX_H
#define FERRY_SUPPORT_ITEMINDEX_H

#include "support/Kernel.h"

namespace ferry {

inline bool isItemIndex(const llvm::Value *V) {
  auto P = primitiveOf(V);
  return P == Primitive::local_id || P == Primitive::global_id ||
         P == Primitive::lane_id;
}

inline bool isArithmetic(llvm::Instruction &I) {
  return !llvm::isa<llvm::PHINode>(I) && !I.mayReadOrWriteMemory();
}

/// Whether Matches holds for V or an input of it, looking only at the inputs of
/// instructions for which Enters holds.
inline bool anyInput(llvm::Value *V,
                     llvm::function_ref<bool(llvm::Instruction &)> Enters,
                     llvm::function_ref<bool(llvm::Value *)> Matches) {
  llvm::SmallSetVector<llvm::Value *, 16> Inputs;
  Inputs.insert(V);
  for (size_t N = 0; N < Inputs.size(); ++N) {
    if (Matches(Inputs[N]))
      return true;
    if (auto *I = llvm::dyn_cast<llvm::Instruction>(Inputs[N]); I && Enters(*I))
      insertAll(Inputs, I->operand_values());
  }
  return false;
}

} // namespace ferry

#endif
