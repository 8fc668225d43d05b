// The passes from the host's IR to the portable IR. Pipeline.cpp orders them.

#ifndef FERRY_LOWER_PASSES_H
#define FERRY_LOWER_PASSES_H

#include "support/Kernel.h"

namespace ferry {

//===- On each function, as it is copied from the host --------------------===//

/// Removes what only means something on the host: attributes, exception edges,
/// instrumentation and debug records. Folds on_device().
void stripHostResidue(Kernel &K, llvm::Function &F);
/// It leaves this on each load of a function from a vtable.
inline constexpr llvm::StringLiteral VirtualSlotMetadata = "ferry.virtual";

/// Turns `throw`, failed assertions and the like into failures.
void recogniseFailures(Kernel &K, llvm::Function &F);

/// Turns calls into the C library into intrinsics, built-in functions or calls
/// of the support library.
void replaceLibraryCalls(Kernel &K, llvm::Function &F);
/// It leaves this for `printf`.
inline constexpr llvm::StringLiteral PrintName = "ferry.printf";

/// Turns the host's vector instructions into operations on each lane.
void expandHostVectors(llvm::Function &F);

//===- From many functions to one -----------------------------------------===//

/// Turns each indirect call into a choice among the functions that it can
/// reach.
void expandIndirectCalls(Kernel &K);

/// Gives Functions, which call each other, bodies that do not: one loop runs
/// them all on an explicit stack.
void lowerRecursion(Kernel &K, llvm::ArrayRef<llvm::Function *> Functions);

/// Leaves the entry point with no call of a function that has a body. Variables
/// of a group's serial code are pinned in memory; see shareGroupVariables().
void inlineEverything(Kernel &K);
void pinGroupVariable(llvm::AllocaInst &Variable);

//===- Group scope --------------------------------------------------------===//

/// Decides where each pinned variable lives: in every item if no inner loop
/// writes it, spread over the items if it is a `per_item` that each item uses
/// its own part of, and otherwise in memory that the group shares.
void shareGroupVariables(Kernel &K);

/// Makes one item perform the side effects of a group's serial code, and adds
/// the barriers that dependences need.
void placeBarriers(Kernel &K);

//===- Mistakes -----------------------------------------------------------===//

/// Reports a barrier that only some items reach, and an unsynchronised update
/// of a variable that all items share.
void checkParallelMistakes(Kernel &K);

/// Reports what no later pass can take to a device.
void checkHostOnlyCode(Kernel &K);

//===- Towards the portable IR --------------------------------------------===//

/// Makes each `printf` record its arguments for the host.
void lowerPrints(Kernel &K);

/// Helps the optimiser to remove constant `long double` arithmetic.
void foldLongDouble(Kernel &K);

/// Folds or expands the primitives that no emitter needs to know.
void lowerPrimitives(Kernel &K);

/// Splits values of struct, array and vector type into scalars.
void scalarise(Kernel &K);

/// Gives each access an address space. In memory and as an integer, a pointer
/// is its host address, or a tag and an offset if the host has no such memory.
void resolvePointers(Kernel &K);

/// Turns memcpy, memmove and memset into loads and stores.
void expandMemoryIntrinsics(Kernel &K);

/// Starts the guarded loads of several `if` in a row before any is waited for.
void issueLoadsEarly(Kernel &K);

/// Gives neighbouring accesses of local memory one base and constant offsets.
void exposeOffsets(Kernel &K);

/// Turns the remaining intrinsics into plain operations or built-in functions.
void expandIntrinsics(Kernel &K);

/// Leaves integers of 1, 8, 16, 32 and 64 bits only.
void legaliseIntegers(Kernel &K);

/// Records a failure for the host and ends the item. In a kernel with barriers,
/// the whole group leaves at the next one.
void lowerFailures(Kernel &K);

/// Turns all barriers and returns into one barrier in a loop, which resumes the
/// kernel where it was. If an item has come through Failed, a block that ends
/// in a return, the whole group leaves instead.
void meetAtOneBarrier(Kernel &K, llvm::BasicBlock *Failed);

/// Notes whether any barrier is conditional, or in a form for the drivers that
/// get those wrong, does meetAtOneBarrier().
void regulariseBarriers(Kernel &K);

/// Turns LLVM's atomics into AtomicOperation calls on 32 and 64 bits.
void lowerAtomics(Kernel &K);

/// Leaves only byte offsets, and accesses that are aligned for their type.
void legaliseMemory(Kernel &K);

/// Leaves reducible control flow with two-way branches only.
void legaliseControlFlow(Kernel &K);
bool isIrreducible(llvm::Function &F);

/// Lets the runtime keep a driver from vectorising loops that it gets wrong.
void guardLoops(Kernel &K);

/// Keeps a driver from seeing that a shift spreads the sign of a negation.
void hideNegations(Kernel &K);

/// Lets the runtime tell the driver what it knows about integers.
void addKnobs(Kernel &K);

/// Gives the entry point an argument for each parameter that it uses.
void bindParameters(Kernel &K);

/// Moves Old's name and body to a new function with these parameters.
llvm::Function &moveEntry(llvm::Function &Old,
                          llvm::ArrayRef<llvm::Type *> Types);

/// Fills K.Notes with each access's line, and whether atomics may order it.
void noteSources(Kernel &K);

/// Defines the portable IR, and reports whatever lies outside it.
void verifyPortableIR(Kernel &K);

/// Passes the scalar arguments in vectors; see `scalars_in_argument`.
void packArguments(Kernel &K);

} // namespace ferry

#endif
