// The kernel heap: memory that a launch gives its kernel to allocate from.
// stdlib/support/heap.hpp has the allocator.

#ifndef FERRY_HEAP_HEAP_H
#define FERRY_HEAP_HEAP_H

#include "support/Kernel.h"

namespace ferry {

/// Puts each variable whose size is not constant on the heap.
void lowerVariableArrays(Kernel &K, llvm::Function &F);

/// Makes each block an offset from the heap's address, which a heap operation
/// gives, and adds the failures.
void lowerAllocation(Kernel &K, llvm::Function &F);

/// Turns the heap operations into calls of the allocator.
void callAllocator(Kernel &K);

} // namespace ferry

#endif
