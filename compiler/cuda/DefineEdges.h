// C++ leaves it undefined what a shift by a word's width gives, and a float
// that no integer holds. CUDA programs count on what NVIDIA's GPUs do.

#ifndef FERRY_CUDA_DEFINEEDGES_H
#define FERRY_CUDA_DEFINEEDGES_H

#include "support/Kernel.h"

namespace ferry {

/// Such a shift moves all bits out. Such a conversion gives the nearest integer
/// of at least 32 bits, and 0 for NaN.
void defineEdgeCases(llvm::Function &F);

} // namespace ferry

#endif
