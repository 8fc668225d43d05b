#ifndef FERRY_EMIT_SPIRVENCODER_H
#define FERRY_EMIT_SPIRVENCODER_H

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/IR/Module.h"

namespace ferry {

/// Waits for an encoder, and gives its module. If that has failed in any way,
/// it gives nothing, and says why in Problem. It must be called once.
using PendingSPIRV = llvm::unique_function<std::string(std::string &Problem)>;

/// Makes each later encoding cheaper, if it is called while the process is
/// small.
void prepareEncoder();

/// Starts to encode M as SPIR-V of a version such as "1.0". The build chooses
/// between WithTarget.cpp and WithTranslator.cpp.
PendingSPIRV encodeSPIRV(llvm::Module &M, llvm::StringRef Version);

} // namespace ferry

#endif
