#ifndef FERRY_DRIVER_LATEWORK_H
#define FERRY_DRIVER_LATEWORK_H

#include "llvm/IR/Module.h"

namespace ferry {

/// If a destructor or an exit handler in M may use a device, makes M tell the
/// runtime so when it starts; see runtime/api/shutdown.hpp.
void announceLateWork(llvm::Module &M);

} // namespace ferry

#endif
