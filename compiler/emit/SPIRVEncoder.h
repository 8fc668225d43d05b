#ifndef FERRY_EMIT_SPIRVENCODER_H
#define FERRY_EMIT_SPIRVENCODER_H

#include "llvm/IR/Module.h"

namespace ferry {

/// Runs LLVM's SPIR-V target on M. If that fails in any way, returns nothing
/// and says why in Problem.
std::string encodeSPIRV(llvm::Module &M, const llvm::Triple &Target,
                        std::string &Problem);

} // namespace ferry

#endif
