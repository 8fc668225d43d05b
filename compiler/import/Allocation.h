// The operations that allocation becomes on its way through the pipeline.

#ifndef FERRY_IMPORT_ALLOCATION_H
#define FERRY_IMPORT_ALLOCATION_H

#include "support/Kernel.h"

namespace ferry {

/// Takes a size and an alignment, and never gives null. The optimiser knows
/// these two as it knows `malloc` and `free`.
inline constexpr llvm::StringLiteral AllocateName = "ferry.allocate";
inline constexpr llvm::StringLiteral ReleaseName = "ferry.release";
/// How many bytes `realloc` may copy from a block.
inline constexpr llvm::StringLiteral RoomName = "ferry.room";

llvm::Value *callAllocate(Kernel &K, llvm::IRBuilderBase &B, llvm::Value *Size,
                          llvm::Value *Alignment);
llvm::Value *callRelease(Kernel &K, llvm::IRBuilderBase &B, llvm::Value *Block);

/// What stands for a call of the library's `new`, `delete`, `malloc` or `free`;
/// null for any other call.
llvm::Value *replaceAllocation(Kernel &K, llvm::IRBuilderBase &B,
                               llvm::CallInst &Call);

} // namespace ferry

#endif
