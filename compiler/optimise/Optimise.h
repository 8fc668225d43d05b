// The passes that make a kernel smaller or faster.

#ifndef FERRY_OPTIMISE_OPTIMISE_H
#define FERRY_OPTIMISE_OPTIMISE_H

#include "support/Kernel.h"

namespace ferry {

/// Helps the optimiser to remove constant `long double` arithmetic.
void foldLongDouble(Kernel &K, llvm::Function &F);

/// LLVM's scalar optimisations.
void optimise(Kernel &K, llvm::Function &F);

/// The same, but only the quick ones for a huge function.
void optimiseAgain(Kernel &K, llvm::Function &F);

/// Chooses faster operations where their fast-maths flags allow.
void useFastMaths(Kernel &K, llvm::Function &F);

/// Starts the guarded loads of several `if` in a row before any is waited for.
void issueLoadsEarly(Kernel &K);

/// Gives neighbouring accesses of local memory one base and constant offsets.
void exposeOffsets(Kernel &K);

/// Whether I calls a built-in function whose last bits are the driver's choice.
bool isInexactCall(const llvm::Instruction *I);

/// A driver that folds `sin` of a constant need not get its own device's
/// answer, and a variant must give the same bits. So no argument can become
/// one.
void hideInexactArguments(Kernel &K);

/// Lets the runtime tell the driver what it knows about integers.
void addKnobs(Kernel &K);

} // namespace ferry

#endif
