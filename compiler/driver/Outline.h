#ifndef FERRY_DRIVER_OUTLINE_H
#define FERRY_DRIVER_OUTLINE_H

#include <memory>

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace ferry {

struct Session;

/// Adds the pass that compiles each kernel of the host's module, before
/// anything has optimised it, and embeds the result at the launch site.
void registerOutliner(llvm::PassBuilder &PB, std::shared_ptr<const Session> S);

} // namespace ferry

#endif
