// Calls of the functions that a kernel keeps, and changes to their parameters.

#ifndef FERRY_SUPPORT_CALLS_H
#define FERRY_SUPPORT_CALLS_H

#include "support/Kernel.h"

namespace ferry {

llvm::SmallVector<llvm::CallInst *> callSitesOf(llvm::Function &F);

/// F and all that it calls directly or through others, with or without a body.
llvm::SetVector<llvm::Function *> reachedFrom(llvm::Function &F);

/// Whether F is written outside the libraries' headers.
bool isUsersFunction(const Session &S, const llvm::Function &F);
/// Whether it is also the body of a lambda or a function object.
bool isUsersCallable(const Session &S, const llvm::Function &F);

/// Whether F is a declaration that no pass will replace.
bool isHostFunction(const llvm::Function &F);

/// Moves Old's body to a new function of this type, which no caller uses yet.
llvm::Function &moveBody(llvm::Function &Old, llvm::FunctionType *Ty);

struct NewParameter {
  /// Stands for it in the body. It is null if it has gone unused.
  llvm::WeakVH StandIn;
  /// What a call passes for it.
  std::function<llvm::Value *(llvm::CallInst &)> Argument;
};

/// Replaces F by a function that has the Added parameters, and those of its own
/// that it uses.
void changeParameters(llvm::Function &F, llvm::ArrayRef<NewParameter> Added);

/// Leaves the matching calls in the entry point alone, which passes their
/// results to the other functions. They must be pure, with constant operands.
void passDown(Kernel &K, llvm::function_ref<bool(llvm::CallInst &)> Matches);

/// The address of a variable that all of an item's functions share. It is a
/// pure call until defineItemVariable().
llvm::Value *itemVariable(llvm::IRBuilderBase &B, llvm::StringRef Name);
bool isItemVariable(const llvm::Value *V);
/// Makes it a variable of the entry point. Null if nothing uses it.
llvm::AllocaInst *defineItemVariable(Kernel &K, llvm::StringRef Name,
                                     llvm::Type *Ty);

} // namespace ferry

#endif
