// Accesses of one object's members, one after another, need only one check of
// its bounds.

#ifndef FERRY_CAPTURE_CHECKEDSPANS_H
#define FERRY_CAPTURE_CHECKEDSPANS_H

#include "support/Kernel.h"

namespace ferry {

/// For some loads and stores, the bytes to check, from the access's own
/// address. They are none if an earlier check covers it.
using CheckedSpans = llvm::DenseMap<const llvm::Instruction *, rt::byte_span>;

/// Joins only accesses through pointers that are always checked.
CheckedSpans joinChecks(llvm::Function &F,
                        llvm::function_ref<bool(llvm::Value *)> IsChecked);

} // namespace ferry

#endif
