// Finds the user's line for a launch. These functions read the host's IR.

#ifndef FERRY_DRIVER_LAUNCHSITES_H
#define FERRY_DRIVER_LAUNCHSITES_H

#include "support/Kernel.h"

namespace ferry {

/// The calls of F, and those that are given its address, in the source's order.
llvm::SmallVector<llvm::CallBase *> usesInOrder(llvm::Function &F);

/// Follows the callers out of the libraries' headers, to the user's own calls.
/// It does not go on through a function for which Stops holds.
llvm::SmallVector<llvm::CallBase *>
findUserCalls(const Session &S, llvm::CallBase &From,
              llvm::function_ref<bool(llvm::Function &)> Stops = nullptr);

/// The call operators of the user's lambdas and function objects that Entry
/// reaches, the outermost first.
llvm::SmallVector<llvm::Function *> findCallables(const Session &S,
                                                  llvm::Function &Entry);

struct LaunchSite {
  /// The user's first call into a library.
  const llvm::CallBase *Inner = nullptr;
  /// The same, or the call of the user's own wrapper around that.
  const llvm::CallBase *Outer = nullptr;
  /// What a wrapper was given to run; null without a wrapper.
  const llvm::DISubprogram *Callable = nullptr;

  /// "file:line" of the callable if there is one, and else of the call.
  std::string name() const;
};

/// A wrapper is a template that is instantiated for one of Callables. With
/// IsWrapped, the library's function that the user calls counts as one.
LaunchSite findLaunchSite(const Session &S, llvm::CallBase &From,
                          llvm::ArrayRef<llvm::Function *> Callables,
                          bool IsWrapped);

} // namespace ferry

#endif
