// What address spaces and a form's assumptions say about two pointers.

#ifndef FERRY_SUPPORT_ALIASING_H
#define FERRY_SUPPORT_ALIASING_H

#include "support/Kernel.h"

namespace ferry {

/// Whether two pointers with address spaces can reach the same bytes, as far as
/// their spaces and the objects that they derive from tell.
bool mayOverlap(const Kernel &K, const llvm::Value *A, const llvm::Value *B);

/// Whether Pointer leads to a capture that nothing writes during the launch.
bool isNeverWritten(const Kernel &K, const llvm::Value *Pointer);

} // namespace ferry

#endif
