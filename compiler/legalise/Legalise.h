// The passes that lead to the portable IR, which Verify.cpp defines.

#ifndef FERRY_LEGALISE_LEGALISE_H
#define FERRY_LEGALISE_LEGALISE_H

#include "support/Kernel.h"

namespace ferry {

/// Makes each `printf` record its arguments for the host.
void lowerPrints(Kernel &K);

/// Folds or expands the primitives that no emitter needs to know.
void lowerPrimitives(Kernel &K, llvm::Function &F);

/// Answers the questions about sub-groups for a device that has warps.
void describeWarps(Kernel &K);

/// Leaves no value of 16-bit floating point, outside vectors and aggregates.
void widenHalves(Kernel &K);

/// Turns memcpy, memmove and memset into loads and stores.
void expandMemoryIntrinsics(Kernel &K, llvm::Function &F);

/// Notes whether all arithmetic allows fast maths: a driver has one switch for
/// the whole kernel.
void noteFastMath(Kernel &K);

/// Turns the remaining intrinsics into plain operations or built-in functions.
void expandIntrinsics(Kernel &K, llvm::Function &F);

/// Of an atomic instruction or a fence.
llvm::AtomicOrdering orderOf(llvm::Instruction &I);

/// Notes whether the kernel needs a device that orders memory between groups.
/// It runs before the allocator comes in, which can do without.
void noteOrdering(Kernel &K);

/// Turns LLVM's atomics into AtomicOperation calls on 32 and 64 bits.
void lowerAtomics(Kernel &K, llvm::Function &F);

/// Leaves integers of 1, 8, 16, 32 and 64 bits only.
void legaliseIntegers(Kernel &K, llvm::Function &F);

/// Leaves only byte offsets, accesses that are aligned for their type, and no
/// alignment above LargestAlignment.
void legaliseMemory(Kernel &K, llvm::Function &F);

/// Leaves reducible control flow with two-way branches only.
void legaliseControlFlow(Kernel &K, llvm::Function &F);

/// Turns each undefined value into zero, and drops `freeze`.
void defineValues(Kernel &K, llvm::Function &F);

/// Makes the constant tables one, if there are more than every device takes.
void mergeTables(Kernel &K);

/// Defines the portable IR, and reports whatever lies outside it.
void verifyPortableIR(Kernel &K, llvm::Function &F);

} // namespace ferry

#endif
